"""`show_in_anki`, `get_anki_view` and `sync` with Anki open."""

from concurrent.futures import ThreadPoolExecutor

from support.program import wait_for
from support.sync_server import PASSWORD, USER
from support.window import BROWSER, MARKS

pytestmark = MARKS


def test_without_a_window_both_tools_say_so(collection, connect):
    client = connect(collection)
    assert client.call("get_anki_view") == {"screen": "closed"}
    assert "Anki is not open" in client.error("show_in_anki", query="deck:*")


def test_the_browser_opens_on_a_search_and_then_on_a_note(window, client, create):
    notes = [create(f"shown {n}") for n in range(3)]
    assert client.call("show_in_anki", query="shown")["notes"] == 3
    window.until(f"{BROWSER}.table.len() == 3")
    client.call("show_in_anki", note_id=notes[1])
    wait_for(lambda: client.call("get_anki_view").get("editing_note_ids") == [notes[1]])
    assert client.call("get_anki_view")["browser"]["selected_note_ids"] == [notes[1]]


def test_a_bad_search_or_note_opens_nothing(window, client):
    assert "search" in client.error("show_in_anki", query='"unclosed').lower()
    assert "Note not found" in client.error("show_in_anki", note_id=1)
    assert window.run("aqt.dialogs.allClosed()")
    assert window.notices() == []


def test_the_card_under_review_is_told_only_within_the_permissions(window, client, create):
    note = create("private question", "private answer", deck="Private")
    card = window.review("Private")
    view = client.call("get_anki_view")
    assert (view["screen"], view["deck"]) == ("review", "Private")
    assert view["card"] == {
        "card_id": card,
        "note_id": note,
        "question": "private question",
        "answer": "private answer",
        "answer_shown": False,
    }

    client.call("show_in_anki", note_id=note)
    window.until(f"{BROWSER}.selected_notes()")
    window.collection.configure(deck_denylist=["Private"])
    hidden = {"screen": "review", "browser": {"selected": 0, "selected_note_ids": []}}
    assert client.call("get_anki_view") == hidden
    assert "Note not found" in client.error("show_in_anki", note_id=note)
    window.collection.configure(global_permissions={"read": False})
    assert "Reading is turned off" in client.error("get_anki_view")


def test_sync_reports_each_outcome_and_asks_nothing(window, client, sync_server, new_collection):
    assert client.call("sync")["status"] == "signed_out"
    window.run(
        """
        mw.pm.set_custom_sync_url(url), mw.pm.set_sync_key(mw.col.sync_login(*account, url).hkey)
        mw.pm.profile["syncMedia"] = True
        mw.col.mod_schema(check=False)
        """,
        url=sync_server.url,
        account=(USER, PASSWORD),
    )
    assert client.call("sync")["status"] == "full_sync_needed"
    assert window.notices() == []

    # The person chooses the side, and calls made meanwhile wait for the collection to reopen.
    window.run("uploaded = []; aqt.sync.full_upload(mw, None, lambda: uploaded.append(True))")
    assert client.call("list_decks")
    window.until("uploaded and not mw.media_syncer.is_syncing()")
    phone = new_collection()
    sync_server.download(phone)
    phone.add_note("from the phone", deck="Phone deck")
    (phone.media_folder / "phone.png").write_bytes(b"taken there")
    sync_server.sync(phone)

    window.run("""
        import threading
        seen = threading.Event()

        def sync_once_seen(*arguments, usual=mw.col.sync_collection):
            seen.wait()
            return usual(*arguments)

        mw.col.sync_collection = sync_once_seen
    """)
    window.focus("mw")  # Anki shows progress only while it has the focus
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(client.call, "sync")
        try:
            window.until("mw.progress._win and mw.progress._win.isVisible()")
        finally:
            window.run("seen.set(); del mw.col.sync_collection")
    assert outcome.result() == {"status": "done", "media": "done"}
    assert (window.collection.media_folder / "phone.png").exists()
    assert len(client.call("search_notes", query="phone")) == 1
    wait_for(lambda: "Phone deck" in window.text())

    window.run("mw.pm.set_sync_key('revoked')")
    assert client.call("sync")["status"] == "signed_out"
    window.run("mw.pm.set_sync_key(None)")
