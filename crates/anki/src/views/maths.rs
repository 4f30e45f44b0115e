//! Formulas as MathML, which a browser draws without scripts or fonts from the network.

use std::sync::LazyLock;

use cardwright_core::text;
use math_core::{LatexToMathML, MathDisplay};
use regex::{Captures, Regex};

/// The converter recurses, so this also bounds its depth.
const LONGEST_FORMULA: usize = 4_000;
const STACK_BYTES: usize = 256 * 1024 * 1024;

/// What MathJax leaves alone comes first, so that no formula is found inside it.
static FORMULA: LazyLock<Regex> = LazyLock::new(|| {
    let skipped = ["script", "style", "pre", "code"].map(|tag| format!(r"<{tag}\b.*?</{tag}>"));
    let formulas = r"\\\((?<inline>.*?)\\\)|\\\[(?<block>.*?)\\\]";
    Regex::new(&format!("(?is){}|<[a-z][^>]*>|{formulas}", skipped.join("|")))
        .expect("a valid pattern")
});

/// A formula that cannot be converted stays as it was written.
pub fn typeset(html: &str) -> String {
    let replace_all = || {
        let converter = LatexToMathML::default();
        let replace = |found: &Captures| convert(&converter, found).unwrap_or(found[0].to_owned());
        FORMULA.replace_all(html, replace).into_owned()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, replace_all).ok()?.join().ok()
    })
    .unwrap_or_else(|| html.to_owned())
}

fn convert(converter: &LatexToMathML, found: &Captures) -> Option<String> {
    let inline = found.name("inline").map(|formula| (formula, MathDisplay::Inline));
    let (formula, display) = inline.or_else(|| Some((found.name("block")?, MathDisplay::Block)))?;
    let latex = text::plain(formula.as_str()).replace('\u{a0}', " ");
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
