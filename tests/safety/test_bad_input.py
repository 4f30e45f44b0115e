"""Extreme and oversized input gets an error, never a crash."""

import json
import random
import socket
import struct
import sys
from contextlib import suppress

import pytest

from support.arguments import Arguments
from support.collection import add_note
from support.program import DEADLINE, run

NUMBERS = [0, -1, 2**31, 2**32, 2**63 - 1, -(2**63), 2**64 - 1]
TEXTS = [
    "", " ", "::", "a:::b", "\x00", "\x1f", "\u0301", "é" * 300, "İ::ß", "a\u3000b", '"', "'", "\\",
    "*", "-", "re:é", "none", "{{", "{{c1::", "<", "&#", "$", "../..",
]  # fmt: skip


class Extremes(Arguments):
    def make(self, name, schema):
        if self.rng.random() < 0.35 and "enum" not in schema and name != "path":
            if schema.get("type") in ("integer", "number"):
                return self.rng.choice([*NUMBERS, schema.get("maximum", 1)])
            if schema.get("type") == "string":
                return self.rng.choice(TEXTS)
        return super().make(name, schema)


def test_no_argument_makes_a_tool_fail_from_within(collection, client, tmp_path):
    with collection.open() as col:
        notes = [
            add_note(col, f"shared {n}", "a", deck="Top::Open", tags=["topic"]) for n in range(30)
        ]
        ids = {"notes": [note.id for note in notes], "cards": list(col.find_cards(""))}
    (tmp_path / "in.csv").write_text("Front,Back\na,b\n")
    arguments = Extremes(random.Random(1), {"visible": ids, "hidden": ids}, tmp_path)
    for tool in client.list_tools().tools:
        for _ in range(25):
            given = arguments.make("", {"properties": {}, **tool.input_schema})
            given.pop("url", None)
            reply = client.call_tool(tool.name, given)
            text = reply.content[0].text if reply.is_error else ""
            faults = ["fault in Cardwright", "Unexpected data", "engine stopped"]
            assert not any(fault in text for fault in faults), (tool.name, given, text)
    collection.check_database(but_for="last review time")


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.skipif(sys.platform != "linux", reason="caps the process with Linux's limits")
def test_each_limit_is_named_under_a_cap_on_memory_and_time(collection):
    id = collection.add_note("x" * 100_000)
    edit = {"note_ids": [id], "regex": True}
    for tool, arguments, limit in [
        ("create_notes", {"notes": [{"front": "a"}] * 10_001}, "10000"),
        ("search_notes", {"query": "a" * 200_001}, "200000 bytes"),
        ("search_notes", {"query": "a" * 60_000}, "50000 bytes"),
        ("search_notes", {"query": '"re:((a{999}){999}){999}"'}, "10485760"),
        ("search_notes", {"query": "a " * 501}, "500 terms"),
        ("search_notes", {"query": "-(" * 90_000}, "40 levels"),
        ("add_tags", {"note_ids": list(range(500_001)), "tags": ["a"]}, "500000"),
        ("add_tags", {"note_ids": [id], "tags": ["a"] * 1_001}, "1000 tags"),
        ("create_deck", {"name": "a::" * 31 + "a"}, "30 levels"),
        ("update_note", {"note_id": id, "fields": {"Back": "x" * 5_000_001}}, "5 MB"),
        ("update_notes", {**edit, "find": "((a{999}){999}){999}", "replace": ""}, "size limit"),
        ("update_notes", {**edit, "find": "x", "replace": "y" * 100_000}, "5 MB"),
    ]:
        command = ["anki", "--collection", collection.path, "call", tool, "-"]
        done = run(*command, input=json.dumps(arguments), preexec_fn=capped)
        assert done.returncode == 1 and limit in done.stderr.replace(",", ""), done.stderr[:300]


def test_the_bridge_outlives_any_frames(collection, client):
    id = collection.add_note("q")
    client.call("list_decks")
    card, rng = collection.bridge_card(), random.Random(1)

    def frame(kind, payload):
        return struct.pack("<BI", kind, len(payload)) + payload

    payloads = [b"", b"GetNote ", b"GetNote \xff\xff", b"Nothing", b"{", b'{"kind":"query"}']
    # All but the requests to let go and to quit, which it would rightly obey.
    kinds = [0, 1, 2, 2, 2, *range(6, 14), 255]
    for _ in range(200):
        frames = [
            frame(rng.choice(kinds), rng.choice([*payloads, rng.randbytes(9)])) for _ in range(6)
        ]
        sent = frame(0, card["secret"].encode()) + b"".join(frames)
        with socket.create_connection(("127.0.0.1", card["port"]), DEADLINE) as connection:
            connection.sendall(sent[: rng.randrange(len(sent) + 20)])
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as replies, suppress(ConnectionResetError):
                replies.read()
    assert client.call("update_note", note_id=id, fields={"Back": "a"})["fields"]["Back"] == "a"
    assert collection.bridge_card()["pid"] == card["pid"]
