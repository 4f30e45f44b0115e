//! Finding and replacing in fields.

use cardwright_core::names::composed;
use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};
use regex::{Regex, RegexBuilder};

use super::Draft;
use super::shown::Shown;
use crate::content::cloze::deletions;
use crate::content::markup::orphaned_tag;
use crate::content::{Format, prepare_field};

const MOST_PATTERN_BYTES: usize = 10_000;
const MOST_COMPILED_BYTES: usize = 10 * 1024 * 1024;
/// Bounds a field's growth before it is built, since every match may be replaced by a long text.
const MOST_REPLACED_BYTES: usize = 16 * 1024 * 1024;

pub struct Replacement<'a> {
    pattern: Regex,
    text: &'a str,
    is_regex: bool,
    means_clozes: bool,
    fields: &'a [String],
    pub replaced: usize,
    /// Matches of a plain text that were left, as they are only part of some markup.
    pub spared: usize,
}

impl<'a> Replacement<'a> {
    pub fn new(find: &str, text: &'a str, is_regex: bool, fields: &'a [String]) -> Result<Self> {
        if find.len() > MOST_PATTERN_BYTES {
            return Err(Error::invalid(format!(
                "find can have at most {MOST_PATTERN_BYTES} bytes."
            )));
        }
        let source = if is_regex { find.to_owned() } else { shown_pattern(find) };
        let pattern = RegexBuilder::new(&source).size_limit(MOST_COMPILED_BYTES).build();
        let pattern = pattern
            .map_err(|error| Error::invalid(format!("find is not a usable regex: {error}")))?;
        if is_regex {
            check_groups(&pattern, text)?;
        }
        let means_clozes = [find, text].iter().any(|it| it.contains("{{c"));
        Ok(Self { pattern, text, is_regex, means_clozes, fields, replaced: 0, spared: 0 })
    }

    pub fn make(&mut self, draft: &mut Draft) -> Result<()> {
        let named =
            self.fields.iter().map(|field| draft.position(field)).collect::<Result<Vec<_>>>()?;
        for position in
            (0..draft.note_type.fields.len()).filter(|at| named.is_empty() || named.contains(at))
        {
            let field = &draft.content.fields[position];
            let Some(replaced) = self.replace_in(field)? else { continue };
            if let Some(tag) = orphaned_tag(field, &replaced) {
                return Err(Error::invalid(format!(
                    "That would leave {} without its partner. Replace both tags with one \
                     regex, such as find '<b>(.*?)</b>' and replace '${{1}}'.",
                    shorten(tag, 40)
                )));
            }
            draft.set_field(position, &replaced, Format::Html)?;
        }
        Ok(())
    }

    fn replace_in(&mut self, field: &str) -> Result<Option<String>> {
        let shown = (!self.is_regex).then(|| Shown::of(field));
        let searched = shown.as_ref().map_or(field, |shown| &shown.text);
        let matches = self.pattern.find_iter(searched).count();
        if matches == 0 {
            return Ok(None);
        }
        let copies = if self.is_regex { self.text.matches('$').count() } else { 0 };
        if matches * self.text.len() + copies * field.len() > MOST_REPLACED_BYTES {
            return Err(Error::invalid(
                "That would make a field far larger than the 5 MB that one can hold. Check the pattern.",
            ));
        }
        let Some(shown) = &shown else {
            self.replaced += matches;
            return Ok(Some(self.pattern.replace_all(field, self.text).into_owned()));
        };
        let (mut replaced, mut copied) = (String::new(), 0);
        for found in self.pattern.find_iter(searched).map(|found| shown.source_of(found.range())) {
            *(if found.is_some() { &mut self.replaced } else { &mut self.spared }) += 1;
            if let Some(found) = found {
                replaced.extend([&field[copied..found.start], self.text]);
                copied = found.end;
            }
        }
        replaced += &field[copied..];
        if !self.means_clozes && cloze_shape(field) != cloze_shape(&replaced) {
            return Err(Error::invalid(
                "That would change where a cloze deletion or its hint ends. Find more of the \
                 text around it, or pass regex if that is meant.",
            ));
        }
        Ok(Some(replaced))
    }
}

/// The pattern that finds a text in a `Shown` field: as the HTML that it is, or that it would be
/// stored as.
fn shown_pattern(find: &str) -> String {
    let stored = prepare_field(&composed(find), Format::Html, "").map(|prepared| prepared.html);
    let spellings = [find]
        .into_iter()
        .chain(stored.as_deref())
        .map(|html| regex::escape(&Shown::of(html).text).replace(' ', r"[ \xa0]"));
    Vec::from_iter(spellings.filter(|pattern| !pattern.is_empty())).join("|")
}

/// Which of a field's deletions have a hint.
fn cloze_shape(field: &str) -> Vec<bool> {
    deletions(field).iter().map(|deletion| deletion.hint.is_some()).collect()
}

/// The library replaces an unknown group, such as `$1a` or the `$5` of a price, with nothing.
fn check_groups(pattern: &Regex, text: &str) -> Result<()> {
    let references =
        Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)|\\([0-9])").map_err(Error::internal)?;
    for reference in references.captures_iter(text) {
        let name = reference.get(1).or(reference.get(2)).map(|name| name.as_str());
        let is_group = |name: &str| {
            name.parse().is_ok_and(|index: usize| index < pattern.captures_len())
                || pattern.capture_names().flatten().any(|known| known == name)
        };
        if name.is_some_and(|name| !is_group(name))
            || reference.get(3).is_some_and(|n| is_group(n.as_str()))
        {
            return Err(Error::invalid(format!(
                "'{}' in replace is no group of find. Write a group as ${{1}}, and a dollar sign as $$.",
                &reference[0]
            )));
        }
    }
    Ok(())
}
