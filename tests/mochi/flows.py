"""Steps that many tests share."""

import base64
import re
import sqlite3
import struct
import zlib
from contextlib import closing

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


def summaries(client):
    return [entry["summary"] for entry in client.call("list_changes")["changes"]]


def edit_file(home, name, statement):
    """Lets time pass for the program, by changing the times that it stored."""
    (path,) = home.glob(f"mochi/*/{name}*.sqlite")
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute(statement)


def age_mirror(home, seconds=61):
    past = f"- {seconds * 1000}"
    times = ", ".join(f"{key} = {key} {past}" for key in ("as_of", "fresh_from", "demanded_at"))
    edit_file(home, "mirror", f"update status set {times}")
    edit_file(home, "mirror", f"update objects set seen_at = seen_at {past}")


def _chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


PNG = (
    b"\x89PNG\r\n\x1a\n"
    + _chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    + _chunk(b"IDAT", zlib.compress(b"\0\0"))
    + _chunk(b"IEND", b"")
)
PNG_DATA = base64.b64encode(PNG).decode()
