"""Rules follow the decks that the person renames."""

from support.collection import add_note
from support.snapshot import review


def rename(collection, old, new):
    with collection.open() as col:
        col.decks.rename(col.decks.by_name(old), new)


def names(client):
    return [deck["name"] for deck in client.call("list_decks")]


def test_a_rename_between_the_rule_and_the_next_call(collection, client):
    collection.add_note("q", deck="Secret")
    assert "Secret" in names(client)
    collection.configure(deck_denylist=["Secret"])
    rename(collection, "Secret", "Private")
    assert "Private" not in names(client)
    (collection.data_folder / "remembered-decks.json").unlink()
    assert "Private" in names(client)


def test_under_an_allowlist_only_the_person_can_release_a_hidden_deck(collection, client):
    for deck in ["Secret::Kid", "Open"]:
        collection.add_note(deck, deck=deck)
    collection.configure(deck_allowlist=["Open"])
    assert names(client) == ["Open"]
    rename(collection, "Secret", "Open::Secret")
    collection.configure(deck_allowlist=["Open", "Other"])
    assert names(client) == ["Open"]
    collection.configure(deck_allowlist=["Open", "Open::Secret"])
    assert names(client) == ["Open", "Open::Secret", "Open::Secret::Kid"]


def test_an_allowed_deck_that_gets_its_name_back_is_allowed_again(collection, client):
    collection.add_note("q", deck="Open")
    collection.configure(deck_allowlist=["Open"])
    assert names(client) == ["Open"]
    rename(collection, "Open", "Opne")
    assert names(client) == []
    rename(collection, "Opne", "Open")
    assert names(client) == ["Open"]


def test_the_trash_follows_the_deck_that_its_cards_came_from(collection, client):
    client.call("delete_note", note_id=collection.add_note("entry", deck="Diary"))
    rename(collection, "Diary", "Secret")
    collection.configure(deck_denylist=["Secret"])
    assert client.call("empty_trash")["cards_destroyed"] == 0


def test_the_journal_does_not_show_a_name_that_is_denied(collection, client):
    collection.add_note("q", deck="Secret::Plans")
    client.call("update_deck", deck_name="Secret::Plans", new_name="Public")
    collection.configure(deck_denylist=["Secret"])
    assert client.call("list_changes") == {"changes": []}


def test_hiding_one_deck_leaves_the_counts_of_another_as_they_were(collection, client):
    with collection.open() as col:
        review(col, add_note(col, "q", deck="A").card_ids()[0], 1)
        col.decks.id("Secret")
    collection.configure(deck_denylist=["Secret"])
    assert client.call("get_deck_info", deck_name="A")["today"]["learning"] == 1
