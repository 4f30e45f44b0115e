"""`sync` with Anki closed, against Anki's own sync server and a second device."""

import pytest


@pytest.fixture
def phone(collection, new_collection, sync_server):
    """The other device, in step with `collection`."""
    collection.add_note("shared", "back")
    sync_server.sign_in(collection)
    sync_server.upload(collection)
    other = new_collection()
    sync_server.download(other)
    return other


def fronts(collection):
    with collection.open() as col:
        return sorted(col.db.list("select sfld from notes"))


def test_notes_and_media_travel_both_ways(collection, phone, client, sync_server):
    phone.add_note("from the phone")
    (phone.media_folder / "phone.png").write_bytes(b"taken there")
    sync_server.sync(phone)
    assert len(client.call("search_notes", query="deck:*")) == 1
    client.call("create_note", model_name="Basic", deck_name="Default", fields={"Front": "ours"})
    (collection.media_folder / "ours.png").write_bytes(b"made here")

    assert client.call("sync") == {"status": "done", "media": "done"}

    assert (collection.media_folder / "phone.png").read_bytes() == b"taken there"
    assert len(client.call("search_notes", query="deck:*")) == 3
    sync_server.sync(phone)
    assert fronts(phone) == fronts(collection) == ["from the phone", "ours", "shared"]
    assert (phone.media_folder / "ours.png").read_bytes() == b"made here"
    collection.check_database()


def test_media_stays_put_if_the_person_turned_it_off(collection, phone, client, sync_server):
    collection.set_profile(syncMedia=False)
    (collection.media_folder / "private.png").write_bytes(b"x")
    assert client.call("sync") == {"status": "done", "media": "turned off in Anki"}
    sync_server.sync(phone)
    assert list(phone.media_folder.iterdir()) == []


def test_a_full_sync_is_reported_and_neither_side_changes(collection, phone, client, sync_server):
    phone.add_note("only on the phone")
    sync_server.upload(phone)
    collection.add_note("only here")
    with collection.open() as col:
        col.mod_schema(check=False)

    outcome = client.call("sync")

    assert outcome["status"] == "full_sync_needed"
    assert "Only the person can choose" in outcome["message"]
    assert fronts(collection) == ["only here", "shared"]
    sync_server.download(phone)
    assert fronts(phone) == ["only on the phone", "shared"]


def test_not_even_an_empty_server_is_overwritten(collection, client, sync_server):
    collection.add_note("first")
    sync_server.sign_in(collection)
    with collection.open() as col:
        col.mod_schema(check=False)
    assert client.call("sync")["status"] == "full_sync_needed"


def test_no_account_and_a_revoked_one_are_both_signed_out(collection, client, sync_server):
    assert client.call("sync")["status"] == "signed_out"
    collection.set_profile(syncKey="revoked", customSyncUrl=sync_server.url)
    assert client.call("sync")["status"] == "signed_out"


def test_a_server_that_is_down_is_an_error(collection, phone, client, sync_server):
    sync_server.stop()
    assert client.error("sync").startswith("Could not sync")


def test_it_is_refused_where_nothing_may_be_written(collection, phone, connect, sync_server):
    phone.add_note("from the phone")
    sync_server.sync(phone)
    assert "--read-only" in connect(collection, "--read-only").error("sync")
    collection.configure(global_permissions={"write": False})
    assert "global_permissions.write" in connect(collection).error("sync")
    assert fronts(collection) == ["shared"]


def test_a_read_only_server_still_fetches_when_asked_to(collection, phone, connect, sync_server):
    phone.add_note("from the phone")
    sync_server.sync(phone)
    client = connect(collection, "--read-only", "--auto-sync")
    assert len(client.call("search_notes", query="deck:*")) == 2


def test_automatic_sync_takes_no_write_that_a_full_sync_would_discard(collection, phone, connect):
    with collection.open() as col:
        col.mod_schema(check=False)
    client = connect(collection, "--auto-sync")
    assert "needs a full sync" in client.error("create_deck", deck_name="Doomed")
    assert len(client.call("list_decks")) == 1
