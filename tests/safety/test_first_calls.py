"""A process's first call reads only some cards, and answers as one that has them all."""

import random

import pytest

from support.snapshot import add_filtered_deck

DECKS = ["Medicine", "Medicine::Unit 01", "Spanish", "Cram"]
QUESTIONS = [
    *(("get_deck_info", {"deck_name": deck}) for deck in DECKS),
    *(("get_review_stats", {"deck_name": deck}) for deck in DECKS),
    *((tool, {"deck": "Medicine"}) for tool in ["get_insights", "get_weak_spots"]),
    *(("search_notes", {"query": query, "limit": 500}) for query in ["", "card:2", "deck:Cram"]),
]


@pytest.mark.parametrize("hidden", [[], ["Japanese"], ["Cram", "Medicine::Unit 02"]])
def test_a_first_answer_is_that_of_a_loaded_mirror(new_collection, connect, hidden):
    rng, collection = random.Random(1), new_collection(notes=300)
    with collection.open() as col:
        # Siblings are parted, so that a note stands or falls with a card in another deck.
        for deck in ["Japanese", "Medicine::Unit 02", "Cardwright Trash::Spanish"]:
            cards = rng.sample(col.find_cards("card:2"), 10) + rng.sample(col.find_cards(""), 10)
            col.set_deck(sorted(set(cards)), col.decks.id(deck))
        add_filtered_deck(col, "Cram", "deck:Medicine or deck:Japanese")
    collection.configure(deck_denylist=hidden)
    loaded = connect(collection)
    loaded.call("list_decks")
    for tool, arguments in QUESTIONS:
        if arguments.get("deck_name") not in hidden:
            first = connect(collection).blocks(tool, **arguments)
            assert first == loaded.blocks(tool, **arguments), (tool, arguments)
