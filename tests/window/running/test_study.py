"""Studying in the chat while the person studies in the window."""

import bridge
import pytest

from support.channel import ask, channel_to
from support.window import MARKS

pytestmark = MARKS

STATE = "[mw.state, mw.col.decks.current()['name'], mw.reviewer.card.id, mw.reviewer.state]"
UNDO = "[mw.col.undo_status().undo, mw.col.undo_status().redo, mw.col.mod]"


@pytest.mark.parametrize("deck", ["Window", "Chat", None])
def test_the_selected_deck_and_a_review_in_progress_survive(window, client, create, deck):
    ours, theirs = f"{deck}::Window", f"{deck}::Chat"
    for n in range(3):
        create(f"{ours} {n}", deck=ours), create(f"{theirs} {n}", deck=theirs)
    card = window.review(ours)
    window.run("mw.reviewer._showAnswer()")
    before, undo = window.run(STATE), window.run(UNDO)

    cards = client.call("get_due_cards", deck=deck and f"{deck}::{deck}", limit=100)
    client.call("get_card", card_id=card)
    client.call("plan_workload", deck_name=ours)
    client.call("build_filtered_deck", deck_name="Cram", query=f'"deck:{ours}"')
    assert (window.run(STATE), window.run(UNDO)) == (before, undo)

    other = [it["cardId"] for it in cards if it["cardId"] != card and it["state"] == "new"][-1]
    client.call("submit_answer", cardId=other, ease=4)
    client.call("get_due_cards", deck=ours)
    window.until("'Answer' in mw.form.actionUndo.text()")
    assert window.run(STATE) == before

    window.run("mw.reviewer._answerCard(3)")
    window.until("mw.reviewer.card and mw.reviewer.card.id != card", card=card)
    assert window.run("[mw.col.get_card(it).reps for it in cards]", cards=[card, other]) == [1, 1]
    assert "already" in client.error("submit_answer", cardId=card, ease=3)
    assert window.notices() == []


def test_the_window_moves_on_when_its_own_card_is_answered(window, client, create):
    create("answered in the chat", deck="Both"), create("comes next", deck="Both")
    card = window.review("Both")
    client.call("get_due_cards", deck="Both")
    client.call("submit_answer", cardId=card, ease=4)
    window.until("mw.reviewer.card and mw.reviewer.card.id != card", card=card)

    window.run("mw.undo()")
    window.until("mw.col.get_card(card).reps == 0", card=card)
    assert client.call("get_due_cards", deck="Both")[0]["cardId"] == card


def test_the_next_card_comes_up_before_the_next_call_begins(window, create):
    create("rated between calls", deck="Between"), create("next between calls", deck="Between")
    card = window.review("Between")
    with channel_to(window.collection) as first, channel_to(window.collection) as second:
        ask(first, bridge.LEASE)
        window.run("mw.reviewer._showAnswer(); mw.reviewer._answerCard(3)")
        second.send(bridge.LEASE)
        first.send(bridge.RELEASE)
        second.receive()
        assert window.run("mw.reviewer.card.id") != card


def test_fsrs_is_optimised_beside_the_window(window, client, create):
    create("optimised", deck="Optimised")
    window.run("mw.col.set_config('fsrs', True); None")
    try:
        result = client.call("deck_options", deck_name="Optimised", optimize=True)
    finally:
        window.run("mw.col.set_config('fsrs', False); None")
    assert result["changed"] is False and "no reviews" in result["notices"][0]
