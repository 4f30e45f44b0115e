//! Reading the text of many stored notes at once.

use std::sync::LazyLock;

use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::{plain, shorten, unescape};
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cloze;
use super::layout::Layout;
use crate::collection::mirror::{Mirrored, Row, Source, changed_rows};
use crate::collection::{NoteId, NoteSelector, NoteTypeId, Session};

const NOTES_AT_ONCE: usize = 10_000;

static SOUND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[sound:(.+?)\]").expect("a valid pattern"));

#[derive(Deserialize)]
pub struct StoredNote {
    pub id: NoteId,
    pub note_type: NoteTypeId,
    joined_fields: String,
    pub tags: String,
}

impl Row for StoredNote {
    const SOURCE: Source = Source::Notes;
    const SELECT: &'static str = "select id, mid, flds, tags from notes";

    fn id(&self) -> i64 {
        self.id.0
    }
}

impl StoredNote {
    pub fn fields(&self) -> Vec<&str> {
        self.joined_fields.split('\x1f').collect()
    }
}

/// Hands over the selected notes, or all visible ones, oldest first and some thousands at a time.
pub fn scan(
    session: &Session,
    selector: &NoteSelector,
    mut take: impl FnMut(&[StoredNote]) -> Result<()>,
) -> Result<usize> {
    let query = selector.query.as_deref().unwrap_or_default().trim();
    let ids: Vec<i64> = match &selector.note_ids {
        Some(_) if !query.is_empty() => {
            return Err(Error::invalid("Give note_ids or query, not both."));
        }
        Some(ids) => session.notes(ids)?.iter().map(|note| note.id.0).collect(),
        None => matching(session, query)?.iter().map(|id| id.0).collect(),
    };
    for some in ids.chunks(NOTES_AT_ONCE) {
        take(&changed_rows(&session.lease, some)?)?;
    }
    Ok(ids.len())
}

/// A misspelt deck is an error here, since finding nothing wrong in it would mislead.
pub fn matching(session: &Session, query: &str) -> Result<Vec<NoteId>> {
    let found = session.search_notes(query)?;
    if found.is_empty()
        && let Some(cause) = session.explain_no_match(query)?
    {
        return Err(Error::not_found(cause));
    }
    Ok(found.to_vec())
}

/// The layout of every note type.
pub struct Layouts(FxHashMap<NoteTypeId, Layout>);

impl Layouts {
    pub fn of(&self, note_type: NoteTypeId) -> &Layout {
        static UNKNOWN: LazyLock<Layout> = LazyLock::new(Layout::default);
        self.0.get(&note_type).unwrap_or(&UNKNOWN)
    }
}

impl Mirrored for Layouts {
    const SOURCE: Source = Source::NoteTypes;

    fn load(lease: &Lease) -> Result<Self> {
        let ids = lease.query::<(NoteTypeId,)>("select id from notetypes", &[])?;
        let layouts = ids.into_iter().map(|(id,)| Ok((id, Layout::of(&definition(lease, id)?))));
        Ok(Self(layouts.collect::<Result<_>>()?))
    }
}

/// Anki's `Notetype` message.
pub fn definition(lease: &Lease, id: NoteTypeId) -> Result<Value> {
    lease.call("GetNotetype", json!({"ntid": id}))
}

/// A note's filled fields on one line of at most `limit` characters.
pub fn summary(fields: &[impl AsRef<str>], limit: usize) -> String {
    let texts = fields.iter().map(|field| plain(field.as_ref())).filter(|text| !text.is_empty());
    let line = texts.take(3).collect::<Vec<_>>().join(" | ").replace('\n', " ");
    shorten(&line, limit).into_owned()
}

/// A field's words, with deletions filled in and without the names of its media.
pub fn prose(field: &str) -> String {
    static MEDIA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[(sound|image|media):[^\]]*\]").expect("a valid pattern"));
    let text = if field.contains("{{c") { plain(&cloze::revealed(field)) } else { plain(field) };
    if text.contains('[') { MEDIA.replace_all(&text, " ").into_owned() } else { text }
}

/// The names of the files in the media folder that a field shows or plays.
pub fn media_names(field: &str) -> Vec<String> {
    let shown = pieces(field).filter_map(|piece| match piece {
        Piece::Tag(tag) => tag.media_source(),
        _ => None,
    });
    let played =
        SOUND.captures_iter(field).filter_map(|sound| Some(unescape(sound.get(1)?.as_str())));
    let is_local =
        |name: &str| !name.is_empty() && !name.contains("//") && !name.starts_with("data:");
    shown.chain(played).filter(|name| is_local(name)).map(|name| name.into_owned()).collect()
}
