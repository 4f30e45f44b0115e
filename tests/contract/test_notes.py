"""Creating, reading and editing notes, note types and tags."""

import json

import anki.collection
import anki.lang
import pytest

from support.collection import add_note
from support.snapshot import snapshot


def create(client, model_name="Basic", **fields):
    return client.call("create_note", model_name=model_name, fields=fields, deck_name="Default")


def refuse(client, model_name="Basic", **fields):
    return client.error("create_note", model_name=model_name, fields=fields, deck_name="Default")


def test_a_note_has_the_documented_shape_everywhere(client):
    made = create(client, "basic (AND reversed card)", front="tide", BACK="潮")
    note = {
        "id": made["id"],
        "model_name": "Basic (and reversed card)",
        "fields": {"Front": "tide", "Back": "潮"},
        "tags": [],
        "card_count": 2,
    }
    assert made == {**note, "change_id": 1}
    assert client.call("get_note", note_id=note["id"]) == note
    assert client.blocks("search_notes", query="tide") == [[note], {"total": 1, "offset": 0}]
    deck = json.loads(client.read_resource("anki://deck/Default").contents[0].text)
    assert deck == {"deck_name": "Default", "note_count": 1, "notes": [note]}
    whole = json.loads(client.read_resource(f"anki://note/{note['id']}").contents[0].text)
    assert whole == {**note, "cards": client.call("get_cards_for_note", note_id=note["id"])}


def test_every_listed_deck_resource_can_be_read(new_collection, connect):
    client = connect(new_collection(notes=300))
    decks = [r for r in client.list_resources().resources if str(r.uri).startswith("anki://deck/")]
    assert len(decks) == len(client.call("list_decks"))
    for deck in decks:
        read = json.loads(client.read_resource(str(deck.uri)).contents[0].text)
        assert read["deck_name"] == deck.name


def test_text_is_never_dropped(client):
    assert "Its fields are 'Front', 'Back'" in refuse(client, Front="a", Answer="b")
    assert "'Text', 'Back Extra'" in refuse(client, "Cloze", Text="{{c1::Oslo}}", Back="Norway")
    assert "given twice" in refuse(client, Front="a", front="b")
    note = create(client, Front="a")
    assert "no field 'Answer'" in client.error(
        "update_note", note_id=note["id"], fields={"Answer": "b"}
    )
    assert client.call("search_notes", query="", count_only=True) == {"total": 1}


def test_blank_broken_and_duplicate_notes_are_refused(client):
    first = create(client, Front="a", Back="b")
    assert "is empty" in refuse(client, Front=" <br> ", Back="b")
    assert "{{c1::" in refuse(client, "Cloze", Text="no deletion")
    assert f"duplicate of note {first['id']}" in refuse(client, Front="<b>a</b>", Back="b ")
    assert "same first field" in create(client, Front="a", Back="other")["notices"][0]
    assert "Model not found: Basik" in refuse(client, "Basik", Front="c")


def test_a_note_just_made_is_judged_a_duplicate_as_it_is_now(client):
    create(client, Front="loads the fronts")
    made = create(client, Front="before")
    assert f"duplicate of note {made['id']}" in refuse(client, Front="before")
    other = create(client, Front="other")
    client.call("update_note", note_id=other["id"], fields={"Front": "after"})
    assert "notices" not in create(client, Front="other")
    assert f"duplicate of note {other['id']}" in refuse(client, Front="after")


def test_a_batch_reports_on_each_note_and_a_failed_one_leaves_no_deck(client):
    notes = [
        {"noteType": "Basic", "deck": "New::Deck", "front": "a", "back": "b"},
        {"deck": "Repeat", "front": "a", "back": "b"},
        {"deck": "Blank", "front": ""},
        {"noteType": "Cloze", "deck": "New::Deck", "text": "{{c1::x}}", "backExtra": "y"},
    ]
    result = client.call("create_notes", notes=notes)
    assert len(result["created"]) == 2
    repeated, blank = result["errors"]
    assert repeated.startswith("Note 2: duplicate") and str(result["created"][0]) in repeated
    assert blank.startswith("Note 3: ")
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default", "New", "New::Deck"]
    resent = client.call("create_notes", notes=notes)
    assert (resent["created"], len(resent["errors"]), "change_id" in resent) == ([], 4, False)
    assert len(client.call("create_notes", notes=notes[:2], allow_duplicate=True)["created"]) == 2


@pytest.mark.parametrize("language", ["fr_FR", "zh_CN"])
def test_stock_types_are_found_in_a_translated_profile(new_collection, connect, tmp_path, language):
    anki.lang.set_lang(language)
    try:
        anki.collection.Collection(str(tmp_path / "translated.anki2")).close()
    finally:
        anki.lang.set_lang("en_US")
    client = connect(new_collection(copy_of=tmp_path / "translated.anki2"))
    assert "Basic" not in [kind["name"] for kind in client.call("list_note_types")]
    notes = [{"deck": "D", "front": "a", "back": "b"}, {"noteType": "Cloze", "text": "{{c1::c}}"}]
    result = client.call("create_notes", notes=[{"deck": "D", **note} for note in notes])
    basic, cloze = (client.call("get_note", note_id=id) for id in result["created"])
    assert [*basic["fields"].values(), *cloze["fields"].values()] == ["a", "b", "{{c1::c}}", ""]
    assert basic["model_name"] in result["notices"][0]
    assert list(create(client, Front="d", Back="e")["fields"].values()) == ["d", "e"]


def test_fields_merge_and_tags_replace(collection, client):
    id = collection.add_note("q", "a", tags=["old"])
    edited = client.call("update_note", noteId=id, fields={"back": "b"})
    assert (edited["fields"], edited["tags"]) == ({"Front": "q", "Back": "b"}, ["old"])
    assert client.call("update_note", note_id=id, tags=[])["tags"] == []
    assert "Give fields or tags" in client.error("update_note", note_id=id, fields={})
    assert "is empty" in client.error("update_note", note_id=id, fields={"Front": ""})


def test_a_space_in_a_tag_becomes_an_underscore_in_every_tool(collection, client):
    id = collection.add_note("q")
    new = {"model_name": "Basic", "deck_name": "Default", "fields": {"Front": "r"}}
    for tool, arguments in [
        ("add_tags", {"noteIds": [id]}),
        ("update_note", {"note_id": id}),
        ("create_note", new),
    ]:
        assert "cell_biology" in client.call(tool, tags=["cell biology"], **arguments)["notices"][0]
    assert client.call("list_tags") == [{"name": "cell_biology", "notes": 2}]
    assert client.call("remove_tags", noteIds=[id], tags=["Cell Biology"])["changed"] == 1


def test_unknown_ids_are_named_and_nothing_is_changed(collection, client):
    id = collection.add_note("q")
    before = snapshot(collection)
    for tool, arguments in [
        ("get_note", {"note_id": 7}),
        ("get_cards_for_note", {"note_id": 7}),
        ("update_note", {"note_id": 7, "tags": []}),
        ("delete_note", {"note_id": 7}),
        ("delete_notes", {"noteIds": [id, 7]}),
        ("add_tags", {"noteIds": [id, 7], "tags": ["x"]}),
        ("move_notes", {"noteIds": [id, 7], "deck": "New"}),
        ("suspend_cards", {"cardIds": [7], "suspend": True}),
        ("forget_cards", {"cardIds": [7]}),
    ]:
        assert " not found: 7." in client.error(tool, **arguments), tool
    assert "Give either" in client.error("delete_notes", query="")
    assert snapshot(collection) == before


def test_a_search_cuts_long_fields_and_the_cut_cannot_be_written_back(collection, client):
    id = collection.add_note("q", "語" * 5_000)
    shown = client.call("search_notes", query="q")[0]["fields"]["Back"]
    assert shown == "語" * 500 + "⟦cut⟧"
    assert "get_note" in client.error("update_note", note_id=id, fields={"Back": shown + "!"})
    assert client.call("get_note", note_id=id)["fields"]["Back"] == "語" * 5_000


def test_a_page_of_huge_notes_still_has_all_its_notes(collection, client):
    tags = [f"course::lecture::{'x' * 80}{n}" for n in range(60)]
    with collection.open() as col:
        for number in range(60):
            add_note(col, f"{number} " + "語" * 3_000, "語" * 3_000, tags=tags)
    result = client.call_tool("search_notes", {"query": ""})
    assert len(json.loads(result.content[0].text)) == 50
    assert len(result.content[0].text.encode()) <= 55_000


def test_searches_page_and_can_be_trimmed(collection, client):
    with collection.open() as col:
        ids = [add_note(col, f"<b>q{n}</b>", "a").id for n in range(5)]
    notes, summary = client.blocks("search_notes", query="", limit=2, offset=4)
    assert ([note["id"] for note in notes], summary) == (ids[4:], {"total": 5, "offset": 4})
    newest = client.call("search_notes", query="", newest_first=True, fields=["front"], plain=True)
    assert newest[0]["fields"] == {"Front": "q4"}
    for limit in [-1, 0, 501]:
        assert "limit" in client.error("search_notes", query="", limit=limit)


def test_a_search_that_finds_nothing_says_what_is_unknown(collection, client):
    collection.add_note("q", deck="Irish Verbs", tags=["grammar"])
    for query, offer in [
        ("deck:Irish Verbs", "'Irish Verbs'"),
        ("tag:gramar", "'grammar'"),
        ("note:Basik", "'Basic'"),
        ("frnt:q", "'Front'"),
    ]:
        notes, summary = client.blocks("search_notes", query=query)
        assert notes == [] and offer in summary["hint"], query
    assert "Invalid search" in client.error("search_notes", query="a and")
    assert "levels of brackets" in client.error("search_notes", query="(" * 50_000)


def test_a_new_note_type_works_and_its_name_cannot_be_reused(collection, client):
    made = client.call("create_note_type", name="Vocab", fields=["Word", "Sense"], templates=[{}])
    assert (made["field_count"], made["template_count"], made["created"]) == (2, 1, True)
    note = create(client, "vocab", Word="tide", Sense="sea")
    with collection.open() as col:
        card = col.get_note(note["id"]).cards()[0]
        assert "tide" in card.question() and "sea" in card.answer()
        assert card.template()["name"] == "Card 1"
    for name, fields, fault in [
        ("VOCAB", ["A"], "already exists"),
        ("New", ["A", "a"], "given twice"),
        ("New", ["A:B"], "cannot be a field name"),
    ]:
        assert fault in client.error("create_note_type", name=name, fields=fields, templates=[{}])
    templates = [{"qfmt": "{{Missing}}"}]
    assert "Missing" in client.error(
        "create_note_type", name="N", fields=["A"], templates=templates
    )
    collection.check_database()


def test_find_and_replace_set_and_append(collection, client):
    with collection.open() as col:
        first, second = (add_note(col, f"colour {n}", "colour").id for n in range(2))

    def fields(id):
        return list(client.call("get_note", note_id=id)["fields"].values())

    done = client.apply(
        "update_notes", query="colour", find="colour", replace="$5", in_fields="back"
    )
    assert done["changed"] == 2 and fields(first) == ["colour 0", "$5"]
    client.call("update_notes", note_ids=[first], find=r"(\w+) (\d)", replace="${2}x", regex=True)
    client.call("update_notes", note_ids=[first], append={"Back": " or <i>less</i>"})
    client.call("update_notes", edits=[{"note_id": second, "fields": {"Back": "new"}}])
    assert [fields(first), fields(second)] == [["0x", "$5 or <i>less</i>"], ["colour 1", "new"]]
    assert "no group" in client.error(
        "update_notes", note_ids=[first], find="(x)", replace="$1a", regex=True
    )
    assert "Give both" in client.error("update_notes", note_ids=[first], find="x")


def test_an_edit_that_ankihub_would_overwrite_waits_with_a_warning(client):
    client.call("create_note_type", name="Hub", fields=["My Text", "ankihub_id"], templates=[{}])
    id = create(client, "Hub", **{"My Text": "a", "ankihub_id": "1"})["id"]
    edit = {"note_id": id, "fields": {"My Text": "b"}}
    assert "AnkiHub_Protect" in client.call("update_note", **edit)["preview"]["notices"][0]
    assert "change_id" in client.call("update_note", **edit, tags=["AnkiHub_Protect::My_Text"])


def test_renaming_a_tag_takes_its_branch_and_no_other(collection, client):
    collection.add_note("a", tags=["bio::cell", "biology"])
    collection.add_note("b", tags=["bio"])
    assert client.apply("rename_tag", tag="BIO", new_name="science::life")["changed"] == 2
    cell = {"name": "science::life::cell", "notes": 1}
    life = {"name": "science::life", "notes": 2, "children": [cell]}
    assert client.call("list_tags") == [
        {"name": "biology", "notes": 1},
        {"name": "science", "notes": 2, "children": [life]},
    ]
    with collection.open() as col:
        assert sorted(col.tags.all()) == ["biology", "science::life", "science::life::cell"]
    assert "Tag not found: bio" in client.error("rename_tag", tag="bio", new_name="x")
