"""The bridge on the `anki` wheel: sharing it, letting go, and surviving what goes wrong."""

import os
import shutil
import signal
import socket
import sqlite3
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import anki.collection
import anki.errors
import bridge
import headless
import pytest

from support.channel import ask, begin_deleting_all_notes, channel_to, execute
from support.client import start
from support.collection import Collection
from support.program import DEADLINE, wait_for

unix_only = pytest.mark.skipif(sys.platform == "win32", reason="Unix permissions, links or locks")


def create(client, front):
    fields = {"Front": front, "Back": "back"}
    return client.call("create_note", model_name="Basic", deck_name="Default", fields=fields)


def fronts(client):
    return sorted(note["fields"]["Front"] for note in client.call("search_notes", query="deck:*"))


def opens(collection):
    with suppress(anki.errors.DBError):
        anki.collection.Collection(str(collection.path)).close()
        return True
    return False


def lineage(channel):
    value = ask(channel, bridge.LEASE)
    channel.send(bridge.RELEASE)
    return value


def test_the_handshake_and_tool_list_start_no_engine(collection, client):
    assert "search_notes" in client.tool_names()
    assert collection.bridge_card() is None


def test_processes_that_start_together_share_one_bridge(collection, connect):
    clients = [connect(collection) for _ in range(4)]

    def write(number):
        for turn in range(5):
            create(clients[number], f"{number}-{turn}")
        return collection.bridge_card()["pid"]

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(write, range(4)))) == 1
    assert fronts(clients[0]) == [f"{number}-{turn}" for number in range(4) for turn in range(5)]
    collection.check_database()


def test_it_lets_go_when_idle_and_exits_when_nobody_needs_it(collection):
    with start("anki", "--collection", collection.path) as client:
        create(client, "one")
        pid = collection.bridge_card()["pid"]
        wait_for(lambda: opens(collection))
        assert fronts(client) == ["one"]
        assert collection.bridge_card()["pid"] == pid
    wait_for(lambda: collection.bridge_card() is None)


def test_lineage_changes_only_when_another_program_touched_the_file(collection, client, tmp_path):
    client.call("list_decks")
    with channel_to(collection) as channel:
        first = lineage(channel)
        ask(channel, bridge.LET_GO)
        shutil.copyfile(collection.path, tmp_path / "backup")
        assert lineage(channel) == first
        collection.add_note("added elsewhere")
        second = lineage(channel)
        ask(channel, bridge.LET_GO)
        shutil.copyfile(tmp_path / "backup", collection.path)
        assert len({first, second, lineage(channel)}) == 3


def test_a_killed_bridge_loses_its_open_transaction_and_is_replaced(collection, client):
    create(client, "kept")
    with channel_to(collection) as channel:
        begin_deleting_all_notes(channel)
        os.kill(collection.bridge_card()["pid"], getattr(signal, "SIGKILL", signal.SIGTERM))
    assert fronts(client) == ["kept"]
    collection.check_database()


class Dying(headless.Wheel):
    """Goes away, as a killed bridge would, right after one of Anki's calls."""

    def __init__(self, collection, last_call):
        super().__init__(collection.path)
        collection.configure()
        self.bridge = bridge.Bridge(
            collection.data_folder, bridge.claim(collection.data_folder), self
        )
        self.backend.after_call = lambda name: name == last_call and self.bridge.hang_up()

    def lend(self, work, create):
        try:
            super().lend(work, create)
        except OSError:
            self._close()
            self.bridge.close()
            raise


@pytest.mark.parametrize("last_call", [b"CreateBackup", b"AddCustomUndoEntry", b"MergeUndoEntries"])
def test_a_call_that_loses_its_bridge_before_saving_runs_once_on_the_next(
    collection, client, last_call
):
    dying = Dying(collection, last_call)
    create(client, "once")
    assert dying.bridge.closed
    assert fronts(client) == ["once"]
    assert len(client.call("list_changes")["changes"]) == 1


def test_a_chain_ends_at_its_first_failure(collection, client):
    create(client, "kept")
    with channel_to(collection) as channel:
        channel.send(bridge.LEASE + bridge.CHAINED)
        channel.send(bridge.CALL + bridge.CHAINED, b"NoSuchCall ")
        channel.send(bridge.CALL + bridge.CHAINED, b"Undo ")
        channel.send(bridge.CALL, b"Undo ")
        assert [channel.receive()[0] for _ in range(2)] == [bridge.DONE, bridge.REFUSED]
        assert execute(channel, "select count() from notes") == b"[[1]]"


def test_a_dead_clients_transaction_is_rolled_back(collection, client):
    create(client, "kept")
    with channel_to(collection) as channel:
        begin_deleting_all_notes(channel)
    assert fronts(client) == ["kept"]


def test_a_stuck_client_loses_its_lease(collection, client, monkeypatch):
    collection.add_note("kept")
    monkeypatch.setattr(bridge, "PATIENCE", 3.0)
    host = headless.Wheel(collection.path)
    served = bridge.Bridge(collection.data_folder, bridge.claim(collection.data_folder), host)
    with closing(served), channel_to(collection) as channel:
        begin_deleting_all_notes(channel)
        with pytest.raises(ConnectionError):
            channel.receive()
    host.answer(bridge.LET_GO, b"")
    assert fronts(client) == ["kept"]


def test_a_stuck_client_cannot_keep_anki_from_starting(collection, client):
    create(client, "kept")
    with channel_to(collection) as channel:
        begin_deleting_all_notes(channel)
        bridge.ask(collection.data_folder, bridge.QUIT, DEADLINE)
        wait_for(lambda: bridge.claim(collection.data_folder)).close()
        with collection.open() as col:
            assert col.note_count() == 1


@unix_only
def test_only_the_owner_can_learn_the_secret_and_nobody_is_served_without_it(collection, client):
    client.call("list_decks")
    assert stat.S_IMODE((collection.data_folder / "bridge.json").stat().st_mode) == 0o600
    for frame in [(bridge.HELLO, b"0" * 32), (bridge.LEASE, b""), (bridge.HELLO, b"x" * 1000)]:
        connection = socket.create_connection(("127.0.0.1", collection.bridge_card()["port"]))
        with closing(bridge.Channel(connection)) as channel, pytest.raises(ConnectionError):
            channel.send(*frame)
            channel.receive()
    assert client.call("list_decks")


@pytest.mark.parametrize("left_behind", ['{"protocol": 1, "po', "", '{"protocol": 0}'])
def test_a_stale_bridge_file_is_ignored(collection, client, left_behind):
    collection.configure()
    (collection.data_folder / "bridge.json").write_text(left_behind)
    assert client.call("list_decks")


def test_a_collection_that_anki_holds_is_explained_and_works_once_it_is_free(collection, client):
    with collection.open():
        assert "Install the add-on in Anki, or close Anki" in client.error("list_decks")
    assert client.call("list_decks")


def test_anki_is_noticed_after_its_backup_has_dropped_its_lock(collection, client, tmp_path):
    with collection.open() as col:
        col.create_backup(backup_folder=str(tmp_path), force=True, wait_for_completion=True)
        assert "close Anki" in client.error("list_decks")


@unix_only
def test_a_link_shares_the_rules_and_the_lock_of_its_collection(collection, connect, tmp_path):
    link = tmp_path / "link.anki2"
    link.symlink_to(collection.path.relative_to(tmp_path))
    collection.configure(protected_decks=["Default"])
    client = connect("anki", "--collection", link)
    with collection.open() as col:
        col.create_backup(backup_folder=str(tmp_path), force=True, wait_for_completion=True)
        assert "close Anki" in client.error("list_decks")
    assert client.call("get_permissions")["protected_decks"] == ["Default"]
    assert not link.with_suffix(".cardwright").exists()


@unix_only
def test_a_profile_can_be_renamed_under_an_idle_client(collection, client, connect):
    create(client, "kept")
    bridge.ask(collection.data_folder, bridge.LET_GO, DEADLINE)
    moved = Collection(collection.path.parent.rename(collection.base / "New") / "collection.anki2")
    assert fronts(connect(moved)) == ["kept"]
    assert "no Anki collection at" in client.error("list_decks")
    assert not collection.path.parent.exists()
    moved.stop_bridge()


def test_our_own_backup_leaves_the_collection_locked(collection, client):
    client.call("list_decks")
    with channel_to(collection) as channel:
        ask(channel, bridge.LEASE)
        folder = str(collection.data_folder)
        request = anki.collection_pb2.CreateBackupRequest(
            backup_folder=folder, force=True, wait_for_completion=True
        )
        ask(channel, bridge.CALL, b"CreateBackup " + request.SerializeToString())
        assert not opens(collection)


def test_the_first_write_of_a_day_is_preceded_by_a_backup(collection, client):
    backups = collection.path.with_name("backups")
    client.call("list_decks")
    assert not backups.exists()
    create(client, "one")
    create(client, "two")
    assert len(list(backups.glob("backup-*.colpkg"))) == 1


def test_nothing_is_written_if_the_backup_fails(collection, client):
    collection.path.with_name("backups").write_text("a file is in the folder's way")
    assert "backup failed" in client.error("create_deck", deck_name="New")
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default"]


def test_a_backup_that_failed_halfway_does_not_count_on_the_next_try(collection, client):
    backups = collection.path.with_name("backups")
    now = time.time()
    for second in range(DEADLINE):  # folders stand where Anki would put the file
        name = time.strftime("backup-%Y-%m-%d-%H.%M.%S.colpkg", time.localtime(now + second))
        (backups / name).mkdir(parents=True)
    for _ in range(2):
        assert "backup failed" in client.error("create_deck", deck_name="New")
    shutil.rmtree(backups)
    bridge.ask(collection.data_folder, bridge.LET_GO, DEADLINE)
    client.call("create_deck", deck_name="New")
    assert len(list(backups.iterdir())) == 1


def test_a_collection_that_is_too_new_is_explained(collection, client):
    with closing(sqlite3.connect(collection.path)) as db, db:
        db.execute("update col set ver = 99")
    assert "too new" in client.error("list_decks")


@pytest.mark.parametrize(
    ("content", "advice"),
    [(b"", "no Anki collection"), (b"notes " * 999, "not an Anki collection")],
)
def test_a_file_that_is_no_collection_is_left_as_it_is(collection, client, content, advice):
    collection.path.write_bytes(content)
    assert advice in client.error("list_decks")
    assert collection.path.read_bytes() == content


def test_a_collection_that_was_moved_away_is_not_made_anew(collection, client):
    client.call("list_decks")
    bridge.ask(collection.data_folder, bridge.LET_GO, DEADLINE)
    collection.path.unlink()
    assert str(collection.path) in client.error("list_decks")
    assert not collection.path.exists()
