//! What the mirror can make of a search's terms.

use cardwright_core::Result;
use cardwright_core::names::fold;
use cardwright_engine::Lease;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::haystack::{caseless, folds_as_ascii};
use super::terms::{KEYS, Shape, Term};
use crate::collection::Session;
use crate::collection::mirror::{Mirrored, Source};

/// One term that every match must satisfy.
pub struct Needle {
    /// Caseless texts, without all of which nothing matches.
    pub pieces: Vec<String>,
    /// The term's whole value in lower case, if it stands for itself alone.
    plain: Option<Finder<'static>>,
}

impl Needle {
    fn of(term: &Term) -> Self {
        let literals = term.literals();
        // Anki tidies spaces, and the colons in names, so only what lies between them is sure.
        let pieces =
            literals.iter().flat_map(|it| it.split(|c: char| c.is_whitespace() || c == ':'));
        let pieces: Vec<_> = pieces.filter(|piece| !piece.is_empty()).map(caseless).collect();
        let is_plain = |text: &String| {
            folds_as_ascii(text) && !text.contains(|c: char| c.is_whitespace() && c != ' ')
        };
        let plain = match &literals[..] {
            [whole] if !pieces.is_empty() && is_plain(whole) => {
                Some(Finder::new(&caseless(whole)).into_owned())
            }
            _ => None,
        };
        Self { pieces, plain }
    }

    fn never_plain(self) -> Self {
        Self { plain: None, ..self }
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        self.plain.as_ref().is_some_and(|plain| plain.find(text.as_bytes()).is_some())
    }

    /// Whether stored tags, which stand between spaces, have this one or one under it.
    pub fn is_in_tags(&self, tags: &str) -> bool {
        let Some(plain) = self.plain.as_ref().filter(|it| !it.needle().contains(&b' ')) else {
            return false;
        };
        plain.find_iter(tags.as_bytes()).any(|at| {
            let rest = &tags[at + plain.needle().len()..];
            tags[..at].ends_with(' ') && (rest.starts_with(' ') || rest.starts_with("::"))
        })
    }

    /// Whether a deck's caseless name is this one, or lies under it.
    pub fn names(&self, name: &str) -> bool {
        let below = self.plain.as_ref().and_then(|it| name.as_bytes().strip_prefix(it.needle()));
        below.is_some_and(|it| it.is_empty() || (it.starts_with(b"::") && !it.starts_with(b":::")))
    }
}

#[derive(Default)]
pub struct Needles {
    pub fields: Vec<Needle>,
    pub tags: Vec<Needle>,
    pub decks: Vec<Needle>,
    /// Whether the search asks for nothing else.
    pub is_whole: bool,
}

/// Whether the person has Anki leave any field out of its searches for words.
pub struct SkipsFields(pub bool);

impl Mirrored for SkipsFields {
    const SOURCE: Source = Source::NoteTypes;

    fn load(lease: &Lease) -> Result<Self> {
        #[derive(Deserialize)]
        struct Config {
            exclude_from_search: bool,
        }
        for (stored,) in lease.query::<(Vec<u8>,)>("select distinct config from fields", &[])? {
            let config: Config = lease.decode("anki.notetypes.Notetype.Field.Config", &stored)?;
            if config.exclude_from_search {
                return Ok(Self(true));
            }
        }
        Ok(Self(false))
    }
}

impl Session<'_> {
    pub(super) fn needles(&self, shape: &Shape) -> Result<Needles> {
        let types = self.note_types()?;
        let is_field = |key: &str| {
            let mut fields = types.0.iter().flat_map(|note_type| &note_type.fields);
            !KEYS.contains(&key) && fields.any(|field| fold(field) == fold(key))
        };
        let keeps_accents = self.stamp().ignores_accents == 0;
        let mut needles = Needles { is_whole: shape.requires_all, ..Needles::default() };
        for term in &shape.required {
            let needle = Needle::of(term);
            match (term.key.as_deref(), term.value.as_str()) {
                _ if needle.pieces.is_empty() => needles.is_whole = false,
                (None, _) if keeps_accents => needles.fields.push(needle),
                (Some("w"), _) if keeps_accents => needles.fields.push(needle.never_plain()),
                (_, value) if value.starts_with("nc:") => needles.is_whole = false,
                (Some("tag"), value) if value != "none" => needles.tags.push(needle),
                (Some("deck"), value) if value != "filtered" && value != "current" => {
                    needles.decks.push(needle)
                }
                (Some(key), _) if is_field(key) => needles.fields.push(needle.never_plain()),
                _ => needles.is_whole = false,
            }
        }
        Ok(needles)
    }
}
