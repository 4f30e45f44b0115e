"""get_insights agrees with Anki's own statistics, and get_weak_spots finds what is planted."""

import datetime
import json

import pytest
from study.helpers import add_cards, ids, make_due, set_options

from support import make_collection as generator
from support.collection import Collection, add_note

DAY_MILLIS = 86_400_000


def log(col, card, days_ago, ease=3, last_interval=5, kind=1, factor=2500, millis=0):
    """Log a review so many milliseconds into one of Anki's days."""
    at = col.sched.day_cutoff * 1000 - (days_ago + 1) * DAY_MILLIS + millis
    while col.db.scalar("select 1 from revlog where id = ?", at):
        at += 1
    row = (at, card, ease, last_interval, factor, kind)
    col.db.execute("insert into revlog values (?, ?, 0, ?, 1, ?, ?, 6000, ?)", *row)


def tally(passed, failed):
    return {
        "retention": pytest.approx(100 * passed / (passed + failed), abs=0.051),
        "reviews": passed + failed,
    }


@pytest.mark.parametrize("deck", [None, "Misc"])
def test_figures_agree_with_ankis_statistics(new_collection, connect, deck):
    collection = new_collection(notes=2000)
    client = connect(collection)
    client.call("get_insights", deck=deck)
    for n, card in enumerate(ids(client.call("get_due_cards", deck="Misc"))):
        client.call("submit_answer", cardId=card, ease=n % 4 + 1, seconds=9)
    insights = client.call("get_insights", deck=deck)
    yearly = client.call("get_insights", deck=deck, days=365)

    search = f"deck:{deck}" if deck else ""
    with collection.open() as col:
        graphs = col._backend.graphs(search=search, days=0)
        count = lambda terms: len(col.find_cards(f"{search} {terms}"))  # noqa: E731
        assert insights["totalNotes"] == len(col.find_notes(search))
        assert insights["newCount"] == count("is:new -is:suspended")
        in_review = "is:review -is:learn -is:suspended"
        assert insights["dueCount"] == count(f"{in_review} prop:due<=0")
        assert insights["overdueCount"] == count(f"{in_review} prop:due<0")
    counts = graphs.card_counts.excluding_inactive
    assert (insights["youngCards"], insights["matureCards"]) == (counts.young, counts.mature)
    # The tests' clock stands at about noon.
    assert insights["today"] == datetime.date.today().isoformat()
    assert insights["forecast"] == [graphs.future_due.future_due[day] for day in range(30)]

    for ours, theirs in (
        (insights, graphs.true_retention.month),
        (yearly, graphs.true_retention.year),
    ):
        young, mature = (ours["trueRetention"][kind] for kind in ("young", "mature"))
        assert young.pop("previous")["reviews"] and mature.pop("previous")["reviews"]
        assert young == tally(theirs.young_passed, theirs.young_failed)
        assert mature == tally(theirs.mature_passed, theirs.mature_failed)

    def daily(figures, day):
        return sum(value for _, value in figures[day].ListFields())

    by_day = [daily(graphs.reviews.count, day) for day in range(-29, 1)]
    assert insights["period"]["reviewsByDay"] == by_day
    assert insights["reviewsLast30Days"] == sum(by_day)
    millis = sum(daily(graphs.reviews.time, day) for day in range(-29, 1))
    assert insights["period"]["minutes"] == pytest.approx(millis / 60_000, abs=0.051)
    assert insights["period"]["minutesToday"] == pytest.approx(
        graphs.today.answer_millis / 60_000, abs=0.051
    )
    assert insights["streakDays"] == next(
        n for n in range(999) if not daily(graphs.reviews.count, -n)
    )


def test_a_parent_includes_its_children_throughout(collection, client):
    with collection.open() as col:
        due, _ = add_cards(col, 2, "a_b::Child")
        make_due(col, [due], interval=30)
        for ease in (1, 3, 3, 3):
            log(col, due, 2, ease)
        log(col, add_cards(col, 1, "axb")[0], 2, ease=1)
    insights = client.call("get_insights", deck="a_b")
    expected = {"dueCount": 1, "newCount": 1, "totalNotes": 2, "matureCards": 1}
    expected |= {"retentionRate": 75, "reviewsLast30Days": 4, "averageInterval": 30}
    assert insights.items() >= expected.items()
    assert "a_b" in client.error("get_insights", deck="a_c")


def test_without_reviews_retention_is_absent(collection, client):
    collection.add_note("a", "b")
    insights = client.call("get_insights")
    assert "retentionRate" not in insights and insights["streakDays"] == 0
    assert insights["trueRetention"]["all"] == {"reviews": 0, "previous": {"reviews": 0}}
    spots = client.call("get_weak_spots")
    assert (spots["decks"], spots["tags"], spots["leeches"]) == ([], [], [])


def test_days_end_when_ankis_do_and_only_real_tests_of_memory_count(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        log(col, card, 29, ease=3)
        log(col, card, 29, ease=1, millis=-1)
        log(col, card, 59, ease=3)
        log(col, card, 59, ease=3, millis=-1)
        log(col, card, 1, ease=1, kind=3, factor=0)  # cramming
        log(col, card, 2, ease=1, kind=0, last_interval=-600)
        log(col, card, 3, ease=0, kind=4)  # rescheduled by hand
    insights = client.call("get_insights")
    previous = {"retention": 50, "reviews": 2}
    assert insights["trueRetention"]["all"] == {
        "retention": 100,
        "reviews": 1,
        "previous": previous,
    }
    assert insights["streakDays"] == 2


@pytest.mark.parametrize("days", [59, 60, 61, 200])
def test_long_streaks(collection, client, days):
    with collection.open() as col:
        (card,) = add_cards(col, 1, "Daily")
        for day in [*range(1, days + 1), days + 2]:
            log(col, card, day)
        # Its note is hidden with the second card, though the first is in the same deck.
        note = add_note(col, "q", "a", deck="Daily", notetype="Basic (and reversed card)")
        beside, other = note.card_ids()
        col.set_deck([other], col.decks.id("Other"))
        log(col, beside, days + 1)
        log(col, other, days + 3)

    def streaks():
        return [client.call("get_insights", deck=deck)["streakDays"] for deck in (None, "Daily")]

    assert streaks() == [days + 3, days + 2]
    collection.configure(deck_denylist=["Other"])
    assert streaks() == [days, days]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_planted_drop_is_found_and_no_other(
    tmp_path, new_collection, connect, monkeypatch, seed
):
    def weak_spots(name):
        generator.make_collection(tmp_path / name, 4000, seed)
        return connect(new_collection(copy_of=tmp_path / name)).call("get_weak_spots")

    spots = weak_spots("planted.anki2")
    assert [(deck["name"], deck["problem"]) for deck in spots["decks"]] == [("Medicine", "fell")]
    monkeypatch.setattr(generator, "WEAK_DAYS", 0)
    spots = weak_spots("sound.anki2")
    assert (spots["decks"], spots["tags"]) == ([], [])


def plant(col, deck, cards, failed_now, failed_before, tags=()):
    for n, card in enumerate(add_cards(col, cards, deck, prefix=f"{deck}{tags}", tags=tags)):
        log(col, card, 5, ease=1 if n < failed_now else 3, millis=card % 1_000_000)
        log(col, card, 40, ease=1 if n < failed_before else 3, millis=card % 1_000_000)


def test_weak_spots_are_named_where_they_lie_worst_first(collection, client):
    with collection.open() as col:
        plant(col, "Bio::Cells", 150, 12, 12, tags=["bio::cells"])
        plant(col, "Bio::Heart", 100, 50, 8, tags=["bio::heart"])
        plant(col, "Law", 150, 48, 48)
        plant(col, "Tiny", 4, 4, 0)
    spots = client.call("get_weak_spots")
    heart = {"problem": "fell", "retention": 50, "reviews": 100}
    heart["previous"] = {"retention": 92, "reviews": 100}
    assert spots["decks"][0] == {"name": "Bio::Heart", **heart}
    assert [(deck["name"], deck["problem"]) for deck in spots["decks"][1:]] == [("Law", "low")]
    assert spots["tags"] == [{"name": "bio::heart", **heart}]
    assert [deck["name"] for deck in client.call("get_weak_spots", deck="Law")["decks"]] == ["Law"]


def test_one_decks_figures_are_not_put_down_to_its_parent(collection, client):
    with collection.open() as col:
        plant(col, "Bio::Cells", 100, 8, 8)
        plant(col, "Bio::Heart", 100, 50, 8)
    spots = client.call("get_weak_spots", deck="Bio::Heart")
    assert [deck["name"] for deck in spots["decks"]] == ["Bio::Heart"]


def test_a_top_deck_needs_less_evidence_than_one_of_many_tags(collection, client):
    with collection.open() as col:
        plant(col, "Law", 40, 10, 6, tags=["law"])
        for n in range(12):
            plant(col, f"Bio::{n}", 20, 1, 1, tags=[f"bio{n}"])
    spots = client.call("get_weak_spots")
    assert ([deck["name"] for deck in spots["decks"]], spots["tags"]) == (["Law"], [])


def test_retention_is_not_low_where_the_person_aims_low(collection, client):
    with collection.open() as col:
        plant(col, "Law", 200, 56, 56)
    assert client.call("get_weak_spots")["decks"]
    with collection.open() as col:
        set_options(col, fsrs=True, desired_retention=0.72)
    assert client.call("get_weak_spots")["decks"] == []


def test_leeches_come_with_their_text(collection, client):
    with collection.open() as col:
        both = add_note(col, "perro", "dog", notetype="Basic (and reversed card)", tags=["leech"])
        untagged, fine = add_cards(col, 2)
        make_due(col, [*both.card_ids(), untagged, fine])
        for card, lapses in zip([*both.card_ids(), untagged, fine], [1, 6, 9, 7], strict=True):
            col.db.execute("update cards set lapses = ? where id = ?", lapses, card)
        col.sched.suspend_cards([untagged])
    spots = client.call("get_weak_spots")
    shown = [
        (it["question"], it["answer"], it["lapses"], it.get("suspended")) for it in spots["leeches"]
    ]
    assert shown == [("Default question 0", "answer 0", 9, True), ("dog", "perro", 6, None)]
    assert client.call("get_weak_spots", limit=1)["leech_count"] == 2


def test_hidden_notes_are_in_no_figure(collection, client):
    def figures():
        return [client.call(tool) for tool in ("get_insights", "get_weak_spots")]

    with collection.open() as col:
        plant(col, "Work", 30, 3, 3)
    without = figures()
    with collection.open() as col:
        plant(col, "Work::Secret", 80, 60, 0, tags=["secret", "leech"])
        log(col, col.find_cards("tag:secret")[0], 1)
        make_due(col, col.find_cards("tag:secret"))
        col.db.execute("update cards set lapses = 9 where type = 2")
    assert "Secret" in json.dumps(figures())
    collection.configure(deck_denylist=["Work::Secret"])
    assert figures() == without


def test_the_demo_is_made_on_first_need_and_has_something_to_show(connect, tmp_path):
    home = tmp_path / "home"
    client = connect("anki", "--demo", env={"CARDWRIGHT_HOME": str(home)})
    demo = Collection(home / "demo" / "collection.anki2")
    assert "get_due_cards" in client.tool_names() and not demo.path.exists()
    try:
        insights = client.call("get_insights")
        assert insights["dueCount"] > 5 and insights["newCount"] > 5 and insights["streakDays"] > 30
        spots = client.call("get_weak_spots")
        assert [deck["name"] for deck in spots["decks"]] == ["Spanish::Irregular verbs"]
        assert spots["leeches"]
        (card,) = ids(client.call("get_due_cards", limit=1))
        client.call("submit_answer", cardId=card, ease=3)
        again = connect("anki", "--demo", env={"CARDWRIGHT_HOME": str(home)})
        assert again.call("get_insights")["period"]["reviewsByDay"][-1] == 1
        demo.check_database()
    finally:
        demo.stop_bridge()
