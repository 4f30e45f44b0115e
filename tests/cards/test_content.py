"""What a model writes is what the card shows, as Anki itself renders it."""

import pytest

from support.collection import shared_deck

BASIC = [
    ("html", "What is Vec<String>?", "What is Vec<String>?"),
    ("html", "see <stdio.h>", "see <stdio.h>"),
    ("html", "<code><b>x</code>", "<b>x"),
    ("html", "one\ntwo", "one\ntwo"),
    ("markdown", "one<br><b>two</b>", "one\ntwo"),
    ("markdown", "`$HOME` or `$PWD`?", "$HOME or $PWD?"),
    ("markdown", "$5 to $8", "$5 to $8"),
    (
        "markdown",
        r"$a*b*c$ and $\hat{x}_{i}+\hat{y}_{j}$",
        r"\(a*b*c\) and \(\hat{x}_{i}+\hat{y}_{j}\)",
    ),
    ("markdown", "```c\nif (a<b)\n    go();\n```", "if (a<b)\n    go();"),
    ("markdown", "| a | b |\n|---|---|\n| $|x|$ | 2 |", "a | b\n\\(|x|\\) | 2"),
]
CLOZE = [
    ("html", r"Is {{c1::\(\frac{a}{b^{2}}\)}}.", "Is [...].", r"Is \(\frac{a}{b^{2} }\)."),
    ("html", "{{c1::std::vector}} can grow", "[...] can grow", "std::vector can grow"),
    ("html", "{{c1::Paris::city}} is big", "[city] is big", "Paris is big"),
    ("markdown", "Call {{c1::`Map::of({a: {b}})`}}", "Call [...]", "Call Map::of({a: {b}})"),
    ("markdown", "$y = {{c1::x^{2}}}$", r"\(y = [...]\)", r"\(y = x^{2} \)"),
]


def create(client, model_name, fields, **options):
    note = client.call(
        "create_note", model_name=model_name, fields=fields, deck_name="Default", **options
    )
    return note["id"]


def test_saved_and_unsaved_cards_show_what_was_meant(client):
    cases = [("Basic", f, {"Front": "Q", "Back": text}, "Q", shown) for f, text, shown in BASIC]
    cases += [("Cloze", f, {"Text": text}, front, back) for f, text, front, back in CLOZE]
    for model_name, format, fields, question, answer in cases:
        unsaved = client.call("preview_note", model_name=model_name, fields=fields, format=format)
        [card] = unsaved["cards"]
        assert (card["question"], card["answer"]) == (question, answer)
        note_id = create(client, model_name, fields, format=format, allow_duplicate=True)
        assert client.call("preview_note", note_id=note_id)["cards"] == [card]


def test_repairs_are_reported(client):
    note = {"model_name": "Cloze", "fields": {"Text": "{{c1::std::vector<int>}}"}}
    created = client.call("create_notes", notes=[{**note, "deck_name": "Default"}])
    for reply in (created, client.call("preview_note", **note)):
        assert "Escaped <int>" in str(reply) and ":: in code" in str(reply)


def test_a_repair_that_a_whole_batch_needs_is_reported_once(client):
    notes = [{"front": f"Vec<T> {number}", "back": "x"} for number in range(50)]
    [notice] = client.call("create_notes", notes=notes)["notices"]
    assert notice.startswith("Notes 1, 2, 3") and "40 more: Front: Escaped <T>" in notice


def test_broken_and_active_content_is_refused(client):
    for model_name, fields, cause in [
        ("Basic", {"Front": "Capital?", "Back": "{{c1::Lima}}"}, "raw braces"),
        ("Cloze", {"Text": "No deletion"}, "needs a deletion"),
        ("Cloze", {"Text": "{{c1:Lima}}"}, "malformed"),
        ("Cloze", {"Text": "{{c1::a}}", "Back Extra": "{{c2::b}}"}, "raw braces"),
        ("Cloze", {"Text": "{{c1::Oslo}}", "Back": "Norway"}, "'Back Extra'"),
        ("Basic", {"Front": "a<script>b()</script>"}, "<script>"),
        ("Basic", {"Front": "<img src=a.png onerror=b()>"}, "onerror"),
        ("Basic", {"Front": "<a href='javascript:b()'>a</a>"}, "javascript:"),
    ]:
        note = {"model_name": model_name, "fields": fields}
        assert cause in client.error("preview_note", **note)
        assert cause in client.error("create_note", deck_name="Default", **note)
    assert client.call("search_notes", query="deck:*") == []


def test_an_edit_keeps_the_script_that_a_note_holds(client, collection):
    held = "<script>show(1<2)</script><i onclick='go()'>Vec<T></i>"
    note_id = collection.add_note("Q", held)
    client.call("update_note", note_id=note_id, fields={"Back": held + " more"})
    assert client.call("get_note", note_id=note_id)["fields"]["Back"] == held + " more"
    changed = {"Back": held.replace("show", "steal")}
    assert "<script>" in client.error("update_note", note_id=note_id, fields=changed)


def test_a_batch_reports_on_each_note(client):
    fronts = [("一日", "ついたち"), ("一日", "ついたち"), ("一日", "いちにち"), ("", "x")]
    notes = [{"deck_name": "Default", "fields": {"Front": a, "Back": b}} for a, b in fronts]
    result = client.call("create_notes", notes=notes)
    first, same_front = result["created"]
    duplicate, empty = result["errors"]
    assert duplicate.startswith("Note 2: duplicate") and str(first) in duplicate
    assert empty.startswith("Note 4:") and "empty" in empty
    assert "same first field" in result["notices"][0]
    assert client.call("get_note", note_id=same_front)["fields"]["Back"] == "いちにち"
    assert client.call("create_notes", notes=notes[:3])["created"] == []
    again = client.call("create_notes", notes=[{**notes[0], "allow_duplicate": True}])
    assert len(again["created"]) == 1


def test_each_template_renders_its_own_card(client, collection):
    fields = {"Front": "chat", "Back": "cat"}
    for model_name, sides in [
        ("Basic (and reversed card)", [("chat", "cat"), ("cat", "chat")]),
        ("Basic (optional reversed card)", [("chat", "cat")]),
        ("Basic (type in the answer)", [("chat\n[type the answer]", "cat")]),
    ]:
        note_id = collection.add_note(*fields.values(), notetype=model_name)
        for note in ({"note_id": note_id}, {"model_name": model_name, "fields": fields}):
            cards = client.call("preview_note", **note)["cards"]
            assert [(card["question"], card["answer"]) for card in cards] == sides


def test_a_previewed_edit_saves_nothing(client, collection):
    note_id = collection.add_note("Q", "old")
    preview = client.call("preview_note", note_id=note_id, fields={"Back": "<img src=no.png>"})
    assert preview["cards"][0]["answer"] == "[image: no.png]"
    assert "'no.png' is not in the media folder" in preview["warnings"][0]
    assert client.call("get_note", note_id=note_id)["fields"]["Back"] == "old"


def test_an_occlusion_card_says_which_mask_it_asks_about(client, collection):
    masks = "{{c1::image-occlusion:rect:left=.25:top=.5:width=.1:height=.1}}"
    masks += "{{c2::image-occlusion:rect:left=.7:top=.1:width=.1:height=.1}}"
    note_id = collection.add_note(masks, "<img src=heart.png>", notetype="Image Occlusion")
    first, second = client.call("preview_note", note_id=note_id)["cards"]
    assert "[image: heart.png]" in first["question"] and "25% from the left" in first["question"]
    assert "70%" not in first["question"] and "70% from the left" in second["answer"]


@pytest.mark.parametrize("package", ["anking-note-types.apkg", "stock-types-occlusion.apkg"])
def test_real_cards_come_out_as_their_text(client, collection, package):
    collection.import_package(shared_deck(package))
    notes = client.call("search_notes", query="deck:*")
    assert len(notes) >= 7
    for note in notes:
        for card in client.call("preview_note", note_id=note["id"])["cards"]:
            text = card["question"] + card["answer"]
            assert card["question"] and card["answer"] and len(text) < 1_500
            assert "function" not in text and "<" not in text
            assert ":)" not in card["question"], "an answer that is kept in an attribute"


def test_the_prompts_name_only_real_tools(client):
    tools = client.tool_names()
    for name, arguments in [
        ("make_cards", {"text": "Osmosis"}),
        ("repair_leeches", {"deck": "Bio"}),
    ]:
        text = client.get_prompt(name, arguments).messages[0].content.text
        assert all(value in text for value in arguments.values())
        named = {word.strip(".,()") for word in text.split() if "_" in word}
        assert named and named <= set(tools)
