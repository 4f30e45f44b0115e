//! Notes as the model reads them.

use std::borrow::Cow;

use cardwright_core::names::fold;
use cardwright_core::{Result, text};
use serde::ser::{Serialize, SerializeMap, Serializer};

use serde_json::{Map, Value};

use crate::collection::{Note, NoteId, NoteType, Session};
use crate::paging::{CUT_MARK, cut_after, fits, fitting, shrunk};

/// Characters kept of each field, tried in turn until the page fits.
const FIELD_LENGTHS: [usize; 4] = [500, 200, 80, 30];

/// Which part of each note to show.
#[derive(Default)]
pub struct Shape {
    /// Folded names.
    pub fields: Option<Vec<String>>,
    pub plain: bool,
}

#[derive(serde::Serialize)]
struct Described<'a> {
    id: NoteId,
    model_name: &'a str,
    fields: ShownFields<'a>,
    tags: Vec<&'a str>,
    card_count: usize,
}

struct ShownFields<'a> {
    note: &'a Note,
    note_type: &'a NoteType,
    shape: &'a Shape,
    length: usize,
}

impl Serialize for ShownFields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (name, html) in self.note_type.fields.iter().zip(&self.note.content.fields) {
            if self.shape.fields.as_ref().is_none_or(|wanted| wanted.contains(&fold(name))) {
                let shown =
                    if self.shape.plain { text::plain(html).into() } else { Cow::from(html) };
                map.serialize_entry(name, &cut_after(&shown, self.length))?;
            }
        }
        map.end()
    }
}

/// Ready-made decks can have thousands of characters of tags on one note.
fn cut_tags(tags: &[String], length: usize) -> Vec<&str> {
    let mut room = length.saturating_mul(2);
    let fits = |tag: &&String| room.checked_sub(tag.len()).map(|left| room = left).is_some();
    let mut shown: Vec<&str> = tags.iter().take_while(fits).map(String::as_str).collect();
    shown.extend((shown.len() < tags.len()).then_some(CUT_MARK));
    shown
}

fn with_described<T>(
    session: &Session,
    notes: &[Note],
    shape: &Shape,
    length: usize,
    show: impl FnOnce(Vec<Described>) -> Result<T>,
) -> Result<T> {
    let (decks, types) = (session.decks()?, session.note_types()?);
    let described = notes.iter().map(|note| {
        let note_type = types.get(note.content.note_type)?;
        Ok(Described {
            id: note.id,
            model_name: &note_type.name,
            fields: ShownFields { note, note_type, shape, length },
            tags: cut_tags(&note.content.tags, length),
            card_count: note.cards(&decks).count(),
        })
    });
    show(described.collect::<Result<_>>()?)
}

/// One note, cut only if it weighs more than `room`. Its longest fields lose most.
pub fn describe(session: &Session, note: &Note, room: usize) -> Result<Map<String, Value>> {
    let at = |length| {
        let (notes, shape) = (std::slice::from_ref(note), &Shape::default());
        with_described(session, notes, shape, length, |all| Ok(serde_json::to_string(&all[0])?))
    };
    let whole = at(usize::MAX)?;
    if fits(&whole, room) {
        return Ok(serde_json::from_str(&whole)?);
    }
    let mut described: Map<String, Value> =
        serde_json::from_str(&shrunk(0..=room * 3 / 4, room, at)?)?;
    described.insert("more".to_owned(), "get_note with whole: true gives all of it".into());
    Ok(described)
}

/// One note, cut as in a search.
pub fn brief(session: &Session, note: &Note) -> Result<Value> {
    with_described(
        session,
        std::slice::from_ref(note),
        &Shape::default(),
        FIELD_LENGTHS[0],
        |notes| Ok(serde_json::to_value(&notes[0])?),
    )
}

/// A list of notes that fits in a result. Fields are cut harder before any note is left out.
pub struct Page {
    pub json: String,
    pub count: usize,
}

impl Page {
    pub fn of(session: &Session, notes: &[Note], shape: &Shape, room: usize) -> Result<Self> {
        let attempt = |length| {
            let fitted =
                with_described(session, notes, shape, length, |all| fitting(all.iter(), room));
            fitted.map(|(json, count)| Self { json, count })
        };
        let mut page = attempt(FIELD_LENGTHS[0])?;
        for &length in &FIELD_LENGTHS[1..] {
            // A page always takes its first note, however long.
            if page.count < notes.len() || (page.count == 1 && !fits(&page.json, room)) {
                page = attempt(length)?;
            }
        }
        Ok(page)
    }
}
