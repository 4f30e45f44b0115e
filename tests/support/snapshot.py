"""What a collection holds, in a form that can be compared across time and devices."""

import json
import math


class Roughly(float):
    """Anki rounds a card's memory state anew at every save, which can move its last digit."""

    def __eq__(self, other):
        return math.isclose(self, other, rel_tol=1e-5)


def card_data(text):
    """Moving any card into a deck makes Anki note its preset's values on the unstudied ones."""
    data = json.loads(text or "{}", parse_float=Roughly)
    return {key: value for key, value in data.items() if "s" in data or key not in ("dr", "decay")}


def snapshot(collection):
    """Notes, cards and decks, less what Anki stamps on every write. Decks go by name, since one
    that is deleted and brought back has a new id."""
    with collection.open() as col:
        names = {deck.id: deck.name for deck in col.decks.all_names_and_ids()}
        notes = col.db.all("select id, guid, mid, flds, tags from notes")
        cards = col.db.all(
            "select id, did, odid, nid, ord, type, queue, due, ivl, factor, reps, lapses, left,"
            " odue, flags, data from cards"
        )
        cards = [[*row[:-1], card_data(row[-1])] for row in cards]
        settings = ["desc", "dyn", "conf", "terms", "newLimit", "reviewLimit"]
        return {
            "notes": {row[0]: [*row[1:4], sorted(row[4].split())] for row in notes},
            "cards": {row[0]: [names[row[1]], names.get(row[2]), *row[3:]] for row in cards},
            "decks": {
                deck["name"]: [deck.get(key) for key in settings] for deck in col.decks.all()
            },
        }


def differences(one, other):
    """The entries in which two snapshots differ, each with both values."""
    return {
        (table, key): f"{one[table].get(key)} != {other[table].get(key)}"
        for table in one
        for key in one[table].keys() | other[table].keys()
        if one[table].get(key) != other[table].get(key)
    }


def add_filtered_deck(col, name, search):
    deck = col.sched.get_or_create_filtered_deck(0)
    deck.name = name
    del deck.config.search_terms[1:]
    deck.config.search_terms[0].search = search
    return col.sched.add_or_update_filtered_deck(deck).id


def review(col, card_id, rating=3):
    """Answer a card as the person would in Anki."""
    card = col.get_card(card_id)
    card.start_timer()
    col.sched.answerCard(card, rating)
