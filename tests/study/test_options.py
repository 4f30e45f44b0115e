"""deck_options and plan_workload."""

import json
from datetime import date, timedelta

import anyio
import pytest
from anki.scheduler_pb2 import SimulateFsrsReviewRequest
from study.helpers import add_cards, give_own_preset, set_options, snapshot


def presets(collection):
    with collection.open() as col:
        return [{**preset, "mod": 0, "usn": 0} for preset in col.decks.all_config()]


@pytest.fixture
def decks(collection):
    """Art and Biology share the default preset. Chess has its own."""
    with collection.open() as col:
        for deck in ("Art", "Biology", "Chess"):
            add_cards(col, 30, deck)
        give_own_preset(col, "Chess")


def test_options_are_read_with_the_decks_that_share_them(decks, collection, client, connect):
    assert client.call("deck_options", deck_name="art") == {
        "deck_name": "Art",
        "new_per_day": 20,
        "reviews_per_day": 200,
        "learning_steps": "1m 10m",
        "relearning_steps": "10m",
        "desired_retention": 0.9,
        "maximum_interval_days": 36500,
        "leech_threshold": 8,
        "set_for_this_deck": [],
        "scheduler": "SM-2",
        "preset": "Default",
        "shared_with_count": 2,
        "shared_with": ["Biology", "Default"],
    }
    reader = connect(collection, "--read-only")
    assert reader.call("deck_options", deck_name="Chess")["shared_with"] == []
    assert "--read-only" in reader.error("deck_options", deck_name="Chess", new_per_day=1)


def test_a_limit_for_today_only_is_told(collection, client):
    with collection.open() as col:
        add_cards(col, 5, "A")
        deck = col.decks.by_name("A")
        deck["newLimitToday"] = {"limit": 1, "today": col.sched.today}
        deck["reviewLimitToday"] = {"limit": 3, "today": col.sched.today + 1}
        col.decks.save(deck)
    assert client.call("deck_options", deck_name="A")["today_only"] == {"new_per_day": 1}
    changed = client.call("deck_options", deck_name="A", new_per_day=4)
    assert "from tomorrow" in str(changed) and len(client.call("get_due_cards")) == 1


def test_a_limit_changes_for_that_deck_alone(decks, collection, client):
    def new_today():
        return [client.blocks("get_due_cards", deck=deck)[1]["new"] for deck in ("Art", "Biology")]

    before = presets(collection)
    change = client.call("deck_options", deck_name="Art", new_per_day=25)
    assert new_today() == [25, 20] and presets(collection) == before
    assert client.call("deck_options", deck_name="Art")["set_for_this_deck"] == ["new_per_day"]
    assert client.call("deck_options", deck_name="Art", new_per_day=25)["changed"] is False

    waiting = client.call("deck_options", deck_name="Art", new_per_day=5, whole_preset=True)
    assert "Biology" in json.dumps(waiting["preview"]) and new_today() == [25, 20]
    shared = client.call("apply_change", token=waiting["token"])
    assert new_today() == [5, 5]
    for made in (shared, change):
        client.call("undo_change", change_id=made["change_id"])
    assert new_today() == [20, 20] and presets(collection) == before


def test_steps_and_retention_reach_the_scheduler_and_nothing_else_changes(
    decks, collection, client
):
    switches = {"fsrs": True, "applyAllParentLimits": True, "cardStateCustomizer": "// mine"}
    with collection.open() as col:
        for key, value in switches.items():
            col.set_config(key, value)
    before = presets(collection)

    change = client.call(
        "deck_options", deck_name="Chess", learning_steps="5m 1h", desired_retention=0.8
    )

    (card,) = client.call("get_due_cards", deck="Chess", limit=1)
    assert (card["next"]["again"], card["next"]["good"]) == ("<5m", "1h")
    client.call("submit_answer", cardId=card["cardId"], ease=4)
    with collection.open() as col:
        assert col.get_card(card["cardId"]).desired_retention == pytest.approx(0.8)
        assert {key: col.get_config(key) for key in switches} == switches
        set_options(col, "Chess", leech_threshold=3)
    assert client.call("undo_change", change_id=change["change_id"])["presets_changed"] == 1
    options = client.call("deck_options", deck_name="Chess")
    assert (options["learning_steps"], options["desired_retention"]) == ("1m 10m", 0.9)
    assert options["leech_threshold"] == 3 and presets(collection)[0] in before


def test_later_changes_to_a_preset_are_never_overwritten(decks, collection, client):
    change = client.call("deck_options", deck_name="Chess", relearning_steps="none")
    token = client.call("deck_options", deck_name="Chess", learning_steps="2m", preview=True)[
        "token"
    ]
    with collection.open() as col:
        set_options(col, "Chess", relearn_steps=[7])
    assert "preset" in client.error("apply_change", token=token)
    assert "preset" in client.error("undo_change", change_id=change["change_id"])


@pytest.mark.parametrize("rule", ["deck_denylist", "protected_decks"])
def test_a_preset_is_no_way_round_a_rule(decks, collection, client, rule):
    collection.configure(**{rule: ["Biology"]})
    before = presets(collection)
    refusal = client.error("deck_options", deck_name="Art", learning_steps="3m")
    assert "may not change" in refusal and "Biology" not in refusal
    client.error("deck_options", deck_name="Biology", new_per_day=1)
    assert client.call("deck_options", deck_name="Art", new_per_day=1)["changed"]
    listed = client.call("deck_options", deck_name="Art")
    assert ("Biology" in listed["shared_with"]) == (rule == "protected_decks")
    assert listed["shared_with_count"] == len(listed["shared_with"])
    assert presets(collection) == before


def test_wrong_options_are_refused_with_the_right_form(decks, client):
    assert "1m 10m" in client.error("deck_options", deck_name="Art", learning_steps="soon")
    assert "0.99" in client.error("deck_options", deck_name="Art", desired_retention=90)
    assert "SM-2" in client.error("deck_options", deck_name="Art", optimize=True)
    client.apply("build_filtered_deck", deck_name="Cram", query="deck:Art")
    assert "filtered" in client.error("deck_options", deck_name="Cram")


def test_optimising_gives_ankis_parameters_and_can_be_undone(new_collection, connect):
    collection = new_collection(notes=600)
    with collection.open() as col:
        set_options(col, fsrs=True)
        expected = col._backend.compute_fsrs_params(
            search="-is:suspended", current_params=[], ignore_revlogs_before_ms=0,
            num_of_relearning_steps=1, health_check=False,
        ).params  # fmt: skip
    client, reports = connect(collection), []

    async def on_progress(done, total, message):
        reports.append(message)

    arguments = {"deck_name": "Misc", "optimize": True}
    waiting = client.call_tool("deck_options", arguments, progress_callback=on_progress)
    change = client.call("apply_change", token=json.loads(waiting.content[0].text)["token"])

    assert reports
    fitted = client.call("deck_options", deck_name="Medicine")["fsrs_parameters"]
    assert fitted == pytest.approx(list(expected), abs=0.001)
    client.call("undo_change", change_id=change["change_id"])
    assert "defaults" in client.call("deck_options", deck_name="Misc")["fsrs_parameters"]
    collection.check_database()


def test_a_cancelled_optimisation_changes_nothing(new_collection, connect):
    collection = new_collection(notes=2000)
    with collection.open() as col:
        give_own_preset(col, "Misc")
        set_options(col, "Misc", fsrs=True, param_search="deck:*")
    client, before = connect(collection), presets(collection)

    async def cancel_at_first_report():
        async def on_progress(*_):
            scope.cancel()

        with anyio.CancelScope() as scope:
            arguments = {"deck_name": "Misc", "optimize": True}
            await client._official.call_tool(
                "deck_options", arguments, progress_callback=on_progress
            )
        return scope.cancelled_caught

    assert client._portal.call(cancel_at_first_report)
    assert "defaults" in client.call("deck_options", deck_name="Misc")["fsrs_parameters"]
    assert presets(collection) == before


def in_days(days):
    return str(date.today() + timedelta(days))


def test_the_pace_for_a_date_and_the_date_for_a_pace(collection, client):
    with collection.open() as col:
        cards = add_cards(col, 104, "Exam::Part")
        col.sched.suspend_cards(cards[:4])

    by_date = client.call("plan_workload", deck_name="Exam", finish_by=in_days(3))
    by_pace = client.call("plan_workload", deck_name="Exam", new_per_day=7)
    too_slow = client.call("plan_workload", deck_name="Exam", new_per_day=7, finish_by=in_days(3))

    assert (by_date["new_cards"], by_date["new_per_day"]) == (100, 25)
    assert by_date["last_new_card_on"] == in_days(3) and "allows 20" in by_date["notices"][0]
    assert by_pace["last_new_card_on"] == in_days(14)
    assert 0 < by_pace["minutes_per_day"] < by_date["minutes_per_day"]
    assert "does not finish" in too_slow["notices"][0]
    for wrong in (in_days(-1), "next week", "9999-01-01"):
        assert in_days(0) in client.error("plan_workload", deck_name="Exam", finish_by=wrong)


def test_costs_are_those_of_ankis_simulator_on_visible_cards(new_collection, connect):
    collection = new_collection(notes=600)
    with collection.open() as col:
        col.set_config("loadBalancerEnabled", False)
    collection.configure(deck_denylist=["Misc::Chemistry"])
    before = snapshot(collection)

    plan = connect(collection).call("plan_workload", deck_name="Misc", finish_by=in_days(29))

    assert snapshot(collection) == before
    with collection.open() as col:
        search = "deck:Misc -deck:Misc::Chemistry -is:suspended"
        assert plan["new_cards"] == len(col.find_cards(f"{search} is:new"))
        request = SimulateFsrsReviewRequest(
            search=search, desired_retention=0.9, days_to_simulate=30, max_interval=36500,
            new_limit=plan["new_per_day"], review_limit=9999, historical_retention=0.9,
            learning_step_count=2, relearning_step_count=1,
        )  # fmt: skip
        ankis = col._backend.simulate_fsrs_review(request)
    assert sum(ankis.daily_new_count) == plan["new_cards"]
    assert plan["peak_reviews"] == max(ankis.daily_review_count)
    assert plan["minutes_per_day"] == pytest.approx(sum(ankis.daily_time_cost) / 1800, abs=0.051)


def test_a_sub_deck_that_holds_the_pace_back_is_named(collection, client):
    with collection.open() as col:
        add_cards(col, 45, "Medicine::Large", tags=["exam"])
        add_cards(col, 5, "Medicine::Small")

    def named(tool, **arguments):
        notices = client.call(tool, deck_name="Medicine", **arguments).get("notices", [])
        return [notice.split(": ")[1].split(".")[0] for notice in notices if "hold this" in notice]

    for tool in ["deck_options", "plan_workload"]:
        assert named(tool, new_per_day=50) == ["'Medicine::Large' (20)"]
        assert named(tool, new_per_day=20) == []
    client.call("deck_options", deck_name="Medicine::Large", new_per_day=50)
    assert named("plan_workload", new_per_day=50) == []
    assert client.call("plan_workload", deck_name="Medicine", query="tag:exam")["new_cards"] == 45


def test_the_simulation_drops_leeches_where_the_deck_suspends_them(decks, collection, client):
    def reviews(leech_action):
        with collection.open() as col:
            set_options(col, "Chess", leech_threshold=1, leech_action=leech_action)
        plan = client.call(
            "plan_workload",
            deck_name="Chess",
            desired_retention=0.7,
            finish_by=str(date.today() + timedelta(days=2_000)),
        )
        return plan["remembered_at_end"], plan["stages"]

    suspend, tag_only = 0, 1
    assert reviews(suspend) != reviews(tag_only) == reviews(tag_only)
