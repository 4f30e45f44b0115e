//! Parses Markdown, keeping as text what a strict reading would drop or take for markup.

use std::ops::Range;

use cardwright_core::text::escape;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

pub(super) fn events(markdown: &str) -> Vec<Event<'_>> {
    let mut parser = Parser::new_ext(markdown, OPTIONS).into_offset_iter();
    let (mut events, mut cell_end) = (Vec::new(), 0);
    while let Some((event, span)) = parser.next() {
        let mut text_until = |end: TagEnd| -> String {
            let inner = parser.by_ref().take_while(|(event, _)| *event != Event::End(end));
            let texts = inner.filter_map(|(event, _)| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            });
            texts.collect()
        };
        let source = &markdown[span.clone()];
        let event = match event {
            Event::SoftBreak | Event::HardBreak => Event::InlineHtml("<br>".into()),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if is_notation(markdown, &span, 1) =>
            {
                Event::Text(source[..1].into())
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if is_notation(markdown, &span, 2) =>
            {
                Event::Text(source[..2].into())
            }
            Event::Start(Tag::Link { link_type, dest_url, .. })
                if !is_address(link_type, &dest_url) =>
            {
                text_until(TagEnd::Link);
                Event::Text(source.into())
            }
            // The writer would percent-encode a marker.
            Event::Start(Tag::Link { dest_url, .. }) => {
                Event::InlineHtml(format!(r#"<a href="{}">"#, escape(&dest_url)).into())
            }
            // Anki looks for media under the name as written, not percent-encoded.
            Event::Start(Tag::Image { dest_url, .. }) => {
                let description = match text_until(TagEnd::Image) {
                    text if text.is_empty() => text,
                    text => format!(r#" alt="{}""#, escape(&text)),
                };
                Event::InlineHtml(
                    format!(r#"<img src="{}"{description}>"#, escape(&dest_url)).into(),
                )
            }
            Event::End(TagEnd::TableCell) => {
                cell_end = span.end;
                event
            }
            // The parser drops the cells for which the header has no column.
            Event::End(TagEnd::TableRow) => {
                let rest = markdown.get(cell_end..span.end).unwrap_or_default();
                let cells = rest.split('|').map(str::trim).filter(|cell| !cell.is_empty());
                let cells = cells.map(|cell| format!("<td>{}</td>", escape(cell)));
                events.extend(cells.map(|cell| Event::InlineHtml(cell.into())));
                event
            }
            other => other,
        };
        events.push(event);
    }
    // A lone paragraph needs no margins, and compares equal to the same text written as HTML.
    let first_end = events.iter().position(|event| *event == Event::End(TagEnd::Paragraph));
    if events.first() == Some(&Event::Start(Tag::Paragraph)) && first_end == Some(events.len() - 1)
    {
        events.pop();
        events.remove(0);
    }
    events
}

/// Whether the `width` signs at each end of `span` belong to the text, as in `a*b + c*d`,
/// `x**2 + y**2`, `Lehrer*innen` and `__init__`. The ending in `habl*o*` is emphasis.
fn is_notation(markdown: &str, span: &Range<usize>, width: usize) -> bool {
    let inside = &markdown[span.start + width..span.end - width];
    if markdown[span.start..].starts_with('_') {
        return width == 2 && inside.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    }
    let is_operand = |c: char| c.is_alphanumeric() && !is_east_asian(c);
    markdown[..span.start].ends_with(|c| is_operand(c) || matches!(c, ')' | ']'))
        && markdown[span.end..].starts_with(|c| is_operand(c) || c == '(')
        && (width == 1 || !inside.chars().all(char::is_alphabetic))
}

/// These scripts put no spaces between words.
pub(super) fn is_east_asian(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{faff}' | '\u{ff00}'..='\u{ffef}' | '\u{20000}'..)
}

/// A card has no pages beside it, so `handlers[0](event)` and `Vec<std::string>` hold no link.
fn is_address(link_type: LinkType, target: &str) -> bool {
    let has_scheme = target.split_once(':').is_some_and(|(_, rest)| !rest.starts_with(':'));
    target.contains("://") || (link_type == LinkType::Inline && has_scheme)
}
