//! What a person would read on a card.

use super::html::{Piece, Tag, pieces};
use super::style::Style;

const BLOCKS: [&str; 24] = [
    "div",
    "p",
    "li",
    "tr",
    "hr",
    "ul",
    "ol",
    "table",
    "pre",
    "blockquote",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "dl",
    "dt",
    "dd",
    "section",
    "details",
    "summary",
    "figure",
    "center",
];
/// Not shown, or a control rather than content.
const NEVER_READ: [&str; 5] = ["template", "noscript", "title", "rp", "button"];

/// The visible text of `html`: no tags, styles, scripts or hidden elements; entities decoded;
/// line breaks kept; media as `[image: name]` and `[sound:name]`.
pub fn plain(html: &str) -> String {
    plain_with_css(html, "")
}

/// [`plain`] for a card whose note type has a style sheet, which can hide elements too.
pub fn plain_with_css(html: &str, css: &str) -> String {
    let mut reader =
        Reader { text: String::with_capacity(html.len().min(4096)), ..Reader::default() };
    reader.style.add(css);
    for piece in pieces(html) {
        match piece {
            Piece::Text(text) if reader.hidden.is_none() => reader.write(&super::unescape(text)),
            Piece::Tag(tag) => reader.meet(tag),
            Piece::Embedded { tag, content, .. } if tag.is("style") => reader.style.add(content),
            _ => {}
        }
    }
    reader.text.truncate(reader.text.trim_end().len());
    reader.text
}

#[derive(Default)]
struct Reader<'a> {
    text: String,
    style: Style,
    /// The hidden element being skipped, and how many of its name are open.
    hidden: Option<(&'a str, usize)>,
    is_preformatted: bool,
    owes_space: bool,
}

impl<'a> Reader<'a> {
    fn meet(&mut self, tag: Tag<'a>) {
        if let Some((name, open)) = self.hidden {
            if tag.is(name) {
                let open = if tag.is_closing { open - 1 } else { open + 1 };
                self.hidden = (open > 0).then_some((name, open));
            }
        } else if !tag.is_closing && (self.style.hides(&tag) || tag.is_any(&NEVER_READ)) {
            let is_empty = tag.is_void() || tag.source.ends_with("/>");
            self.hidden = (!is_empty).then_some((tag.name, 1));
        } else {
            self.show(tag);
        }
    }

    fn show(&mut self, tag: Tag) {
        let opens = !tag.is_closing;
        if tag.is("br") {
            if !self.text.is_empty() && !self.text.ends_with("\n\n") {
                self.text.push('\n');
            }
        } else if tag.is_any(&BLOCKS) {
            if !self.is_at_line_start() && !self.text.ends_with("\n-") && self.text != "-" {
                self.text.push('\n');
            }
            if tag.is("pre") {
                self.is_preformatted = opens;
            } else if opens && tag.is("li") {
                self.write("- ");
            }
        } else if opens && tag.is_any(&["td", "th"]) && !self.is_at_line_start() {
            self.write(" | ");
        } else if tag.is("rt") {
            self.write(if opens { "(" } else { ")" });
        } else if opens && tag.is("sup") {
            // Without a mark, 10<sup>3</sup> would read as 103.
            self.write("^");
        } else if let Some(source) = tag.media_source() {
            let kind = if tag.is("img") { "image" } else { "media" };
            let name = if source.starts_with("data:") { "embedded" } else { &source };
            self.write(&format!("[{kind}: {name}]"));
        }
    }

    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    fn write(&mut self, text: &str) {
        if self.is_preformatted {
            self.text.push_str(text);
            return;
        }
        for (index, word) in text.split([' ', '\n', '\t', '\r', '\u{a0}']).enumerate() {
            self.owes_space |= index > 0;
            if !word.is_empty() {
                if std::mem::take(&mut self.owes_space) && !self.is_at_line_start() {
                    self.text.push(' ');
                }
                self.text.push_str(word);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_what_is_read() {
        for (html, read) in [
            ("a <b>b</b>&nbsp;&amp;\n c", "a b & c"),
            ("<div>a</div><div>b<br>c</div><br><br><br>d", "a\nb\nc\n\nd"),
            ("<ul><li><p>a</p><li>b</ul>", "- a\n- b"),
            ("<table><tr><th>a<th>b<tr><td>1<td>2</table>", "a | b\n1 | 2"),
            ("<pre>if a &lt; b:\n    go()</pre>", "if a < b:\n    go()"),
            ("<img src='a&amp;b.png'> [sound:c.mp3]", "[image: a&b.png] [sound:c.mp3]"),
            ("<img src=\"data:image/png;base64,AAAA\">", "[image: embedded]"),
            ("<ruby>猫<rp>(</rp><rt>ねこ</rt><rp>)</rp></ruby> 10<sup>3</sup>", "猫(ねこ) 10^3"),
            ("1 < 2 <3", "1 < 2 <3"),
        ] {
            assert_eq!(plain(html), read);
        }
    }

    #[test]
    fn nothing_unseen_is_read() {
        for unseen in [
            "<script>if (a<b) x = '</div>secret'</SCRIPT >",
            "<style>p { content: 'secret' }</style>",
            "<!-- <b>secret</b> -->",
            "<span data-cloze=\"a>secret\"></span>",
            "<div style='color: red; DISPLAY: none !important'><div>x</div>secret</div>",
            "<span hidden>secret</span><img hidden src=secret.png>",
        ] {
            assert_eq!(plain(&format!("a{unseen}b")), "ab");
        }
    }

    #[test]
    fn a_style_sheet_hides_only_what_it_hides_everywhere() {
        let css = "/* } */ .a, .mobile .b { display: none } @media print { .c { display: none } }
            #d { display: none } .e { display: none } .e { display: block }";
        let html = "<i class='x a'>a</i><i class=b>b</i><i class=c>c</i><i id=d>d</i>\
            <i class=e>e</i><i class=a style='display: inline'>f</i>";
        assert_eq!(plain_with_css(html, css), "bcef");
    }
}
