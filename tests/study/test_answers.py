"""submit_answer records a true review of a card that was handed out, once."""

import json
import time

import pytest
from study.helpers import add_cards, anki_queue, ids, make_due, set_options, snapshot

from support.program import run

SCHEDULERS = pytest.mark.parametrize("fsrs", [False, True], ids=["SM-2", "FSRS"])


def review_log(collection):
    with collection.open() as col:
        return col.db.all("select cid, ease, time from revlog where ease > 0 order by id")


@SCHEDULERS
def test_each_rating_does_what_anki_offered(collection, client, fsrs):
    with collection.open() as col:
        make_due(col, add_cards(col, 12, "Spanish::Verbs"), interval=20)
        set_options(col, fsrs=fsrs, easy_days_percentages=[0, 1, 0, 1, 0, 1, 0])
        offered = {it.card.id: it.states for it in anki_queue(col, "Spanish").cards}
    ratings = {card: n % 3 + 2 for n, card in enumerate(offered)}
    assert set(ids(client.call("get_due_cards", deck="Spanish"))) == set(offered)

    for card in reversed(offered):
        state = getattr(offered[card], {2: "hard", 3: "good", 4: "easy"}[ratings[card]])
        result = client.call("submit_answer", cardId=card, ease=ratings[card])
        assert result["next"] == f"{state.normal.review.scheduled_days}d"

    assert [row[:2] for row in review_log(collection)] == [
        [c, ratings[c]] for c in reversed(offered)
    ]
    with collection.open() as col:
        assert col.decks.current()["name"] == "Default"
        assert col.decks.by_name("Spanish")["revToday"][1] == 12
        assert all((col.get_card(card).memory_state is not None) == fsrs for card in offered)
    collection.check_database()


def test_a_card_handed_out_by_one_process_is_answered_by_another(collection):
    collection.add_note("a", "b")
    call = ["anki", "--collection", collection.path, "call"]
    (card,) = json.loads(run(*call, "get_due_cards").stdout.splitlines()[0])
    answer = json.dumps({"card_id": str(card["cardId"]), "ease": "3"})
    assert run(*call, "submit_answer", answer).returncode == 0
    assert run(*call, "submit_answer", answer).returncode == 1
    assert len(review_log(collection)) == 1


def test_only_a_card_that_was_handed_out_is_taken_and_only_once(collection, client):
    with collection.open() as col:
        first, second = add_cards(col, 2)
    assert "get_due_cards" in client.error("submit_answer", cardId=first, ease=3)
    client.call("get_due_cards", limit=1)
    assert "get_due_cards" in client.error("submit_answer", cardId=second, ease=3)
    assert "Card not found" in client.error("submit_answer", cardId=1, ease=3)
    assert "ease" in client.error("submit_answer", cardId=first, ease=5)
    client.call("submit_answer", cardId=first, ease=1)
    assert "already" in client.error("submit_answer", cardId=first, ease=1)
    assert first in ids(client.call("get_due_cards"))
    client.call("submit_answer", cardId=first, ease=3)
    assert [ease for _, ease, _ in review_log(collection)] == [1, 3]


def test_a_card_suspended_buried_or_reviewed_since_is_refused(collection, client):
    with collection.open() as col:
        reviewed, suspended, buried = add_cards(col, 3)
    client.call("get_due_cards")
    with collection.open() as col:
        col.sched.answerCard(col.sched.getCard(), 3)
        col.sched.suspend_cards([suspended])
        col.sched.bury_cards([buried])
    before = snapshot(collection)
    assert "already" in client.error("submit_answer", cardId=reviewed, ease=3)
    assert "suspended" in client.error("submit_answer", cardId=suspended, ease=3)
    assert "buried" in client.error("submit_answer", cardId=buried, ease=3)
    assert snapshot(collection) == before


@pytest.mark.parametrize("where", ["here", "in Anki"])
def test_a_cramming_answer_uses_up_the_handout_though_it_leaves_the_schedule(
    collection, client, where
):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        make_due(col, [card])
    cram = {"deck_name": "Cram", "query": "deck:Default", "reschedule": False}
    if where == "here":
        client.apply("build_filtered_deck", **cram)
        client.call("get_due_cards", deck="Cram")
        client.call("submit_answer", cardId=card, ease=3)
        client.call("build_filtered_deck", deck_name="Cram")
    else:
        client.call("get_due_cards")
        client.apply("build_filtered_deck", **cram)
        with collection.open() as col:
            col.decks.select(col.decks.id("Cram"))
            col.sched.answerCard(col.sched.getCard(), 3)
    assert "already" in client.error("submit_answer", cardId=card, ease=3)
    assert ids(client.call("get_due_cards")) == [card]
    client.call("submit_answer", cardId=card, ease=3)
    assert len(review_log(collection)) == 2


@pytest.mark.parametrize("column", ["factor", "lapses", "data"])
def test_an_answer_never_overwrites_what_changed_since_the_handout(collection, client, column):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        make_due(col, [card])
        set_options(col, fsrs=column == "data")
    client.call("get_due_cards")
    value = {"factor": 1500, "lapses": 5, "data": '{"s":900.0,"d":2.0}'}[column]
    with collection.open() as col:
        col.db.execute(f"update cards set {column} = ?", value)
    assert "rescheduled since" in client.error("submit_answer", cardId=card, ease=3)


def test_an_answer_keeps_what_add_ons_stored_in_the_card(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        stored = col.get_card(card)
        stored.custom_data = '{"v":"kept"}'
        col.update_card(stored)
    client.call("get_due_cards")
    client.call("submit_answer", cardId=card, ease=3)
    with collection.open() as col:
        assert col.get_card(card).custom_data == '{"v":"kept"}'


def test_the_time_logged_is_the_time_spent_on_that_card(collection, client):
    with collection.open() as col:
        slow, quick, stated, endless = add_cards(col, 4)
        set_options(col, cap_answer_time_to_secs=600)
    began = time.time()
    client.call("get_due_cards")
    time.sleep(1.2)
    for card in (slow, quick):
        client.call("submit_answer", cardId=card, ease=3)
    elapsed = time.time() - began
    client.call("submit_answer", cardId=stated, ease=3, seconds=7.5)
    client.call("submit_answer", cardId=endless, ease=3, seconds=1e12)
    times = [millis for *_, millis in review_log(collection)]
    assert times[0] >= 1200 and times[0] + times[1] <= elapsed * 1000 + 2
    assert times[2:] == [7500, 600_000]


def test_options_changed_since_the_handout_are_obeyed(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        make_due(col, [card], interval=50)
    client.call("get_due_cards")
    with collection.open() as col:
        set_options(col, maximum_review_interval=60)
    assert int(client.call("submit_answer", cardId=card, ease=4)["next"].rstrip("d")) <= 60


@SCHEDULERS
def test_a_mistaken_rating_is_wholly_undone(collection, client, fsrs):
    with collection.open() as col:
        card, sibling = add_cards(col, 1, "A::B", notetype="Basic (and reversed card)")
        make_due(col, [card])
        set_options(col, fsrs=fsrs, bury_new=True, leech_threshold=1, leech_action=0)
    before = snapshot(collection)
    client.call("get_due_cards")
    mistake = client.call("submit_answer", cardId=card, ease=1)
    assert "leech" in json.dumps(mistake)
    assert client.call("get_card", card_id=sibling)["buried"]

    client.call("undo_change", change_id=mistake["change_id"])

    assert snapshot(collection) == before
    with collection.open() as col:
        assert col.get_card(card).note().tags == []
        assert [col.decks.by_name(name)["revToday"][1] for name in ("A", "A::B")] == [0, 0]
    assert client.call("submit_answer", cardId=card, ease=3)["changed"] == 1


def test_a_synced_rating_is_undone_on_every_device_but_stays_in_the_log(
    collection, new_collection, client, sync_server
):
    phone = new_collection()
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        make_due(col, [card])
    sync_server.upload(collection)
    sync_server.download(phone)
    before, _ = snapshot(collection)
    client.call("get_due_cards")
    change = client.call("submit_answer", cardId=card, ease=1)["change_id"]
    sync_server.sync(collection)

    undone = client.call("undo_change", change_id=change)

    assert "stayed in the review log" in undone["notices"][0]
    for device in (collection, phone):
        sync_server.sync(device)
        assert snapshot(device)[0] == before and len(review_log(device)) == 1


def test_a_protected_deck_can_be_studied_and_its_rating_undone(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1, "Exam", tags=["keep"])
    collection.configure(protected_decks=["Exam"], protected_tags=["keep"])
    client.call("get_due_cards")
    change = client.call("submit_answer", cardId=card, ease=3)["change_id"]
    client.call("undo_change", change_id=change)
    assert review_log(collection) == []


def test_no_answer_is_taken_without_leave_to_write_or_for_a_hidden_card(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1, "Exam")
    client.call("get_due_cards")
    collection.configure(global_permissions={"write": False})
    assert "global_permissions.write" in client.error("submit_answer", cardId=card, ease=3)
    collection.configure(deck_denylist=["Exam"])
    assert "Card not found" in client.error("submit_answer", cardId=card, ease=3)
    assert review_log(collection) == []


def test_an_answer_that_must_wait_is_recorded_once(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
    collection.configure(confirm="always")
    client.call("get_due_cards")
    first, second = [client.call("submit_answer", cardId=card, ease=3)["token"] for _ in range(2)]
    assert review_log(collection) == []
    client.call("apply_change", token=first)
    client.error("apply_change", token=second)
    assert len(review_log(collection)) == 1


def test_a_damaged_list_of_handouts_only_means_asking_again(collection, client):
    collection.add_note("a", "b")
    (card,) = ids(client.call("get_due_cards"))
    (handouts,) = collection.data_folder.glob("handouts*")
    handouts.write_bytes(b"not a database" * 100)
    assert "get_due_cards" in client.error("submit_answer", cardId=card, ease=3)
    client.call("get_due_cards")
    assert client.call("submit_answer", cardId=card, ease=3)["changed"] == 1


@SCHEDULERS
def test_a_whole_session_ends_where_anki_has_nothing_left(new_collection, connect, fsrs):
    collection = new_collection(notes=300)
    with collection.open() as col:
        set_options(col, fsrs=fsrs, new_per_day=5, bury_reviews=True, bury_new=True)
    client, answers = connect(collection), 0
    while cards := client.call("get_due_cards", limit=1, question_only=True):
        answers += 1
        client.call("submit_answer", cardId=cards[0]["cardId"], ease=1 if answers % 7 == 0 else 3)
    with collection.open() as col:
        assert col.db.scalar("select count() from revlog where usn = -1") == answers > 30
        for deck in col.sched.deck_due_tree().children:
            assert len(anki_queue(col, deck.name).cards) == 0
            assert col.decks.by_name(deck.name)["newToday"][1] <= 5
    collection.check_database()


def test_the_review_prompt_names_only_real_tools(client):
    text = client.get_prompt("review_session", {"deck": "Spanish"}).messages[0].content.text
    assert '"Spanish"' in text
    for tool in ("get_due_cards", "get_card", "submit_answer", "undo_change", "update_cards"):
        assert tool in text and tool in client.tool_names()
