"""`today` is what Anki's own deck list shows, under any limits."""

import random
import time

import pytest

from support.snapshot import add_filtered_deck

LIMITS = [0, 1, 3, 8, 20, 200]
MISSING_PRESET = 12345


def set_limits(rng, col):
    for _ in range(3):
        preset = col.decks.add_config(f"Preset {rng.random()}")
        preset["new"]["perDay"], preset["rev"]["perDay"] = rng.choices(LIMITS, k=2)
        col.decks.update_config(preset)
    presets = [MISSING_PRESET, *(preset["id"] for preset in col.decks.all_config())]
    for deck in col.decks.all():
        if deck["dyn"]:
            continue
        day = col.sched.today - (rng.random() < 0.3)
        for_a_day = {"limit": rng.choice(LIMITS), "today": day}
        deck["conf"] = rng.choice(presets)
        deck["newToday"], deck["revToday"] = ([day, rng.randint(-5, 5)] for _ in range(2))
        for kind in ("new", "review"):
            deck[f"{kind}Limit"] = rng.choice([None, None, rng.choice(LIMITS)])
            deck[f"{kind}LimitToday"] = rng.choice([None, None, for_a_day])
        col.decks.save(deck)


def start_learning(rng, col):
    """In steps that end well before, and well after, the time that Anki looks ahead."""
    now, today = int(time.time()), col.sched.today
    steps = [(1, now - 60), (1, now + 300), (1, now + 7200), (3, today), (3, today + 1)]
    for card_id in rng.sample(col.find_cards("-is:suspended"), 120):
        card = col.get_card(card_id)
        card.type, (card.queue, card.due) = 1, rng.choice(steps)
        col.update_card(card)


@pytest.mark.parametrize("seed", range(4))
def test_today_agrees_with_the_deck_list(new_collection, connect, seed):
    rng = random.Random(seed)
    collection = new_collection(notes=300)
    with collection.open() as col:
        col.set_config("applyAllParentLimits", seed % 2 == 1)
        col.set_config("newCardsIgnoreReviewLimit", seed >= 2)
        start_learning(rng, col)
        add_filtered_deck(col, "Medicine::Cram", "deck:Spanish or deck:Japanese")
        set_limits(rng, col)
        expected, nodes = {}, list(col.sched.deck_due_tree().children)
        for node in nodes:
            nodes += node.children
            counts = {"new": node.new_count, "learning": node.learn_count}
            expected[col.decks.name(node.deck_id)] = counts | {"review": node.review_count}
    client = connect(collection)
    found = {name: client.call("get_deck_info", deck_name=name)["today"] for name in expected}
    assert found == expected
    assert all(any(deck[kind] for deck in found.values()) for kind in ("new", "learning", "review"))
