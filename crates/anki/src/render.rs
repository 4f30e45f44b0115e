//! A card's two sides, by Anki's own templates, as HTML and as the text that a person would read.

use std::convert::identity;
use std::sync::LazyLock;

use cardwright_core::Result;
use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::plain_with_css;
use cardwright_engine::{Lease, Request};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::content::cloze;

const BLANK_FRONT_HELP: &str = "templates/errors.html#front-of-card-is-blank";

static TYPE_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[\[type:(?<cloze>cloze:)?(?:nc:)?(?<field>[^\]]+)\]\]").expect("a valid pattern")
});

#[derive(Debug, Clone)]
pub struct Sides {
    pub question_html: String,
    pub answer_html: String,
    pub css: String,
    /// Anki makes no such card for a new note, and shows an error for an existing one.
    pub is_empty: bool,
}

#[derive(Deserialize)]
struct Response {
    question_nodes: Vec<Node>,
    answer_nodes: Vec<Node>,
    css: String,
    /// Anki 25.2 only says so on the card.
    is_empty: Option<bool>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    text: String,
}

/// The caller has checked that the card may be read.
pub fn saved_card(lease: &Lease, card_id: i64) -> Result<Sides> {
    Ok(saved_cards(lease, &[card_id], identity)?.swap_remove(0))
}

/// One card goes through `take` while Anki renders the next.
pub fn saved_cards<T>(lease: &Lease, ids: &[i64], take: impl Fn(Sides) -> T) -> Result<Vec<T>> {
    let requests = ids.iter().map(|id| Request::Json(json!({"card_id": id})));
    let rendered = lease.call_each("RenderExistingCard", requests, |card: Response| {
        let sides = Sides::from(card);
        if sides.has_typed_answers() { Err(sides) } else { Ok(take(sides)) }
    })?;
    let complete = |(card, id): (Result<T, Sides>, &i64)| {
        card.or_else(|sides| with_typed_answers(lease, *id, sides).map(&take))
    };
    rendered.into_iter().zip(ids).map(complete).collect()
}

fn with_typed_answers(lease: &Lease, card_id: i64, mut sides: Sides) -> Result<Sides> {
    let sql =
        "select c.ord, n.mid, n.flds from cards c join notes n on n.id = c.nid where c.id = ?";
    for (ord, note_type, fields) in lease.query::<(u16, i64, String)>(sql, &[card_id.into()])? {
        sides.fill_typed_answers(
            lease,
            note_type,
            &fields.split('\x1f').collect::<Vec<_>>(),
            ord,
        )?;
    }
    Ok(sides)
}

/// The card numbered `ord`, from 0, of a note that need not exist. `template` is one of the note
/// type's, as `GetNotetype` gives it, and may have been edited.
pub fn unsaved_card(
    lease: &Lease,
    note_type: i64,
    template: &Value,
    ord: u16,
    fields: &[&str],
) -> Result<Sides> {
    let note = json!({"notetype_id": note_type, "fields": fields});
    let request = json!({"note": note, "card_ord": ord, "template": template});
    let mut sides = Sides::from(lease.call::<Response>("RenderUncommittedCard", request)?);
    if sides.has_typed_answers() {
        sides.fill_typed_answers(lease, note_type, fields, ord)?;
    }
    Ok(sides)
}

impl From<Response> for Sides {
    fn from(response: Response) -> Self {
        let joined = |nodes: Vec<Node>| nodes.into_iter().map(|node| node.text).collect();
        let (question_html, answer_html): (String, String) =
            (joined(response.question_nodes), joined(response.answer_nodes));
        let is_empty = response.is_empty.unwrap_or_else(|| answer_html.contains(BLANK_FRONT_HELP));
        Self { question_html, answer_html, css: response.css, is_empty }
    }
}

impl Sides {
    pub fn question(&self) -> String {
        self.read(&self.question_html)
    }

    /// The back, without the front that it repeats.
    pub fn answer(&self) -> String {
        self.answer_to(&self.question())
    }

    pub fn answer_to(&self, question: &str) -> String {
        let answer = self.read(&self.answer_html);
        let above_rule = above_answer_rule(&self.answer_html).map(|html| self.read(html));
        let repeated = match &above_rule {
            Some(above) if question.starts_with(above) => above,
            _ => question,
        };
        match answer.strip_prefix(repeated) {
            Some(rest) if rest.starts_with('\n') || above_rule.is_some() => {
                rest.trim_start().to_owned()
            }
            _ => answer,
        }
    }

    fn read(&self, html: &str) -> String {
        // Names that start with `_` are a template's own logos and icons.
        static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\[image: _[^\]]*\] ?|\[/anki:tts\]").expect("a valid pattern")
        });
        static SPEECH: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[anki:tts[^\]]*\]").expect("a valid pattern"));
        let text = plain_with_css(html, &self.css) + &occlusions(html);
        let text = DECORATION.replace_all(&text, "");
        let text = SPEECH.replace_all(&text, "[spoken] ");
        let lines: Vec<&str> =
            text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        lines.join("\n")
    }

    fn has_typed_answers(&self) -> bool {
        TYPE_IN.is_match(&self.question_html) || TYPE_IN.is_match(&self.answer_html)
    }

    /// Anki's window, not its engine, replaces these marks with an input box and a comparison.
    fn fill_typed_answers(
        &mut self,
        lease: &Lease,
        note_type: i64,
        fields: &[&str],
        ord: u16,
    ) -> Result<()> {
        #[derive(Deserialize)]
        struct Names {
            vals: Vec<String>,
        }
        let names = lease.call::<Names>("GetFieldNames", json!({"ntid": note_type}))?.vals;
        let expected = |mark: &Captures| {
            let (_, field) = names.iter().zip(fields).find(|(name, _)| **name == mark["field"])?;
            if mark.name("cloze").is_none() {
                return Some((*field).to_owned());
            }
            let asked =
                cloze::deletions(field).into_iter().filter(|it| it.numbers.contains(&(ord + 1)));
            let answers: Vec<String> = asked.map(|it| cloze::revealed(it.answer)).collect();
            let are_alike = answers.iter().all(|answer| *answer == answers[0]);
            if are_alike { answers.into_iter().next() } else { Some(answers.join(", ")) }
        };
        let filled = |mark: &Captures| format!("<div>{}</div>", expected(mark).unwrap_or_default());
        self.answer_html = TYPE_IN.replace_all(&self.answer_html, filled).into_owned();
        self.question_html =
            TYPE_IN.replace_all(&self.question_html, "<div>[type the answer]</div>").into_owned();
        Ok(())
    }
}

/// Whether a question cannot be answered from its text alone.
pub fn needs_media(question: &str) -> bool {
    ["[image: ", "[media: ", "[sound:"].iter().any(|mark| question.contains(mark))
}

/// Image occlusion draws its masks by script, so where they lie is said in words.
fn occlusions(html: &str) -> String {
    if !html.contains("data-shape=") {
        return String::new();
    }
    let describe = |piece: Piece| {
        let Piece::Tag(tag) = piece else { return None };
        let state = match &*tag.attribute("class")? {
            "cloze" => "masked, to be named",
            "cloze-highlight" => "uncovered",
            _ => return None,
        };
        let percent =
            |name: &str| Some((tag.attribute(name)?.parse::<f32>().ok()? * 100.0).round());
        let shape = tag.attribute("data-shape").filter(|shape| shape != "text")?;
        let (left, top) = (percent("data-left")?, percent("data-top")?);
        Some(format!(
            "\n[{state}: the {shape} that starts {left}% from the left, {top}% from the top]"
        ))
    };
    pieces(html).filter_map(describe).collect()
}

/// What stands before `<hr id=answer>`, with which templates mark the start of the answer.
fn above_answer_rule(html: &str) -> Option<&str> {
    let mut offset = 0;
    pieces(html).find_map(|piece| {
        let before = &html[..offset];
        offset += piece.source().len();
        matches!(piece, Piece::Tag(tag) if tag.attribute("id").is_some_and(|id| id == "answer"))
            .then_some(before)
    })
}
