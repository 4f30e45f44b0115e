//! Every note's tags.

use std::collections::BTreeMap;

use cardwright_core::Result;
use cardwright_core::names::fold;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::collection::mirror::{Row, Rows, Source};
use crate::collection::{NoteId, Session, split_tags};

pub type TagTable = Rows<TaggedNote>;

#[derive(Deserialize)]
pub struct TaggedNote {
    pub id: NoteId,
    /// As Anki stores them: between spaces.
    pub tags: Box<str>,
}

impl Row for TaggedNote {
    const SOURCE: Source = Source::Notes;
    const SELECT: &'static str = "select id, tags from notes";

    fn id(&self) -> i64 {
        self.id.0
    }
}

impl Session<'_> {
    /// The tags of visible notes and their parents, in tree order, each with the number of notes
    /// that have it or a tag under it. Anki's own list would give hidden notes' tags away.
    pub fn tag_counts(&self) -> Result<Vec<(String, usize)>> {
        self.policy.check_read()?;
        let (table, visibility) = (self.mirrored::<TagTable>()?, self.visibility()?);
        let mut spellings: FxHashMap<&str, (usize, Option<NoteId>)> = FxHashMap::default();
        for note in table.iter().filter(|note| visibility.shows_note(note.id)) {
            for tag in split_tags(&note.tags) {
                for name in tag.match_indices("::").map(|(end, _)| &tag[..end]).chain([tag]) {
                    let (count, last) = spellings.entry(name).or_default();
                    *count += usize::from(last.replace(note.id) != Some(note.id));
                }
            }
        }
        let mut tags: BTreeMap<Vec<String>, (String, usize)> = BTreeMap::new();
        for (name, (count, _)) in spellings {
            let path = name.split("::").map(fold).collect();
            tags.entry(path).or_insert_with(|| (name.to_owned(), 0)).1 += count;
        }
        Ok(tags.into_values().collect())
    }

    /// The tag that a caller means, as it is spelled on visible notes.
    pub fn find_tag(&self, name: &str) -> Result<String> {
        let (tags, wanted) = (self.tag_counts()?, fold(name));
        let mut names = tags.iter().map(|(tag, _)| tag.as_str());
        let missing = || cardwright_core::names::not_found("Tag", name, tags.iter().map(|t| &*t.0));
        names.find(|tag| fold(tag) == wanted).map(str::to_owned).ok_or_else(missing)
    }
}
