"""Anki starting, switching profiles, quitting and being killed."""

import json
import os
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import bridge

from support.channel import ask, channel_to
from support.client import connect_to
from support.collection import Collection
from support.program import wait_for
from support.run_anki import Addon
from support.window import MARKS, free_port, is_listening, open_window

pytestmark = MARKS

SERVER = "import cardwright; server = cardwright.lifecycle.server\n"


def test_a_client_that_keeps_writing_sees_no_error_as_anki_starts_and_quits(
    template, connect, tmp_path
):
    written, finished, port, writer = [], threading.Event(), free_port(), []

    def keep_writing(client):
        while not finished.wait(0.01):
            note = {"deck": "Default", "front": f"note {len(written)}", "back": "b"}
            written.extend(client.call("create_notes", notes=[note])["created"])

    def await_more_writes():
        count = len(written)
        wait_for(lambda: len(written) > count + 3 or writer[0].done() and writer[0].result())

    def before_start(profile):
        profile.configure(port=port)
        writer.append(pool.submit(keep_writing, connect(profile)))
        await_more_writes()

    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        stack.callback(finished.set)
        with open_window(tmp_path / "Base", template(0), before_start=before_start) as window:
            assert window.collection.bridge_card()["window"]
            assert window.url() == f"http://127.0.0.1:{port}/mcp"
            await_more_writes()
            assert window.notices() == []
        assert not is_listening(port)
        await_more_writes()
    writer[0].result()
    with window.collection.open() as col:
        assert sorted(col.find_notes("")) == written
    window.collection.check_database()
    window.collection.stop_bridge()


def test_adoption_profile_switches_restarts_and_a_killed_anki(template, connect, tmp_path):
    port, second_port = free_port(), free_port()
    old = tmp_path / "old"
    old.mkdir()
    (old / "__init__.py").touch()
    (old / "config.json").write_text(json.dumps({"port": 4473}))
    replaced = Addon(old, "1513864660", {"port": port, "deck_denylist": ["Diary"]})
    base = tmp_path / "Base"
    with open_window(base, template(0), [replaced], before_start=lambda _: None) as window:
        # The first run takes the old add-on's settings, and offers to disable it.
        assert window.url() == f"http://127.0.0.1:{port}/mcp"
        assert "Disable it?" in wait_for(window.notices)[0]
        window.run("mw.findChild(QMessageBox).button(QMessageBox.StandardButton.Yes).click()")
        assert not window.run("mw.addonManager.isEnabled('1513864660')")
        with connect_to(window.url()) as client:
            assert client.call("get_permissions")["deck_denylist"] == ["Diary"]
            client.call("create_deck", deck_name="In the first profile")

        # A server that dies comes back.
        pid = window.run(SERVER + "server._process.pid")
        os.kill(pid, signal.SIGKILL)
        window.until(SERVER + "server._process.pid != pid and server.url", pid=pid)

        # Restoring a backup swaps the file under a client that is connected.
        follower = connect("anki", env={"ANKI_BASE": base})
        assert len(follower.call("list_decks")) == 2
        # Anki backs up before it restores, and within one second it would reuse the name.
        backup = shutil.copy(min((base / "Test/backups").glob("*.colpkg")), tmp_path)
        window.run(
            "from aqt.import_export.importing import ColpkgImporter as it; it._import(mw, path)",
            path=str(backup),
        )
        wait_for(lambda: len(follower.call("list_decks")) == 1)
        window.until("mw.col and mw.isEnabled() and not mw.progress.busy()")

        # The next profile's port is busy at first.
        second = Collection(base / "Second/collection.anki2")
        second.path.parent.mkdir()
        second.configure(port=second_port)
        with socket.create_server(("127.0.0.1", second_port)):
            window.run("mw.pm.create('Second'); mw.unloadProfileAndShowProfileManager()")
            window.until("mw.state == 'profileManager'")
            assert not is_listening(port)
            window.run("""
                mw.pm.load("Second")
                mw.pm.profile["autoSync"] = False
                mw.loadProfile(mw.profileDiag.closeWithoutQuitting)
            """)
            assert f"Port {second_port} is in use" in wait_for(window.notices)[0]
            follower.call("create_deck", deck_name="In the second profile")
            assert window.run("mw.col.decks.id_for_name('In the second profile')")
        assert window.url() == f"http://127.0.0.1:{second_port}/mcp"

        window.anki.process.kill()
        wait_for(lambda: not is_listening(second_port))
        window.anki.process.wait()
    assert len(follower.call("list_decks")) == 2
    second.check_database()
    second.stop_bridge()


def test_no_redraw_keeps_ticking_when_the_profile_closes_during_a_write(template, tmp_path):
    closing = tmp_path / "closing"
    close_and_reopen = """
        import cardwright
        old = cardwright.lifecycle.window
        finish_lending = old.finish_lending
        old.finish_lending = lambda: (open(closing, "w").close(), finish_lending())
        QTimer.singleShot(0, lambda: mw.unloadProfile(mw.loadProfile))
    """
    with open_window(tmp_path / "Base", template(0)) as window:
        window.url()
        with channel_to(window.collection) as channel:
            ask(channel, bridge.LEASE)
            ask(channel, bridge.BEGIN)
            ask(channel, bridge.COMMIT, bridge.UNKNOWN_CHANGES)
            window.run(close_and_reopen, closing=str(closing))
            wait_for(closing.exists)
            channel.send(bridge.RELEASE)
        window.until("cardwright.lifecycle.window not in (None, old) and mw.state == 'deckBrowser'")
        assert not window.run("old._refresher._timer.isActive()")
