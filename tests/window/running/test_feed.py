"""What Cardwright keeps in memory follows the person's own edits."""

import random

from support.window import MARKS

pytestmark = MARKS

HAS_FEED = (
    """mw.col.db.scalar("select 1 from sqlite_temp_master where name = 'cardwright_opening'")"""
)
SEARCHES = [
    "fed1",
    "edited",
    "tag:fed1",
    "tag:edited",
    "deck:Fed1",
    "deck:Moved",
    "deck:Fed0 edited",
]
EDITS = [
    "it = mw.col.get_note(note); it.fields[1] += ' edited'; mw.col.update_note(it)",
    "mw.col.tags.bulk_add([note], 'edited')",
    "mw.col.set_deck(mw.col.card_ids_of_note(note), mw.col.decks.id('Moved'))",
    "mw.col.remove_notes([note])",
]
TAKING_BACK = [f"mw.col.undo_status().{it} and mw.col.{it}()" for it in ("undo", "undo", "redo")]


def test_the_feed_is_back_once_anki_has_reopened_the_collection(window):
    """After the person's next edit it could not be made without wiping their undo history."""
    assert not window.run(f"""
        aqt.gui_hooks.collection_will_temporarily_close(mw.col)
        __import__("cardwright").lifecycle.window._idle.wait()
        mw.col.close(downgrade=False)
        mw.reopen()
        {HAS_FEED}
    """)
    window.until(HAS_FEED)


def test_searches_follow_ankis_own_edits_undo_and_redo(window, client):
    notes = [
        {"front": f"fed{n % 7} {n}", "deck": f"Fed{n % 3}", "tags": [f"fed{n % 5}"]}
        for n in range(30)
    ]
    client.call("create_notes", notes=notes)
    window.until(HAS_FEED)
    rng = random.Random(1)
    for turn in range(20):
        note = rng.choice(window.run("sorted(mw.col.find_notes('tag:fed*'))"))
        window.run(f"{rng.choice(EDITS + TAKING_BACK * (turn > 9))}; None", note=note)
        expected = window.run("[sorted(mw.col.find_notes(it)) for it in all_]", all_=SEARCHES)
        found = [client.call("search_notes", query=query, limit=100) for query in SEARCHES]
        assert [[note["id"] for note in notes] for notes in found] == expected
