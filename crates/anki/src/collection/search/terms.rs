//! Splitting a search into its terms, only as far as is needed to guard and narrow it.
//! What a term means is for Anki to say.

use cardwright_core::{Error, Result};

const MOST_BYTES: usize = 200_000;
/// Anki's parser recurses, so a deep enough search would take its whole process down.
const MOST_DEPTH: usize = 40;
/// SQLite refuses an expression of 1,000 parts, with a message that would help no one.
const MOST_TERMS: usize = 500;

/// The keys that Anki knows. It takes any other for the name of a field.
pub const KEYS: [&str; 23] = [
    "added",
    "card",
    "cid",
    "deck",
    "did",
    "dupe",
    "edited",
    "flag",
    "has-cd",
    "introduced",
    "is",
    "mid",
    "nc",
    "nid",
    "note",
    "preset",
    "prop",
    "rated",
    "re",
    "resched",
    "sc",
    "tag",
    "w",
];

/// A term that every match must satisfy, with its quotes removed and its escapes kept.
#[derive(Debug, PartialEq)]
pub struct Term {
    /// What stands before the first colon, in lower case.
    pub key: Option<String>,
    pub value: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Shape {
    /// Empty if the search is a choice between alternatives.
    pub required: Vec<Term>,
    /// Whether those are all of its terms.
    pub requires_all: bool,
    /// Whether its quotes and brackets pair up, so that it means the same inside brackets.
    pub is_balanced: bool,
}

impl Shape {
    /// Whether a note matches only by one of its cards.
    pub fn requires_a_card(&self) -> bool {
        const OF_CARDS: [&str; 8] =
            ["added", "deck", "flag", "introduced", "is", "preset", "prop", "rated"];
        self.required
            .iter()
            .filter_map(|term| term.key.as_deref())
            .any(|key| OF_CARDS.contains(&key))
    }
}

pub fn shape(query: &str) -> Result<Shape> {
    if query.len() > MOST_BYTES {
        return Err(too_big(format_args!("is longer than {MOST_BYTES} bytes")));
    }
    let mut shape = Shape { is_balanced: true, ..Shape::default() };
    let (mut outermost, mut open, mut terms) = (Group::default(), Vec::<Group>::new(), 0);
    let mut rest = query.trim_start();
    while let Some(first) = rest.chars().next() {
        let negated =
            first == '-' && rest[1..].starts_with(|c: char| !c.is_whitespace() && c != ')');
        rest = &rest[usize::from(negated)..];
        if let Some(inner) = rest.strip_prefix('(') {
            open.push(Group { start: shape.required.len(), requires_nothing: negated });
            rest = inner;
        } else if let Some(outer) = rest.strip_prefix(')') {
            shape.is_balanced &= open.pop().map(|group| group.close(&mut shape.required)).is_some();
            rest = outer;
        } else {
            let (text, was_quoted, after) = take_term(rest, &mut shape.is_balanced);
            let is_word = |word: &str| !was_quoted && text.eq_ignore_ascii_case(word);
            open.last_mut().unwrap_or(&mut outermost).requires_nothing |= is_word("or");
            if !is_word("and") && !is_word("or") {
                terms += 1;
                shape.required.extend((!negated).then(|| split_key(&text)));
            }
            rest = after;
        }
        if open.len() > MOST_DEPTH || terms > MOST_TERMS {
            return Err(too_big(format_args!(
                "has more than {MOST_TERMS} terms or {MOST_DEPTH} levels of brackets"
            )));
        }
        rest = rest.trim_start();
    }
    shape.is_balanced &= open.is_empty();
    outermost.requires_nothing |= !shape.is_balanced;
    outermost.close(&mut shape.required);
    shape.requires_all = shape.required.len() == terms;
    Ok(shape)
}

/// The terms between a pair of brackets.
#[derive(Default)]
struct Group {
    /// Where its own begin among the required terms.
    start: usize,
    /// Whether it is negated, or a choice.
    requires_nothing: bool,
}

impl Group {
    fn close(self, required: &mut Vec<Term>) {
        if self.requires_nothing {
            required.truncate(self.start);
        }
    }
}

/// Reads `word`, `"a phrase"` or `key:"a phrase"`, and says whether there were quotes.
fn take_term<'a>(text: &'a str, is_balanced: &mut bool) -> (String, bool, &'a str) {
    let (bare, rest) = until(text, |c| c.is_whitespace() || "\"()".contains(c));
    let is_key = until(bare, |c| c == ':').1 == ":";
    match rest.strip_prefix('"') {
        Some(opened) if bare.is_empty() || is_key => {
            let (phrase, closing) = until(opened, |c| c == '"');
            *is_balanced &= !closing.is_empty();
            (format!("{bare}{phrase}"), true, closing.get(1..).unwrap_or_default())
        }
        _ => {
            // A final backslash would escape a bracket put after it.
            *is_balanced &= !rest.is_empty() || !bare.ends_with('\\');
            (bare.to_owned(), false, rest)
        }
    }
}

/// Splits before the first character that `stops` and is not escaped.
fn until(text: &str, stops: impl Fn(char) -> bool) -> (&str, &str) {
    let mut escaped = false;
    let end = text.char_indices().find(|&(_, c)| {
        let stop = !escaped && stops(c);
        escaped = !escaped && c == '\\';
        stop
    });
    text.split_at(end.map_or(text.len(), |(index, _)| index))
}

fn split_key(text: &str) -> Term {
    match until(text, |c| c == ':') {
        (value, "") => Term { key: None, value: value.to_owned() },
        (key, rest) => Term { key: Some(key.to_ascii_lowercase()), value: rest[1..].to_owned() },
    }
}

impl Term {
    /// The stretches of plain text between the value's wildcards.
    pub fn literals(&self) -> Vec<String> {
        let mut literals = vec![String::new()];
        let mut characters = self.value.chars();
        while let Some(c) = characters.next() {
            if c == '*' || c == '_' {
                literals.push(String::new());
            } else if let Some(last) = literals.last_mut() {
                last.extend(if c == '\\' { characters.next() } else { Some(c) });
            }
        }
        literals
    }
}

/// The term that matches this deck, tag or note type name and nothing else, whatever it holds.
pub fn exact_term(key: &str, name: &str) -> String {
    // Anki gives these a meaning of their own, but only in lower case, and names match in any.
    let is_keyword = ["none", "filtered", "current"].contains(&name)
        || name.starts_with("re:")
        || name.starts_with("nc:");
    let name = if is_keyword { name[..1].to_uppercase() + &name[1..] } else { name.to_owned() };
    let escape = |c: char| ("\\\"*_".contains(c).then_some('\\')).into_iter().chain([c]);
    format!("\"{key}:{}\"", name.chars().flat_map(escape).collect::<String>())
}

fn too_big(fault: std::fmt::Arguments) -> Error {
    Error::invalid(format!("The search {fault}. Split it up, or list ids as nid:1,2,3."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn required(query: &str) -> Vec<String> {
        let show = |term: &Term| format!("{}={}", term.key.as_deref().unwrap_or(""), term.value);
        shape(query).unwrap().required.iter().map(show).collect()
    }

    #[test]
    fn only_terms_that_every_match_needs_are_required() {
        assert_eq!(
            required(r#"dog AND -cat (a or b) -(c) "Deck:A (1)" tag:"x y" a\:b "or""#),
            ["=dog", "deck=A (1)", "tag=x y", r"=a\:b", "=or"]
        );
        assert_eq!(required("a (b (c or d) -(e) (f))"), ["=a", "=b", "=f"]);
        for query in ["a or b", "(a b) or c", "a) (b", "a \"b", "a b\\"] {
            assert!(required(query).is_empty(), "{query}");
        }
    }

    #[test]
    fn brackets_in_quotes_do_not_hide_deep_nesting() {
        assert!(shape(&"(\")\" ".repeat(100)).unwrap_err().message.contains("levels"));
    }

    proptest! {
        #[test]
        fn any_text_can_be_split(query in r#"[-a-c"():*_\\ é\u{3000}or]{0,30}"#) {
            prop_assert!(shape(&query).is_ok());
        }

        #[test]
        fn a_name_stays_one_literal_term(name in r#"[-a-c"():*_\\ é]{1,20}"#) {
            let terms = shape(&exact_term("deck", &name)).unwrap().required;
            prop_assert_eq!(terms.iter().map(Term::literals).collect::<Vec<_>>(), [[name]]);
        }
    }
}
