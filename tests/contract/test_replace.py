"""A plain `find` means the text that a card shows."""

import pytest

MASK = "{{c1::image-occlusion:rect:left=.1:top=.1:width=.2:height=.2}}"


@pytest.mark.parametrize(
    ("stored", "find", "replace", "expected"),
    [
        ("Box&lt;dyn Error&gt;", "Box<dyn Error>", "Rc<T>", "Rc&lt;T>"),
        ("{{c1::std:<wbr>:fmt}}", "std::fmt", "core", "{{c1::core}}"),
        ("Rule&nbsp;Them &amp; all", "Rule Them & all", "x", "x"),
        ("<code>code</code>", "code", "snippet", "<code>snippet</code>"),
        ('<i style="color:red">color</i>', "color", "colour", '<i style="color:red">colour</i>'),
        ("cat [sound:cat.mp3]", "cat", "dog", "dog [sound:cat.mp3]"),
        ("{{c1::1}}", "1", "2", "{{c1::2}}"),
        ("amp &amp;", "amp", "volt", "volt &amp;"),
        ("a<br>b &lt;br&gt;", "<br>", " ", "a b &lt;br&gt;"),
        ("[sound:a.mp3]", "[sound:a.mp3]", "none", "none"),
        ("caf&eacute; café", "cafe\u0301", "tea", "tea tea"),
        ("a b&nbsp;c", "&nbsp;", "", "a bc"),
        ("Pair&lt;A&gt; x", "Pair<A>", "y", "y x"),
        (r"\(a \times b\) times", "times", "x", r"\(a \times b\) x"),
        (r"C:\temp", "temp", "tmp", r"C:\tmp"),
        ("[latex]x[/latex] latex", "latex", "rubber", "[latex]x[/latex] rubber"),
        ("[anki:tts lang=en_US]lang[/anki:tts]", "lang", "x", "[anki:tts lang=en_US]x[/anki:tts]"),
        (f"{MASK} left", "left", "right", f"{MASK} right"),
        ("{{c1::a}} Paris", "Paris", "{{c2::Paris}}", "{{c1::a}} {{c2::Paris}}"),
    ],
)
def test_plain_text_is_found_as_shown_and_spares_markup(
    collection, client, stored, find, replace, expected
):
    note_type = "Cloze" if "{{c" in stored else "Basic"
    note = collection.add_note(stored, notetype=note_type)
    client.call("update_notes", note_ids=[note], find=find, replace=replace)
    assert next(iter(client.call("get_note", note_id=note)["fields"].values())) == expected


def test_what_was_not_replaced_is_explained(collection, client):
    note = collection.add_note("q", '<img src="old.png">')

    def replace(find, **more):
        return client.call("update_notes", note_ids=[note], find=find, replace="new", **more)

    assert "nowhere in the 1 note" in replace("OLD")["notices"][0]
    assert "Left 1 occurrence inside tags" in replace("old")["notices"][0]
    replace("old", regex=True)
    assert client.call("get_note", note_id=note)["fields"]["Back"] == '<img src="new.png">'


def test_plain_text_never_joins_a_hint_to_its_answer(collection, client):
    note = collection.add_note("{{c1::Paris::city}}", notetype="Cloze")
    assert "hint" in client.error("update_notes", note_ids=[note], find="::", replace=".")
