"""Seeded random changes, all undone, leave both devices as they began."""

import json
import random

import pytest

from support.snapshot import add_filtered_deck, differences, review, snapshot

CHANGES = 60


def random_call(rng, client, step):
    notes = client.call("search_notes", query="", limit=500)
    decks = [deck["name"] for deck in client.call("list_decks")]
    note, deck = rng.choice(notes), rng.choice(decks)
    ids = [each["id"] for each in rng.sample(notes, min(len(notes), 8))]
    query = "nid:" + ",".join(map(str, ids))
    target = rng.choice([deck, f"{deck}::New {step}", f"Top {step}::Sub"])
    field, text = rng.choice(list(note["fields"].items()))
    cloze = f" {{{{c{rng.randint(1, 5)}::x}}}}" if field == "Text" else ""
    tag = rng.choice(["todo", "topic", "source::lecture", "high-yield", f"new::{step}"])
    new = [{"deck": target, "front": f"new {step} {n}", "tags": [tag]} for n in range(3)]
    due = [card["cardId"] for card in client.call("get_due_cards", limit=5)]
    answers = [("submit_answer", {"cardId": id, "ease": rng.randint(1, 4)}) for id in due[:2]]
    return rng.choice([
        *answers,
        ("update_cards", {"query": query, "bury": rng.random() < 0.5, "flag": "red"}),
        ("create_notes", {"notes": new}),
        ("create_deck", {"deck_name": target}),
        ("update_note", {"note_id": note["id"], "fields": {field: f"{text} {step}{cloze}"}}),
        ("update_note", {"note_id": note["id"], "tags": [tag]}),
        ("update_notes", {"note_ids": ids, "find": " the ", "replace": " THE "}),
        ("add_tags", {"note_ids": ids, "tags": [tag]}),
        ("remove_tags", {"note_ids": ids, "tags": [tag]}),
        ("rename_tag", {"tag": tag, "new_name": f"renamed{step}"}),
        ("move_notes", {"note_ids": ids, "deck": target}),
        ("suspend_cards", {"query": query, "suspend": rng.random() < 0.7}),
        ("reschedule_cards", {"query": query, "days": rng.randrange(30)}),
        ("forget_cards", {"query": query}),
        ("delete_notes", {"note_ids": ids}),
        ("delete_deck", {"deck_name": deck}),
        ("update_deck", {"deck_name": deck, "new_name": f"Moved {step}::Here"}),
        ("update_deck", {"deck_name": deck, "description": f"about {step}"}),
    ])  # fmt: skip


def enable_fsrs(col):
    """Moving a card makes Anki work out its memory state."""
    col.set_config("fsrs", True)
    for deck in col.decks.all_names_and_ids():
        cards = col.decks.cids(deck.id)
        col.set_deck(cards, 1)
        col.set_deck(cards, deck.id)


def at_home(state):
    def home(deck, original_deck, *row):
        *start, due, interval, ease, reviews, lapses, left, original_due, flags, data = row
        due = original_due if original_deck else due
        return [
            original_deck or deck,
            *start,
            due,
            interval,
            ease,
            reviews,
            lapses,
            left,
            flags,
            data,
        ]

    return {**state, "cards": {id: home(*row) for id, row in state["cards"].items()}}


def applied(client, result):
    return client.call("apply_change", token=result["token"]) if "token" in result else result


@pytest.mark.parametrize("seed", range(4))
def test_undoing_everything_restores_everything(new_collection, connect, sync_server, seed):
    """Seeds 2 and 3 undo in a shuffled order, coming back to what is refused at first."""
    rng = random.Random(seed)
    collection, other_device = new_collection(notes=300), new_collection()
    with collection.open() as col:
        if seed % 2:
            enable_fsrs(col)
        for card in rng.sample(col.find_cards("-is:suspended"), 60):
            review(col, card, rng.randint(1, 4))
        col.sched.bury_cards(rng.sample(col.find_cards(""), 20))
        add_filtered_deck(col, "Cram", "the")
    sync_server.upload(collection)
    sync_server.download(other_device)
    original = snapshot(collection)
    client = connect(collection)

    changes = []
    for step in range(CHANGES):
        reply = client.call_tool(*random_call(rng, client, step))
        text = reply.content[0].text
        if reply.is_error:
            assert "filtered deck" in text or "Tag not found" in text or "Field '" in text, text
        elif change := applied(client, json.loads(text)).get("change_id"):
            changes.append(change)
        if rng.random() < 0.1:
            sync_server.sync(collection)
    assert len(changes) > CHANGES / 2
    sync_server.sync(collection)
    sync_server.sync(other_device)
    assert differences(snapshot(other_device), snapshot(collection)) == {}
    assert differences(snapshot(collection), original)

    for _ in range(len(changes)):
        for change in rng.sample(changes, len(changes)) if seed > 1 else changes[::-1]:
            reply = client.call_tool("undo_change", {"change_id": change})
            assert seed > 1 or not reply.is_error, reply.content[0].text
            if not reply.is_error and applied(client, json.loads(reply.content[0].text))["undone"]:
                changes.remove(change)
    assert changes == []
    sync_server.sync(collection)
    sync_server.sync(other_device)
    # A card whose change is undone while its filtered deck is still deleted stays at home.
    shape = at_home if seed > 1 else dict
    for device in [collection, other_device]:
        assert differences(shape(snapshot(device)), shape(original)) == {}
    # A reset that has synced stays in the log, from which Anki derives that time.
    collection.check_database(but_for="last review time")
