//! The defects that can be told from one note's text.

use std::sync::LazyLock;

use cardwright_core::ranking::words::is_unspaced;
use cardwright_core::text::{plain, unescape};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::content::cloze::{self, Deletion};
use crate::content::layout::Layout;
use crate::content::spans::outside_code;
use crate::content::{check_cloze, comparable, ends_deletion_early, looks_like_markdown, markup};

const LONG_ANSWER_WORDS: usize = 40;
const LONG_DELETION_WORDS: usize = 12;
const LIST_ITEMS: usize = 4;
const MOST_CLOZE_CARDS: usize = 6;

/// Those that break a card come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defect {
    BlankFront,
    BlankBack,
    BrokenCloze,
    EmptyCard,
    TextLostAsHtml,
    UnrenderedMarkdown,
    MissingMedia,
    ExactDuplicate,
    SameQuestion,
    AnswerGivenAway,
    LongAnswer,
    ListAnswer,
    TwoQuestions,
    YesNo,
    DependsOnSource,
    MultipleChoice,
    OversizedCloze,
    TooManyDeletions,
    Leech,
}

impl Defect {
    pub fn breaks_card(self) -> bool {
        self <= Self::ExactDuplicate
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::BlankFront => "The front shows nothing. Fill it in or delete the note.",
            Self::BlankBack => "The back adds nothing. Fill in the answer.",
            Self::BrokenCloze => {
                "A deletion is missing, malformed, closed early by }} or shown as raw braces."
            }
            Self::EmptyCard => {
                "A card's deletion is gone. Restore it, or have the person run Tools > Empty Cards."
            }
            Self::TextLostAsHtml => "Text in angle brackets is invisible. Write its < as &lt;.",
            Self::UnrenderedMarkdown => {
                "Markdown or $…$ shows as typed. Rewrite the field as HTML, with \\(…\\) for maths."
            }
            Self::MissingMedia => {
                "The file is not in the media folder. Sync, or add it with add_media."
            }
            Self::ExactDuplicate => "Repeats an earlier note. find_duplicates says which to keep.",
            Self::SameQuestion => {
                "An earlier note asks the same, with another answer or note type. Add a cue or merge them."
            }
            Self::AnswerGivenAway => "The answer stands in the question or hint.",
            Self::LongAnswer => {
                "Too much to recall at once. Split it, or move detail to an extra field."
            }
            Self::ListAnswer => {
                "Lists are hard to recall whole. Use a card or deletion for each item."
            }
            Self::TwoQuestions => "Ask one thing per card.",
            Self::YesNo => "Can be guessed. Ask for the fact itself.",
            Self::DependsOnSource => {
                "Refers to a text that the card does not hold. Name the subject."
            }
            Self::MultipleChoice => "Trains recognition. Ask for the answer without options.",
            Self::OversizedCloze => "Hides too much. Hide only the key words.",
            Self::TooManyDeletions => "Split the note, so that its cards do not cue one another.",
            Self::Leech => "Keeps being failed. Rewrite it, or add a mnemonic.",
        }
    }
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static SECOND_QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let (asks, verb) =
        ("what|why|how|when|where|who|which", "is|are|was|were|do|does|did|can|should|would");
    pattern(&format!(r"(?i)(^| )({asks}) [^?]*(\? +| and )({asks}) ({verb}) [^?]*\?"))
});
static YES_OR_NO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(yes|no|true|false)($|[.,!:;]| [-–—])"));
static ASKS_WHETHER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(true or false|(is|are|was|were|do|does|did|can|could|should|will|has|have) .*\?)",
    )
});
static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    let source = "passage|article|lecture|slides?|excerpt|chapter|text|author";
    pattern(&format!(
        r"(?i)(^| )((according to|in|from) (the|this) ({source})[,?]|(mentioned|discussed) (above|earlier|in class))"
    ))
});
static OPTIONS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?is)(^|\s)\(?a[.)] .*\s\(?b[.)] .*\s\(?c[.)] "));
static LIST_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^([-•*]|[0-9]+[.)]) "));

pub fn defects(layout: &Layout, fields: &[&str]) -> Vec<Defect> {
    let mut found = Vec::new();
    let mut note = |defect, applies: bool| found.extend(applies.then_some(defect));
    let (front, back) = (layout.front(fields), layout.back(fields));
    let (cloze_fields, others) = layout.split_cloze(fields);
    let is_blank = |fields: &[&str]| fields.iter().all(|field| comparable(field).is_empty());
    let shown = || front.iter().chain(&back);
    note(Defect::TextLostAsHtml, shown().any(|field| markup::lost_text(field).is_some()));
    note(Defect::BlankFront, !front.is_empty() && is_blank(&front));
    // A type with scripts may render Markdown or deletions itself.
    if !layout.has_script {
        note(Defect::UnrenderedMarkdown, shown().any(|field| looks_like_markdown(field)));
    }
    if layout.is_cloze || !layout.has_script {
        let is_broken = check_cloze(layout.is_cloze, &cloze_fields, &others).is_err();
        note(
            Defect::BrokenCloze,
            is_broken || cloze_fields.iter().any(|field| ends_deletion_early(field)),
        );
    }
    if layout.is_cloze {
        found.extend(cloze_fields.into_iter().flat_map(cloze_defects));
    } else {
        note(Defect::BlankBack, layout.has_blank_back(fields));
        let answer = back.into_iter().find(|field| !is_blank(&[field])).unwrap_or_default();
        found.extend(question_defects(&front.join("<br>"), answer));
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn question_defects(question_html: &str, answer_html: &str) -> Vec<Defect> {
    let (question, answer) = (plain(question_html), plain(answer_html));
    let is_question = question.contains('?');
    let has_options = OPTIONS.is_match(&question);
    // In vocabulary a word often is its own translation, and "A or B?" must name its answer.
    let is_given_away = is_question
        && word_count(&question) >= word_count(&answer) + 4
        && !question.contains(" or ")
        && !has_options
        && holds_phrase(&question, &answer);
    let is_list =
        LIST_LINE.find_iter(&answer).count() >= LIST_ITEMS && !answer_html.contains("<pre");
    let is_long = word_count(&answer) > LONG_ANSWER_WORDS
        && word_count(&prose(answer_html)) > LONG_ANSWER_WORDS;
    let holds_source = || word_count(&question) > 30 || question.contains("[image");
    applying([
        (Defect::AnswerGivenAway, is_given_away),
        (Defect::LongAnswer, is_long && !is_list),
        (Defect::ListAnswer, is_list),
        (Defect::TwoQuestions, is_question && SECOND_QUESTION.is_match(&question)),
        (Defect::YesNo, YES_OR_NO.is_match(&answer) && ASKS_WHETHER.is_match(&question)),
        (Defect::DependsOnSource, SOURCE.is_match(&question) && !holds_source()),
        (Defect::MultipleChoice, has_options),
    ])
}

fn cloze_defects(field: &str) -> Vec<Defect> {
    let mut deletions = cloze::deletions(field);
    deletions.retain(|deletion| !deletion.is_image_occlusion());
    let is_hinted_away = |deletion: &Deletion| {
        let hint =
            deletion.hint.filter(|hint| !hint.contains(['/', ',']) && !hint.contains(" or "));
        hint.is_some_and(|hint| holds_phrase(&plain(hint), &plain(deletion.answer)))
    };
    let is_oversized = |deletion: &Deletion| {
        let is_outer = deletion.answer.contains("{{c");
        !is_outer && word_count(&prose(deletion.answer)) > LONG_DELETION_WORDS
    };
    applying([
        (Defect::AnswerGivenAway, deletions.iter().any(is_hinted_away)),
        (Defect::OversizedCloze, !field.contains("<pre") && deletions.iter().any(is_oversized)),
        (Defect::TooManyDeletions, cloze::card_numbers(&deletions).len() > MOST_CLOZE_CARDS),
    ])
}

fn applying<const N: usize>(checks: [(Defect, bool); N]) -> Vec<Defect> {
    checks.into_iter().filter_map(|(defect, applies)| applies.then_some(defect)).collect()
}

/// Whether `text` has `phrase` as whole words. Numbers and short words recur by chance.
fn holds_phrase(text: &str, phrase: &str) -> bool {
    let phrase = phrase.trim_end_matches('.').to_lowercase();
    let text = text.to_lowercase();
    phrase.chars().filter(|c| c.is_alphabetic()).count() > 3
        && text.match_indices(&phrase).any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
        })
}

/// The text outside code and maths, which are not recalled word by word.
fn prose(html: &str) -> String {
    static MATHS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\\[(\[].*?\\[)\]]"));
    let runs: Vec<_> = outside_code(html).map(|(_, run)| unescape(run)).collect();
    MATHS.replace_all(&runs.join(" "), " ").into_owned()
}

/// In scripts without spaces, a word is about two characters.
fn word_count(text: &str) -> usize {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count();
    words + if text.is_ascii() { 0 } else { text.chars().filter(|&c| is_unspaced(c)).count() / 2 }
}
