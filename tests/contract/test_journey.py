"""A whole visit on each transport, on other people's real decks where they are at hand."""

import pytest

from support.client import TRANSPORTS
from support.collection import shared_deck

PACKAGES = [
    "french-vocab.apkg",
    "ml-glossary-en.apkg",
    "anking-note-types.apkg",
    "stock-types-occlusion.apkg",
    "new-format-zstd.apkg",
]


@pytest.fixture(params=["generated", "real"])
def collection(request, new_collection):
    if request.param == "generated":
        return new_collection(notes=300)
    made = new_collection()
    for name in PACKAGES:
        made.import_package(shared_deck(name))
    return made


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_search_add_edit_study_and_sync(
    collection, new_collection, connect, sync_server, transport
):
    other_device = new_collection()
    # Imported and generated rows get their derived values here, as they would in Anki.
    with collection.open() as col:
        col.fix_integrity()
        matches = sorted(col.find_notes("the"))
    sync_server.sign_in(collection)
    sync_server.upload(collection)
    sync_server.download(other_device)
    client = connect(collection, transport=transport)

    notes, summary = client.blocks("search_notes", query="the")
    assert ([note["id"] for note in notes], summary["total"]) == (matches[:50], len(matches))
    old = client.call("get_note", note_id=notes[0]["id"])
    field, text = list(old["fields"].items())[-1]
    client.call("update_note", note_id=old["id"], fields={field: text + " (checked)"})
    new = {"deck": "Visit", "front": "la marée", "back": "tide"}
    [added] = client.call("create_notes", notes=[new])["created"]
    [card] = client.call("get_due_cards", deck="Visit")
    assert (card["question"], card["answer"]) == ("la marée", "tide")
    client.call("submit_answer", cardId=card["cardId"], ease=4)
    assert client.call("sync")["status"] == "done"

    sync_server.sync(other_device)
    with other_device.open() as col:
        assert col.get_note(old["id"])[field] == text + " (checked)"
        assert col.get_note(added).cards()[0].reps == 1
    collection.check_database()
    other_device.check_database()
