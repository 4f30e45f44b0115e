"""Calls every tool and resource in many ways, with arguments made from its schema, and looks for
marked text from hidden notes. A new tool joins by being listed."""

import io
import json
import random
import re
import zipfile

import anki.collection
import mcp
import pytest

from support.arguments import DECKS, PICTURE, Arguments
from support.collection import add_note
from support.snapshot import add_filtered_deck, differences, review, snapshot

MARK = "zzmark"
CALLS_PER_TOOL = 20
AGE = 10**11
# These need Anki's window, where tests of their own look for hidden notes.
WINDOW_TOOLS = {"show_in_anki", "get_anki_view"}


@pytest.fixture
def planted(collection, connect):
    """The ids of visible and hidden notes and cards."""
    (collection.media_folder / f"{MARK}.png").write_bytes(PICTURE + MARK.encode())
    (collection.media_folder / "open.png").write_bytes(PICTURE)
    tags = [f"{MARK}_tag", f"topic::{MARK}", "leech"]
    back = f'{MARK} answer <img src="{MARK}.png">'
    with collection.open() as col:
        col.set_config("fsrs", True)
        visible = [
            add_note(
                col, f"shared question {n}", "answer", deck="Top::Open", tags=["topic", "leech"]
            )
            for n in range(40)
        ]
        hidden = [
            add_note(col, f"shared question {n}{f' {MARK}' * (n % 2)}", back, deck=deck, tags=tags)
            for n, deck in enumerate(["Top::Secret", f"Top::Secret::{MARK}"] * 4)
        ]
        reverse = "Basic (and reversed card)"
        hidden.append(add_note(col, f"shared {MARK}", back, deck="Top::Open", notetype=reverse))
        col.set_deck(hidden[-1].card_ids()[1:], col.decks.id("Top::Secret"))
        for note in hidden:
            # Ids are times, so these go where no id of anything else can equal one by chance.
            col.db.execute(
                "update cards set id = id - ?2, nid = nid - ?2 where nid = ?1", note.id, AGE
            )
            col.db.execute("update notes set id = id - ?2 where id = ?1", note.id, AGE)
            note.id -= AGE
        for note in visible[:4] + hidden[:4]:
            for rating in [4, 1, 3]:
                review(col, note.card_ids()[0], rating)
            col.sched.set_due_date(note.card_ids(), "0")
        add_filtered_deck(col, "Cram", f"nid:{visible[0].id},{hidden[0].id}")
        col.decks.id("Spare")
        ids = {
            kind: {
                "notes": [n.id for n in notes],
                "cards": [c for n in notes for c in n.card_ids()],
            }
            for kind, notes in [("visible", visible), ("hidden", hidden)]
        }
    earlier = connect(collection)
    earlier.call("update_deck", deck_name="Top::Secret", description=MARK)
    earlier.call("update_note", note_id=hidden[1].id, fields={"Back": f"{back} edited"})
    earlier.call("delete_note", note_id=hidden[3].id)
    earlier.call("delete_note", note_id=visible[-1].id)
    return ids


def holds_mark(path):
    """Whether a file that a tool wrote holds marked text, once Anki has unpacked it."""
    if not zipfile.is_zipfile(io.BytesIO(path.read_bytes())):
        return MARK in path.read_text(errors="replace")
    scratch = path.with_suffix(".unpacked")
    scratch.mkdir()
    col = anki.collection.Collection(str(scratch / "collection.anki2"))
    options = anki.collection.ImportAnkiPackageOptions(with_scheduling=True)
    col.import_anki_package(
        anki.collection.ImportAnkiPackageRequest(package_path=str(path), options=options)
    )
    col.close()
    return any(MARK.encode() in file.read_bytes() for file in scratch.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "rules",
    [
        {"deck_denylist": ["Top::Secret"]},
        {"mode": "allowlist", "deck_allowlist": ["Top::Open", "Spare", "Fresh", "Cram", "[in]*"]},
    ],
    ids=["denylist", "allowlist"],
)
def test_no_tool_or_resource_shows_or_changes_a_hidden_note(
    planted, collection, client, tmp_path, rules
):
    assert MARK in json.dumps(client.call("search_notes", query="zzm*"))
    before = snapshot(collection)
    collection.configure(**rules)
    (tmp_path / "in.csv").write_text("Front,Back\nshared question 0,other\nshared question 2,b\n")
    arguments = Arguments(random.Random(1), planted, tmp_path)
    hidden_ids = [str(id) for ids in planted["hidden"].values() for id in ids]
    visible_ids = {str(id) for ids in planted["visible"].values() for id in ids}
    succeeded = set()

    def call(tool, given, undoes):
        reply = client.call_tool(tool, given)
        text = reply.model_dump_json()
        assert MARK not in text.lower(), (tool, given, text)
        unasked = [id for id in hidden_ids if id not in visible_ids and id not in str(given)]
        assert not [id for id in unasked if id in text], (tool, given, text)
        if reply.is_error:
            return
        succeeded.add(tool)
        arguments.handed_out += map(int, re.findall(r'cardId\\":(\d+)', text))
        result = json.loads(reply.content[0].text) if reply.content[0].type == "text" else []
        if "token" in result:
            confirmation = result.get("confirmation", "")
            call("apply_change", {"token": result["token"], "confirmation": confirmation}, undoes)
        elif "change_id" in result and undoes:
            # So that the tools which come later still find something to work on.
            call("undo_change", {"change_id": result["change_id"]}, undoes=False)

    tools = client.list_tools().tools
    reading = [tool for tool in tools if tool.annotations.read_only_hint]
    writing = [tool for tool in tools if tool not in reading]
    writing.sort(key=lambda tool: (bool(tool.annotations.destructive_hint), "deck" in tool.name))
    for tool in reading + writing + reading:
        for attempt in range(CALLS_PER_TOOL * 20):
            if attempt >= CALLS_PER_TOOL and tool.name in succeeded | WINDOW_TOOLS:
                break
            given = arguments.make("", {"properties": {}, **tool.input_schema})
            given.pop("url", None)
            call(tool.name, given, undoes=tool.name != "undo_change")
    assert {tool.name for tool in tools} - succeeded <= WINDOW_TOOLS

    uris = [str(resource.uri) for resource in client.list_resources().resources]
    uris += [f"anki://deck/{deck}" for deck in DECKS] + [f"anki://note/{id}" for id in hidden_ids]
    for uri in uris:
        try:
            text = client.read_resource(uri).model_dump_json()
        except mcp.MCPError as error:
            text = str(error)
        assert MARK not in (uri + text).lower(), uri

    written = [*tmp_path.glob("*.apkg"), *collection.data_folder.rglob("*.apkg")]
    written += collection.data_folder.rglob("*.csv")
    assert written and not [path for path in written if holds_mark(path)]
    tables = {"notes": planted["hidden"]["notes"], "cards": planted["hidden"]["cards"]}
    changed = differences(before, snapshot(collection))
    assert not {key: rows for key, rows in changed.items() if key[1] in tables.get(key[0], [])}
