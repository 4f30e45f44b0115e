//! Combining a person's typing with a change that was made behind their editor.
//!
//! Nobody can be asked about a conflict, so nothing that either side added is ever dropped.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use cardwright_core::{Error, Result};
use regex::Regex;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

/// A tag, an entity, a word or any other character: the pieces that are kept whole.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<[^<>]*>|&#?\w+;|\w+|.").expect("a valid pattern"));
/// After this the comparison turns coarse, which repeats text rather than losing any.
const COMPARING_TIME: Duration = Duration::from_millis(500);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Content {
    fields: Vec<String>,
    tags: Vec<String>,
}

#[derive(Deserialize)]
pub struct Versions {
    /// What editors have last loaded or saved. `typed` was made from one of these.
    copies: Vec<Content>,
    stored: Content,
    typed: Content,
}

#[derive(Serialize)]
pub struct Merged {
    /// Which of the copies was typed into.
    copy: usize,
    #[serde(flatten)]
    content: Content,
}

/// A save does not say which editor made it, nor whether before or after that editor's last load.
/// So the copy that was typed into is taken to be the one most like it.
pub fn merge(Versions { copies, stored, typed }: Versions) -> Result<Merged> {
    let nearest = copies.iter().enumerate().min_by_key(|(_, copy)| distance(copy, &typed));
    let (copy, base) = nearest.ok_or_else(|| Error::invalid("Merging needs an earlier copy."))?;
    Ok(Merged { copy, content: merge_content(base, &stored, &typed) })
}

/// How many pieces of text and tags must be added or removed.
fn distance(from: &Content, to: &Content) -> usize {
    let fields = from.fields.iter().zip(&to.fields).flat_map(|(from, to)| edits(&tokens(from), to));
    let pieces = fields.map(|edit| tokens(&edit.inserted_before).len() + usize::from(edit.removed));
    let missing = |a: &Content, b: &Content| a.tags.iter().filter(|t| !b.tags.contains(t)).count();
    pieces.sum::<usize>() + missing(from, to) + missing(to, from)
}

fn merge_content(base: &Content, stored: &Content, typed: &Content) -> Content {
    // Fields are only ever added at the end behind an editor; any other change is Anki's own.
    let fields = stored.fields.iter().enumerate().map(|(index, stored)| {
        match (base.fields.get(index), typed.fields.get(index)) {
            (Some(base), Some(typed)) => merge_text(base, stored, typed),
            (_, typed) => typed.unwrap_or(stored).clone(),
        }
    });
    let kept =
        stored.tags.iter().filter(|tag| typed.tags.contains(tag) || !base.tags.contains(tag));
    let added =
        typed.tags.iter().filter(|tag| !base.tags.contains(tag) && !stored.tags.contains(tag));
    Content { fields: fields.collect(), tags: kept.chain(added).cloned().collect() }
}

/// What one side did at each token of the base, and at its end.
#[derive(Clone, Default)]
struct Edit {
    inserted_before: String,
    removed: bool,
}

fn merge_text(base: &str, stored: &str, typed: &str) -> String {
    if typed == base || typed == stored {
        return stored.to_owned();
    }
    if stored == base {
        return typed.to_owned();
    }
    let base = tokens(base);
    let sides = edits(&base, typed).into_iter().zip(edits(&base, stored));
    let mut merged = String::new();
    for ((person, assistant), token) in sides.zip(base.into_iter().chain([""])) {
        // The person's text comes first, so that what they type next stays beside it, unless it
        // takes the place of a word before which the assistant has put something.
        let (first, second) = match person.removed && !assistant.removed {
            true => (&assistant.inserted_before, &person.inserted_before),
            false => (&person.inserted_before, &assistant.inserted_before),
        };
        append(&mut merged, first);
        if second != first {
            append(&mut merged, second);
        }
        if !(person.removed || assistant.removed) {
            append(&mut merged, token);
        }
    }
    merged
}

/// Two words meet only where the sides do, and must not run together.
fn append(text: &mut String, piece: &str) {
    if text.ends_with(char::is_alphanumeric) && piece.starts_with(char::is_alphanumeric) {
        text.push(' ');
    }
    text.push_str(piece);
}

fn edits(base: &[&str], changed: &str) -> Vec<Edit> {
    let changed = tokens(changed);
    let deadline = Some(Instant::now() + COMPARING_TIME);
    let mut edits = vec![Edit::default(); base.len() + 1];
    let mut position = 0;
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, base, &changed, deadline) {
        let (tag, old, new) = step.as_tag_tuple();
        if tag != DiffTag::Equal {
            edits[position].inserted_before.push_str(&changed[new].concat());
            edits[position..][..old.len()].iter_mut().for_each(|edit| edit.removed = true);
        }
        position += old.len();
    }
    edits
}

fn tokens(text: &str) -> Vec<&str> {
    TOKEN.find_iter(text).map(|token| token.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn both_edits_of_one_field_are_kept() {
        for (base, stored, typed, merged) in [
            ("old text", "new text", "old text, more", "new text, more"),
            ("a", "a <b>x</b>", "a typed", "a typed <b>x</b>"),
            ("one two", "one", "zero one two", "zero one"),
            ("old", "new", "older", "older new"),
            ("a", "a same", "a same", "a same"),
            ("", "<img src=\"a.png\">", "hi", "hi<img src=\"a.png\">"),
        ] {
            assert_eq!(merge_text(base, stored, typed), merged);
        }
    }

    #[test]
    fn a_word_that_is_being_typed_stays_after_what_was_put_before_it() {
        assert_eq!(merge_text("colo", "the colo", "colour"), "the colour");
    }

    fn content(fields: [&str; 2], tags: &str) -> Content {
        Content {
            fields: fields.map(String::from).into(),
            tags: tags.split(' ').map(String::from).collect(),
        }
    }

    #[test]
    fn tags_and_other_fields_follow_whoever_changed_them() {
        let merged = merge_content(
            &content(["front", "back"], "a b c"),
            &content(["front", "better"], "b c theirs"),
            &content(["front!", "back"], "a b mine"),
        );
        assert_eq!(merged, content(["front!", "better"], "b theirs mine"));
    }

    #[test]
    fn a_save_is_merged_with_the_copy_that_it_was_made_from() {
        let note = |back| content(["front", back], "a");
        for (typed, copy, back) in [
            ("old, typed", 0, "new<br/>line, typed"),
            ("new<br>line typed", 1, "new<br>line typed"),
        ] {
            let (stored, typed) = (note("new<br/>line"), note(typed));
            let copies = vec![note("old"), note("new<br/>line")];
            let merged = merge(Versions { copies, stored, typed }).unwrap();
            assert_eq!((merged.copy, merged.content), (copy, note(back)));
        }
    }

    proptest! {
        #[test]
        fn no_new_word_is_lost(base in "[ab ,é]{0,20}", stored in "[abx ,é]{0,20}", typed in "[aby ,é]{0,20}") {
            let merged = merge_text(&base, &stored, &typed);
            let (old, merged) = (tokens(&base), tokens(&merged));
            for word in tokens(&stored).into_iter().chain(tokens(&typed)) {
                prop_assert!(old.contains(&word) || merged.contains(&word), "{word} in {merged:?}");
            }
        }
    }
}
