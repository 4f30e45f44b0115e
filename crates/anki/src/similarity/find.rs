//! `find_similar`

use cardwright_core::ranking::{Hit, Index};
use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use cardwright_server::{Effect, Reply};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::collection::mirror::{Mirrored, Source, changed_rows, scan_rows};
use crate::collection::{NoteId, Session};
use crate::content::stored::{self, StoredNote};
use crate::declare::Declaration;
use crate::paging::{PAGE_BYTES, shrunk};

pub const FIND_SIMILAR: Declaration = Declaration::new(
    "find_similar",
    Effect::Read,
    "Rank notes by the words they share with a text, texts or note: to see if a card exists, or \
     which cards cover a topic. Knows no synonyms, so add some. Scores (0-1) compare within a text.",
    |tool| tool.reads(find_similar),
);

/// Once a note's fields have given this much, the rest are background that would drown its point.
const ENOUGH_BYTES: usize = 300;
/// Below these, a note shares only a common word or a few letters.
const LEAST_SCORE: f32 = 0.01;
const LEAST_SHARE_OF_BEST: f32 = 0.1;
const MOST_HITS: usize = 500;
const MOST_CHARS: usize = 500_000;
/// What the notes' texts in one answer may add up to.
const SHOWN_CHARS: usize = 30_000;

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(length(max = MOST_CHARS))]
    text: Option<String>,
    /// Ranked one by one, such as a lecture's objectives
    #[schemars(length(max = 100))]
    texts: Option<Vec<String>>,
    note_id: Option<NoteId>,
    /// Anki search to look within
    query: Option<String>,
    /// Per text
    #[schemars(range(min = 1, max = 500))]
    limit: Option<usize>,
}

fn find_similar(session: &Session, input: Input) -> Result<Reply> {
    let text = input.text.filter(|text| !text.trim().is_empty());
    let texts = input.texts.filter(|texts| !texts.is_empty());
    if texts.iter().flatten().map(|text| text.chars().count()).sum::<usize>() > MOST_CHARS {
        return Err(Error::invalid(
            "texts can hold at most 500,000 characters in all. Send fewer.",
        ));
    }
    let is_list = texts.is_some();
    let wanted = match (text, texts, input.note_id) {
        (Some(text), None, None) => vec![cloze_free(&text)],
        (None, Some(texts), None) => texts.iter().map(|text| cloze_free(text)).collect(),
        (None, None, Some(id)) => vec![gist(&session.note(id)?.content.fields)],
        _ => return Err(Error::invalid("Give one of text, texts or note_id.")),
    };
    let limit = input.limit.unwrap_or(if is_list { 5 } else { 10 });
    if limit * wanted.len() > MOST_HITS {
        return Err(Error::invalid(format!(
            "One call gives at most {MOST_HITS} notes. Lower limit to {}, or send fewer texts.",
            MOST_HITS / wanted.len()
        )));
    }
    let query = input.query.filter(|query| !query.trim().is_empty());
    let within = query.map(|query| stored::matching(session, &query)).transpose()?;
    let (visibility, index) = (session.visibility()?, session.mirrored::<NoteIndex>()?);
    let admits = |id: &NoteId| {
        Some(*id) != input.note_id
            && visibility.shows_note(*id)
            && within.as_ref().is_none_or(|ids| ids.binary_search(id).is_ok())
    };
    let rank = |text: &String| {
        let mut hits = index.0.search(text, limit, admits);
        let least = hits.first().map_or(0.0, |best| best.score * LEAST_SHARE_OF_BEST);
        hits.retain(|hit| hit.score >= least.max(LEAST_SCORE));
        hits
    };
    let rankings: Vec<Vec<Hit<NoteId>>> = match &wanted[..] {
        [text] => vec![rank(text)],
        texts => texts.par_iter().map(rank).collect(),
    };

    let ids: Vec<NoteId> = rankings.iter().flatten().map(|hit| hit.key).collect();
    let (notes, decks) = (session.visible_notes(&ids)?, session.decks()?);
    let describe = |hit: &Hit<NoteId>, width| {
        let note = &notes[notes.binary_search_by_key(&hit.key, |note| note.id).ok()?];
        let score = (f64::from(hit.score) * 100.0).round() / 100.0;
        let mut found = json!({"id": note.id, "score": score, "text": stored::summary(&note.content.fields, width)});
        if ids.len() <= 100 {
            found["deck"] = note.cards(&decks).next().map(|card| decks.name_of(card.home)).into();
        }
        Some(found)
    };
    widest_fitting((SHOWN_CHARS / ids.len().max(1)).min(200), |width| {
        let list =
            |hits: &Vec<_>| Value::from_iter(hits.iter().filter_map(|it| describe(it, width)));
        if !is_list {
            return Ok(json!({"notes": list(&rankings[0])}));
        }
        let results = (wanted.iter().zip(&rankings))
            .map(|(text, hits)| json!({"text": shorten(text, width.min(40)), "notes": list(hits)}));
        Ok(json!({"results": results.collect::<Value>()}))
    })
}

/// A text may be a field about to be written, or plain text in which `a<b` is no tag.
fn cloze_free(text: &str) -> String {
    if text.contains("</") || text.contains("<br") {
        stored::prose(text)
    } else {
        crate::content::cloze::revealed(text)
    }
}

/// What a note is about.
fn gist(fields: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for field in fields.iter().map(AsRef::as_ref) {
        let is_uuid =
            field.len() == 36 && field.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
        if text.len() < ENOUGH_BYTES && !is_uuid {
            text.extend([&stored::prose(field), "\n"]);
        }
    }
    text
}

struct NoteIndex(Index<NoteId>);

impl NoteIndex {
    fn take_in(&mut self, notes: &[StoredNote]) {
        notes.iter().for_each(|note| self.0.insert(note.id, &gist(&note.fields())));
    }
}

impl Mirrored for NoteIndex {
    const SOURCE: Source = Source::Notes;

    fn load(lease: &Lease) -> Result<Self> {
        let mut index = Self(Index::default());
        scan_rows(lease, |notes| index.take_in(&notes))?;
        Ok(index)
    }

    fn update(&mut self, lease: &Lease, changed: &[i64]) -> Result<()> {
        changed.iter().for_each(|&id| self.0.remove(&NoteId(id)));
        self.take_in(&changed_rows(lease, changed)?);
        Ok(())
    }
}

/// The result that `describe` gives for as many characters of each note as fit on a page.
fn widest_fitting(width: usize, describe: impl Fn(usize) -> Result<Value>) -> Result<Reply> {
    const NARROWEST: usize = 12;
    let write = |width| Ok(describe(width)?.to_string());
    shrunk(NARROWEST..=width, PAGE_BYTES, write).map(Reply::written)
}
