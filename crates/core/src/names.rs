//! Matching the names that people and models type against the real ones.

use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

const SUGGESTIONS: usize = 5;
const LISTED_IN_FULL: usize = 15;
/// Comparing costs the product of two lengths, and no real name is longer than this.
const COMPARED_CHARS: usize = 200;

/// The form in which two spellings of one name are equal, whatever their case or Unicode form.
pub fn fold(name: &str) -> String {
    let name = name.trim();
    // Kana, hanzi and hangul have no case, and come back as they were from being decomposed.
    let is_settled =
        |c| matches!(c, '\0'..='\x7f' | 'ぁ'..='ゖ' | 'ァ'..='ヾ' | '一'..='鿿' | '가'..='힣');
    if name.is_ascii() || name.chars().all(is_settled) {
        return name.to_ascii_lowercase();
    }
    fold_slowly(name)
}

fn fold_slowly(name: &str) -> String {
    UniCase::unicode(name.nfd().collect::<String>()).to_folded_case().nfc().collect()
}

/// The Unicode form in which Anki stores text.
pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// The candidates most like `wanted`, best first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted: String = fold(wanted).chars().take(COMPARED_CHARS).collect();
    let mut scored: Vec<(f64, &str)> =
        candidates.into_iter().map(|name| (likeness(&wanted, &fold(name)), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(b.1)));
    scored.into_iter().take(SUGGESTIONS).map(|(_, name)| name).collect()
}

/// Whether two names differ by a slip. Numbers tell names apart, as in "Unit 1" and "Unit 2".
pub fn is_misspelling(one: &str, other: &str) -> bool {
    let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
    digits(one) == digits(other)
        && one.len().abs_diff(other.len()) <= 4
        && one.chars().count() > 4
        && strsim::damerau_levenshtein(&fold(one), &fold(other)) == 1
}

/// People often give only the last part of a nested name, so that is compared too.
fn likeness(wanted: &str, name: &str) -> f64 {
    let leaf = name.rsplit("::").next().unwrap_or(name);
    let whole = strsim::normalized_damerau_levenshtein(wanted, name);
    let last_part = 0.95 * strsim::normalized_damerau_levenshtein(wanted, leaf);
    let contained = if name.contains(wanted) { 0.7 } else { 0.0 };
    whole.max(last_part).max(contained)
}

/// "`Kind` not found: X", with the real names, or the nearest of them when there are many.
pub fn not_found<'a>(
    kind: &str,
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Error {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    let offer = match candidates.len() {
        0 => "There are none".to_owned(),
        1..=LISTED_IN_FULL => format!("Choose from: {}", quoted(candidates)),
        _ => format!("Nearest: {}", quoted(nearest(wanted, candidates))),
    };
    Error::not_found(format!("{kind} not found: {wanted}. {offer}."))
}

/// Names in quotes, separated by commas.
pub fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("'{}'", name.as_ref())).collect();
    names.join(", ")
}

/// The first few items, and how many more there are.
pub fn some_of(items: &[impl ToString]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<String> = items.iter().take(SHOWN).map(ToString::to_string).collect();
    match items.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 note", "2 notes".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_unicode_form_do_not_matter() {
        assert_eq!(fold(" Conjugacio\u{301}n "), fold("CONJUGACIÓN"));
        assert_eq!(fold("Straße"), fold("STRASSE"));
        assert_ne!(fold("cafe"), fold("café"));
    }

    #[test]
    fn the_quick_way_to_fold_agrees_with_the_slow_one() {
        for letter in '!'..='\u{ffff}' {
            let name = format!("Aか{letter}가");
            assert_eq!(fold(&name), fold_slowly(&name));
        }
    }

    #[test]
    fn the_last_part_of_a_nested_name_finds_it() {
        let decks = ["Default", "Herbs", "Spanish::Unit 1::Verbs"];
        assert_eq!(nearest("verbs", decks)[0], "Spanish::Unit 1::Verbs");
    }
}
