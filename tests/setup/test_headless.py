"""A machine without Anki signs in, downloads and keeps in step, on Anki's own sync server."""

import json
import os
import socket

import pytest

from support.collection import Collection
from support.program import DEADLINE, run, wait_for
from support.sync_server import PASSWORD, USER


@pytest.fixture
def phone(collection, sync_server):
    collection.add_note("from the phone")
    (collection.media_folder / "phone.png").write_bytes(b"taken there")
    sync_server.upload(collection)
    sync_server.sync(collection)
    return collection


@pytest.fixture
def headless(tmp_path):
    collection = Collection(tmp_path / "server/cards/collection.anki2")
    yield collection
    collection.stop_bridge()


def on(collection, *arguments, **options):
    return run("anki", "--collection", collection.path, *arguments, **options)


def log_in(collection, sync_server, password=PASSWORD):
    return on(collection, "login", USER, "--server", sync_server.url, input=password + "\r\n")


def fronts(collection):
    with collection.open() as col:
        return sorted(col.db.list("select sfld from notes"))


def test_signing_in_downloading_and_signing_out(headless, phone, sync_server):
    assert log_in(headless, sync_server).returncode == 0
    assert on(headless, "download").stdout == "Downloaded 1 note.\n"
    assert fronts(headless) == ["from the phone"]
    assert (headless.media_folder / "phone.png").read_bytes() == b"taken there"
    headless.check_database()

    account = headless.data_folder / "sync-account.json"
    assert PASSWORD not in account.read_text()
    assert os.name == "nt" or account.stat().st_mode & 0o777 == 0o600
    assert json.loads(on(headless, "call", "sync").stdout)["status"] == "done"
    assert on(headless, "logout").stdout == "Signed out.\n"
    assert json.loads(on(headless, "call", "sync").stdout)["status"] == "signed_out"


def test_a_wrong_password_leaves_no_collection(headless, sync_server):
    refused = log_in(headless, sync_server, "wrong")
    assert refused.returncode == 1
    assert "Could not sign in" in refused.stderr
    assert not headless.path.exists()


def test_a_download_never_replaces_notes(new_collection, phone, sync_server):
    other = new_collection()
    other.add_note("only here")
    log_in(other, sync_server)
    assert "has notes" in on(other, "download").stderr
    assert fronts(other) == ["only here"]


@pytest.mark.parametrize("fails_at_first", [False, True])
def test_auto_sync_fetches_before_work_and_sends_after(
    headless, phone, sync_server, connect, tmp_path, fails_at_first
):
    log_in(headless, sync_server)
    on(headless, "download")
    phone.add_note("added later")
    sync_server.sync(phone)

    def finished():
        """Read from the server's log, since a sync by the phone would abort one under way."""
        return (tmp_path / "sync-server/log").read_text().count("/sync/finish")

    client = connect(headless, "--auto-sync", transport="http")
    assert len(client.call("search_notes", query="later")) == 1
    account = headless.data_folder / "sync-account.json"
    signed_in, before = account.read_text(), finished()
    with socket.create_server(("127.0.0.1", 0)) as broken:
        if fails_at_first:
            account.write_text(signed_in.replace(sync_server.url, url_of(broken)))
        client.call("create_notes", notes=[{"deck": "Default", "front": "served", "back": "b"}])
        if fails_at_first:
            broken.settimeout(DEADLINE)
            with broken.accept()[0]:
                account.write_text(signed_in)
    wait_for(lambda: finished() > before)
    sync_server.sync(phone)
    assert "served" in fronts(phone)


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}/"


def test_a_call_from_the_shell_sends_its_change_before_it_ends(headless, phone, sync_server):
    log_in(headless, sync_server)
    on(headless, "download")
    notes = {"notes": [{"deck": "Default", "front": "typed", "back": "b"}]}
    assert on(headless, "--auto-sync", "call", "create_notes", json.dumps(notes)).returncode == 0
    sync_server.sync(phone)
    assert fronts(phone) == ["from the phone", "typed"]
