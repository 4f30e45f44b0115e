"""Journal entries that a failure has left unfinished."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from support.snapshot import differences, review, snapshot

NOTES = [
    {"text": "{{c1::e\u0301t\u00e9}} and {{c2::hiver}}", "tags": ["Season", "a::b"]},
    {"front": "q", "back": "a"},
]


def in_journal(collection, sql):
    with closing(sqlite3.connect(collection.data_folder / "journal.sqlite")) as db, db:
        return db.execute(sql).fetchall()


def saved_bytes(collection):
    with collection.open():
        pass
    return collection.path.read_bytes()


@contextmanager
def failing(collection, client, statement):
    """Has the journal fail on that kind of statement, as a full disk would."""
    client.call("list_changes")
    trigger = f"before {statement} on changes begin select raise(abort, 'no room'); end"
    in_journal(collection, f"create trigger failing {trigger}")
    yield
    client.call("list_decks")  # waits for what follows the last answer
    in_journal(collection, "drop trigger failing")


def add_unfinished(collection, client):
    """Leaves the entry as a power cut could: with all that came after its first saving lost."""
    with failing(collection, client, "update"):
        made = client.call("create_notes", notes=NOTES, deck="Deck")
    assert in_journal(collection, "select json like '%foreseen%' from records") == [(1,)]
    return made


@pytest.fixture(autouse=True)
def earlier_note(collection):
    return collection.add_note("earlier", deck="Deck", tags=["season"])


def test_an_entry_is_kept_only_if_anki_committed(collection, client, earlier_note):
    client.call("update_note", note_id=earlier_note, fields={"Front": "committed"})
    committed = saved_bytes(collection)
    client.call("create_notes", notes=[{"deck": "Lost", "front": "never committed"}])
    saved_bytes(collection)
    collection.path.write_bytes(committed)
    in_journal(collection, "update changes set finished = false")
    [entry] = client.call("list_changes")["changes"]
    client.call("undo_change", change_id=entry["change_id"])
    assert client.call("get_note", note_id=earlier_note)["fields"]["Front"] == "earlier"


def test_an_answered_addition_holds_the_ids_that_anki_gave(collection, client):
    first, _ = client.call("create_notes", notes=NOTES, deck="Deck")["created"]
    sql = """select bytes = length(cast(json as blob)), json ->> '$.notes[0].added.id',
               json -> '$.foreseen' from changes join records using (id)"""
    assert in_journal(collection, sql) == [(1, first, None)]


def test_an_addition_is_found_again_and_can_be_undone_and_redone(collection, client, connect):
    before = snapshot(collection)
    made = add_unfinished(collection, client)
    restarted = connect(collection)
    [entry] = restarted.call("list_changes")["changes"]
    assert (entry["change_id"], entry["summary"]) == (made["change_id"], "Add 2 notes to 'Deck'")
    undone = restarted.call("undo_change", change_id=entry["change_id"])
    assert differences(snapshot(collection), before) == {}
    restarted.call("undo_change", change_id=undone["change_id"])
    assert restarted.call("get_deck_info", deck_name="Deck")["card_count"] == 4


def test_an_addition_that_anki_never_committed_leaves_no_entry(collection, client):
    before = saved_bytes(collection)
    add_unfinished(collection, client)
    saved_bytes(collection)
    collection.path.write_bytes(before)
    assert client.call("list_changes")["changes"] == []


def add_template(col, _):
    basic, template = col.models.by_name("Basic"), col.models.new_template("Reverse")
    template["qfmt"] = "{{Back}}"
    col.models.add_template(basic, template)
    col.models.update_dict(basic)


@pytest.mark.parametrize(
    "work",
    [
        review,
        add_template,
        lambda col, card: col.set_user_flag_for_cards(1, [card]),
        lambda col, card: col.sched.suspend_cards([card]),
        lambda col, card: col.sched.set_due_date([card], "3"),
        lambda col, card: col.set_deck([card], col.decks.id("Elsewhere")),
        lambda col, card: col.tags.bulk_add([col.get_card(card).nid], "mine"),
    ],
)
def test_work_on_an_unfinished_addition_is_not_undone_with_it(collection, client, work):
    made = add_unfinished(collection, client)
    with collection.open() as col:
        work(col, col.card_ids_of_note(made["created"][0])[1])
    before = snapshot(collection)
    assert "later work" in client.error("undo_change", change_id=made["change_id"])
    assert snapshot(collection) == before


def test_an_unfinished_addition_is_hidden_with_the_deck_that_it_names(collection, client):
    add_unfinished(collection, client)
    with collection.open() as col:
        col.set_deck(col.find_cards("deck:Deck"), 1)
        col.decks.remove([col.decks.id("Deck")])
    collection.configure(deck_denylist=["Deck"])
    assert client.call("list_changes")["changes"] == []
    collection.configure()
    assert len(client.call("list_changes")["changes"]) == 1


def test_no_note_is_added_unless_its_entry_is_saved(collection, client):
    before = snapshot(collection)
    with failing(collection, client, "insert"):
        assert "no room" in client.error("create_notes", notes=NOTES, deck="Deck")
    assert snapshot(collection) == before
    assert len(client.call("create_notes", notes=NOTES, deck="Deck")["created"]) == 2


def test_a_few_large_notes_make_room_for_themselves(collection, client):
    client.call("create_notes", notes=NOTES, deck="Deck")
    client.call("list_decks")
    in_journal(collection, f"update changes set bytes = {255 << 20}")
    notes = [{"front": str(number), "back": "x" * 20_000} for number in range(100)]
    made = client.call("create_notes", notes=notes, deck="Deck")
    assert [it["change_id"] for it in client.call("list_changes")["changes"]] == [made["change_id"]]
