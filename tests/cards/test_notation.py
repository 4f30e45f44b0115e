"""Notation that HTML, Markdown or Anki would swallow, read from Anki's own rendering."""

from bs4 import BeautifulSoup

AS_TYPED = {
    "markdown": [
        "a*b + c*d",
        "O(n*m) vs O(n*k)",
        "x**2 + y**2",
        "Lehrer*innen und Schüler*innen",
        "__init__ and __name__",
        "f(**a), g(**b)",
        r"C:\Users\me\.ssh \\server\share \d+\.\d+",
        "handlers[0](event) 漢字[かんじ](名詞) <me@example.com>",
    ],
    "html": [
        "f(&reg, &params); ?a=1&copy=2&section=3 &notes;",
        "What does <p> do?",
        "What does <br> do?",
        "<li> goes in <ul>",
        '<a href="x"> makes a link',
        r"\(x<a y=1>0\)",
    ],
}


def rendered(client, collection, format, texts):
    """The back of each text's first card. A text that holds a deletion is a cloze note."""
    notes = [{"text": text} if "{{c" in text else {"front": "Q", "back": text} for text in texts]
    result = client.call("create_notes", notes=notes, format=format, allow_duplicate=True)
    assert result["errors"] == []
    with collection.open() as col:
        cards = [col.get_note(id).cards()[0] for id in result["created"]]
        backs = [card.render_output().answer_text.split("<hr id=answer>")[-1] for card in cards]
    return [BeautifulSoup(back, "html.parser") for back in backs]


def shown(element):
    return element.get_text().strip()


def test_notation_shows_as_typed(client, collection):
    for format, texts in AS_TYPED.items():
        assert [shown(back) for back in rendered(client, collection, format, texts)] == texts


def test_markdown_is_rendered_where_a_strict_reading_would_fail(client, collection):
    cases = [
        ("**注意：**これは重要", "strong", "注意："),
        ("これは**「猫」**です、**`a`**。**b**", "strong", "「猫」"),
        ("das **{{c1::Haus}}**es", "strong", "Haus"),
        ("ge**mach**t", "strong", "mach"),
        ("habl*o*", "em", "o"),
        ("[a](https://example.com)", "a", "a"),
        ("![a](my cat.png) x", "img[src='my cat.png']", ""),
        ("| a | b |\n|-|-|\n| `x || y` | or |", "tbody td", "x || y"),
        ("| a | b |\n|-|-|\n| `x \\| y` | or |", "tbody td", "x | y"),
        ("| a | b |\n|-|-|\n| 1 | 2 | 3 |\n| 4 |", "tbody", "123\n4"),
        ("{{c1::```py\nif a:\n    b()\n```}}", "pre", "if a:\n    b()"),
    ]
    backs = rendered(client, collection, "markdown", [text for text, _, _ in cases])
    for back, (text, selector, expected) in zip(backs, cases, strict=True):
        assert shown(back.select_one(selector)) == expected, text
        assert "*" not in shown(back) and "`" not in shown(back), text


def test_deletions_keep_their_signs(client, collection):
    cases = {
        r"\(x < {{c1::5}}\)": r"\(x < 5\)",
        r"{{c1::\(a < b, c > d\)}}": r"\(a < b, c > d\)",
        "{{c1::a[::-1]}} reverses": "a[::-1] reverses",
        "{{c1::<code>}}</code>}} escapes": "}} escapes",
    }
    backs = rendered(client, collection, "html", cases)
    assert [shown(back) for back in backs] == list(cases.values())


def test_lines_and_indentation_are_kept(client):
    for text, stored in [
        ("<b>a</b>\nb < c", "<b>a</b><br>b < c"),
        ("<code>if a:\n  b()</code>", "<code>if a:<br>&nbsp;&nbsp;b()</code>"),
        ("<pre>a\n b</pre>", "<pre>a\n b</pre>"),
        ("<ul>\n <li> a <li> b</ul>&nbsp &copy;", "<ul>\n <li> a <li> b</ul>&nbsp &copy;"),
        # A template can join fields or drop a reading, which must not complete a tag.
        ("a<[b]c<", "a&lt;[b]c&lt;"),
    ]:
        [id] = client.call("create_notes", notes=[{"front": text}])["created"]
        assert client.call("get_note", note_id=id)["fields"]["Front"] == stored


def test_appending_keeps_the_gap_and_what_was_there(client, collection):
    held = r"a<br>&copy 1 {{c1::\(b < c\)}}"
    id = collection.add_note(held, "", notetype="Cloze")
    for text, format in [(" *d*", "markdown"), ("\n\ne", "markdown"), ("\nf", "html")]:
        client.call("update_notes", note_ids=[id], append={"Text": text}, format=format)
    stored = client.call("get_note", note_id=id)["fields"]["Text"]
    assert stored == held + " <em>d</em><br><br>e<br>f"


def test_a_replacement_cannot_leave_half_an_element(client, collection):
    id = collection.add_note("Q", '<font color="red">a</font><br><b>b</b>')
    for find, replace in [('<font color="red">', ""), ("<b>", "<strong>")]:
        assert "partner" in client.error("update_notes", note_ids=[id], find=find, replace=replace)
    client.call("update_notes", note_ids=[id], find="</?font[^>]*>", replace="", regex=True)
    assert client.call("get_note", note_id=id)["fields"]["Back"] == "a<br><b>b</b>"
