//! Cloze deletions, found by the same rules as Anki's.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};
use cardwright_engine::Version;
use regex::Regex;

use super::comparable;
use super::spans::replaced;

/// Anki ignores deletions nested deeper than this.
pub(super) const DEEPEST_NESTING: usize = 10;
/// Anki makes no card for a higher number.
const HIGHEST_NUMBER: u16 = 500;

/// Releases up to 25.09 show `{{c1,2::a}}` as an error.
const FIRST_WITH_NUMBER_LISTS: Version = Version(25_10_00);

#[derive(Debug, Clone)]
pub struct Deletion<'a> {
    pub numbers: Vec<u16>,
    /// The hidden HTML, nested deletions included.
    pub answer: &'a str,
    pub hint: Option<&'a str>,
    /// From the opening braces to after the closing ones.
    pub span: Range<usize>,
}

impl Deletion<'_> {
    pub fn is_image_occlusion(&self) -> bool {
        self.answer.starts_with("image-occlusion:")
    }
}

/// The length of the `{{c1::` with which `text` starts.
pub(super) fn opener(text: &str) -> Option<usize> {
    let numbered = text.strip_prefix("{{c")?;
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let has_number = numbers(&numbered[..numbered.len() - rest.len()]).next().is_some();
    (has_number && rest.starts_with("::")).then(|| text.len() - rest.len() + 2)
}

fn numbers(list: &str) -> impl Iterator<Item = u16> {
    list.split(',').filter_map(|number| number.parse().ok())
}

/// The deletions of a field, inner ones first.
pub fn deletions(field: &str) -> Vec<Deletion<'_>> {
    parse(field).0
}

/// The numbers for which Anki makes a card, in order.
pub fn card_numbers(deletions: &[Deletion]) -> BTreeSet<u16> {
    let numbers = deletions.iter().flat_map(|deletion| &deletion.numbers);
    numbers.copied().filter(|&number| number > 0).collect()
}

/// Also gives the start of a deletion that is never closed.
fn parse(field: &str) -> (Vec<Deletion<'_>>, Option<usize>) {
    // For each open deletion: where it starts, where its answer starts, and where its hint does.
    let mut open: Vec<(usize, usize, Option<usize>)> = Vec::new();
    let (mut found, mut done) = (Vec::new(), 0);
    for at in memchr::memchr3_iter(b'{', b'}', b':', field.as_bytes()) {
        let rest = &field[at..];
        if at < done {
            continue;
        } else if let Some(length) = opener(rest) {
            done = at + length;
            if open.len() < DEEPEST_NESTING {
                open.push((at, done, None));
            }
        } else if rest.starts_with("::")
            && let Some((_, _, hint)) = open.last_mut()
        {
            hint.get_or_insert(at);
        } else if rest.starts_with("}}")
            && let Some((start, content, hint)) = open.pop()
        {
            done = at + 2;
            found.push(Deletion {
                numbers: numbers(&field[start + 3..content - 2]).collect(),
                answer: &field[content..hint.unwrap_or(at)],
                hint: hint.map(|colons| &field[colons + 2..at]),
                span: start..done,
            });
        }
    }
    (found, open.first().map(|&(start, ..)| start))
}

/// The field as it reads with every answer shown.
pub fn revealed(field: &str) -> String {
    fn reveal(field: &str, depth: usize) -> String {
        let mut outermost = deletions(field);
        outermost.sort_by_key(|deletion| deletion.span.start);
        outermost.dedup_by(|inner, outer| inner.span.start < outer.span.end);
        let shown = |deletion: &Deletion| match deletion.answer {
            _ if deletion.is_image_occlusion() => String::new(),
            answer if depth < DEEPEST_NESTING && answer.contains("{{c") => {
                reveal(answer, depth + 1)
            }
            answer => answer.to_owned(),
        };
        replaced(field, outermost.iter().map(|deletion| (deletion.span.clone(), shown(deletion))))
    }
    reveal(field, 0)
}

/// Refuses a note whose deletions would give no card, a blank one, or raw braces.
/// `cloze_fields` are those that the templates pass through `cloze:`.
pub fn check_cloze(
    is_cloze_type: bool,
    cloze_fields: &[&str],
    other_fields: &[&str],
) -> Result<()> {
    let (active, inactive) =
        if is_cloze_type { (cloze_fields, &[][..]) } else { (&[][..], cloze_fields) };
    let mut has_card = false;
    for field in active {
        has_card |= check_field(field)?;
    }
    for field in other_fields.iter().chain(inactive).filter(|field| field.contains("{{c")) {
        if let Some(deletion) = deletions(field).first() {
            let way_out = if is_cloze_type {
                "this field is not one that the note type hides text in. Move it to the cloze field"
            } else {
                "this is not a cloze note type. Use a cloze type, or remove the braces"
            };
            return Err(Error::invalid(format!(
                "{} would show as raw braces: {way_out}. To show the syntax itself, write the first brace as &#123;.",
                shorten(&field[deletion.span.clone()], 40)
            )));
        }
    }
    if is_cloze_type && !has_card {
        return Err(Error::invalid(
            "A cloze note needs a deletion such as {{c1::answer}}. Add one, or use a basic note type.",
        ));
    }
    Ok(())
}

/// Refuses deletions that this release of Anki cannot read.
pub fn check_supported(anki: Version, cloze_fields: &[&str]) -> Result<()> {
    let has_list = |field: &&str| deletions(field).iter().any(|it| it.numbers.len() > 1);
    if anki < FIRST_WITH_NUMBER_LISTS && cloze_fields.iter().any(has_list) {
        return Err(Error::invalid(format!(
            "Anki {anki} takes only one number in a deletion. Nest them instead: \
             {{{{c1::{{{{c2::answer}}}}}}}}."
        )));
    }
    Ok(())
}

/// Whether the field gives a card.
fn check_field(field: &str) -> Result<bool> {
    static NEAR_OPENER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{\{ *[cC] *[0-9]+ *:|\{\{ *[cC] *::|\{[cC][0-9]+::").expect("a valid pattern")
    });
    let refuse = |at: usize, fault: &str| {
        let excerpt = shorten(&field[at..], 30);
        Err(Error::invalid(format!("The cloze deletion at '{excerpt}' {fault}.")))
    };
    if !field.contains('{') {
        return Ok(false);
    }
    let (found, unclosed) = parse(field);
    if let Some(start) = unclosed {
        return refuse(start, "is never closed. End it with }}");
    }
    let mut openers = field.match_indices("{{c").filter(|&(at, _)| opener(&field[at..]).is_some());
    if let Some((start, _)) = openers.nth(found.len()) {
        return refuse(start, "or one before it is nested over 10 deep, which Anki ignores");
    }
    if let Some(near) =
        NEAR_OPENER.find_iter(field).find(|near| opener(&field[near.start()..]).is_none())
    {
        return refuse(near.start(), "is malformed. Write {{c1::answer}} or {{c1::answer::hint}}");
    }
    for deletion in &found {
        if comparable(deletion.answer).is_empty() {
            return refuse(deletion.span.start, "hides nothing. Put the answer after the colons");
        }
        let is_valid = |number: &u16| (1..=HIGHEST_NUMBER).contains(number);
        if !deletion.is_image_occlusion() && !deletion.numbers.iter().all(is_valid) {
            return refuse(deletion.span.start, "gives no card. Number it from 1 to 500");
        }
    }
    Ok(!card_numbers(&found).is_empty())
}
