//! A card's question and answer as text, and what each rating would do.

use cardwright_core::Result;
use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::shorten;
use cardwright_engine::Request;
use serde::{Deserialize, Serialize};

use super::scheduler::States;
use crate::collection::{CardId, Session};
use crate::paging::cut_to;
use crate::render;

const SIDE_ROOM: usize = 12_000;

#[derive(Clone)]
pub struct Sides {
    pub question: String,
    pub answer: String,
    pub needs_media: bool,
}

impl Sides {
    /// The card must be one that the session has shown.
    pub fn of(session: &Session, card: CardId, most_chars: usize) -> Result<Self> {
        Ok(Self::read(render::saved_card(&session.lease, card.0)?, most_chars))
    }

    pub fn of_each(session: &Session, cards: &[CardId], most_chars: usize) -> Result<Vec<Self>> {
        let ids = Vec::from_iter(cards.iter().map(|card| card.0));
        render::saved_cards(&session.lease, &ids, |card| Self::read(card, most_chars))
    }

    fn read(mut rendered: render::Sides, most_chars: usize) -> Self {
        let short = |text: String| cut_to(&shorten(&text, most_chars), SIDE_ROOM).into_owned();
        let mut question = rendered.question();
        let answer = short(rendered.answer_to(&question));
        let folded = still_folded(&rendered.question_html);
        if folded != rendered.question_html {
            rendered.question_html = folded;
            question = rendered.question();
        }
        Self { needs_media: render::needs_media(&question), question: short(question), answer }
    }
}

/// Of a closed `details` element, which often holds a hint or the answer, only the summary shows.
fn still_folded(html: &str) -> String {
    let (mut depth, mut in_summary) = (0_usize, false);
    let shown = pieces(html).filter(|piece| {
        let was_shown = depth == 0 || in_summary;
        match piece {
            Piece::Tag(tag) if tag.is("details") && tag.is_closing => {
                (depth, in_summary) = (depth.saturating_sub(1), false);
            }
            Piece::Tag(tag) if tag.is("details") => {
                depth += usize::from(depth > 0 || tag.attribute("open").is_none());
            }
            Piece::Tag(tag) if tag.is("summary") => in_summary = depth == 1 && !tag.is_closing,
            _ => {}
        }
        was_shown || depth == 0 || in_summary
    });
    shown.map(|piece| piece.source()).collect()
}

/// As on Anki's buttons.
#[derive(Clone, Serialize)]
pub struct Intervals {
    again: String,
    hard: String,
    good: String,
    easy: String,
}

impl Intervals {
    pub fn of_each<'a>(
        session: &Session,
        states: impl Iterator<Item = &'a States>,
    ) -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Labels {
            vals: [String; 4],
        }
        let requests = states.map(|states| Request::Encoded(states.0.clone()));
        session.lease.call_each("DescribeNextStates", requests, |labels: Labels| {
            let without_isolation_marks =
                |label: String| label.replace(['\u{2068}', '\u{2069}'], "");
            let [again, hard, good, easy] = labels.vals.map(without_isolation_marks);
            Self { again, hard, good, easy }
        })
    }
}
