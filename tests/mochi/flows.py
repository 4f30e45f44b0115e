"""Steps that many tests share."""

import base64
import re
import sqlite3
import struct
import zlib
from contextlib import closing

from support.program import wait_for

CONFIRMATIONS = {
    "apply_create_card": "confirm create",
    "apply_update_card": "confirm update",
    "apply_update_cards_batch": "confirm batch update",
    "apply_tags_update": "confirm tags",
}


def redeem(client, preview):
    """Makes the call that a preview asks for."""
    tool = re.search(r"call (\w+)", preview["message"])[1]
    words = {"confirmation": CONFIRMATIONS[tool]} if tool in CONFIRMATIONS else {}
    return client.call(tool, token=preview["token"], **words)


def change(client, tool, /, **arguments):
    """Previews and applies a change, which must succeed."""
    result = redeem(client, client.call(tool, **arguments))
    assert result["success"], result
    return result


def undo(client, result):
    undone = client.call("undo_change", change_id=result["change_id"])
    assert undone["success"], undone
    return undone


def trash(client, card):
    return client.call("delete_card", cardId=card, confirmation=f"delete card {card}")


def found(client, **arguments):
    return [card["id"] for card in client.call("search_cards", **arguments)["cards"]]


def settled(client, **arguments):
    """The answer to a search once any refresh has ended, however slow the machine."""
    first = client.call("search_cards", **arguments)
    arguments.pop("refresh", None)

    def fresh():
        result = client.call("search_cards", **arguments)
        return None if result["partial"] else result

    return wait_for(fresh) if first["partial"] else first


def ids(result):
    return {card["id"] for card in result["cards"]}


def summaries(client):
    return [entry["summary"] for entry in client.call("list_changes")["changes"]]


def edit_file(home, name, statement):
    """Lets time pass for the program, by changing the times that it stored."""
    (path,) = home.glob(f"mochi/*/{name}*.sqlite")
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute(statement)


def age_mirror(home, seconds=61):
    """Negative seconds are a clock that has been set back."""
    for table, keys in [
        ("status", ["as_of", "fresh_from", "demanded_at", "scan_began"]),
        ("objects", ["seen_at", "first_seen_at"]),
    ]:
        times = ", ".join(f"{key} = {key} - {seconds * 1000}" for key in keys)
        edit_file(home, "mirror", f"update {table} set {times}")


def _chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


PNG = (
    b"\x89PNG\r\n\x1a\n"
    + _chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    + _chunk(b"IDAT", zlib.compress(b"\0\0"))
    + _chunk(b"IEND", b"")
)
PNG_DATA = base64.b64encode(PNG).decode()
