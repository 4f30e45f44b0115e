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

/// What follows `parent` in `tag`, if `tag` is that tag or lies under it.
pub fn below<'a>(tag: &'a str, parent: &str) -> Option<&'a str> {
    let levels = parent.split("::").count();
    let end = tag.match_indices("::").nth(levels - 1).map_or(tag.len(), |(end, _)| end);
    is_same_tag(&tag[..end], parent).then(|| &tag[end..])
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
