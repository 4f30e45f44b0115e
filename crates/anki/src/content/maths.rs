//! Tells formulas from prices and shell variables.

use std::ops::Range;

use super::spans::enclosed;

/// The stretches in Anki's own delimiters: MathJax and LaTeX.
pub(super) fn delimited(text: &str) -> impl Iterator<Item = Range<usize>> {
    let pairs = [
        (r"\(", r"\)"),
        (r"\[", r"\]"),
        ("[latex]", "[/latex]"),
        ("[$]", "[/$]"),
        ("[$$]", "[/$$]"),
    ];
    enclosed(text, pairs).into_iter()
}

/// Each well-formed `$…$` or `$$…$$`, and the same formula in MathJax's delimiters.
pub(super) fn between_dollars(text: &str) -> Vec<(Range<usize>, String)> {
    let dollars: Vec<usize> = memchr::memchr_iter(b'$', text.as_bytes())
        .filter(|&at| !text[..at].ends_with('\\'))
        .collect();
    let (mut found, mut rest) = (Vec::new(), dollars.as_slice());
    loop {
        rest = match *rest {
            [a, b, c, d, ..] if b == a + 1 && d == c + 1 && is_formula(&text[b + 1..c]) => {
                found.push((a..d + 1, format!("\\[{}\\]", text[b + 1..c].trim())));
                &rest[4..]
            }
            [a, b, ..] if is_inline(&text[..a], &text[a + 1..b], &text[b + 1..]) => {
                found.push((a..b + 1, format!("\\({}\\)", text[a + 1..b].trim())));
                &rest[2..]
            }
            [_, ..] => &rest[1..],
            [] => return found,
        };
    }
}

fn is_inline(before: &str, formula: &str, after: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let is_tight = formula.trim() == formula;
    let is_padded_tex =
        formula.starts_with(' ') && formula.ends_with(' ') && formula.contains(['\\', '^']);
    // `$HOME/$USER`, `${a}${b}` and `$5-$8` go on after the second sign; `$n$th` may.
    let is_ordinal = after.starts_with("th") && !formula.ends_with(['/', ':', '-']);
    let goes_on = !is_ordinal && after.starts_with(|c| is_word(c) || "{(_$".contains(c));
    // `H$_2$O` and `$\alpha$helix` are TeX however they are glued to words.
    let is_surely_tex =
        formula.starts_with(['_', '^', '\\']) && formula.ends_with(|c| is_word(c) || c == '}');
    let is_glued = goes_on || before.ends_with(is_word);
    (is_tight || is_padded_tex)
        && (!is_glued || is_surely_tex)
        && !formula.contains('\n')
        && !formula.starts_with(['?', '@', '#', ',', '"', ')'])
        && is_formula(formula)
}

fn is_formula(formula: &str) -> bool {
    let is_prose_word = |word: &str| {
        let word = word.trim_end_matches([',', '.']);
        word.len() > 1
            && word.chars().all(char::is_alphabetic)
            && !["sin", "cos", "tan", "log", "ln", "mod", "dx", "dy", "dt"].contains(&word)
    };
    let is_prose = !formula.contains(['\\', '^', '=', '+', '<', '>'])
        && formula.split_whitespace().skip(1).any(is_prose_word);
    !formula.trim().is_empty()
        && !is_prose
        && !formula.contains("\n\n")
        && has_paired_braces(formula)
}

fn has_paired_braces(formula: &str) -> bool {
    let unescaped = formula.replace("\\\\", "").replace("\\{", "").replace("\\}", "");
    let depth = unescaped.bytes().try_fold(0usize, |depth, byte| match byte {
        b'{' => Some(depth + 1),
        b'}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}
