"""Cards' schedules, and the old scheduler."""

import time

from support.collection import add_note, shared_deck
from support.snapshot import review, snapshot


def test_last_review_is_real_and_rescheduling_says_that_it_unsuspends(collection, client):
    with collection.open() as col:
        note = add_note(col, "q")
        [card_id] = note.card_ids()
        review(col, card_id, 4)
        today = col.sched.today

    def card():
        return client.call("get_cards_for_note", note_id=note.id)[0]

    assert abs(card()["last_review"] - time.time()) < 600
    assert client.call("suspend_cards", cardIds=[card_id], suspend=True)["changed"] == 1
    assert client.call("suspend_cards", cardIds=[card_id], suspend=True) == {"changed": 0}
    result = client.call("reschedule_cards", cardIds=[card_id], days=3)
    assert result["notices"] == ["This unsuspends 1 suspended card."]
    assert (card()["queue"], card()["due"]) == (2, today + 3)
    client.call("forget_cards", cardIds=[card_id])
    assert (card()["type"], card()["reviews"]) == (0, 1)
    assert "days" in client.error("reschedule_cards", cardIds=[card_id], days=-1)


def test_a_backlog_is_spread_over_a_range_of_days(collection, client):
    client.call("create_notes", notes=[{"front": f"q{number}"} for number in range(200)])
    before = snapshot(collection)
    waiting = client.call("reschedule_cards", query="is:new", days=2, upToDays=4)
    assert waiting["preview"]["summary"] == "Make 200 cards due in 2 to 4 days"
    change = client.call("apply_change", token=waiting["token"])
    with collection.open() as col:
        assert set(col.db.list("select due - ? from cards", col.sched.today)) == {2, 3, 4}
    client.apply("undo_change", change_id=change["change_id"])
    assert snapshot(collection) == before
    assert "at least 2" in client.error("reschedule_cards", query="is:new", days=2, upToDays=1)


def check_old_scheduler(collection, client):
    note = client.call("search_notes", query="")[0]
    card = client.call("get_cards_for_note", note_id=note["id"])[0]
    first_field = next(iter(note["fields"]))
    client.call("update_note", note_id=note["id"], fields={first_field: "edited"})
    client.call("create_notes", notes=[{"deck": "New", "front": "a", "back": "b"}])
    assert client.call("get_deck_info", deck_name="New")["new_count"] == 1
    assert "v1 scheduler" in client.error("suspend_cards", cardIds=[card["id"]], suspend=True)
    assert "v1 scheduler" in client.error("move_notes", noteIds=[note["id"]], deck="New")
    deleted = client.call("delete_note", note_id=note["id"])
    client.call("undo_change", change_id=deleted["change_id"])
    assert client.call("get_cards_for_note", note_id=note["id"])[0] == card
    with collection.open() as col:
        assert col.sched_ver() == 1


def test_the_v1_scheduler_allows_editing_and_is_never_upgraded(collection, client):
    with collection.open() as col:
        add_note(col, "q")
        col.remove_config("schedVer")
        col.remove_config("sched2021")
    check_old_scheduler(collection, client)


def test_a_real_old_collection(new_collection, connect):
    collection = new_collection(copy_of=shared_deck("old-schema-collection.anki2"))
    check_old_scheduler(collection, connect(collection))
