"""Speaking to a bridge directly, as a client that can stop wherever a test likes."""

import json
import socket
from contextlib import closing, contextmanager

import bridge

from support.program import DEADLINE


def ask(channel, kind, payload=b""):
    channel.send(kind, payload)
    status, reply = channel.receive()
    assert status == bridge.DONE, reply
    return reply


@contextmanager
def channel_to(collection):
    card = collection.bridge_card()
    connection = socket.create_connection(("127.0.0.1", card["port"]), DEADLINE)
    with closing(bridge.Channel(connection)) as channel:
        ask(channel, bridge.HELLO, card["secret"].encode())
        yield channel


def execute(channel, sql, *args):
    query = {"kind": "query", "sql": sql, "args": args, "first_row_only": False}
    return ask(channel, bridge.SQL, json.dumps(query).encode())


def begin_deleting_all_notes(channel):
    ask(channel, bridge.LEASE)
    ask(channel, bridge.BEGIN)
    execute(channel, "delete from notes")
