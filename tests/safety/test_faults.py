"""Crashes, crowds and damaged files lose nothing."""

import json
import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import pytest

from support.client import TRANSPORTS
from support.program import DEADLINE, PROGRAM, environment
from support.snapshot import differences, snapshot

WRITES = 200
BATCH = 20


def batch(number):
    return [{"deck": f"Batch {number}", "front": f"{number}-{n}"} for n in range(BATCH)]


class Server:
    """A stdio server spoken to directly, since the test needs its process to kill."""

    def __init__(self, collection):
        command = [PROGRAM, "anki", "--collection", collection.path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=environment(), bufsize=0, **pipes)
        hello = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=hello)
        self.process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def ask(self, method, **params):
        """The result, or None if the server died first."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        with suppress(BrokenPipeError, json.JSONDecodeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            return json.loads(self.process.stdout.readline())["result"]

    def succeeds(self, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        return bool(result) and not result.get("isError")

    def stop(self):
        self.process.kill()
        self.process.communicate(timeout=DEADLINE)


needs_kill = pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")


def acknowledged_between_kills(collection, writes):
    """Makes each write while the server or the bridge may be killed, and numbers those answered."""
    rng = random.Random(1)
    server = Server(collection)
    acknowledged = set()
    # Kills are spread over the time that a write takes on this machine.
    duration = 0.01
    for number, (tool, arguments) in enumerate(writes):
        assert server.succeeds("list_decks"), "the call after a crash must work"
        victim = rng.choice([server.process.pid] * 4 + [collection.bridge_card()["pid"], *[0] * 3])
        killer = threading.Timer(rng.uniform(0, 1.2 * duration), os.kill, [victim, signal.SIGKILL])
        if victim:
            killer.start()
        started = time.monotonic()
        if server.succeeds(tool, **arguments):
            acknowledged.add(number)
            duration = time.monotonic() - started
        if victim:
            killer.join()
        if victim == server.process.pid:
            server.stop()
            server = Server(collection)
    server.stop()
    assert len(writes) - len(acknowledged) > len(writes) / 20
    return acknowledged


@needs_kill
def test_a_kill_at_any_point_leaves_each_edit_whole_or_absent(collection, client):
    ids = client.call("create_notes", notes=[{"front": f"q{n}"} for n in range(10 * 90)])["created"]
    groups = [ids[start : start + 10] for start in range(0, len(ids), 10)]
    kinds = [
        ("update_notes", {"set": {"Back": "edited"}}),
        ("add_tags", {"tags": ["tagged"]}),
        ("move_notes", {"deck": "Moved"}),
        ("reschedule_cards", {"days": 3}),
        ("delete_notes", {}),
    ]
    writes = [(tool, {"note_ids": ids, **rest}) for ids, (tool, rest) in zip(groups, cycle(kinds))]
    before = snapshot(collection)
    acknowledged = acknowledged_between_kills(collection, writes)

    after = snapshot(collection)
    changed = {
        id if table == "notes" else after["cards"][id][2]
        for table, id in differences(before, after)
        if table != "decks"
    }
    made = [number for number, ids in enumerate(groups) if changed.issuperset(ids)]
    assert len(changed) == 10 * len(made) and acknowledged <= set(made)
    *journal, _ = client.call("list_changes", limit=WRITES)["changes"]
    assert [entry["tool"] for entry in journal] == [writes[number][0] for number in made[::-1]]
    for entry in journal:
        client.call("undo_change", change_id=entry["change_id"])
    assert differences(snapshot(collection), before) == {}
    collection.check_database()


@needs_kill
def test_a_kill_at_any_point_leaves_each_addition_whole_or_absent(collection, client):
    writes = [("create_notes", {"notes": batch(number)}) for number in range(WRITES)]
    acknowledged = acknowledged_between_kills(collection, writes)

    decks = {deck["name"]: deck["card_count"] for deck in client.call("list_decks")}
    assert decks.pop("Default") == 0 and set(decks.values()) == {BATCH}
    assert {f"Batch {number}" for number in acknowledged} <= set(decks)
    journal = client.call("list_changes", limit=WRITES)["changes"]
    assert sorted(entry["summary"].split("'")[1] for entry in journal) == sorted(decks)
    collection.check_database()
    for entry in journal:
        client.call("undo_change", change_id=entry["change_id"])
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default"]


@needs_kill
def test_a_kill_at_any_point_leaves_a_single_note_in_the_journal_or_absent(collection, client):
    note = {"model_name": "Basic", "deck_name": "Default"}
    writes = [("create_note", note | {"fields": {"Front": str(n)}}) for n in range(WRITES)]
    acknowledged = acknowledged_between_kills(collection, writes)

    made = [int(it["fields"]["Front"]) for it in client.call("search_notes", query="", limit=500)]
    journal = client.call("list_changes", limit=WRITES)["changes"]
    assert acknowledged <= set(made) and len(journal) == len(made)
    for entry in journal:
        assert client.call("undo_change", change_id=entry["change_id"])["undone"]
    assert client.call("search_notes", query="") == []


def test_eight_clients_and_a_sync_lose_and_double_nothing(new_collection, connect, sync_server):
    collection, other_device = new_collection(), new_collection()
    shared = collection.add_note("shared")
    sync_server.sign_in(collection)
    sync_server.upload(collection)
    clients = [connect(collection, transport=TRANSPORTS[n % 3]) for n in range(8)]

    def work(number):
        client = clients[number]
        for turn in range(10):
            # Every client sends the same batch, which must be added once.
            client.call("create_notes", notes=batch(turn))
            client.call("add_tags", note_ids=[shared], tags=[f"t{number}-{turn}"])
            client.call("update_notes", note_ids=[shared], append={"Back": "x"})
            if turn == number:
                client.call("sync")

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(work, range(len(clients))))
    clients[0].call("sync")
    sync_server.download(other_device)
    for device in [collection, other_device]:
        with device.open() as col:
            note = col.get_note(shared)
            assert (col.note_count(), len(note.tags), note["Back"]) == (201, 80, "x" * 80)
        device.check_database()


def test_a_damaged_journal_stops_writes_but_not_reads(collection, client):
    id = collection.add_note("q")
    journal = collection.data_folder / "journal.sqlite"
    collection.configure()
    journal.write_text("not a database")
    assert "Move that file away" in client.error("delete_note", note_id=id)
    assert "Move that file away" in client.error("add_tags", note_ids=[id], tags=["t"])
    note = client.call("get_note", note_id=id)
    assert (note["card_count"], note["tags"]) == (1, [])
    journal.unlink()
    assert client.call("delete_note", note_id=id)["deleted"]


def test_a_backup_restored_behind_our_back_is_noticed(collection, client):
    id = collection.add_note("before")
    backup = collection.path.read_bytes()
    edit = client.call("update_note", note_id=id, fields={"Front": "after"})
    made = client.call("create_notes", notes=batch(1))
    for _ in range(2):
        assert client.call("search_notes", query="after", count_only=True)["total"] == 1
    with collection.open():
        pass
    collection.path.write_bytes(backup)
    assert [note["id"] for note in client.call("search_notes", query="before")] == [id]
    assert client.call("get_review_stats")["total_cards"] == 1
    for change in [edit, made]:
        assert not client.call("undo_change", change_id=change["change_id"])["undone"]
    assert len(client.call("create_notes", notes=batch(1))["created"]) == BATCH
