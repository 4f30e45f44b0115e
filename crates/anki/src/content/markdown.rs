//! Markdown to HTML. Maths, and whatever else Markdown would mangle, is set aside meanwhile.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, html};
use regex::{Captures, Regex};

use super::markdown_events::{events, is_east_asian};
use super::maths;
use super::spans::{enclosed, outside_code, replaced};

/// A noncharacter, so that no text holds it. Two of them surround the number of a part set aside.
const MARKER: char = '\u{fdd0}';
/// Markdown decodes entities, so one could stand for a part, again and again.
static FOREIGN_MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\u{fdd0}|&#(x0*fdd0|0*64976);").expect("a valid pattern"));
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

/// A word such as `C:\Users\.ssh` or `\d+\.\d+`, whose backslashes escape nothing.
static BACKSLASHED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\S*\\[A-Za-z]\S*").expect("a valid pattern"));
static SPACED_PICTURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(!\[[^\[\]\n]*\]\()([^()<>"\n]+ [^()<>"\n]*\.\w{3,4})\)"#)
        .expect("a valid pattern")
});
/// A fence counts only on a line of its own, which it shares with the braces of a deletion here.
static FENCE_IN_DELETION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\{\{c[0-9,]+::)(```[\w+#-]*\n)|(\n```)(\}\}|::)").expect("a valid pattern")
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
        replaced(text, parts.into_iter().map(|(span, html)| (span, self.put(self.restore(&html)))))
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
        let text = self
            .swap(&text, LITERAL.find_iter(&text).map(|found| as_written(&text, found.range())));
        let backslash = self.put("\\");
        let text =
            BACKSLASHED.replace_all(&text, |word: &Captures| word[0].replace('\\', &backslash));
        self.free_bold(&SPACED_PICTURE.replace_all(&text, "$1<$2>)"))
    }

    /// Markdown ignores a `**` between punctuation and a letter, as in `**注意：**これ` and
    /// `**{{c1::Haus}}**es`. It takes a marker for a letter.
    fn free_bold(&mut self, text: &str) -> String {
        let freed = format!("{0}**{0}", self.put(""));
        let is_stuck = |&at: &usize| {
            let (before, after) = (&text[..at], &text[at + 2..]);
            let is_apart = |c: char| c.is_whitespace() || matches!(c, '*' | '\\');
            let touches = before.ends_with(is_east_asian)
                || after.starts_with(is_east_asian)
                || before.ends_with(':')
                || before.ends_with("}}")
                || after.starts_with("{{c");
            touches && !before.ends_with(is_apart) && !after.starts_with(is_apart)
        };
        let stuck = text.match_indices("**").map(|(at, _)| at).filter(is_stuck);
        replaced(text, stuck.map(|at| (at..at + 2, &freed)))
    }

    /// In a table, a bare `|` would end the cell even inside code.
    fn protect_pipes(&mut self, code: &str) -> String {
        let bare = code.match_indices('|').filter(|&(at, _)| !code[..at].ends_with('\\'));
        self.swap(code, bare.map(|(at, pipe)| (at..at + 1, pipe.to_owned())))
    }
}

pub(super) fn to_html(markdown: &str, existing: &str) -> String {
    let mut aside = Aside::default();
    let mut markdown = FOREIGN_MARKER.replace_all(markdown.trim(), "\u{fffd}").into_owned();
    if existing.contains(['<', '&']) {
        markdown = markdown.replacen(existing.trim(), &aside.put(existing.trim()), 1);
    }
    if !markdown.contains('\n') && BLOCK_SIGN.is_match(&markdown) {
        markdown = format!("{} {markdown}", aside.put(""));
    }
    let markdown = FENCE_IN_DELETION.replace_all(&markdown, "$1$3\n$2$4");
    let (mut protected, mut done) = (String::with_capacity(markdown.len()), 0);
    for (event, span) in Parser::new(&markdown).into_offset_iter() {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) && span.start >= done {
            protected += &aside.protect(&markdown[done..span.start]);
            protected += &aside.protect_pipes(&markdown[span.clone()]);
            done = span.end;
        }
    }
    protected += &aside.protect(&markdown[done..]);

    let mut rendered = String::with_capacity(protected.len());
    html::push_html(&mut rendered, events(&protected).into_iter());
    aside.restore(&rendered.replace("<table>", TABLE)).trim().to_owned()
}

/// Whether HTML shows backticks, `**bold**` or `$\tex$` outside code, where it was surely
/// meant to be rendered.
pub fn looks_like_markdown(html: &str) -> bool {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(^|[\s(:])(\*\*\w([^*\n]*[^*\s])?\*\*|`[^`\s]([^`\n]*[^`\s])?`)($|[\s.,:;?!)}])",
        )
        .expect("a valid pattern")
    });
    if memchr::memchr3(b'*', b'`', b'$', html.as_bytes()).is_none() {
        return false;
    }
    let is_tex =
        |(_, formula): &(Range<usize>, String)| formula[2..formula.len() - 2].contains(['\\', '^']);
    outside_code(html).any(|(_, text)| {
        text.contains("```")
            || MARKED.is_match(text)
            || (!text.contains("[$") && maths::between_dollars(text).iter().any(is_tex))
    })
}
