"""Setting a collection up for study, and reading what Anki itself makes of it."""

from anki.deck_config_pb2 import UpdateDeckConfigsRequest

from support.collection import add_note


def add_cards(col, count, deck="Default", prefix=None, **details):
    """Add basic notes, and return their cards' ids."""
    notes = [
        add_note(col, f"{prefix or deck} question {n}", f"answer {n}", deck=deck, **details)
        for n in range(count)
    ]
    return [card for note in notes for card in note.card_ids()]


def make_due(col, cards, interval=10):
    col.sched.set_due_date(cards, f"{interval}!")
    col.sched.set_due_date(cards, "0")


def set_options(col, deck="Default", *, fsrs=None, **options):
    """Change the deck's preset, as the deck options screen does."""
    current = col.decks.get_deck_configs_for_update(col.decks.id(deck))
    presets = [listed.config for listed in current.all_config]
    (preset,) = [preset for preset in presets if preset.id == current.current_deck.config_id]
    for name, value in options.items():
        if isinstance(value, list):
            getattr(preset.config, name)[:] = value
        else:
            setattr(preset.config, name, value)
    col.decks.update_deck_configs(
        UpdateDeckConfigsRequest(
            target_deck_id=col.decks.id(deck),
            configs=[preset],
            limits=current.current_deck.limits,
            fsrs=current.fsrs if fsrs is None else fsrs,
        )
    )


def give_own_preset(col, deck):
    legacy = col.decks.by_name(deck)
    legacy["conf"] = col.decks.add_config_returning_id(f"{deck} preset")
    col.decks.save(legacy)


def anki_queue(col, deck):
    """Anki's own queue for a deck. The selected deck is put back."""
    selected = col.decks.selected()
    col.decks.select(col.decks.id(deck))
    queue = col.sched.get_queued_cards(fetch_limit=10_000)
    col.decks.select(selected)
    return queue


def snapshot(collection):
    """Every card and review, without the marks that only sync reads."""
    with collection.open() as col:
        cards = col.db.all(
            "select id, did, type, queue, due, ivl, factor, reps, lapses, left, odue, odid, flags,"
            " data from cards order by id"
        )
        return cards, col.db.all("select * from revlog order by id")


def ids(cards):
    return [card["cardId"] for card in cards]
