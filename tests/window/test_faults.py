"""Crashes and crowds lose nothing while Anki's window is open."""

import json
import random
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPException

import bridge

from support.channel import ask, channel_to, execute
from support.client import connect_to
from support.collection import add_note
from support.program import DEADLINE, wait_for
from support.sync_server import PASSWORD, USER
from support.window import MARKS, open_window

pytestmark = MARKS

WRITES, KILLS, BATCH = 200, 10, 20
CLIENTS, TURNS = 8, 5


def batch(number):
    return [{"deck": f"Batch {number}", "front": f"{number}-{n}"} for n in range(BATCH)]


def is_added_over_http(url, notes):
    """Without the official client, which would go on waiting for a server that has died."""
    call = {"name": "create_notes", "arguments": {"notes": notes}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/json"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError, HTTPException), direct.open(request, timeout=DEADLINE) as reply:
        return not json.load(reply)["result"].get("isError")
    return False


def test_killing_anki_leaves_each_change_whole_or_absent(template, connect, tmp_path):
    rng, numbers, acknowledged = random.Random(1), iter(range(WRITES)), set()
    client = None

    def write(is_added, count):
        for _ in range(count):
            if is_added(batch(number := next(numbers))):
                acknowledged.add(number)

    def is_added_over_stdio(notes):
        return not client.call_tool("create_notes", {"notes": notes}).is_error

    for life in range(KILLS):
        with open_window(tmp_path / "Base", None if life else template(0)) as window:
            client, url = client or connect(window.collection), window.url()
            ways = [is_added_over_stdio, lambda notes, url=url: is_added_over_http(url, notes)]
            before, started = len(acknowledged), time.monotonic()
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(write, ways, [4, 4]))
                assert len(acknowledged) == before + 8, "calls after a crash must work"
                duration = (time.monotonic() - started) / 8
                writing = pool.map(write, ways, [WRITES // KILLS // 2 - 4] * 2)
                # Two clients keep the collection busy, so this falls within some write.
                time.sleep(rng.uniform(0, 4 * duration))
                window.anki.process.kill()
                list(writing)
            assert client.call("list_decks"), "the call after a crash must work"
    assert len(acknowledged) < WRITES

    decks = {deck["name"]: deck["card_count"] for deck in client.call("list_decks")}
    assert decks.pop("Default") == 0 and set(decks.values()) == {BATCH}
    assert {f"Batch {number}" for number in acknowledged} <= set(decks)
    journal = client.call("list_changes", limit=WRITES)["changes"]
    assert sorted(entry["summary"].split("'")[1] for entry in journal) == sorted(decks)
    window.collection.check_database()
    window.collection.stop_bridge()


def test_eight_clients_a_review_and_syncs_lose_and_double_nothing(
    new_collection, connect, sync_server, tmp_path
):
    original, other_device = new_collection(), new_collection()
    with original.open() as col:
        shared = add_note(col, "shared").id
        for number in range(500):
            add_note(col, f"studied {number}", deck="Studied")
        options = col.decks.get_config(1)
        options["new"]["perDay"] = 500
        col.decks.update_config(options)
        key = col.sync_login(USER, PASSWORD, sync_server.url).hkey
    sync_server.upload(original)
    finished = threading.Event()

    def study(window):
        while not finished.is_set():
            # With no window manager, Qt can miss that the focus came back from a dialog.
            window.run("QApplication.activeWindow() or QApplication.setActiveWindow(mw)")
            # The space bar shows the answer, and then rates it Good. Dialogs take the focus away.
            window.xdotool("windowfocus", window_id, "key", "--delay", "50", "space", "space")

    def work(window, number, client):
        for turn in range(TURNS):
            await_ratings(window, 2 * turn + 1)
            # Every client sends the same batch, which must be added once.
            client.call("create_notes", notes=batch(turn))
            client.call("add_tags", note_ids=[shared], tags=[f"t{number}-{turn}"])
            client.call("update_notes", note_ids=[shared], append={"Back": "x"})
            if (number, turn) == (0, 1):
                assert client.call("sync")["status"] == "done"
            elif (number, turn) == (1, 2):
                window.run("mw.on_sync_button_clicked()")
            elif (number, turn) == (2, 3):
                hold_until_thrown_out(window)

    with open_window(tmp_path / "Base", original.path) as window, ExitStack() as stack:
        window.run(
            """
            mw.pm.set_custom_sync_url(url), mw.pm.set_sync_key(key)
            rated = []
            # The later hook is given the next card if a sync's redraw comes in between.
            aqt.gui_hooks.reviewer_will_answer_card.append(
                lambda rating, _, card: rated.append(card.id) or rating
            )
            """,
            url=sync_server.url,
            key=key,
        )
        urls = [window.url(), window.url().replace("/mcp", "/sse")] * 2
        clients = [stack.enter_context(connect_to(url)) for url in urls]
        transports = ["stdio", "stdio", "stdio", "http"]
        clients += [connect(window.collection, transport=transport) for transport in transports]
        window.review("Studied")
        window_id = str(window.run("int(mw.winId())"))
        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            studying = pool.submit(study, window)
            try:
                list(pool.map(work, [window] * CLIENTS, range(CLIENTS), clients))
            finally:
                finished.set()
            studying.result()
        window.run("mw.moveToState('deckBrowser')")
        wait_for(lambda: clients[0].call("sync")["status"] == "done")
        assert window.notices() == []
        rated = window.run("rated")

    sync_server.download(other_device)
    for device in [window.collection, other_device]:
        with device.open() as col:
            note, writes = col.get_note(shared), CLIENTS * TURNS
            assert col.note_count() == 501 + TURNS * BATCH
            assert (len(note.tags), note["Back"]) == (writes, "x" * writes)
            assert col.db.list("select cid from revlog order by id") == rated
            assert col.db.scalar("select sum(reps) from cards") == len(rated)
        device.check_database()
    window.collection.stop_bridge()


def await_ratings(window, count):
    try:
        window.until("len(rated) >= count", count=count)
    except AssertionError as error:
        state = "[mw.state, mw.reviewer.state, mw.progress.busy(), QApplication.activeWindow()]"
        raise AssertionError(
            f"the review stopped: {window.run(state)} {window.notices()}"
        ) from error


def hold_until_thrown_out(window):
    """A client that begins to write, and then falls silent."""
    window.run("""
        import cardwright
        def run_impatiently(lease, lineage, usual=cardwright.bridge.Lease.run):
            patience = cardwright.bridge.PATIENCE
            if lease.channel.socket.getpeername()[1] == silent_port:
                cardwright.bridge.PATIENCE = 1
            try:
                usual(lease, lineage)
            finally:
                cardwright.bridge.PATIENCE = patience

        silent_port, cardwright.bridge.Lease.run = None, run_impatiently
    """)
    with channel_to(window.collection) as channel:
        window.run("None", silent_port=channel.socket.getsockname()[1])
        with suppress(ConnectionError):  # a busy machine may use the second up sooner
            ask(channel, bridge.LEASE)
            ask(channel, bridge.BEGIN)
            execute(channel, "update notes set tags = tags || ' uncommitted '")
            assert channel.reader.read() == b""
