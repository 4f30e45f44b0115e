"""get_due_cards gives what Anki's scheduler would, and leaves no trace of having looked."""

import json

import pytest
from study.helpers import add_cards, anki_queue, ids, make_due, set_options, snapshot

from support.collection import add_note, shared_deck
from support.program import wait_for


def labels(col, states):
    marks = dict.fromkeys([0x2068, 0x2069])
    described = [label.translate(marks) for label in col.sched.describe_next_states(states)]
    return dict(zip(["again", "hard", "good", "easy"], described, strict=True))


@pytest.mark.parametrize("fsrs", [False, True], ids=["SM-2", "FSRS"])
def test_order_counts_and_intervals_are_the_schedulers(new_collection, connect, fsrs):
    collection = new_collection(notes=600)
    with collection.open() as col:
        set_options(col, fsrs=fsrs, new_per_day=7, easy_days_percentages=[0, 1, 1, 0, 1, 1, 0])
        queue = anki_queue(col, "Misc")
        expected = [(it.card.id, labels(col, it.states)) for it in queue.cards]
    assert queue.new_count == 7 and queue.review_count > 0

    cards, remaining = connect(collection).blocks("get_due_cards", deck="misc", limit=100)

    assert [(card["cardId"], card["next"]) for card in cards] == expected
    assert remaining == {"new": 7, "learning": queue.learning_count, "review": queue.review_count}


def test_a_card_has_the_keys_that_clients_of_the_older_add_on_read(collection, client):
    note = collection.add_note("<b>tide</b>", "潮", deck="Words", tags=["sea"])
    (card,) = client.call("get_due_cards")
    assert card == {
        "cardId": card["cardId"],
        "noteId": note,
        "deckName": "Words",
        "modelName": "Basic",
        "state": "new",
        "question": "tide",
        "answer": "潮",
        "next": {"again": "<1m", "hard": "<6m", "good": "<10m", "easy": card["next"]["easy"]},
        "fields": {"Front": "<b>tide</b>", "Back": "潮"},
        "tags": ["sea"],
        "due": 1,
        "interval": 0,
        "ease": 0,
    }


def test_reverse_and_cloze_cards_ask_their_own_question(collection, client):
    collection.add_note("gato", "cat", notetype="Basic (and reversed card)")
    collection.add_note("{{c1::Oslo}} is in {{c2::Norway::country}}", notetype="Cloze")
    assert {(card["question"], card["answer"]) for card in client.call("get_due_cards")} == {
        ("gato", "cat"),
        ("cat", "gato"),
        ("[...] is in Norway", "Oslo is in Norway"),
        ("Oslo is in [country]", "Oslo is in Norway"),
    }


def test_question_only_holds_back_all_that_could_give_the_answer_away(collection, client):
    collection.add_note("The capital is {{c1::Lima}}", "Lima!", notetype="Cloze", tags=["Lima"])
    blocks = client.blocks("get_due_cards", question_only=True)
    assert "Lima" not in json.dumps(blocks)
    assert "Lima" in client.call("get_card", card_id=blocks[0][0]["cardId"])["answer"]


def test_what_a_question_keeps_folded_away_is_not_read_out(collection, client):
    folded = "<details><summary>Hint</summary><details>Li</details>Lima</details>"
    collection.add_note(f"Capital of Peru? {folded}<details open>In Spanish</details>", "Lima")
    (card,) = client.call("get_due_cards")
    assert card["question"] == "Capital of Peru?\nHint\nIn Spanish"
    assert card["answer"] == "Lima"


def test_a_gap_far_down_a_long_question_is_still_asked(collection, client):
    collection.add_note("A long passage. " * 300 + "It ends in {{c1::Lima}}.", notetype="Cloze")
    assert client.call("get_due_cards")[0]["question"].endswith("It ends in [...].")


def test_image_occlusion_cards_say_which_mask_is_asked(collection, client):
    masks = [
        f"{{{{c{n}::image-occlusion:rect:left=.{n}:top=.5:width=.1:height=.1}}}}" for n in (1, 2)
    ]
    collection.add_note("".join(masks), '<img src="heart.png">', notetype="Image Occlusion")
    first, second = [card["question"] for card in client.call("get_due_cards")]
    assert "heart.png" in first and first.count("10% from the left, 50% from the top") == 1
    assert "20% from the left" in second and "10% from the left" not in second
    assert client.call("get_due_cards", skip_media=True) == []


def test_cards_behind_skipped_media_can_be_answered(collection, client):
    with collection.open() as col:
        for n in range(130):
            add_note(col, f'<img src="{n}.png">' if n % 2 else f"[sound:{n}.mp3]", "seen or heard")
        spoken = add_note(col, "in words", '<img src="only-on-the-back.png">').card_ids()
        set_options(col, new_per_day=200)
    cards, remaining = client.blocks("get_due_cards", skip_media=True)
    assert (ids(cards), remaining["skipped"]) == (spoken, 130)
    assert client.call("submit_answer", cardId=spoken[0], ease=3)["changed"] == 1


def test_daily_limits_hold_across_answers_and_processes(collection, client, connect):
    with collection.open() as col:
        cards = add_cards(col, 5, "Spanish::Verbs")
        set_options(col, new_per_day=3)
    for card in cards[:3]:
        assert ids(client.call("get_due_cards", deck="Spanish", limit=1)) == [card]
        client.call("submit_answer", cardId=card, ease=4)
    for asker in (client, connect(collection)):
        assert asker.blocks("get_due_cards") == [[], {"new": 0, "learning": 0, "review": 0}]


def test_siblings_are_buried_if_the_options_say_so(collection, client):
    with collection.open() as col:
        first, second = add_note(col, "a", "b", notetype="Basic (and reversed card)").card_ids()
        set_options(col, bury_new=True)
    assert ids(client.call("get_due_cards")) == [first]
    client.call("submit_answer", cardId=first, ease=4)
    assert client.call("get_due_cards") == []
    assert client.call("get_card", card_id=second)["buried"]


def test_yesterdays_buried_cards_are_back(collection, client):
    with collection.open() as col:
        cards = add_cards(col, 1)
        col.sched.bury_cards(cards)
        col.crt -= 86_400
    assert ids(client.call("get_due_cards", deck="Default")) == cards


def test_without_a_deck_all_decks_come_in_turn_and_failed_cards_last(collection, client):
    with collection.open() as col:
        (art,), (biology,) = add_cards(col, 1, "Art"), add_cards(col, 1, "Biology")
    assert ids(client.call("get_due_cards")) == [art, biology]
    client.call("submit_answer", cardId=art, ease=1)
    cards, remaining = client.blocks("get_due_cards")
    assert (ids(cards), remaining) == ([biology, art], {"new": 1, "learning": 1, "review": 0})


def test_a_learning_card_that_comes_due_goes_first(collection, client):
    with collection.open() as col:
        first, second = add_cards(col, 2)
        set_options(col, learn_steps=[1 / 60, 10])
    client.call("get_due_cards")
    client.call("submit_answer", cardId=first, ease=1)
    wait_for(lambda: ids(client.call("get_due_cards")) == [first, second])


def test_an_empty_queue_says_when_to_come_back(collection, client):
    with collection.open() as col:
        (card,) = add_cards(col, 1)
        set_options(col, learn_steps=[5, 10])
        col.set_config("collapseTime", 0)
    client.call("get_due_cards")
    client.call("submit_answer", cardId=card, ease=3)
    cards, remaining = client.blocks("get_due_cards")
    assert cards == [] and "next learning card is due in" in remaining["note"]


def test_a_kept_queue_notices_every_other_change(collection, client, connect):
    with collection.open() as col:
        cards = add_cards(col, 4)
    assert ids(client.call("get_due_cards")) == cards
    other = connect(collection)
    other.call("submit_answer", cardId=cards[0], ease=4)
    assert ids(client.call("get_due_cards")) == cards[1:]
    other.call("suspend_cards", cardIds=cards[1:2], suspend=True)
    client.call("submit_answer", cardId=cards[2], ease=4)
    assert ids(client.call("get_due_cards")) == cards[3:]
    with collection.open() as col:
        note = col.get_card(cards[3]).note()
        note["Front"] = "reworded"
        col.update_note(note)
    assert client.call("get_due_cards")[0]["question"] == "reworded"


@pytest.mark.parametrize("deck", ["Selected", "Other", None])
def test_looking_changes_nothing(collection, client, deck):
    with collection.open() as col:
        make_due(col, add_cards(col, 2, "Selected") + add_cards(col, 2, "Other"))
        col.decks.select(col.decks.id("Selected"))
        modified = col.mod
    before = snapshot(collection)
    assert client.call("get_due_cards", deck=deck)
    assert snapshot(collection) == before
    with collection.open() as col:
        assert (col.decks.current()["name"], col.mod) == ("Selected", modified)


def test_hidden_notes_are_in_no_queue_and_no_count(collection, client):
    with collection.open() as col:
        shown = add_cards(col, 2, "Work")
        add_cards(col, 3, "Work::Secret")
        split = add_note(col, "Secret", "too", deck="Work", notetype="Basic (and reversed card)")
        col.set_deck(split.card_ids()[:1], col.decks.id("Work::Secret"))
    assert len(client.call("get_due_cards")) == 7
    collection.configure(deck_denylist=["Work::Secret"])
    for deck in ("Work", None):
        cards, remaining = client.blocks("get_due_cards", deck=deck)
        assert (ids(cards), remaining) == (shown, {"new": 2, "learning": 0, "review": 0})
    assert "Deck not found" in client.error("get_due_cards", deck="Work::Secret")


def test_an_allowed_deck_under_a_closed_one_is_studied(collection, client):
    with collection.open() as col:
        add_cards(col, 2, "Work")
        allowed = add_cards(col, 2, "Work::Shared")
    collection.configure(mode="allowlist", deck_allowlist=["Work::Shared"])
    assert ids(client.call("get_due_cards")) == allowed


def test_long_cards_stay_within_what_clients_accept(collection, client):
    with collection.open() as col:
        for n in range(100):
            add_note(col, f"{n} " + "question " * 600, "answer " * 900)
        set_options(col, new_per_day=100)
    cards, remaining = client.blocks("get_due_cards", limit=100)
    assert cards and remaining["new"] == 100 and len(json.dumps(cards)) < 75_000


def test_bad_requests_name_their_cause(collection, client):
    collection.add_note("a", "b", deck="Spanish")
    assert "Spanish" in client.error("get_due_cards", deck="Spansh")
    assert "100" in client.error("get_due_cards", limit=101)
    collection.configure(global_permissions={"read": False})
    assert "global_permissions.read" in client.error("get_due_cards")


def test_the_old_scheduler_is_named_and_left_alone(new_collection, connect):
    client = connect(new_collection(copy_of=shared_deck("old-schema-collection.anki2")))
    assert "v1 scheduler" in client.error("get_due_cards")
    assert client.call("get_insights")["totalNotes"] > 0
