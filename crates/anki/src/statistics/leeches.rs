//! The cards that keep being failed.

use std::cmp::Reverse;

use cardwright_core::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::scope::Scope;
use crate::collection::mirror::BriefCard;
use crate::collection::presets::Presets;
use crate::collection::search::TagTable;
use crate::collection::{CardId, NoteId, Session, card_type, queue, split_tags};
use crate::study::Sides;

const SIDE_CHARS: usize = 300;

#[derive(Serialize)]
pub struct Leech {
    card_id: CardId,
    note_id: NoteId,
    deck: String,
    lapses: u16,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    suspended: bool,
    question: String,
    answer: String,
}

pub fn is_leech_tag(tag: &str) -> bool {
    tag.eq_ignore_ascii_case("leech")
}

/// How many there are, and the worst of them.
pub fn find(
    session: &Session,
    scope: &Scope,
    presets: &Presets,
    limit: usize,
) -> Result<(usize, Vec<Leech>)> {
    let (decks, tags) = (session.decks()?, session.mirrored::<TagTable>()?);
    let tagged = tags.iter().filter(|note| split_tags(&note.tags).any(is_leech_tag));
    let tagged: FxHashSet<NoteId> = tagged.map(|note| note.id).collect();

    // The tag is on the note, so it is taken to mean the card that lapsed most.
    let mut worst_of_note: FxHashMap<NoteId, &BriefCard> = FxHashMap::default();
    let mut found = Vec::new();
    for &card in scope.cards.iter().filter(|card| card.lapses > 0 && card.kind != card_type::NEW) {
        if presets.makes_leech(card.home, card.lapses) {
            found.push(card);
        }
        if tagged.contains(&card.note_id) {
            let worst = worst_of_note.entry(card.note_id).or_insert(card);
            *worst = std::cmp::max_by_key(card, *worst, |card| card.lapses);
        }
    }
    found.extend(worst_of_note.into_values());
    found.sort_unstable_by_key(|card| (Reverse(card.lapses), card.id));
    found.dedup_by_key(|card| card.id);

    let described = found.iter().take(limit).map(|card| {
        let Sides { question, answer, .. } = Sides::of(session, card.id, SIDE_CHARS)?;
        Ok(Leech {
            card_id: card.id,
            note_id: card.note_id,
            deck: decks.name_of(card.home).to_owned(),
            lapses: card.lapses,
            suspended: card.queue == queue::SUSPENDED,
            question,
            answer,
        })
    });
    Ok((found.len(), described.collect::<Result<_>>()?))
}
