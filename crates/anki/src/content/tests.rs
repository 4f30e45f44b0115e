use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::plain;
use proptest::prelude::*;

use super::Format::{Html, Markdown};
use super::*;

fn stored(text: &str, format: Format) -> String {
    prepare_field(text, format, "").unwrap().html
}

#[test]
fn sound_html_is_stored_as_written() {
    for html in [
        "one<br><b>two</b> &amp; 1 < 2",
        "der Tag <br> tagsüber<br> element",
        "<ul><li>a<li>b</ul><img src=\"a b.png\" alt='JavaScript: a book'>",
        "<pre><code><span class=\"k\">fn</span> a()<br></code></pre>",
        "<svg viewBox=\"0 0 9 9\"><path d=\"M0 0L9 9\"/></svg><!-- note --><style>b{top:0}</style>",
        "{{c1::Paris::city}} {{c2::a {{c3::b}}}} \\(x^{y^{2}}\\) \\({{c1::x::letter}}\\)",
        "{{c1::1945::1}} {{c2::10:30::a}} {{c3::face::cafe}} {{c4::fe80::prefix}} {{c5::猫::1}}",
        "{{c1::Hb::&lt;normal}} {{c2::sodium::&lt;an ion&gt;}} {{c3::x}} &gt;()",
        "{{c1::low::&lt;7%}} {{c2::<b>a</b>::b}} Ya`qub and `Ali",
        "{{c1::{}} opens and {{c2::C:\\}} is a drive",
    ] {
        assert_eq!(
            prepare_field(html, Html, "").unwrap(),
            Prepared { html: html.into(), repairs: vec![] }
        );
    }
}

#[test]
fn angle_brackets_that_are_not_tags_stay_visible() {
    for text in [
        "What is Vec<String>?",
        "see <stdio.h> and <map>",
        "Box<B>, List<Object>, Result<Option<T>, E>, Vec<std::string>",
        "if a<b and c>d",
        "x<y",
        "What does the <script> tag do, or the <br> tag, or </div>?",
        "<?php and <!DOCTYPE html>",
    ] {
        for format in [Html, Markdown] {
            assert_eq!(plain(&stored(text, format)), text);
        }
    }
    let code = "<div onclick=\"a()\"><script>b(1<c)</script></div>";
    assert_eq!(plain(&stored(&format!("<code>{code}</code>"), Html)), code);
    assert_eq!(plain(&stored(&format!("```html\n{code}\n```"), Markdown)), code);
}

#[test]
fn new_code_that_would_run_is_refused() {
    for html in [
        "<script>a()</script>",
        "<SCRIPT src=a.js>",
        "<img src=x OnError = a()>",
        "<svg/onload=a()>",
        "<a href=' jav&#x09;ascript&colon;a()'>x</a>",
        "<iframe srcdoc='x'></iframe>",
        "<svg><a><set attributeName=href to='javascript:a()'/></a></svg>",
        "<!-- --!><img src=x onerror=a()> -->",
        "<code><b onclick=a()>x</b></code>",
    ] {
        for format in [Html, Markdown] {
            let outcome = prepare_field(html, format, "");
            let is_inert = |html: &str| format == Markdown && !scripts::adds_script("", html);
            assert!(outcome.is_err() || is_inert(&outcome.unwrap().html), "{html}");
        }
    }
    assert!(prepare_field("[x](javascript:a())", Markdown, "").is_err());
}

#[test]
fn a_deletion_cannot_cut_a_tag_in_two() {
    let html = stored("<img src=x title='{{c1::a' alt=\"}}' onerror=a() <b>\">", Html);
    assert!(cloze::deletions(&html).is_empty() && html.matches('<').count() == 1, "{html}");
}

#[test]
fn no_tag_hides_in_the_tags_of_a_style() {
    let outcome = prepare_field("<style></style {{c1::<img src=x onerror=a()>}}", Html, "");
    assert!(outcome.unwrap_err().message.contains("onerror"));
    assert!(!stored("{{c1::<style }}<script>a()</style>", Html).contains('<'));
}

#[test]
fn what_a_field_holds_survives_an_edit() {
    let existing = "<script>a(b<c)</script><i onclick='d()'>*e*</i> Vec<T> {{c1::\\(f^{g}}}\n";
    for format in [Html, Markdown] {
        let html = prepare_field(&format!("{existing} Box<U>"), format, existing).unwrap().html;
        assert!(html.starts_with(existing.trim()) && html.ends_with("Box&lt;U>"), "{html}");
    }
    assert!(prepare_field(&existing.replace("a(b", "z(b"), Html, existing).is_err());
}

#[test]
fn maths_and_code_do_not_break_a_deletion() {
    for (text, format, answer) in [
        (r"{{c1::\(\frac{a}{b^{2}}\)}}", Html, r"\(\frac{a}{b^{2} }\)"),
        (r"$y = {{c1::x^{2}}}$", Markdown, "x^{2}"),
        (r"{{c1::$\{a\}$}} $${{c2::\{b\}}}$$", Markdown, r"\(\{a\}\)"),
        ("{{c1::std::vector}} can grow", Html, "std::vector"),
        ("{{c1::std::vector::a container}}", Html, "std::vector"),
        ("{{c1::collect::<Vec<_>>()}}", Html, "collect::<Vec<_>>()"),
        ("{{c1::Map::<K, Vec<u8>>::new()::call}}", Html, "Map::<K, Vec<u8>>::new()"),
        ("{{c1::fe80::1}}", Html, "fe80::1"),
        ("{{c1::fe80::/10::prefix}}", Html, "fe80::/10"),
        ("{{c1::ping 2001:db8::1::a command}}", Markdown, "ping 2001:db8::1"),
        ("{{c1::::1}}", Html, "::1"),
        ("{{c1::`a::b`::path}}", Markdown, "a::b"),
        ("```\nlet m = {{c1::Map::of({a: {b}})}};\n```", Markdown, "Map::of({a: {b}})"),
    ] {
        let prepared = prepare_field(text, format, "").unwrap();
        assert_eq!(plain(cloze::deletions(&prepared.html)[0].answer), answer);
        assert!(!prepared.repairs.is_empty(), "{text}");
    }
    assert!(prepare_field("{{c1::HashMap::new}}", Html, "").unwrap().repairs[0].contains("hint"));
}

#[test]
fn markdown_renders_maths_and_leaves_dollars_alone() {
    for (markdown, html) in [
        ("**a** <b>b</b>\nc", "<strong>a</strong> <b>b</b><br>c"),
        (r"$a*b*c$ and $\hat{x}_{i}+\hat{y}_{j}$", r"\(a*b*c\) and \(\hat{x}_{i}+\hat{y}_{j}\)"),
        ("$$\na<b\n$$ \\(c_1 \\\\ c_2\\)", r"\[a&lt;b\] \(c_1 \\ c_2\)"),
        ("`$HOME` or `$PWD`?", "<code>$HOME</code> or <code>$PWD</code>?"),
        (r"\( $2*3$ \[a[0]:b\]", r"( \(2*3\) \[a[0]:b\]"),
        ("$5 for $n$th H$_2$O", r"$5 for \(n\)th H\(_2\)O"),
        ("![a cat](猫.png)", r#"<img src="猫.png" alt="a cat">"#),
    ] {
        assert_eq!(stored(markdown, Markdown), html);
    }
    for text in [
        "$5 to $8",
        "$5-$8, US$ 9 or 7$",
        "$HOME/$USER:$PATH",
        "${a}${b} $(c)$(d) $? $$",
        "2*3*4",
        "> 5 mm",
        "1984.",
        "-",
        "# of cells",
        "[a]: b",
        "~5 to~8",
        "{{c1::$5}} or {{c2::5$}}",
    ] {
        assert_eq!(plain(&stored(text, Markdown)), text);
    }
    assert_eq!(plain(&stored("a|b\n-|-\n$|x|$|2", Markdown)), "a | b\n\\(|x|\\) | 2");
}

#[test]
fn line_breaks_and_control_characters_are_repaired() {
    assert_eq!(stored("a\r\nb\u{1f} \\[c\nd\\]", Html), "a<br>b \\[c\nd\\]");
    assert_eq!(stored("$\u{c}rac{1}{2}$", Markdown), r"\(\frac{1}{2}\)");
    assert_eq!(stored("\u{1b}[1;32mok\u{1b}[0m", Html), "ok");
    for markdown in ["**a**", "run `ls -l`."] {
        assert!(prepare_field(markdown, Html, "").unwrap().repairs[0].contains("markdown"));
    }
}

#[test]
fn broken_deletions_are_refused() {
    assert!(check_cloze(true, &["{{c1,2::<img src=a.png>::hint}}"], &["{{a}}"]).is_ok());
    assert!(check_cloze(false, &[], &["{{Front}} {c1}"]).is_ok());
    for (text, cause) in [
        ("none", "needs a deletion"),
        ("{{c1::a}} {{c2:b}}", "malformed"),
        ("{{C1::a}}", "malformed"),
        ("{c1::a}", "malformed"),
        ("{{c1::a}", "never closed"),
        ("{{c1::&nbsp;::hint}}", "hides nothing"),
        ("{{c0::a}}", "gives no card"),
        (&("{{c1::a".repeat(11) + &"}}".repeat(11)), "10 deep"),
    ] {
        assert!(check_cloze(true, &[text], &[]).unwrap_err().message.contains(cause), "{text}");
    }
    assert!(check_cloze(false, &[], &["{{c1::a}}"]).is_err());
    assert!(check_cloze(true, &["{{c1::a}}"], &["{{c2::b}}"]).is_err());
}

#[test]
fn a_generic_that_could_be_a_hint_stays_one_with_a_notice() {
    let prepared = prepare_field("{{c1::parse::&lt;u8&gt;}}", Html, "").unwrap();
    assert_eq!(cloze::deletions(&prepared.html)[0].answer, "parse");
    assert!(prepared.repairs[0].contains("shown as a hint"));
}

#[test]
fn a_list_of_numbers_needs_an_anki_that_reads_it() {
    let check = |anki, text| cloze::check_supported(cardwright_engine::Version(anki), &[text]);
    assert!(check(25_09_02, "{{c1,2::a}}").unwrap_err().message.contains("{{c1::{{c2::"));
    assert!(check(25_09_02, "{{c1::a}} {{c2::b}}").and(check(26_09_03, "{{c1,2::a}}")).is_ok());
}

#[test]
fn an_entity_cannot_repeat_what_markdown_sets_aside() {
    assert_eq!(stored("$a$ &#xFDD0;0&#64976;", Markdown), "\\(a\\) \u{fffd}0\u{fffd}");
}

#[test]
fn a_closing_tag_that_never_ends_hides_the_rest() {
    assert_eq!(plain("a</p b='>c"), "a");
}

#[test]
fn duplicates_compare_equal_and_different_cards_do_not() {
    assert_eq!(comparable(" <b>cafe\u{301}</b>&nbsp; au<br>lait"), comparable("café au lait"));
    assert_ne!(comparable("<img src=a.png>"), comparable("<img src=b.png>"));
    assert_ne!(comparable("2<sup>3</sup>"), comparable("23"));
    assert_ne!(comparable("2<sup>n+1</sup>"), comparable("2<sup>n</sup>+1"));
    assert_eq!(comparable("<div>&nbsp;<br></div>\u{3000}"), "");
}

#[test]
fn only_a_field_that_is_past_the_limit_already_can_grow_past_it() {
    let (full, past) = ("a".repeat(LARGEST_FIELD_BYTES), "a".repeat(LARGEST_FIELD_BYTES + 1));
    assert!(prepare_field(&past, Html, &full).is_err_and(|error| error.message.contains("5 MB")));
    assert!(prepare_field(&format!("{past}b"), Html, &past).is_ok());
}

#[test]
fn endless_unfinished_tags_are_refused() {
    assert!(prepare_field(&"<a ".repeat(100_000), Html, "").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2_000))]
    #[test]
    fn nothing_stored_can_run_however_it_is_split(
        text in r#"(<|>|</|<b|<img |<code>|</code>|<style>|</style>|<script>|</script>|<!--|-->| onerror=a| title=|"|'| |\{\{c1::|\}|\{|::|:|\$|\\|\(|\)|`|\*|\n|é|\[a\]|&|&reg|;|猫|_|\||\|-\|\n|```){0,16}"#,
        is_markdown: bool,
    ) {
        let format = if is_markdown { Markdown } else { Html };
        if let Ok(Prepared { html, .. }) = prepare_field(&text, format, "") {
            for (start, _) in html.match_indices('<') {
                if let Some(Piece::Tag(tag) | Piece::Embedded { tag, .. }) = pieces(&html[start..]).next() {
                    prop_assert_eq!(scripts::active_part(&tag), None, "{}", html);
                }
            }
            let _ = (check_cloze(true, &[&html], &[]), cloze::revealed(&html), comparable(&html));
        }
    }
}
