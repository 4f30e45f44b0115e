//! `find_duplicates`

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::groups::{self, Words};
use crate::collection::{Note, NoteId, NoteSelector, Session};
use crate::content::layout::Layout;
use crate::content::stored::{self, Layouts, StoredNote};
use crate::content::{cloze, comparable};
use crate::declare::Declaration;
use crate::paging::{PAGE_BYTES, fitting, shrunk};
use crate::tags::MOST_TAGS;

pub const FIND_DUPLICATES: Declaration = Declaration::new(
    "find_duplicates",
    Effect::Read,
    "Group duplicate notes and say which copy is best learnt (`keep`). \
     `removable` lists spare exact copies for delete_notes; judge other kinds yourself. \
     Deleting shifts later groups, so then ask again with the same offset.",
    |tool| tool.reads(find_duplicates).toolset("quality"),
);

const NEAR: f32 = 0.6;
const NOTES_SHOWN_PER_GROUP: usize = 6;
const SHOWN_CHARS: usize = 120;
const MOST_REMOVABLE: usize = 500;
/// Marks a group whose copies would take unlisted tags with them.
const MORE_TAGS: &str = "more_tags";

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Exact,
    Near,
    SameFront,
}

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// Anki search; default all notes
    query: Option<String>,
    kind: Option<Kind>,
    #[serde(default = "groups_shown")]
    #[schemars(range(min = 1, max = 100))]
    limit: usize,
    #[serde(default)]
    offset: usize,
}

fn groups_shown() -> usize {
    25
}

/// What two notes must share to be duplicates.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    /// The note type and every field.
    pub whole: u64,
    /// The fields on the front, unless they are blank.
    pub front: Option<u64>,
}

impl Fingerprint {
    pub fn of(note: &StoredNote, layout: &Layout) -> Self {
        Self::of_comparable(note, layout, &comparable_fields(note))
    }

    fn of_comparable(note: &StoredNote, layout: &Layout, fields: &[Cow<str>]) -> Self {
        fn hash(value: impl Hash) -> u64 {
            BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
        }
        let mut front = layout.front(&fields.iter().map(|field| &**field).collect::<Vec<_>>());
        front.retain(|field| !field.is_empty());
        Self {
            whole: hash((note.note_type, fields)),
            front: (!front.is_empty()).then(|| hash(front)),
        }
    }
}

fn comparable_fields(note: &StoredNote) -> Vec<Cow<'_, str>> {
    note.fields().into_iter().map(comparable).collect()
}

fn find_duplicates(session: &Session, input: Input) -> Result<Reply> {
    let layouts = session.mirrored::<Layouts>()?;
    let (mut notes, mut words) = (Vec::new(), Vec::new());
    let selector = NoteSelector { note_ids: None, query: input.query };
    let checked = stored::scan(session, &selector, |some| {
        let read = some.par_iter().map(|note| read(note, layouts.of(note.note_type)));
        let (more_notes, more_words): (Vec<_>, Vec<_>) = read.unzip();
        notes.extend(more_notes);
        words.extend(more_words);
        Ok(())
    })?;
    let mut groups = group(&notes, words);
    let mut counts = BTreeMap::from([(Kind::Exact, 0), (Kind::Near, 0), (Kind::SameFront, 0)]);
    groups.iter().for_each(|(kind, _)| *counts.entry(*kind).or_default() += 1);
    groups.retain(|(kind, _)| input.kind.is_none_or(|wanted| wanted == *kind));

    let page = groups.iter().skip(input.offset).take(input.limit);
    let page = page.map(|(kind, ids)| Ok((*kind, best_first(session, ids)?)));
    let page = page.collect::<Result<Vec<_>>>()?;
    let listed = page.iter().map(|(kind, copies)| describe(session, *kind, copies));
    let listed = listed.collect::<Result<Vec<_>>>()?;
    let first = |count: usize| {
        let exact = (page.iter().zip(&listed).take(count))
            .filter(|((kind, _), shown)| *kind == Kind::Exact && shown.get(MORE_TAGS).is_none());
        let mut spare =
            exact.flat_map(|((_, copies), _)| copies.iter().skip(1)).map(|it| it.note.id);
        let removable = Vec::from_iter(spare.by_ref().take(MOST_REMOVABLE));
        let mut result =
            json!({"notes_checked": checked, "group_counts": counts, "groups": listed[..count]});
        if !removable.is_empty() {
            result["removable"] = json!(removable);
        }
        if let left @ 1.. = spare.count() {
            result["more"] =
                json!(format!("{left} more are removable: delete these and ask again"));
        }
        let next = input.offset.saturating_add(count);
        if next < groups.len() {
            result["next_offset"] = next.into();
        }
        Ok(result.to_string())
    };
    shrunk(1..=page.len(), PAGE_BYTES, first).map(Reply::written)
}

fn read(note: &StoredNote, layout: &Layout) -> ((NoteId, Fingerprint), Words) {
    let compared = comparable_fields(note);
    let fields: Vec<&str> = compared.iter().map(|field| &**field).collect();
    let question = layout.front(&fields).join(" ");
    let words = if layout.is_cloze {
        let hidden: Vec<&str> = cloze::deletions(&question).iter().map(|it| it.answer).collect();
        Words::new(&cloze::revealed(&question), &hidden.join(" "))
    } else {
        let answer = layout.back(&fields).into_iter().find(|field| !field.is_empty());
        Words::new(&question, answer.unwrap_or_default())
    };
    ((note.id, Fingerprint::of_comparable(note, layout, &compared)), words)
}

/// A looser group is listed only if it joins notes that no stricter one does.
fn group(notes: &[(NoteId, Fingerprint)], words: Vec<Words>) -> Vec<(Kind, Vec<NoteId>)> {
    let first_with = |key: fn(&Fingerprint) -> Option<u64>| -> Vec<usize> {
        let mut first = FxHashMap::default();
        let keys = notes.iter().map(|(_, print)| key(print)).enumerate();
        keys.map(|(index, key)| key.map_or(index, |key| *first.entry(key).or_insert(index)))
            .collect()
    };
    let exact = first_with(|print| Some(print.whole));
    let near = groups::leaders(words, NEAR);
    let near: Vec<usize> = exact.iter().map(|&original| near[original]).collect();
    let same_front = first_with(|print| print.front);
    let each_alone: Vec<usize> = (0..notes.len()).collect();

    let mut groups = Vec::new();
    for (kind, leaders, stricter) in [
        (Kind::Exact, &exact, &each_alone),
        (Kind::Near, &near, &exact),
        (Kind::SameFront, &same_front, &near),
    ] {
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for (index, &leader) in
            leaders.iter().enumerate().filter(|(index, leader)| index != *leader)
        {
            members.entry(leader).or_insert_with(|| vec![leader]).push(index);
        }
        let is_new = |members: &Vec<usize>| {
            members.iter().any(|&index| stricter[index] != stricter[members[0]])
        };
        let ids = |members: Vec<usize>| members.into_iter().map(|index| notes[index].0).collect();
        groups.extend(members.into_values().filter(is_new).map(|members| (kind, ids(members))));
    }
    groups
}

struct Copy {
    note: Note,
    reviews: i64,
    /// Summed over its cards: the measure of what would be lost with it.
    interval: i64,
}

fn best_first(session: &Session, ids: &[NoteId]) -> Result<Vec<Copy>> {
    let notes = session.visible_notes(ids)?;
    let cards = session.cards_of(&notes)?;
    let mut copies: Vec<Copy> =
        notes.into_iter().map(|note| Copy { note, reviews: 0, interval: 0 }).collect();
    for card in cards {
        if let Ok(index) = copies.binary_search_by_key(&card.note_id, |copy| copy.note.id) {
            copies[index].reviews += card.reviews;
            copies[index].interval += card.interval.max(0);
        }
    }
    copies.sort_by_key(|copy| Reverse((copy.interval, copy.reviews)));
    Ok(copies)
}

fn describe(session: &Session, kind: Kind, copies: &[Copy]) -> Result<Value> {
    let Some((kept, spare)) = copies.split_first() else { return Ok(Value::Null) };
    let decks = session.decks()?;
    let shown =
        copies.iter().take(NOTES_SHOWN_PER_GROUP).map(|Copy { note, reviews, interval }| {
            let deck = note.cards(&decks).next().map(|card| decks.name_of(card.home));
            let mut shown =
                json!({"id": note.id, "deck": deck, "reviews": reviews, "interval": interval});
            if kind != Kind::Exact || note.id == kept.note.id {
                shown["text"] = stored::summary(&note.content.fields, SHOWN_CHARS).into();
            }
            shown
        });
    let mut group = json!({"kind": kind, "keep": kept.note.id, "notes": shown.collect::<Value>()});
    if copies.len() > NOTES_SHOWN_PER_GROUP {
        group["more"] = (copies.len() - NOTES_SHOWN_PER_GROUP).into();
    }
    let spare_tags = spare.iter().flat_map(|copy| &copy.note.content.tags);
    let lacking: BTreeSet<&String> =
        spare_tags.filter(|tag| !kept.note.content.has_tag(tag)).collect();
    if !lacking.is_empty() && kind != Kind::SameFront {
        let (_, count) = fitting(lacking.iter().take(MOST_TAGS), PAGE_BYTES / 3)?;
        group["tags_to_merge"] = json!(Vec::from_iter(lacking.iter().take(count)));
        if count < lacking.len() {
            group[MORE_TAGS] = json!("Add these and ask again before deleting any copy");
        }
    }
    Ok(group)
}
