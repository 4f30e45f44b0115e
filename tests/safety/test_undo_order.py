"""Undo out of order either ends where it should or refuses."""

import pytest

from support.collection import add_note
from support.snapshot import add_filtered_deck, differences, review, snapshot


def do(client, tool, **arguments):
    result = client.call(tool, **arguments)
    return client.call("apply_change", token=result["token"]) if "token" in result else result


def undo(client, change):
    return do(client, "undo_change", change_id=change["change_id"])


def refusal(client, change):
    return client.error("undo_change", change_id=change["change_id"])


@pytest.fixture
def note(collection):
    """A learning card in a filtered deck, whose home has settings of its own."""
    with collection.open() as col:
        made = add_note(col, "q", deck="A::B", tags=["a"])
        review(col, made.card_ids()[0], 1)
        deck = col.decks.by_name("A::B")
        deck.update(desc="my notes", conf=col.decks.add_config_returning_id("Mine"))
        col.decks.save(deck)
        add_filtered_deck(col, "Cram", "deck:*")
    return made.id


SUSPEND = ("suspend_cards", {"query": "q", "suspend": True})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            ("rename_tag", {"tag": "a", "new_name": "b"}),
            ("rename_tag", {"tag": "b", "new_name": "c"}),
        ),
        (SUSPEND, ("forget_cards", {"query": "q"})),
        (SUSPEND, ("delete_notes", {"query": "q"})),
    ],
)
def test_a_change_to_the_same_value_must_be_undone_first(collection, client, note, first, second):
    before = snapshot(collection)
    one, two = (do(client, tool, **arguments) for tool, arguments in [first, second])
    assert f"note {note}" in refusal(client, one)
    undo(client, two)
    undo(client, one)
    assert differences(before, snapshot(collection)) == {}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (SUSPEND, ("update_cards", {"query": "q", "flag": "red"})),
        (("move_notes", {"query": "q", "deck": "C"}), ("delete_deck", {"deck_name": "A"})),
        (("delete_deck", {"deck": "A::B"}), ("update_deck", {"deck": "A", "new_name": "C"})),
    ],
)
def test_independent_changes_are_undone_oldest_first(collection, client, note, first, second):
    before = snapshot(collection)
    for change in [do(client, tool, **arguments) for tool, arguments in [first, second]]:
        undo(client, change)
    assert differences(before, snapshot(collection)) == {}


def test_a_creation_can_be_undone_again_after_it_was_redone(client):
    made = do(client, "create_notes", notes=[{"deck": "A", "front": "q"}])
    undo(client, undo(client, made))
    undo(client, made)
    assert client.call("search_notes", query="") == []
    assert "already undone" in refusal(client, made)


def test_a_new_note_with_any_review_in_its_log_is_not_destroyed(collection, client):
    made = do(client, "create_notes", notes=[{"front": "q"}])
    with collection.open() as col:
        [card] = col.find_cards("")
        review(col, card, 4)
        col.sched.schedule_cards_as_new([card], reset_counts=True)
    assert "was studied" in refusal(client, made)


def test_the_default_deck_comes_back_under_its_deleted_parent(collection, client):
    with collection.open() as col:
        add_note(col, "a")
        col.decks.rename(col.decks.get(1), "P::Main")
        add_note(col, "b", deck="P::Main::Kid")
        add_filtered_deck(col, "P::Cram", "b")
    before = snapshot(collection)
    undo(client, do(client, "delete_deck", deck_name="P"))
    assert differences(before, snapshot(collection)) == {}


def test_a_card_that_undo_generates_for_a_deleted_note_is_deleted_too(collection, client):
    id = collection.add_note("{{c1::a}} {{c2::b}}", notetype="Cloze", deck="A")
    edit = do(client, "update_note", note_id=id, fields={"Text": "{{c1::a}} b"})
    with collection.open() as col:
        col.remove_cards_and_orphaned_notes(col.card_ids_of_note(id)[1:])
    do(client, "delete_note", note_id=id)
    undo(client, edit)
    with collection.open() as col:
        assert len(col.find_cards('"deck:Cardwright Trash::A" is:suspended')) == 2


def test_undoing_a_move_keeps_what_an_add_on_stored_since(collection, client):
    with collection.open() as col:
        made = add_note(col, "q", deck="A")
        [id] = made.card_ids()
        review(col, id, 4)
        col.set_config("fsrs", True)
    move = do(client, "move_notes", note_ids=[made.id], deck="B")
    with collection.open() as col:
        card = col.get_card(id)
        card.custom_data = '{"v":"later"}'
        col.update_card(card)
    undo(client, move)
    with collection.open() as col:
        assert "later" in col.get_card(id).custom_data


@pytest.mark.parametrize(
    ("rules", "deck"),
    [({"deck_allowlist": ["A::B", "Cram"]}, "A::B"), ({"protected_decks": ["A"]}, "Cram")],
)
def test_what_the_rules_let_be_deleted_can_be_brought_back(collection, client, note, rules, deck):
    collection.configure(**rules)
    before = snapshot(collection)
    undo(client, undo(client, undo(client, do(client, "delete_deck", deck_name=deck))))
    assert differences(before, snapshot(collection)) == {}
