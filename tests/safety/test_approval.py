"""Which writes wait, and what it takes to apply them."""

import sqlite3
from contextlib import closing

import pytest
from mcp.types import ElicitResult

from support.collection import add_note
from support.snapshot import review, snapshot


@pytest.fixture
def ids(collection):
    with collection.open() as col:
        return [add_note(col, f"question {n}", "the red fox", deck="Deck").id for n in range(101)]


def test_which_writes_wait(ids, collection, client):
    before = snapshot(collection)
    for tool, arguments in [
        ("add_tags", {"note_ids": ids, "tags": ["x"]}),
        ("add_tags", {"query": f"nid:{ids[0]}", "tags": ["x"]}),
        ("create_notes", {"notes": [{"deck": "New", "front": "a"}], "preview": True}),
        ("delete_deck", {"deck_name": "Deck"}),
    ]:
        assert set(client.call(tool, **arguments)) == {"preview", "token", "expires_at"}
    assert snapshot(collection) == before
    assert client.call("add_tags", note_ids=ids[:100], tags=["x"])["changed"] == 100
    collection.configure(confirm="always")
    assert client.apply("create_deck", deck_name="New")["created"]


def test_a_preview_has_counts_and_a_bounded_diff(ids, client):
    preview = client.call("update_notes", query="fox", find="red", replace="blue")["preview"]
    assert (preview["summary"], preview["counts"]) == ("Edit 101 notes", {"notes": 101})
    assert len(preview["sample"]) == 8
    change = "question 0 | Back: the [-red-]{+blue+} fox"
    assert preview["sample"][0] == {"note_id": ids[0], "change": change}


def test_a_token_works_once_in_any_process_until_it_expires(ids, collection, client, connect):
    token, late = (client.call("add_tags", query="fox", tags=[tag])["token"] for tag in "ab")
    with closing(sqlite3.connect(collection.data_folder / "journal.sqlite")) as db, db:
        db.execute("update tokens set expires_at = expires_at - 600000 where token = ?", [late])
    assert "expired" in client.error("apply_change", token=late)
    assert connect(collection).call("apply_change", token=token)["changed"] == 101
    assert "applied as change 1" in client.error("apply_change", token=token)


@pytest.mark.parametrize(
    ("meddle", "complaint"),
    [
        (lambda col, id: col.tags.bulk_add([id], "mine"), "was edited"),
        (lambda col, id: review(col, col.card_ids_of_note(id)[0]), "was reviewed"),
        (lambda col, id: col.remove_notes([id]), "is gone"),
        (lambda col, id: add_note(col, "new", deck="Deck"), "were added"),
        (lambda col, id: col.decks.id("Deck::New"), "were added"),
        (lambda col, id: col.decks.rename(col.decks.id("Deck"), "Other"), "'Deck' was changed"),
    ],
)
def test_applying_refuses_if_anything_changed_and_says_what(
    ids, collection, client, meddle, complaint
):
    token = client.call("delete_deck", deck_name="Deck")["token"]
    with collection.open() as col:
        meddle(col, ids[0])
    before = snapshot(collection)
    assert complaint in client.error("apply_change", token=token)
    assert snapshot(collection) == before


def test_applying_obeys_the_rules_of_the_moment(ids, collection, client):
    token = client.call("delete_notes", query="fox")["token"]
    collection.configure(protected_decks=["Deck"])
    assert "protected_decks" in client.error("apply_change", token=token)
    collection.configure(global_permissions={"delete": False})
    assert "global_permissions.delete" in client.error("apply_change", token=token)


@pytest.mark.parametrize(("mode", "transport"), [("legacy", "sse"), ("2026-07-28", "http")])
def test_what_cannot_be_undone_needs_the_words_and_the_person(collection, connect, mode, transport):
    questions, answers = [], ["decline", "accept"]

    async def person(context, request):
        questions.append(request.message)
        fields = request.requested_schema["properties"]
        return ElicitResult(action=answers.pop(0), content=dict.fromkeys(fields, True))

    id = collection.add_note("q")
    client = connect(collection, transport=transport, mode=mode, elicitation_callback=person)
    client.call("delete_note", note_id=id)
    waiting = client.call("empty_trash")
    token, words = waiting["token"], waiting["confirmation"]
    for wrong in [{}, {"confirmation": "yes"}]:
        assert words in client.error("apply_change", token=token, **wrong)
    client.error("apply_change", token=token, confirmation=words)
    assert id in snapshot(collection)["notes"]
    assert client.call("apply_change", token=token, confirmation=words)["notes_destroyed"] == 1
    assert len(questions) == 2 and "Destroy 1 card" in questions[0]


def test_applying_refuses_if_an_id_has_come_to_mean_something_else(collection, client):
    id = collection.add_note("q", deck="A")
    client.call("create_deck", deck_name="B")
    move = client.call("move_notes", note_ids=[id], deck="B", preview=True)
    creation = client.call("create_notes", notes=[{"front": "f", "back": "b"}], preview=True)
    with collection.open() as col:
        col.decks.rename(col.decks.by_name("B"), "Cardwright Trash::B")
        basic = col.models.by_name("Basic")
        col.models.reposition_field(basic, basic["flds"][1], 0)
        col.models.update_dict(basic)
    assert "'B' was renamed" in client.error("apply_change", token=move["token"])
    assert "the fields of 'Basic'" in client.error("apply_change", token=creation["token"])
