"""A machine without Anki signs in, downloads and keeps in step, on Anki's own sync server."""

import json
import os

import pytest

from support.collection import Collection
from support.program import run, wait_for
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


def test_auto_sync_fetches_before_work_and_sends_after(headless, phone, sync_server, connect):
    log_in(headless, sync_server)
    on(headless, "download")
    phone.add_note("added later")
    sync_server.sync(phone)

    client = connect(headless, "--auto-sync", transport="http")
    assert len(client.call("search_notes", query="later")) == 1
    client.call("create_notes", notes=[{"deck": "Default", "front": "served", "back": "b"}])
    wait_for(lambda: sync_server.sync(phone) or "served" in fronts(phone))


def test_a_call_from_the_shell_sends_its_change_before_it_ends(headless, phone, sync_server):
    log_in(headless, sync_server)
    on(headless, "download")
    notes = {"notes": [{"deck": "Default", "front": "typed", "back": "b"}]}
    assert on(headless, "--auto-sync", "call", "create_notes", json.dumps(notes)).returncode == 0
    sync_server.sync(phone)
    assert fronts(phone) == ["from the phone", "typed"]
