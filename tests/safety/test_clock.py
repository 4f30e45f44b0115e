"""The day ends, or the clock jumps, under a running server and its engine."""

import os
import time
from pathlib import Path

import pytest
from study.helpers import add_cards, ids, make_due, set_options

from support.snapshot import snapshot

HOUR, DAY = 3_600, 86_400
YEAR = 365 * DAY
LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
pytestmark = pytest.mark.skipif(
    not LIBRARY and os.environ.get("CI") != "true",
    reason="needs the packages in .ci/debian-packages.txt",
)


class Clock:
    """The time of day for programs that are started with `env`. It begins at about noon."""

    def __init__(self, file):
        self.file = file
        self.env = {
            "LD_PRELOAD": LIBRARY,
            "FAKETIME_TIMESTAMP_FILE": file,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "FAKETIME_DISABLE_SHM": 1,
        }
        self.shift(0)

    def shift(self, seconds):
        """Set it so far from the true time."""
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{seconds:+}")
        draft.replace(self.file)


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path / "clock")


@pytest.fixture
def collection(new_collection):
    """It is a month old, since Anki counts no days before a collection was made."""
    made = new_collection()
    with made.open() as col:
        col.crt -= 30 * DAY
    return made


@pytest.fixture
def client(collection, connect, clock):
    return connect(collection, env=clock.env)


def add_due_cards(collection, days):
    """A review card that is due in each of so many days."""
    with collection.open() as col:
        cards = add_cards(col, len(days))
        make_due(col, cards)
        for card, day in zip(cards, days, strict=True):
            col.sched.set_due_date([card], str(day))
    return cards


def answer_next(client, ease=3):
    [card] = ids(client.call("get_due_cards", limit=1))
    return client.call("submit_answer", cardId=card, ease=ease)


def due_counts(client):
    """Each tool's way of asking how many review cards are due."""
    return [
        lambda: client.call("list_decks")[0]["dueCount"],
        lambda: client.call("get_deck_info", deck_name="Default")["today"]["review"],
        lambda: len(client.call("get_due_cards")),
        lambda: client.blocks("get_due_cards", deck="Default", limit=1)[1]["review"],
        lambda: client.call("get_insights")["dueCount"],
        lambda: len(client.call("search_notes", query="is:due")),
        lambda: len(client.call("search_notes", query="question prop:due<=0 -is:buried")),
    ]


def test_whichever_tool_comes_first_on_a_new_day_sees_its_cards(collection, client, clock):
    counts = due_counts(client)
    buried, *_ = add_due_cards(collection, range(len(counts) + 1))
    for day, first in enumerate(counts):
        client.call("update_cards", card_ids=[buried], bury=True)
        assert [count() for count in counts] == [day] * len(counts)
        clock.shift((day + 1) * DAY)
        assert first() == day + 2, day


def test_the_day_ends_at_ankis_hour_and_renews_its_limits(collection, client, clock):
    with collection.open() as col:
        add_cards(col, 5)
        set_options(col, new_per_day=2)
        until_rollover = col.sched.day_cutoff - int(time.time())

    def left():
        deck = client.call("get_deck_info", deck_name="Default")
        return deck["today"]["new"], len(client.call("get_due_cards"))

    for _ in range(2):
        answer_next(client, ease=4)
    clock.shift(until_rollover - HOUR)
    assert left() == (0, 0)
    clock.shift(until_rollover)
    assert left() == (2, 2)


def test_a_learning_card_comes_due_with_nothing_written(collection, client, clock):
    with collection.open() as col:
        [card] = add_cards(col, 1)
        set_options(col, learn_steps=[120.0, 240.0])

    def due():
        return client.call("list_decks")[0]["learnCount"], ids(client.call("get_due_cards"))

    answer_next(client, ease=1)
    for seconds, expected in [(0, (0, [])), (3 * HOUR, (1, [card])), (0, (0, []))]:
        clock.shift(seconds)
        assert due() == expected, seconds


def test_a_card_from_last_night_is_answered_on_the_new_day(collection, client, clock):
    first, second = add_due_cards(collection, [0, 0])
    client.call("get_due_cards")
    clock.shift(20 * HOUR)
    days = int(client.call("submit_answer", cardId=first, ease=3)["next"].removesuffix("d"))
    assert client.call("get_insights", days=2)["period"]["reviewsByDay"] == [0, 1]
    clock.shift(25 * HOUR)
    assert "get_due_cards" in client.error("submit_answer", cardId=second, ease=3)
    with collection.open() as col:
        assert col.get_card(first).due == col.sched.today + 1 + days
        assert col.db.list("select time from revlog where ease") == [60_000]


def test_statistics_and_the_streak_follow_the_day(collection, client, clock):
    add_due_cards(collection, [0, 0, 0])

    def figures():
        insights = client.call("get_insights", days=3)
        return insights["streakDays"], insights["period"]["reviewsByDay"], insights["overdueCount"]

    answer_next(client)
    assert figures() == (1, [0, 0, 1], 0)
    clock.shift(DAY)
    assert figures() == (1, [0, 1, 0], 2)
    answer_next(client)
    assert figures() == (2, [0, 1, 1], 1)
    clock.shift(3 * DAY)
    assert figures() == (0, [1, 0, 0], 1)


def test_each_day_of_writing_has_one_backup(collection, client, clock):
    noon_utc = 12 * HOUR - int(time.time()) % DAY
    made = set()
    for number, (seconds, total) in enumerate([(0, 1), (HOUR, 1), (DAY, 2), (-DAY, 3)]):
        clock.shift(noon_utc + seconds)
        client.call("create_deck", name=f"Deck {number}")
        made |= set((collection.path.parent / "backups").glob("*.colpkg"))
        assert len(made) == total, seconds


def test_nothing_is_scheduled_by_a_clock_that_has_been_put_right(collection, client, clock):
    _, card, _ = add_due_cards(collection, [0, 1, 9])
    answer_next(client)
    counts = due_counts(client)
    clock.shift(2 * YEAR)
    assert [count() for count in counts] == [3] * len(counts)

    clock.shift(DAY)
    assert [count() for count in counts] == [1] * len(counts)
    days = int(answer_next(client)["next"].removesuffix("d"))
    assert client.call("get_insights", days=2)["period"]["reviewsByDay"] == [1, 1]
    with collection.open() as col:
        assert col.get_card(card).due == col.sched.today + 1 + days


def test_a_token_expires_with_the_clock_and_no_jump_revives_a_spent_one(collection, client, clock):
    change = {"note_ids": [collection.add_note("q")], "tags": ["a"], "preview": True}
    spent, unused = (client.call("add_tags", **change)["token"] for _ in range(2))
    client.call("undo_change", change_id=client.call("apply_change", token=spent)["change_id"])
    clock.shift(-DAY)
    assert "already used" in client.error("apply_change", token=spent)
    clock.shift(11 * 60)
    assert "has expired" in client.error("apply_change", token=unused)
    assert client.apply("add_tags", **change)["changed"] == 1


def test_changes_keep_their_order_and_are_undone_across_jumps(collection, client, clock):
    with collection.open() as col:
        cards = add_cards(col, 4)
    before, changes = snapshot(collection), []
    for number, seconds in enumerate([0, HOUR, -HOUR, -YEAR]):
        clock.shift(seconds)
        note = {"model_name": "Basic", "fields": {"Front": f"word{number}", "Back": "a"}}
        made = client.call("create_note", deck_name="Default", **note)
        edit = client.call("update_note", note_id=made["id"], fields={"Back": "b"})
        client.call("get_due_cards", deck="Default")
        answer = client.call("submit_answer", cardId=cards[number], ease=4)
        changes += [each["change_id"] for each in (made, edit, answer)]
        assert len(client.call("search_notes", query="word*")) == number + 1
        assert client.call("get_review_stats")["total_cards"] == len(cards) + number + 1
    listed = client.call("list_changes")["changes"]
    assert [entry["change_id"] for entry in listed] == changes[::-1]

    clock.shift(0)
    for change in reversed(changes):
        client.call("undo_change", change_id=change)
    assert snapshot(collection) == before
    with collection.open() as col:
        assert col.db.all("select * from revlog") == []
    collection.check_database()


def test_a_clock_that_is_years_ahead_does_not_empty_the_journal(collection, client, clock):
    note = collection.add_note("q", "a")
    change = client.call("update_note", note_id=note, fields={"Back": "b"})["change_id"]
    clock.shift(2 * YEAR)
    # A record of this size sets off pruning.
    client.call("update_note", note_id=collection.add_note("r"), fields={"Back": "x" * 2**21})
    clock.shift(0)
    client.call("undo_change", change_id=change)
    assert client.call("get_note", note_id=note)["fields"]["Back"] == "a"


def test_another_rollover_hour_or_time_zone_is_followed(collection, client, connect, clock):
    add_due_cards(collection, [0, 1])
    counts = due_counts(client)
    assert [count() for count in counts] == [1] * len(counts)

    with collection.open() as col:
        preferences = col.get_preferences()
        preferences.scheduling.rollover = 18
        col.set_preferences(preferences)
    assert [count() for count in counts] == [0] * len(counts)

    # The engine's zone decides, and here it is evening.
    collection.stop_bridge()
    zone = f"EAST{time.timezone // HOUR - 9:+}"
    connect(collection, env={**clock.env, "TZ": zone}).call("list_decks")
    assert [count() for count in counts] == [1] * len(counts)
