"""get_card, update_cards and build_filtered_deck."""

import json
from datetime import date, timedelta

import pytest
from study.helpers import add_cards, ids, make_due, set_options, snapshot

from support.collection import add_note


def members(collection, deck):
    with collection.open() as col:
        return col.db.list(
            "select id from cards where did = ? order by id", col.decks.id_for_name(deck)
        )


def test_a_card_has_its_history_and_ankis_memory_state(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1, "Words")
        set_options(col, fsrs=True)
    assert (
        client.call("get_card", card_id=card).items()
        >= {"state": "new", "position": 1, "history": []}.items()
    )
    for ease in (1, 4):
        client.call("get_due_cards")
        client.call("submit_answer", cardId=card, ease=ease, seconds=4)

    details = client.call("get_card", card_id=card)

    with collection.open() as col:
        info = col.card_stats_data(card)
    assert details["memory"] == {
        "stability_days": round(info.memory_state.stability, 2),
        "difficulty_of_10": round(info.memory_state.difficulty, 2),
        "recall_percent": pytest.approx(info.fsrs_retrievability * 100, abs=0.5),
    }
    assert details["due"] == str(date.today() + timedelta(info.interval))
    history = [(it["rating"], it["seconds"], it["interval"]) for it in details["history"]]
    assert history == [("easy", 4, f"{info.interval}d"), ("again", 4, "1m")]
    assert len(client.call("get_card", card_id=card, history=1)["history"]) == 1


@pytest.mark.parametrize("fsrs", [False, True], ids=["SM-2", "FSRS"])
def test_reading_a_card_writes_nothing_to_it(collection, client, fsrs):
    with collection.open() as col:
        set_options(col, fsrs=fsrs)
        (card,) = add_cards(col, 1)
        col.db.execute("update cards set type = 2, queue = 2, due = 3, ivl = 9, factor = 2300")
        col.db.execute(
            "insert into revlog values (?, ?, 0, 3, 9, 4, 2300, 5000, 1)", card - 10**9, card
        )
    before = snapshot(collection)
    details = client.call("get_card", card_id=card)
    assert details["memory"]["stability_days"] if fsrs else details["ease_percent"] == 230
    assert snapshot(collection) == before


def test_cards_are_buried_flagged_and_brought_forward(collection, client):
    with collection.open() as col:
        *others, wanted, studied = add_cards(col, 4)
        make_due(col, [studied])
    before = snapshot(collection)

    moved = client.call("update_cards", card_ids=[wanted, studied], position=0, flag="Blue")
    assert moved["changed"] == 2 and "Only new cards" in moved["notices"][0]
    buried = client.apply("update_cards", query="is:review", bury=True)
    assert ids(client.call("get_due_cards")) == [wanted, *others]
    assert (
        client.call("get_card", card_id=studied).items() >= {"flag": "blue", "buried": True}.items()
    )

    for change in (moved, buried):
        client.call("undo_change", change_id=change["change_id"])
    assert snapshot(collection) == before
    assert "bury, flag or position" in client.error("update_cards", card_ids=[wanted])


def test_burying_and_unburying_leave_suspended_cards_suspended(collection, client):
    with collection.open() as col:
        active, suspended = cards = add_cards(col, 2)
        col.sched.suspend_cards([suspended])
    for bury in (True, False):
        assert client.call("update_cards", card_ids=cards, bury=bury)["changed"] == 1
    assert ids(client.call("get_due_cards")) == [active]


def test_a_filtered_deck_is_made_studied_rebuilt_and_emptied(collection, client):
    with collection.open() as col:
        exam = add_cards(col, 3, "Biology", tags=["exam"])
        add_cards(col, 2, "Biology", prefix="other")
        col.sched.set_due_date(exam, "30")

    built = client.apply(
        "build_filtered_deck", deck_name="Cram::Bio", query="tag:exam", order="added"
    )
    assert built["card_count"] == 3
    assert ids(client.call("get_due_cards", deck="Cram::Bio")) == exam
    client.call("submit_answer", cardId=exam[0], ease=3)
    assert members(collection, "Cram::Bio") == exam[1:]

    assert client.call("build_filtered_deck", deck_name="cram::bio", limit=2)["card_count"] == 2
    assert members(collection, "Cram::Bio") == exam[:2]
    with collection.open() as col:
        assert col.decks.by_name("Cram::Bio")["terms"] == [["tag:exam", 2, 5]]
        assert col.decks.current()["name"] == "Default"
    assert client.call("build_filtered_deck", deck_name="Cram::Bio", empty=True)["card_count"] == 0
    assert len(members(collection, "Biology")) == 5
    collection.check_database()


@pytest.mark.parametrize("reschedule", [True, False])
def test_cards_lie_as_ankis_own_build_leaves_them(new_collection, connect, reschedule):
    ours, ankis = new_collection(notes=300), new_collection(notes=300)
    before = snapshot(ours)
    with ankis.open() as col:
        deck = col.sched.get_or_create_filtered_deck(0)
        deck.name, deck.config.reschedule = "Cram", reschedule
        del deck.config.search_terms[1]
        term = deck.config.search_terms[0]
        term.search, term.limit, term.order = "deck:Misc", 150, 5
        col.sched.add_or_update_filtered_deck(deck)
    client = connect(ours)
    options = {"query": "deck:Misc", "limit": 150, "order": "added", "reschedule": reschedule}
    change = client.apply("build_filtered_deck", deck_name="Cram", **options)

    def schedules(collection):
        return [(row[0], *row[2:]) for row in snapshot(collection)[0]]

    assert schedules(ours) == schedules(ankis) and members(ours, "Cram") == members(ankis, "Cram")
    client.apply("undo_change", change_id=change["change_id"], preview=True)
    assert snapshot(ours) == before
    assert "Cram" not in json.dumps(client.call("list_decks"))


def test_rebuilding_and_emptying_are_undone(collection, client):
    with collection.open() as col:
        make_due(col, add_cards(col, 4))
    client.apply("build_filtered_deck", deck_name="Cram", query="is:due", limit=2, order="added")
    before = snapshot(collection)
    for arguments in ({"empty": True}, {"limit": 4, "order": "random", "reschedule": False}):
        change = client.call("build_filtered_deck", deck_name="Cram", **arguments)
        client.call("undo_change", change_id=change["change_id"])
        assert snapshot(collection) == before
    assert client.call("build_filtered_deck", deck_name="Cram")["card_count"] == 2


def test_cramming_without_rescheduling_leaves_the_schedule(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        col.sched.set_due_date([card], "30!")
    before, _ = snapshot(collection)
    client.apply("build_filtered_deck", deck_name="Cram", query="deck:Default", reschedule=False)
    for ease in (1, 3):
        assert ids(client.call("get_due_cards", deck="Cram")) == [card]
        client.call("submit_answer", cardId=card, ease=ease)
        assert "already" in client.error("submit_answer", cardId=card, ease=ease)
    assert snapshot(collection)[0] == before


def test_hidden_and_protected_cards_are_neither_borrowed_nor_sent_home(collection, client):
    with collection.open() as col:
        secret, held = add_cards(col, 3, "Secret"), add_cards(col, 1, "Held")
        free = add_cards(col, 2, "Free")
    client.apply("build_filtered_deck", deck_name="Cram", query=f"cid:{secret[0]}")
    collection.configure(deck_denylist=["Secret"], protected_decks=["Held"])

    options = {"query": "deck:* or deck:Secret", "limit": 2, "order": "added"}
    built = client.apply("build_filtered_deck", deck_name="Cram", **options)

    assert (built["card_count"], built["left_out"]) == (2, len(held))
    assert members(collection, "Cram") == [secret[0], *free]
    client.call("build_filtered_deck", deck_name="Cram", empty=True)
    assert members(collection, "Cram") == [secret[0]]
    assert "No card" in client.error("build_filtered_deck", deck_name="More", query="deck:Secret")
    assert "closed" in client.error("build_filtered_deck", deck_name="Secret::Cram", query="deck:*")


def test_a_filtered_deck_that_cannot_be_built_changes_nothing(collection, client):
    with collection.open() as col:
        add_note(col, "a", "b", deck="Spanish")
    before = snapshot(collection), client.call("list_decks")
    for arguments, cause in [
        ({"deck_name": "Spanish", "query": "deck:*"}, "ordinary deck"),
        ({"deck_name": "Spanish", "empty": True}, "ordinary deck"),
        ({"deck_name": "Cram"}, "needs a query"),
        ({"deck_name": "Cram", "query": "nothing-like-it"}, "No card"),
        ({"deck_name": "Cram", "query": "a) or (b"}, "search"),
        ({"deck_name": "Cram", "query": "a", "empty": True}, "not both"),
    ]:
        assert cause in client.error("build_filtered_deck", **arguments)
    client.call("build_filtered_deck", deck_name="Cram", query="deck:*")
    assert (snapshot(collection), client.call("list_decks")) == before


def test_a_filtered_deck_says_how_many_matches_are_suspended_or_buried(collection, client):
    with collection.open() as col:
        cards = add_cards(col, 4)
        col.sched.suspend_cards(cards[:2])
        col.sched.bury_cards(cards[2:3])
    preview = client.call("build_filtered_deck", deck_name="Exam", query="question")["preview"]
    assert preview["notices"] == ["Left out as suspended or buried: 3 matching cards."]
