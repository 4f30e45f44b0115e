//! Formulas as MathML, which a browser draws without scripts or fonts from the network.

use cardwright_core::text::plain;
use math_core::{LatexToMathML, MathDisplay};

use crate::content::spans::{enclosed, outside_code, replaced};

/// The converter recurses, so this also bounds its depth.
const LONGEST_FORMULA: usize = 4_000;
const STACK_BYTES: usize = 256 * 1024 * 1024;

/// A formula that cannot be converted stays as it was written.
pub fn typeset(html: &str) -> String {
    // MathJax leaves tags and code alone, so they become spaces here.
    let mut prose = String::with_capacity(html.len());
    for (start, text) in outside_code(html) {
        prose.extend([&" ".repeat(start - prose.len()), text]);
    }
    let formulas = enclosed(&prose, [(r"\(", r"\)"), (r"\[", r"\]")]);
    let replace_all = || {
        let converter = LatexToMathML::default();
        let converted =
            formulas.into_iter().map(|span| (span.clone(), convert(&converter, &html[span])));
        replaced(html, converted.filter_map(|(span, mathml)| Some((span, mathml?))))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, replace_all).ok()?.join().ok()
    })
    .unwrap_or_else(|| html.to_owned())
}

fn convert(converter: &LatexToMathML, formula: &str) -> Option<String> {
    let display = if formula.starts_with(r"\(") { MathDisplay::Inline } else { MathDisplay::Block };
    let latex = plain(&formula[2..formula.len() - 2]).replace('\u{a0}', " ");
    if latex.len() > LONGEST_FORMULA {
        return None;
    }
    converter.convert_with_local_counter(&latex, display).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_mathml() {
        let typeset = typeset(r"So \(a &lt; b\) and \[\frac{1}{2}\]");
        assert!(typeset.starts_with("So <math><mi>a</mi><mo>&lt;</mo>"), "{typeset}");
        assert!(typeset.contains(r#"<math display="block"><mfrac>"#), "{typeset}");
    }

    #[test]
    fn code_attributes_and_broken_formulas_stay_as_written() {
        for html in [r"<code>\(x\)</code>", r#"<b title="\(x\)">b</b>"#, r"\(\nosuchcommand\)"] {
            assert_eq!(typeset(html), html);
        }
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let html = format!(r"\({}\)", "{".repeat(LONGEST_FORMULA));
        assert_eq!(typeset(&html), html);
    }
}
