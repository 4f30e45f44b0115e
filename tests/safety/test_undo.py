"""The journal, undo and the trash."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from support.collection import add_note
from support.snapshot import add_filtered_deck, review, snapshot

REVERSED = "Basic (and reversed card)"


def undo(client, change):
    return client.call("undo_change", change_id=change["change_id"])


def refusal(client, change):
    return client.error("undo_change", change_id=change["change_id"])


def empty_trash(client):
    token = client.call("empty_trash")["token"]
    return client.call("apply_change", token=token, confirmation="empty trash")


def test_undo_keeps_later_edits_and_outlives_the_server(collection, client, connect):
    id = collection.add_note("q", "a", tags=["old"])
    change = client.call("update_note", note_id=id, fields={"Back": "wrong"}, tags=["new"])
    with collection.open() as col:
        note = col.get_note(id)
        note["Front"] = "mine"
        note.tags.append("later")
        col.update_note(note)
    restarted = connect(collection)
    undone = undo(restarted, change)
    note = restarted.call("get_note", note_id=id)
    assert (note["fields"], note["tags"]) == ({"Front": "mine", "Back": "a"}, ["later", "old"])
    latest, first = client.call("list_changes")["changes"]
    assert (latest["undoes"], first["undone_by"]) == (change["change_id"], undone["change_id"])
    assert (first["tool"], first["client"], first["at"][-1]) == ("update_note", "mcp", "Z")


def test_undo_refuses_to_overwrite_later_work_and_names_the_note(collection, client):
    id = collection.add_note("q", "a")
    [card] = [card["id"] for card in client.call("get_cards_for_note", note_id=id)]
    edit = client.call("update_note", note_id=id, fields={"Back": "b"})
    client.call("update_note", note_id=id, fields={"Back": "c"})
    due = client.call("reschedule_cards", card_ids=[card], days=0)
    made = client.call("create_notes", notes=[{"front": "studied"}, {"front": "not"}])
    with collection.open() as col:
        review(col, card)
        review(col, col.card_ids_of_note(made["created"][0])[0])
    before = snapshot(collection)
    assert f"note {id} had its field 'Back' edited" in refusal(client, edit)
    assert f"note {id} was studied" in refusal(client, due)
    assert f"note {made['created'][0]} was studied" in refusal(client, made)
    assert snapshot(collection) == before


def test_undoing_a_move_keeps_a_review_made_since(collection, client):
    id = collection.add_note("q", deck="From")
    move = client.call("move_notes", note_ids=[id], deck="To")
    with collection.open() as col:
        review(col, col.card_ids_of_note(id)[0], 4)
    undo(client, move)
    [card] = client.call("get_cards_for_note", note_id=id)
    assert (card["deck_name"], card["reviews"], card["type"]) == ("From", 1, 2)
    assert "To" not in snapshot(collection)["decks"]


def test_undo_finds_a_deck_that_was_deleted_and_brought_back(collection, client):
    id = collection.add_note("q", deck="A::B")
    before = snapshot(collection)
    move = client.call("move_notes", note_ids=[id], deck="Default")
    undo(client, client.call("delete_deck", deck_name="A"))
    undo(client, move)
    assert snapshot(collection) == before


def test_an_undone_creation_can_be_made_again(collection, client):
    before = snapshot(collection)
    made = client.call("create_notes", notes=[{"deck": "A::B", "text": "{{c1::a}} {{c2::b}}"}])
    undone = undo(client, made)
    assert snapshot(collection) == before
    undo(client, undone)
    assert client.call("get_deck_info", deck_name="A::B")["card_count"] == 2


def test_undo_takes_back_the_card_that_an_edit_generated(collection, client):
    id = collection.add_note("{{c1::a}} b", notetype="Cloze")
    before = snapshot(collection)
    edit = client.call("update_note", note_id=id, fields={"Text": "{{c1::a}} {{c2::b}}"})
    assert edit["card_count"] == 2
    undone = undo(client, edit)
    assert snapshot(collection) == before
    undo(client, undone)
    assert client.call("get_note", note_id=id)["card_count"] == 2


def test_the_trash_is_suspended_cards_under_their_old_path(collection, client):
    with collection.open() as col:
        note = add_note(col, "q", "a", deck="A::B", notetype=REVERSED, tags=["only"])
        col.set_config("fsrs", True)
        for card, rating in zip(note.card_ids(), [1, 4], strict=True):
            review(col, card, rating)
        add_filtered_deck(col, "Cram", "card:2")
    before = snapshot(collection)
    deleted = client.call("delete_note", note_id=note.id)
    assert deleted["cards_deleted"] == 2
    with collection.open() as col:
        assert len(col.find_cards('"deck:Cardwright Trash::A::B" is:suspended')) == 2
    assert client.call("search_notes", query="") == client.call("list_tags") == []
    assert "not found" in client.error("get_note", note_id=note.id)
    undo(client, deleted)
    assert snapshot(collection) == before


def test_a_note_lives_on_while_one_of_its_cards_does(collection, client):
    with collection.open() as col:
        note = add_note(col, "q", "a", deck="Stays", notetype=REVERSED)
        col.set_deck(note.card_ids()[1:], col.decks.id("Goes"))
    client.apply("delete_deck", deck_name="Goes")
    assert [found["card_count"] for found in client.call("search_notes", query="q")] == [1]
    assert client.call("search_notes", query="is:suspended") == []
    assert "other cards are in use" in client.call("empty_trash")["notices"][0]
    assert client.call("get_note", note_id=note.id)["card_count"] == 1


def test_emptying_the_trash_saves_it_first_and_never_breaks_sync(collection, client, sync_server):
    with collection.open() as col:
        note = add_note(col, "q", deck="A")
        review(col, note.card_ids()[0], 4)
    sync_server.upload(collection)
    client.call("delete_note", note_id=note.id)
    emptied = empty_trash(client)
    assert set(snapshot(collection)["decks"]) == {"Default", "A"}
    assert "cannot be undone" in refusal(client, emptied)

    collection.import_package(Path(emptied["saved_as"]))
    sync_server.sync(collection)
    with collection.open() as col:
        assert col.get_note(note.id).cards()[0].reps == 1
    assert "would break sync" in client.call("empty_trash")["notices"][0]
    sync_server.sync(collection)


def test_a_synced_log_row_stays_and_an_unsynced_one_goes(collection, client, sync_server):
    with collection.open() as col:
        [card] = add_note(col, "q").card_ids()
        review(col, card, 4)
    sync_server.upload(collection)

    def logged():
        with collection.open() as col:
            return col.db.scalar("select count() from revlog")

    assert "notices" not in undo(client, client.call("forget_cards", card_ids=[card]))
    assert logged() == 1
    change = client.call("forget_cards", card_ids=[card])
    sync_server.sync(collection)
    assert "stayed in the review log" in undo(client, change)["notices"][0]
    assert logged() == 2
    sync_server.sync(collection)


def test_the_journal_has_a_tag_as_anki_spelt_it(collection, client):
    collection.add_note("first", tags=["Verb"])
    id = collection.add_note("second")
    change = client.call("add_tags", note_ids=[id], tags=["verb::past"])["change_id"]
    with closing(sqlite3.connect(collection.data_folder / "journal.sqlite")) as journal:
        (record,) = journal.execute("select json from records where id = ?", [change]).fetchone()
    assert json.loads(record)["notes"] == [{"edited": {"id": id, "tags_added": ["Verb::past"]}}]
