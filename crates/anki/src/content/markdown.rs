//! Markdown to HTML. Maths, and whatever else Markdown would mangle, is set aside meanwhile.

use std::ops::Range;
use std::sync::LazyLock;

use cardwright_core::text::escape;
use cardwright_core::text::html::{Piece, pieces};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, html};
use regex::Regex;

use super::maths;
use super::spans::enclosed;

/// A noncharacter, so that no text holds it. Two of them surround the number of a part set aside.
const MARKER: char = '\u{fdd0}';
const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);
/// Anki's own style gives tables no lines.
const TABLE: &str =
    r#"<table border="1" cellpadding="4" style="border-collapse:collapse;margin:auto">"#;

const VERBATIM: [(&str, &str); 5] = [
    ("<script", "</script>"),
    ("<style", "</style>"),
    ("<pre", "</pre>"),
    ("<code", "</code>"),
    ("[sound:", "]"),
];

/// Products such as 2*3*4, approximations such as ~5, and what would be a link definition.
static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]\*+[0-9][0-9*]*|~[0-9]|\]:").expect("a valid pattern"));
/// On a line of their own, "> 5 mm", "- 3" and "1984." are answers, not a quote or a list.
static BLOCK_SIGN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(>|[-+*_ ]+$|[-+*] |[0-9]+[.)]( |$)|#+( [a-z]|$)|[`~]{3,}[^`]*$)")
        .expect("a valid pattern")
});

#[derive(Default)]
struct Aside {
    parts: Vec<String>,
}

impl Aside {
    fn put(&mut self, html: impl Into<String>) -> String {
        self.parts.push(html.into());
        format!("{MARKER}{}{MARKER}", self.parts.len() - 1)
    }

    fn swap(
        &mut self,
        text: &str,
        parts: impl IntoIterator<Item = (Range<usize>, String)>,
    ) -> String {
        let (mut swapped, mut done) = (String::with_capacity(text.len()), 0);
        for (span, html) in parts {
            swapped += &text[done..span.start];
            swapped += &self.put(self.restore(&html));
            done = span.end;
        }
        swapped + &text[done..]
    }

    fn restore(&self, text: &str) -> String {
        let part = |number: &str| self.parts.get(number.parse::<usize>().ok()?).map(String::as_str);
        let runs = text.split(MARKER).enumerate();
        runs.map(|(index, run)| if index % 2 == 0 { run } else { part(run).unwrap_or(run) })
            .collect()
    }

    fn protect(&mut self, prose: &str) -> String {
        let as_written = |text: &str, span: Range<usize>| (span.clone(), text[span].to_owned());
        let as_maths = |formula: &str| formula.replace('<', "&lt;").replace('>', "&gt;");
        let text = self
            .swap(prose, enclosed(prose, VERBATIM).into_iter().map(|span| as_written(prose, span)));
        let text = self
            .swap(&text, maths::delimited(&text).map(|span| (span.clone(), as_maths(&text[span]))));
        let formulas = maths::between_dollars(&text);
        let text = self
            .swap(&text, formulas.into_iter().map(|(span, formula)| (span, as_maths(&formula))));
        self.swap(&text, LITERAL.find_iter(&text).map(|found| as_written(&text, found.range())))
    }
}

pub(super) fn to_html(markdown: &str, existing: &str) -> String {
    let mut aside = Aside::default();
    let mut markdown = markdown.trim().replace(MARKER, "");
    if existing.contains(['<', '&']) {
        markdown = markdown.replacen(existing.trim(), &aside.put(existing.trim()), 1);
    }
    if !markdown.contains('\n') && BLOCK_SIGN.is_match(&markdown) {
        markdown = format!("{} {markdown}", aside.put(""));
    }
    let (mut protected, mut done) = (String::with_capacity(markdown.len()), 0);
    for (event, span) in Parser::new_ext(&markdown, OPTIONS).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) && span.start >= done {
            protected += &aside.protect(&markdown[done..span.start]);
            protected += &markdown[span.clone()];
            done = span.end;
        }
    }
    protected += &aside.protect(&markdown[done..]);

    let mut rendered = String::with_capacity(protected.len());
    html::push_html(&mut rendered, events(&protected).into_iter());
    aside.restore(&rendered.replace("<table>", TABLE)).trim().to_owned()
}

fn events(markdown: &str) -> Vec<Event<'_>> {
    let mut parser = Parser::new_ext(markdown, OPTIONS);
    let mut events = Vec::new();
    while let Some(event) = parser.next() {
        let mut text_until = |end: TagEnd| -> String {
            let inner = parser.by_ref().take_while(|event| *event != Event::End(end));
            inner
                .filter_map(|event| {
                    if let Event::Text(text) = event { Some(text.into_string()) } else { None }
                })
                .collect()
        };
        events.push(match event {
            Event::SoftBreak | Event::HardBreak => Event::InlineHtml("<br>".into()),
            // `Vec<std::string>` holds no address.
            Event::Start(Tag::Link { link_type: LinkType::Autolink, dest_url, .. })
                if !dest_url.contains("://") =>
            {
                Event::Text(format!("<{}>", text_until(TagEnd::Link)).into())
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
            // The writer would percent-encode a marker.
            Event::Start(Tag::Link { dest_url, .. }) => {
                Event::InlineHtml(format!(r#"<a href="{}">"#, escape(&dest_url)).into())
            }
            other => other,
        });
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

/// Whether HTML shows a code fence, `**bold**` or `$\tex$` outside code, where it was surely
/// meant to be rendered.
pub fn looks_like_markdown(html: &str) -> bool {
    static BOLD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(^|[\s(:])\*\*\w([^*\n]*[^*\s])?\*\*($|[\s.,:;?!)}])")
            .expect("a valid pattern")
    });
    if memchr::memchr3(b'*', b'`', b'$', html.as_bytes()).is_none() {
        return false;
    }
    let mut in_code = false;
    pieces(html).any(|piece| match piece {
        Piece::Tag(tag) if tag.is_any(&["code", "pre"]) => {
            in_code = !tag.is_closing;
            false
        }
        Piece::Text(text) if !in_code => {
            let is_tex = |(_, formula): &(Range<usize>, String)| {
                formula[2..formula.len() - 2].contains(['\\', '^'])
            };
            text.contains("```")
                || BOLD.is_match(text)
                || (!text.contains("[$") && maths::between_dollars(text).iter().any(is_tex))
        }
        _ => false,
    })
}
