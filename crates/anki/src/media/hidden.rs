//! The media of hidden notes.

use cardwright_core::Result;
use cardwright_core::names::fold;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use crate::collection::{DeckId, Session, id_list};
use crate::content::stored::media_names;

/// A file stays hidden even if a visible note shows it too, since the assistant can write such a
/// note.
#[derive(Default)]
pub struct HiddenMedia(FxHashSet<String>);

impl HiddenMedia {
    pub fn of(session: &Session) -> Result<Self> {
        let decks = session.decks()?;
        if !decks.hides_any() {
            return Ok(Self::default());
        }
        let sql = "select distinct did, iif(odid, odid, did) from cards";
        let mut places = session.lease.query::<(DeckId, DeckId)>(sql, &[])?;
        places.retain(|&(deck, home)| decks.hides_card(deck, home));
        let sql = "select flds from notes
            where (flds like '%src%' or flds like '%data%' or flds like '%[sound:%')
              and id in (select nid from cards where (did, iif(odid, odid, did)) in
                          (select value->>0, value->>1 from json_each(?)))";
        let notes = session.lease.query::<(String,)>(sql, &[id_list(&places)])?;
        let names = notes.iter().flat_map(|(fields,)| fields.split('\x1f')).flat_map(media_names);
        let spellings =
            |name: String| [fold(&percent_decode_str(&name).decode_utf8_lossy()), fold(&name)];
        Ok(Self(names.flat_map(spellings).collect()))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(&fold(name))
    }
}
