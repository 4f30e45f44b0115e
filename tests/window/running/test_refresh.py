"""Our writes show in Anki's windows, and mix safely with Anki's own."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.channel import begin_deleting_all_notes, channel_to
from support.program import wait_for
from support.window import BROWSER, MARKS

pytestmark = MARKS


def test_the_deck_list_and_undo_menu_show_a_write_and_anki_can_undo_it(window, client):
    notes = [{"deck": "Fresh deck", "front": f"fresh {n}", "back": "b"} for n in range(40)]
    client.call("create_notes", notes=notes)
    wait_for(lambda: "Fresh deck" in window.text())
    window.until("mw.form.actionUndo.isEnabled() and '40' in mw.form.actionUndo.text()")
    window.run("mw.undo()")
    wait_for(lambda: client.call("search_notes", query="fresh") == [])


def test_a_burst_of_writes_is_drawn_once(window, create):
    window.run("import cardwright; module = cardwright.refresh")
    window.until("not cardwright.lifecycle.window._refresher._timer.isActive()")
    window.run("""
        def count_redraws(changes, cause):
            redraws.append(changes)

        redraws, times = [], (module.QUIET, module.LONGEST_DELAY)
        module.QUIET = module.LONGEST_DELAY = 600  # a burst, however slow the machine is
        aqt.gui_hooks.operation_did_execute.append(count_redraws)
    """)
    try:
        for number in range(5):
            create(f"burst {number}", deck=f"Burst {number}")
    finally:
        window.run("module.QUIET, module.LONGEST_DELAY = times")
    wait_for(lambda: all(f"Burst {number}" in window.text() for number in range(5)))
    window.run("aqt.gui_hooks.operation_did_execute.remove(count_redraws)")
    assert window.run("len(redraws)") == 1


def test_a_redraw_waits_while_anki_is_busy(window, create):
    window.run("mw.progress.start()")
    try:
        create("while busy", deck="After the wait")
        window.run("import cardwright; cardwright.lifecycle.window._refresher._last_write = 0")
        window.run("cardwright.lifecycle.window._refresher.run_if_due()")
        assert "After the wait" not in window.run("mw.form.actionUndo.text()")
    finally:
        window.run("mw.progress.finish()")
    wait_for(lambda: "After the wait" in window.text())


def test_windows_without_the_focus_are_redrawn_too(window, client, create):
    note = create("before")
    client.call("show_in_anki", query=f"nid:{note}")
    window.focus(BROWSER)
    create("elsewhere", deck="Behind the browser")
    wait_for(lambda: "Behind the browser" in window.text())
    assert window.page("mw.web", "getComputedStyle(document.body).opacity") == "1"

    window.focus("mw")
    client.call("update_note", note_id=note, fields={"Front": "after"})
    window.until(f"""
        model = {BROWSER}.table._model
        model.get_row(model.index(0, 0)).cells[0].text == 'after'
    """)


def test_new_notes_join_the_browser_and_leave_its_selection_alone(window, client, create):
    def rows():
        return window.run("[mw.col.get_card(it).note()['Front'] for it in table._model._items]")

    chosen = [create(front, deck="Browsed") for front in ("row b", "row d")]
    client.call("show_in_anki", query="deck:Browsed")
    window.run(f"table = {BROWSER}.table")
    window.until("table.len() == 2")
    window.run("table.select_all()")
    for front in ("row a", "row c", "row e"):
        create(front, deck="Browsed"), create(f"unsought {front}")
    wait_for(lambda: rows() == ["row a", "row b", "row c", "row d", "row e"])
    assert sorted(window.run("list(table.get_selected_note_ids())")) == chosen
    assert "2 of 5" in window.run(f"{BROWSER}.windowTitle()")


def test_new_rows_above_those_in_view_do_not_scroll_the_browser(window, client):
    def add(numbers):
        notes = [{"deck": "Scrolled", "front": f"line {n:03}"} for n in numbers]
        client.call("create_notes", notes=notes)

    add(range(0, 180, 2))
    client.call("show_in_anki", query="deck:Scrolled")
    window.run(f"table = {BROWSER}.table; view = table._view")
    window.until("table.len() == 90")
    window.run("view.scrollTo(table._model.index(20, 0), view.ScrollHint.PositionAtTop)")
    top_item = "table._model._items[view.rowAt(0)]"
    before = window.run(top_item)
    add(range(1, 180, 18))
    window.until("table.len() == 100")
    assert window.run(f"[view.rowAt(0), {top_item}]") == [23, before]


@pytest.mark.parametrize("screen", ["deckBrowser", "overview"])
@pytest.mark.parametrize("moment", ["counting", "loading"])
def test_a_redraw_under_way_does_not_spoil_a_review_that_starts(window, create, screen, moment):
    front = f"{screen} {moment}"
    create(front, deck=front)
    window.until("front in mw.form.actionUndo.text()", front=front)
    window.run("mw.col.decks.select(mw.col.decks.id(front)); mw.moveToState(screen)", screen=screen)
    window.until("mw.web._domDone and not mw._background_op_count")
    window.run(
        """
        channel = mw.web.page()._bridge

        def start_review_first(message, usual=channel.onCmd):
            channel.onCmd = usual
            mw.moveToState("review")
            return usual(message)

        getattr(mw, screen).refresh()
        if moment == "counting":
            mw.moveToState("review")
        else:
            channel.onCmd = start_review_first
        """,
        moment=moment,
    )
    window.until("mw.state == 'review' and not mw._background_op_count")
    wait_for(lambda: window.text().strip() == front)
    wait_for(lambda: "Show Answer" in window.page("mw.bottomWeb", "document.body.innerText"))


def test_a_review_goes_on_unless_its_own_card_changes(window, client, create):
    first = create("first question", "first answer", deck="Reviewing")
    create("second question", deck="Reviewing")
    card = window.review("Reviewing")
    wait_for(lambda: "first question" in window.text())
    window.run("mw.reviewer._showAnswer()")

    client.call("create_deck", deck_name="Unrelated")
    window.until("'Unrelated' in mw.form.actionUndo.text()")
    assert window.run("[mw.reviewer.card.id, mw.reviewer.state]") == [card, "answer"]

    client.call("update_note", note_id=first, fields={"Back": "corrected answer"})
    wait_for(lambda: "corrected answer" in window.text())

    client.call("suspend_cards", cardIds=[card], suspend=True)
    wait_for(lambda: "second question" in window.text())


def test_the_person_can_rate_a_card_after_the_assistant_has_studied(window, client, create):
    create("theirs", deck="Person")
    create("ours", deck="Assistant")
    card = window.review("Person")
    (due,) = client.call("get_due_cards", deck="Assistant")
    client.call("submit_answer", cardId=due["cardId"], ease=3)
    window.run("mw.reviewer._showAnswer(); mw.reviewer._answerCard(3)")
    window.until("mw.col.get_card(card).reps == 1", card=card)
    assert window.notices() == []


def test_ankis_own_writes_from_any_thread_are_not_lost(window, client):
    window.run("""
        import threading
        written, finished = [], threading.Event()

        def write(source):
            note = mw.col.new_note(mw.col.models.by_name("Basic"))
            note["Front"] = f"by {source} {len(written)}"
            mw.col.add_note(note, 1)
            written.append(note.id)

        def keep_writing():
            while not finished.wait(0.005):
                mw.col.db.transact(lambda: mw.col.db.scalar("select 1"))
                write("thread")

        thread, timer = threading.Thread(target=keep_writing), QTimer()
        timer.timeout.connect(lambda: write("main"))
        thread.start(), timer.start(10)
    """)

    def write_and_undo(number):
        notes = [{"deck": "Mixed", "front": f"mixed {number} {n}", "back": "b"} for n in range(20)]
        change = client.call("create_notes", notes=notes)["change_id"]
        if number % 2:
            client.call("undo_change", change_id=change)

    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(write_and_undo, range(10)))
    finally:
        window.run("finished.set(); timer.stop(); thread.join()")
    assert sorted(window.run("written")) == window.run("sorted(mw.col.find_notes('front:by*'))")
    assert len(client.call("search_notes", query="deck:Mixed", limit=500)) == 100


def test_a_write_of_ankis_waits_for_a_transaction_that_is_then_rolled_back(window, create):
    note = create("untouched")
    with channel_to(window.collection) as channel:
        begin_deleting_all_notes(channel)
        window.run("""
            import threading
            thread = threading.Thread(target=mw.col.set_config, args=["ankis_own", "kept"])
            thread.start()
        """)
        window.until("import cardwright; cardwright.lifecycle.gate._writers")
    window.until("not thread.is_alive()")
    assert window.run("mw.col.get_config('ankis_own')") == "kept"
    assert window.run("mw.col.get_note(note)['Front']", note=note) == "untouched"


def test_ankis_own_writes_go_on_while_the_days_backup_is_packed(window, connect):
    (window.collection.data_folder / "last-backup").unlink(missing_ok=True)
    window.run("""
        import cardwright, threading
        backend, packing = cardwright.lifecycle.window.backend, threading.Event()
        packed = threading.Event()

        def pack_slowly(request, usual=backend.await_backup_completion_raw):
            packing.set(), packed.wait()
            return usual(request)

        backend.await_backup_completion_raw = pack_slowly
    """)
    client = connect(window.collection)
    with ThreadPoolExecutor(1) as pool:
        try:
            write = pool.submit(client.call, "create_deck", deck_name="After the backup")
            window.until("packing.is_set()")
            window.run("mw.col.decks.id('During the backup')")
            assert not window.run("mw.col.decks.id_for_name('After the backup')")
        finally:
            window.run("packed.set(); del backend.await_backup_completion_raw")
        write.result()
    assert (window.collection.data_folder / "last-backup").read_text().isdigit()
