//! A card's question and answer as text, and what each rating would do.

use cardwright_core::Result;
use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::shorten;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::collection::{CardId, Session};
use crate::render;

#[derive(Clone)]
pub struct Sides {
    pub question: String,
    pub answer: String,
    pub needs_media: bool,
}

impl Sides {
    /// The card must be one that the session has shown.
    pub fn of(session: &Session, card: CardId, most_chars: usize) -> Result<Self> {
        let rendered = render::saved_card(&session.lease, card.0)?;
        let mut question = shorten(&rendered.question(), most_chars).into_owned();
        question.extend(masks(&rendered.question_html));
        let answer = shorten(&rendered.answer(), most_chars).into_owned();
        Ok(Self { question, answer, needs_media: rendered.question_needs_media() })
    }
}

/// The cards of an image occlusion note differ only in where the picture is covered.
fn masks(html: &str) -> impl Iterator<Item = String> {
    pieces(html).filter_map(|piece| {
        let Piece::Tag(tag) = piece else { return None };
        let is_asked = tag.attribute("class")? == "cloze" && tag.attribute("data-shape")? != "text";
        let percent = |edge| Some((tag.attribute(edge)?.parse::<f64>().ok()? * 100.0).round());
        let (left, top) = (percent("data-left")?, percent("data-top")?);
        is_asked
            .then(|| format!("\n[name what is masked {left}% from the left, {top}% from the top]"))
    })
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
    /// `states` is Anki's `SchedulingStates`.
    pub fn of(session: &Session, states: &Value) -> Result<Self> {
        #[derive(Deserialize)]
        struct Labels {
            vals: [String; 4],
        }
        let labels: Labels = session.lease.call("DescribeNextStates", states.clone())?;
        let without_isolation_marks = |label: String| label.replace(['\u{2068}', '\u{2069}'], "");
        let [again, hard, good, easy] = labels.vals.map(without_isolation_marks);
        Ok(Self { again, hard, good, easy })
    }
}
