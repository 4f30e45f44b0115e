//! Comparing tags as Anki does.

use cardwright_core::names::fold;

pub fn is_same_tag(one: &str, other: &str) -> bool {
    let differ_at = one.bytes().zip(other.bytes()).find(|(a, b)| !a.eq_ignore_ascii_case(b));
    match differ_at {
        None if one.len() == other.len() => true,
        // No folding turns one ASCII character into another.
        Some((a, b)) if a.is_ascii_graphic() && b.is_ascii_graphic() => false,
        _ => fold(one) == fold(other),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5_000))]
        #[test]
        fn tags_are_the_same_if_they_fold_alike(
            one in "(s|S|ß|k|\u{212a}|e|É|\u{301}|犬){1,3}",
            other in "(s|S|ß|k|\u{212a}|e|É|\u{301}|犬){1,3}",
        ) {
            prop_assert_eq!(is_same_tag(&one, &other), fold(&one) == fold(&other));
        }
    }
}
