//! The lines above a table that say how to read it: Anki's `#key:value`, and Excel's `sep=`.

use rustc_hash::FxHashMap;

/// Their values are text, where those of the others are one word or sign.
const TEXT_KEYS: [&str; 6] = ["tags", "columns", "notetype", "deck", "if matches", "match scope"];
const WORD_KEYS: [&str; 6] =
    ["separator", "html", "notetype column", "deck column", "tags column", "guid column"];

#[derive(Debug, Default)]
pub struct Directives {
    values: FxHashMap<&'static str, String>,
    /// Whether the file was written for Anki, to which other lines that start with `#` are comments.
    pub are_ankis: bool,
}

impl Directives {
    /// Also gives the text below the last of them.
    pub fn split_off(text: &str) -> (Self, &str) {
        let (mut directives, mut body, mut rest) = (Self::default(), text, text);
        while let Some((line, below)) = rest.split_once('\n') {
            let is_ankis = line.starts_with('#');
            match directive(line) {
                Some((key, value)) => {
                    directives.values.insert(key, value.to_owned());
                    directives.are_ankis |= is_ankis;
                    body = below;
                }
                None if is_ankis => {}
                None => break,
            }
            rest = below;
        }
        (directives, body)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn number_a_column(&self) -> bool {
        self.values.keys().any(|key| key.ends_with(" column"))
    }

    /// A spreadsheet that saves the file again fills these lines up with empty cells.
    pub fn trim_cells(&mut self, separator: char) {
        for value in self.values.values_mut() {
            value.truncate(value.trim_end_matches(separator).len());
        }
    }
}

fn directive(line: &str) -> Option<(&'static str, &str)> {
    let (name, value) = match line.strip_prefix("sep=") {
        Some(value) => ("separator", value),
        None => line.strip_prefix('#')?.split_once(':')?,
    };
    let is_named = |key: &&str| key.eq_ignore_ascii_case(name.trim());
    match WORD_KEYS.into_iter().find(is_named) {
        Some(key) => Some((key, first_word(value))),
        None => Some((TEXT_KEYS.into_iter().find(is_named)?, value)),
    }
}

fn first_word(value: &str) -> &str {
    let start = Some(value.trim_start_matches(' ')).filter(|rest| !rest.is_empty());
    let start = start.unwrap_or(value);
    let end = start.char_indices().skip(1).find(|(_, sign)| !sign.is_ascii_alphanumeric());
    end.map_or(start, |(at, _)| &start[..at])
}
