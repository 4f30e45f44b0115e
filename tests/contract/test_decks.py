"""The deck tools."""

import pytest

from support.collection import add_note
from support.snapshot import add_filtered_deck, review, snapshot


def test_counts_agree_with_anki_and_include_sub_decks(new_collection, connect):
    collection = new_collection(notes=300)
    client = connect(collection)
    listed = {deck["name"]: deck for deck in client.call("list_decks")}
    info = client.call("get_deck_info", deck_name="medicine")
    stats = client.call("get_review_stats", deck_name="Medicine")
    with collection.open() as col:

        def count(search):
            return len(col.find_cards(f"deck:Medicine {search}"))

        assert set(listed) == {deck.name for deck in col.decks.all_names_and_ids()}
        active = "-is:suspended"
        assert listed["Medicine"] == {
            "id": col.decks.id("Medicine"),
            "name": "Medicine",
            "card_count": count(""),
            "is_filtered": False,
            "newCount": count(f"is:new {active}"),
            "dueCount": count("is:review is:due"),
            "learnCount": count(f"is:learn {active}"),
        }
        assert stats == {
            "deck_name": "Medicine",
            "total_cards": count(""),
            "new_cards": count("is:new"),
            "learning_cards": count("is:learn"),
            "review_cards": count("is:review"),
            "mature_cards": count("prop:ivl>=21"),
            "suspended_cards": count("is:suspended"),
        }
        node = col.sched.deck_due_tree(col.decks.id("Medicine"))
        today = {"new": node.new_count, "learning": node.learn_count, "review": node.review_count}
        assert (info["today"], info["review_count"]) == (today, count("is:review"))
        cards = col.card_count()
    assert client.call("get_review_stats")["total_cards"] == cards


def test_today_keeps_to_the_daily_limit(client):
    notes = [{"deck": "Many", "front": f"question {n}"} for n in range(30)]
    client.call("create_notes", notes=notes)
    info = client.call("get_deck_info", deck_name="Many")
    assert (info["new_count"], info["today"]["new"]) == (30, 20)


def test_created_is_false_for_an_existing_deck(client):
    made = client.call("create_deck", deck_name="Español::Verbos::A1")
    again = client.call("create_deck", name=" espan\u0303ol :: VERBOS::a1")
    assert made["created"] and "change_id" in made
    assert again == {"id": made["id"], "name": "Español::Verbos::A1", "created": False}


@pytest.mark.parametrize("name", ["", "A::", "Cardwright Trash::A", "::".join("a" * 40)])
def test_an_unusable_deck_name_is_refused(client, name):
    client.error("create_deck", deck_name=name)
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default"]


def test_an_unknown_deck_offers_the_nearest(new_collection, connect):
    client = connect(new_collection(notes=300))
    message = client.error("get_deck_info", deck_name="Medecine")
    assert message.startswith("Deck not found: Medecine. Nearest: 'Medicine'")


@pytest.mark.parametrize(
    "name", ["a_b", "C*", 'The "Quoted" Deck', "Irish Verbs (A1)", "back\\slash", "filtered", "-x"]
)
def test_a_deck_name_is_never_a_pattern(collection, client, name):
    with collection.open() as col:
        wanted = add_note(col, "in", deck=name).id
        for other in ["axb", "Chemistry", "Irish"]:
            add_note(col, other, deck=other)
    assert [note["id"] for note in client.call("search_notes", query="", deck=name)] == [wanted]
    assert client.call("get_review_stats", deck_name=name)["total_cards"] == 1


def test_renaming_carries_sub_decks_and_refuses_a_taken_name(collection, client):
    collection.add_note("q", deck="Old::Child")
    client.call("create_deck", deck_name="Taken")
    assert "already exists" in client.error("update_deck", deck_name="Old", new_name="taken")
    assert "under itself" in client.error("update_deck", deck_name="Old", new_name="Old::Sub")
    result = client.call("update_deck", deck_name="old", new_name="Top::New", description="Hi")
    assert (result["deck_name"], result["updated_fields"]) == ("Top::New", ["name", "description"])
    assert client.call("get_deck_info", deck_name="Top::New")["config"]["desc"] == "Hi"
    assert client.call("get_deck_info", deck_name="Top::New::Child")["card_count"] == 1
    assert client.call("update_deck", deck_name="Taken", new_name="TAKEN")["deck_name"] == "TAKEN"


def test_cards_deleted_includes_sub_decks(collection, client):
    with collection.open() as col:
        add_note(col, "a", deck="Top")
        add_note(col, "b", "c", deck="Top::Child", notetype="Basic (and reversed card)")
    result = client.apply("delete_deck", deck_name="Top")
    assert (result["deck_name"], result["deleted"], result["cards_deleted"]) == ("Top", True, 3)
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default"]
    collection.check_database()


def test_one_unknown_name_deletes_no_deck(client):
    client.call("create_deck", deck_name="Kept")
    assert "not found: Nope" in client.error("delete_decks", deckNames=["Kept", "Nope"])
    assert client.call("delete_decks", deckNames=["Kept"])["changed"] == 1


def test_a_filtered_deck_only_borrows_its_cards(collection, client):
    with collection.open() as col:
        note = add_note(col, "q", deck="Home")
        review(col, note.card_ids()[0], 4)
    before = snapshot(collection)
    with collection.open() as col:
        add_filtered_deck(col, "Cram", "deck:Home")
    counts = {deck["name"]: deck["card_count"] for deck in client.call("list_decks")}
    assert counts == {"Default": 0, "Home": 1, "Cram": 1}
    assert client.call("get_cards_for_note", note_id=note.id)[0]["deck_name"] == "Home"
    fields = {"Front": "x"}
    assert "filtered" in client.error(
        "create_note", model_name="Basic", fields=fields, deck_name="Cram"
    )
    assert "filtered" in client.error("move_notes", noteIds=[note.id], deck="Cram")
    assert "filtered" in client.error("create_deck", deck_name="Cram::Sub")
    assert client.apply("delete_deck", deck_name="Cram")["cards_deleted"] == 0
    assert snapshot(collection) == before


def test_a_long_deck_list_says_how_to_get_the_rest(collection, client):
    with collection.open() as col:
        for number in range(700):
            col.decks.id(f"Deck {number}")
    first, more = client.blocks("list_decks")
    assert more == {"total": 701, "more": f"Call again with offset {len(first)}"}
    assert len(first) + len(client.call("list_decks", offset=len(first))) == 701


def test_a_batch_that_is_added_and_counted_in_pieces_comes_out_whole(client):
    notes = [{"deck": f"Top::{n % 3}", "front": f"q{n}", "back": "a"} for n in range(9_000)]
    kind = "Basic (and reversed card)"
    ids = client.call("create_notes", notes=notes, note_type=kind, whole=True)["created"]
    counts = {deck["name"]: deck["card_count"] for deck in client.call("list_decks")}
    assert counts == {"Default": 0, "Top": 18_000, **{f"Top::{n}": 6_000 for n in range(3)}}
    found = client.call("search_notes", query="", limit=500, offset=8_300)
    expected = [(ids[n], f"q{n}") for n in range(8_300, 8_800)]
    assert [(note["id"], note["fields"]["Front"]) for note in found] == expected
    for text in ("q", "q1", "q12", "777"):
        matching = [id for n, id in enumerate(ids) if text in f"q{n}"]
        found, summary = client.blocks("search_notes", query=text, newest_first=True)
        assert summary["total"] == len(matching)
        assert [note["id"] for note in found] == matching[::-1][:50]


def test_a_preview_of_nothing_says_so(client):
    result = client.call("delete_deck", deck_name="Default", preview=True)
    assert result["deleted"] is False
    assert "token" not in result and "would change nothing" in result["notices"][-1]


def test_the_default_deck_is_not_counted_as_deleted(client):
    client.call("create_deck", deck_name="Empty")
    assert client.call("delete_decks", deck_names=["Default", "Empty"])["changed"] == 1


def test_a_preview_shows_a_note_once_however_many_cards_it_has(client):
    text = "{{c1::a}} {{c2::b}} {{c3::c}}"
    notes = [{"text": f"{number} {text}", "deck": "Old"} for number in range(5)]
    ids = client.call("create_notes", notes=notes)["created"]
    for tool, arguments in {
        "delete_deck": {"deck_name": "Old"},
        "move_notes": {"query": "deck:Old", "deck": "New"},
    }.items():
        sample = client.call(tool, **arguments)["preview"]["sample"]
        assert [line["note_id"] for line in sample] == ids, tool


def test_deleting_a_filtered_deck_is_not_said_to_delete_cards(client):
    client.call("create_notes", notes=[{"front": "a"}, {"front": "b"}])
    client.apply("build_filtered_deck", deck_name="Cram", query="is:new")
    preview = client.call("delete_deck", deck_name="Cram")["preview"]
    assert preview["summary"] == "Delete filtered deck 'Cram'"
    assert preview["notices"] == ["Not deleted, but sent home from a filtered deck: 2 cards."]
