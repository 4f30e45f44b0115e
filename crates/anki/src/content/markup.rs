//! Decides which `<` start real tags. The rest are escaped, so that `Vec<String>` stays visible.
//!
//! Every `<` is judged, even inside comments and attribute values. What is stored is therefore
//! harmless however a browser, or a cloze deletion that hides half of it, comes to split it.

use std::cell::LazyCell;
use std::sync::LazyLock;

use cardwright_core::names::some_of;
use cardwright_core::text::html::{Piece, Tag, pieces, starts_markup};
use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Prepared, scripts};

const ELEMENTS: &str = "a abbr address article aside audio b bdi bdo big blockquote br caption \
    center cite code col colgroup dd del details dfn div dl dt em figcaption figure font footer \
    h1 h2 h3 h4 h5 h6 header hr i img ins kbd li mark ol p picture pre q rb rp rt ruby s samp \
    section small source span strike strong sub summary sup table tbody td tfoot th thead time tr \
    track tt u ul var video wbr anki-mathjax \
    svg g path circle ellipse line polygon polyline rect text tspan defs marker use image title \
    lineargradient radialgradient stop clippath \
    math mi mn mo ms mtext mrow mfrac msqrt mroot msub msup msubsup mover munder munderover \
    mtable mtr mtd mspace mstyle semantics annotation";
const CLOSING_OPTIONAL: [&str; 11] =
    ["p", "li", "td", "th", "tr", "dd", "dt", "rt", "rp", "tbody", "thead"];
const CONTAINERS: [&str; 5] = ["ul", "ol", "dl", "table", "ruby"];
/// The tags with which code is highlighted. Any other tag inside code is part of the code.
const HIGHLIGHTING: [&str; 11] =
    ["span", "font", "b", "i", "u", "em", "strong", "mark", "sub", "sup", "code"];
/// Anki acts on these wherever they stand, which would cut a tag in two.
const ANKI_SYNTAX: [(&str, &str); 9] = [
    ("<", "&lt;"),
    ("{", "&#123;"),
    ("}", "&#125;"),
    ("::", "&#58;&#58;"),
    ("[sound:", "&#91;sound:"),
    ("[anki:", "&#91;anki:"),
    ("[[", "&#91;&#91;"),
    ("[$", "&#91;$"),
    ("x]", "x&#93;"),
];

struct Candidate<'a> {
    start: usize,
    piece: Piece<'a>,
    /// The index of the tag that closes or opens this one.
    partner: Option<usize>,
}

enum Fault {
    NotATag,
    Active(String),
    AnkiSyntaxInside,
}

pub(super) fn repair(prepared: &mut Prepared, existing: &str) -> Result<()> {
    let html = &prepared.html;
    let found = faults(html)?;
    if found.is_empty() {
        return Ok(());
    }
    let mut tolerated = faults(existing).unwrap_or_default();
    tolerated.dedup_by_key(|(_, source, _)| source.as_ptr());
    let tolerated: FxHashSet<&str> = tolerated.into_iter().map(|(_, source, _)| source).collect();
    let (mut repaired, mut done, mut escaped) = (String::new(), 0, Vec::new());
    let mut last = ("", false);
    for (start, source, fault) in found {
        // One long piece can have thousands of faults, and is looked up once.
        if !std::ptr::eq(last.0, source) {
            last = (source, tolerated.contains(source));
        }
        if last.1 {
            continue;
        }
        repaired += &html[done..start];
        match fault {
            Fault::Active(what) => {
                return Err(Error::invalid(format!(
                    "Fields run inside Anki's window, so {what} cannot be added. To show it as \
                     text, put it inside <code>…</code>."
                )));
            }
            Fault::NotATag => {
                repaired += "&lt;";
                done = start + 1;
                escaped.push(shorten(source, 20));
            }
            Fault::AnkiSyntaxInside => {
                let inside = ANKI_SYNTAX
                    .iter()
                    .fold(source[1..].to_owned(), |text, (from, to)| text.replace(from, to));
                repaired.extend(["<", &inside]);
                done = start + source.len();
            }
        }
    }
    if !escaped.is_empty() {
        escaped.dedup();
        prepared.repairs.push(format!("Escaped {} to show as text.", some_of(&escaped)));
    }
    prepared.html = repaired + &html[done..];
    Ok(())
}

/// The first text in a stored field that a browser swallows as an unknown or unfinished tag.
pub fn lost_text(html: &str) -> Option<&str> {
    let closed = LazyCell::new(|| {
        let closing = |piece| match piece {
            Piece::Tag(tag) if tag.is_closing => Some(tag.name),
            _ => None,
        };
        pieces(html).filter_map(closing).collect::<FxHashSet<_>>()
    });
    let is_lost = |piece: &Piece| match piece {
        Piece::Tag(tag) if !tag.is_closing && !is_element(tag) => {
            !tag.is_void() && !tag.source.contains("=\"") && !closed.contains(tag.name)
        }
        Piece::Ignored(source) => !source.starts_with("<!") && !source.starts_with("<?"),
        _ => false,
    };
    pieces(html).find(is_lost).map(|piece| piece.source())
}

/// A tag that had its opening or closing partner in `before` and has none in `after`.
pub fn orphaned_tag<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    fn lone_tags(html: &str) -> Vec<&str> {
        let lone =
            candidates(html).unwrap_or_default().into_iter().filter(|it| it.partner.is_none());
        lone.map(|it| it.piece.source()).collect()
    }
    let was_lone: FxHashSet<&str> = lone_tags(before).into_iter().collect();
    let known: FxHashSet<&str> = pieces(before).map(|piece| piece.source()).collect();
    lone_tags(after).into_iter().find(|tag| known.contains(tag) && !was_lone.contains(tag))
}

fn faults(html: &str) -> Result<Vec<(usize, &str, Fault)>> {
    let candidates = candidates(html)?;
    let has_container = candidates.iter().any(|candidate| {
        matches!(candidate.piece, Piece::Tag(tag) if candidate.partner.is_some() && tag.is_any(&CONTAINERS))
    });
    let fault_in_prose = |candidate| fault_in_prose(html, candidate, has_container);
    let mut faults = Vec::new();
    // Where the content of the code element that we are in starts, and its closing tag's index.
    let mut code: Option<(usize, usize)> = None;
    for (index, candidate) in candidates.iter().enumerate() {
        let (start, source) = (candidate.start, candidate.piece.source());
        let fault = match code {
            Some((_, closing)) if index == closing => {
                code = None;
                fault_in_prose(candidate)
            }
            Some((content, closing)) => {
                let is_all = start == content && start + source.len() == candidates[closing].start;
                if is_highlighting(candidate) && !is_all {
                    fault_in_prose(candidate)
                } else {
                    Some(Fault::NotATag)
                }
            }
            None => {
                if let (Piece::Tag(tag), Some(closing)) = (candidate.piece, candidate.partner)
                    && !tag.is_closing
                    && tag.is_any(&["code", "pre"])
                {
                    code = Some((start + source.len(), closing));
                }
                fault_in_prose(candidate)
            }
        };
        let is_escaped = matches!(fault, Some(Fault::NotATag));
        faults.extend(fault.map(|fault| (start, source, fault)));
        if is_escaped && is_tidy(&candidate.piece) {
            // No candidates were taken from inside it, and there they are text too.
            let inner = memchr::memchr_iter(b'<', source.as_bytes()).skip(1);
            faults.extend(inner.map(|at| (start + at, source, Fault::NotATag)));
        }
    }
    Ok(faults)
}

fn is_highlighting(candidate: &Candidate) -> bool {
    matches!(candidate.piece, Piece::Tag(tag) if tag.is_any(&["br", "wbr"])
        || (candidate.partner.is_some() && tag.is_any(&HIGHLIGHTING)))
}

fn fault_in_prose(html: &str, candidate: &Candidate, has_container: bool) -> Option<Fault> {
    let piece = &candidate.piece;
    let (Piece::Tag(tag) | Piece::Embedded { tag, .. }) = piece else {
        return (!is_tidy(piece)).then_some(Fault::NotATag);
    };
    let is_paired =
        candidate.partner.is_some() || (!matches!(piece, Piece::Tag(_)) && is_tidy(piece));
    let has_values = tag.attributes().any(|(_, value)| !value.is_empty());
    if (is_paired || has_values)
        && let Some(what) = scripts::active_part(tag)
    {
        return Some(Fault::Active(what));
    }
    let is_meant = match piece {
        Piece::Embedded { content, .. } => {
            is_paired && !content.contains('<') && !has_anki_syntax(tag)
        }
        _ => {
            let (before, rest) = html.split_at(candidate.start);
            let stands_alone =
                tag.is_any(&["br", "hr", "wbr"]) || CLOSING_OPTIONAL.contains(&tag.name);
            let is_mentioned = is_mentioned(before, tag, &rest[tag.source.len()..], has_container);
            is_tidy(piece)
                && is_element(tag)
                && (is_paired || (has_values && !tag.is("a")) || (stands_alone && !is_mentioned))
        }
    };
    if is_meant {
        has_anki_syntax(tag).then_some(Fault::AnkiSyntaxInside)
    } else {
        Some(Fault::NotATag)
    }
}

/// Whether a tag that needs no closing one stands in a sentence as a word of it.
fn is_mentioned(before: &str, tag: &Tag, after: &str, has_container: bool) -> bool {
    let next_word = after
        .strip_prefix(' ')
        .and_then(|after| after.split(|c: char| !c.is_alphanumeric()).next());
    let is_named = matches!(next_word, Some("tag" | "tags" | "element" | "elements"));
    let goes_on = after.starts_with(['?', ',', '.'])
        || next_word.is_some_and(|word| word.starts_with(char::is_lowercase));
    let starts_word = before.is_empty() || before.ends_with(' ');
    (before.ends_with(' ') && is_named)
        || (before.ends_with("does ") && next_word == Some("do"))
        || (starts_word && goes_on && !tag.is_void() && !has_container)
}

fn has_anki_syntax(tag: &Tag) -> bool {
    tag.source.contains('=') && ANKI_SYNTAX.iter().any(|(text, _)| tag.source[1..].contains(text))
}

fn is_element(tag: &Tag) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| ELEMENTS.split(' ').collect());
    NAMES.contains(tag.name) || NAMES.contains(tag.name.to_ascii_lowercase().as_str())
}

/// Whether a piece is complete and well formed, so that it can be judged as a whole.
fn is_tidy(piece: &Piece) -> bool {
    let is_name =
        |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_:".contains(&b));
    match piece {
        Piece::Tag(tag) => is_name(tag.name) && tag.attributes().all(|(name, _)| is_name(name)),
        Piece::Embedded { tag, content, source } => {
            let closing = Tag::at_start(&source[tag.source.len() + content.len()..]);
            is_tidy(&Piece::Tag(*tag))
                && closing.is_some_and(|closing| closing.attributes().next().is_none())
        }
        Piece::Ignored(source) => source
            .strip_prefix("<!--")
            .and_then(|rest| rest.strip_suffix("-->"))
            .is_some_and(|comment| !comment.contains(['<', '>'])),
        Piece::Text(_) => true,
    }
}

fn candidates(html: &str) -> Result<Vec<Candidate<'_>>> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut open: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    // An untidy piece is read again from its next `<`, which must not take quadratic time.
    let mut allowance = 20 * html.len() + 10_000_000;
    let mut done = 0;
    for start in memchr::memchr_iter(b'<', html.as_bytes()) {
        if start < done || !starts_markup(&html[start..]) {
            continue;
        }
        let Some(piece) = pieces(&html[start..]).next() else { break };
        let mut partner = None;
        if is_tidy(&piece) {
            done = start + piece.source().len();
            if let Piece::Tag(tag) = piece {
                let unclosed = open.entry(tag.name).or_default();
                if tag.is_closing {
                    partner = unclosed.pop();
                } else if !tag.source.ends_with("/>") {
                    unclosed.push(candidates.len());
                }
            }
        } else {
            allowance = allowance.checked_sub(piece.source().len()).ok_or_else(|| {
                Error::invalid("The field has thousands of unfinished tags. Write each < as &lt;.")
            })?;
        }
        if let Some(opening) = partner {
            candidates[opening].partner = Some(candidates.len());
        }
        candidates.push(Candidate { start, piece, partner });
    }
    Ok(candidates)
}
