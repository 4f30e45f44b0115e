"""A note that is open in an editor, with real keystrokes."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import bridge
import pytest

from support.channel import ask, channel_to, execute
from support.program import wait_for
from support.window import BROWSER, MARKS

pytestmark = MARKS

EDITOR = f"{BROWSER}.editor"
SHOWN = """[...document.querySelectorAll('.rich-text-editable')]
    .map(field => field.shadowRoot?.querySelector('anki-editable')?.textContent)"""
FOCUSED = "document.hasFocus() && document.activeElement.shadowRoot?.activeElement?.textContent"
FOCUSED_BOX = "document.activeElement.tagName"


@pytest.fixture(params=["classic", "new"])
def is_new(request, window):
    """Has Anki use each of its editors in turn."""
    is_new = request.param == "new"
    if is_new and not window.run("hasattr(aqt.editor, 'NewEditor')"):
        pytest.skip("this Anki has one editor")
    window.run("mw.col._experiments = {'1': is_new}", is_new=is_new)
    yield is_new
    window.run("mw.col._experiments = {}")


@pytest.fixture
def note(is_new, window, client, create):
    """A note that is open in the browser's editor, with the caret at the end of its front."""
    front = uuid.uuid4().hex
    note = create(front)
    client.call("show_in_anki", note_id=note)
    wait_for(lambda: shown(window) == [front, "back"])
    assert window.run(f"hasattr({EDITOR}, 'nid')") == is_new
    put_caret_in_front(window, BROWSER)
    return note


def put_caret_in_front(window, dialog):
    window.focus(dialog)
    window.run(f"{dialog}.editor.web.setFocus(); {dialog}.editor.web.eval('focusField(0)')")
    front = shown(window, dialog)[0]
    wait_for(lambda: window.page(f"{dialog}.editor.web", FOCUSED) == front)


def shown(window, dialog=BROWSER):
    texts = window.page(f"{dialog}.editor.web", SHOWN)
    return [text and text.replace("\xa0", " ") for text in texts]


def open_dialog(window, action, fields):
    """Returns the Python expression for the window that `action` opens."""
    window.run(f"""
        before = [it for _, it in aqt.dialogs._dialogs.values()]
        {action}
        (opened,) = [it for _, it in aqt.dialogs._dialogs.values() if it and it not in before]
    """)
    wait_for(lambda: shown(window, "opened") == fields)
    put_caret_in_front(window, "opened")
    return "opened"


def commit_back(channel, note, text):
    """Ends a transaction that rewrites the back of a note."""
    sql = "update notes set flds = substr(flds, 1, instr(flds, char(31))) || ? where id = ?"
    execute(channel, sql, text, note)
    ask(channel, bridge.COMMIT, bridge.UNKNOWN_CHANGES)


def await_reload(window):
    window.until("""
        import cardwright
        not cardwright.lifecycle.window._editors._stale and not mw._background_op_count
    """)


@contextmanager
def no_pause_in_typing(window):
    """However slow the machine is, the editor with the focus is not reloaded by itself."""
    window.run("""
        import cardwright
        module, editors = cardwright.reload, cardwright.lifecycle.window._editors
        times = module.TYPING_PAUSE, module.RELOAD_TIMEOUT
        module.TYPING_PAUSE = module.RELOAD_TIMEOUT = 600
    """)
    try:
        yield
    finally:
        window.run("module.TYPING_PAUSE, module.RELOAD_TIMEOUT = times")


def saved(window, note):
    """The note's fields and tags after its editors have been closed."""
    # Anki's `closeAll` would clean the reviewer's Edit window up twice, and show an error.
    editing = "[it for name, (_, it) in aqt.dialogs._dialogs.items() if it and 'Current' in name]"
    window.run(f"for it in {editing}: it.close()")
    window.until(f"not {editing}")
    window.run("aqt.dialogs.closeAll(lambda: None)")
    window.until("aqt.dialogs.allClosed() and not mw._background_op_count")
    front, back, tags = window.run("[*(n := mw.col.get_note(note)).fields, n.tags]", note=note)
    return front.replace("&nbsp;", " "), back, tags


def test_typing_before_and_after_our_edit_to_another_field_is_kept(window, client, note):
    front = shown(window)[0]
    window.xdotool("type", " before")
    client.call("update_note", note_id=note, fields={"Back": "by the assistant"}, tags=["ours"])
    window.xdotool("type", " during")
    wait_for(lambda: shown(window) == [f"{front} before during", "by the assistant"])
    window.xdotool("type", " after")
    wait_for(lambda: shown(window)[0].endswith("after"))
    assert saved(window, note) == (f"{front} before during after", "by the assistant", ["ours"])


def test_the_field_being_typed_in_gets_both_texts_and_neither_twice(window, client, note):
    client.call("update_note", note_id=note, fields={"Front": "rewritten"})
    window.xdotool("type", " typed")
    wait_for(lambda: shown(window)[0] == "rewritten typed")
    await_reload(window)
    assert window.run("mw.col.get_note(note)['Front']", note=note) == "rewritten typed"

    # The editor writes this line break differently.
    client.call("update_note", note_id=note, fields={"Front": "one<br/>two"})
    wait_for(lambda: shown(window)[0] == "onetwo")
    await_reload(window)
    assert saved(window, note)[0].replace("<br/>", "<br>") == "one<br>two"


def test_typing_goes_on_where_it_was_after_our_edit_to_another_field(window, client, note):
    def edit_back(text):
        client.call("update_note", note_id=note, fields={"Back": text})

    front = shown(window)[0]
    window.xdotool("key", "ctrl+Home", "type", "one ")
    edit_back("amid a field")
    wait_for(lambda: shown(window) == [f"one {front}", "amid a field"])
    window.xdotool("type", "two ")
    wait_for(lambda: shown(window)[0] == f"one two {front}")

    window.xdotool("key", "ctrl+shift+x")
    wait_for(lambda: window.page(f"{EDITOR}.web", FOCUSED_BOX) == "TEXTAREA")
    edit_back("in the HTML")
    wait_for(lambda: shown(window)[1] == "in the HTML")
    await_reload(window)
    assert window.page(f"{EDITOR}.web", FOCUSED_BOX) == "TEXTAREA"

    window.xdotool("key", "ctrl+shift+t")
    wait_for(lambda: window.page(f"{EDITOR}.web", FOCUSED_BOX) == "INPUT")
    window.xdotool("type", "half")
    window.run(f"""
        reports, usual = [], {EDITOR}.web._onBridgeCmd
        {EDITOR}.web.page()._bridge.onCmd = lambda it: reports.append(it) or usual(it)
    """)
    edit_back("amid a tag")
    window.until("'cardwright:done' in reports")
    window.xdotool("type", "way")
    wait_for(lambda: window.page(f"{EDITOR}.web", "document.activeElement.value") == "halfway")
    assert saved(window, note) == (f"one two {front}", "amid a tag", ["halfway"])


def test_keys_pressed_during_the_reload_are_held_and_then_typed(window, client, note):
    front = shown(window)[0]
    with no_pause_in_typing(window):
        client.call("update_note", note_id=note, fields={"Back": "by the assistant"})
        window.until("len(editors._reloads)")
        window.run("""
            (reload,) = editors._reloads
            load, reached = reload._load, []
            reload._load, reload._wait_until = lambda: reached.append(True), 0
        """)
        window.until("reached")
        window.xdotool("type", " held")
        window.until("len(reload._held) >= 10")
        window.run("load()")
    wait_for(lambda: shown(window) == [f"{front} held", "by the assistant"])
    assert saved(window, note) == (f"{front} held", "by the assistant", [])


def test_a_word_that_an_input_method_is_composing_is_not_cut_short(window, client, note):
    """Xvfb has no input method, so these are the events that one would send."""
    front = shown(window)[0]
    send = f"QApplication.sendEvent({EDITOR}.web.focusProxy(), event)"
    cursor = "QInputMethodEvent.Attribute(QInputMethodEvent.AttributeType.Cursor, 2, 0)"
    window.run(f"event = QInputMethodEvent('にほ', [{cursor}]); {send}")
    wait_for(lambda: shown(window)[0] == f"{front}にほ")
    with no_pause_in_typing(window):
        client.call("update_note", note_id=note, fields={"Front": f"ours {front}"})
        window.until("len(editors._reloads)")
    window.run("editors._reloads[0]._wait_until = 0; editors.catch_up()")
    assert not window.run("editors.are_reloading()")
    window.run(f"event = QInputMethodEvent(); event.setCommitString('日本'); {send}")
    await_reload(window)
    # With such events Anki keeps the first character of the draft, even without an assistant.
    assert saved(window, note)[0].replace("に", "") == f"ours {front}日本"


def test_typing_goes_on_while_a_long_call_holds_up_the_editors_saves(window, note):
    front = shown(window)[0]
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        for word in (" one", " two", " three"):
            window.xdotool("type", word)
            window.xdotool("sleep", "1")  # long enough for a save to start and be found slow
    wait_for(lambda: shown(window)[0] == f"{front} one two three")
    assert saved(window, note)[0] == f"{front} one two three"


@pytest.mark.parametrize("is_new", ["classic"], indirect=True)
def test_the_browser_can_be_closed_while_its_save_waits_for_a_call(window, note):
    front = shown(window)[0]
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        window.xdotool("type", " typed")
        wait_for(lambda: shown(window)[0] == f"{front} typed")
        window.run(f"browser = {BROWSER}; browser.close()")
        window.until("sip.isdeleted(browser)")
        window.until("not (mw.progress._show_timer and mw.progress._show_timer.isActive())")
    assert saved(window, note)[0] == f"{front} typed"
    assert window.notices() == []


def test_a_save_left_behind_by_an_editor_that_moved_on_is_merged(window, client, create):
    note, other = create("left", deck="Moving on"), create("next", deck="Moving on")
    client.call("show_in_anki", note_id=note)
    wait_for(lambda: shown(window) == ["left", "back"])
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        window.run(f"{EDITOR}.onBridgeCmd('key:0:{note}:left typed')")
        window.run(f"{EDITOR}.set_note(mw.col.get_note({other}))")
        ask(channel, bridge.BEGIN)
        commit_back(channel, note, "by the assistant")
    assert saved(window, note) == ("left typed", "by the assistant", [])


@pytest.mark.parametrize("is_new", ["new"], indirect=True)
def test_saves_that_waited_for_a_call_are_written_in_their_order(window, note):
    front = shown(window)[0]
    window.run(f"{EDITOR}.web.eval('saveNow().then(() => globalThis.isSaved = true)')")
    wait_for(lambda: window.page(f"{EDITOR}.web", "globalThis.isSaved"))
    # Threads that wait together wake in any order. Here the first to come is the last to wake.
    window.run("""
        import cardwright, contextlib, flask, time
        gate, waiting, written, saves = cardwright.lifecycle.gate, [], [], []

        @contextlib.contextmanager
        def wake_first_last(usual=gate._writing):
            waiting.append(number := len(waiting))
            with usual():
                time.sleep(0 if number else 0.5)
                written.extend([number] * flask.has_request_context())
                yield

        def count_saves(request, usual=mw.col._backend.update_notes_raw):
            saves.append(request)
            return usual(request)
    """)
    try:
        with channel_to(window.collection) as channel:
            ask(channel, bridge.LEASE)
            window.run("gate._writing = wake_first_last")
            window.run("mw.col._backend.update_notes_raw = count_saves")
            # As after loading a note, the back's timer is left to save the note as it is.
            script = f"for (const it of ['', 'back']) setFields(['Front', 'Back'], ['{front}', it])"
            window.run(f"{EDITOR}.web.eval(script)", script=script)
            window.until("len(waiting)")
            window.xdotool("type", " before")
            window.until("any(b'before' in save for save in saves)")
            ask(channel, bridge.BEGIN)
            commit_back(channel, note, "by the assistant")
        await_reload(window)
    finally:
        window.run("del gate._writing, mw.col._backend.update_notes_raw")
    assert saved(window, note) == (f"{front} before", "by the assistant", [])
    assert window.run("written[0] == 0 and len(written) > 1"), "the older save came second"


def test_what_is_typed_while_a_save_waits_for_a_call_is_kept(window, note):
    front = shown(window)[0]
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        window.xdotool("type", " before")
        window.xdotool("sleep", "1")  # long enough for a save to start
        ask(channel, bridge.BEGIN)
        commit_back(channel, note, "by the assistant")
        # Without a pause, so that the editor has not saved this when its earlier save returns.
        with ThreadPoolExecutor(1) as pool:
            typing = pool.submit(window.xdotool, "type", "--delay", "150", " during and after")
            wait_for(lambda: "dur" in shown(window)[0])
            channel.send(bridge.RELEASE)
            typing.result()
    await_reload(window)
    assert saved(window, note) == (f"{front} before during and after", "by the assistant", [])


def test_a_note_that_is_opened_during_our_transaction_keeps_both_texts(is_new, window, create):
    note = create(f"opened late {is_new}")
    window.run("browser = aqt.dialogs.open('Browser', mw, search=('nid:1',))")
    window.until("getattr(browser.editor, '_ready', True) and hasattr(browser, '_lastSearchTxt')")
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        ask(channel, bridge.BEGIN)
        window.run("browser.search_for(f'nid:{note}')", note=note)
        wait_for(lambda: shown(window) == [f"opened late {is_new}", "back"])
        put_caret_in_front(window, BROWSER)
        window.xdotool("type", " typed")
        commit_back(channel, note, "by the assistant")
    await_reload(window)
    assert saved(window, note) == (f"opened late {is_new} typed", "by the assistant", [])


@pytest.fixture
def adding(is_new, window, create):
    """The Add window, on an empty Basic note."""
    create(uuid.uuid4().hex)
    window.run("mw.col.decks.select(1)")
    dialog = open_dialog(window, "mw.onAddCard()", ["", ""])
    yield dialog
    window.run(f"{dialog}._close()")


def test_the_add_window_keeps_its_text_and_note_type(is_new, window, client, adding):
    with ThreadPoolExecutor(1) as pool:
        typing = pool.submit(window.xdotool, "type", "--delay", "120", "not added yet")
        wait_for(lambda: shown(window, adding)[0])
        cloze = {"deck": f"Made meanwhile {is_new}", "text": f"{{{{c1::{is_new}}}}}"}
        client.call("create_notes", notes=[cloze])
        typing.result()
    window.until("'Made meanwhile' in mw.form.actionUndo.text()")
    wait_for(lambda: shown(window, adding) == ["not added yet", ""])
    window.focus("mw")
    window.until("import cardwright; not cardwright.lifecycle.window._refresher._timer.isActive()")
    assert shown(window, adding) == ["not added yet", ""]
    assert "Cloze" not in window.page(f"{adding}.editor.web", "document.body.innerText")
    assert is_new or window.run(f"{adding}.editor.note.note_type()['name']") == "Basic"


def test_the_reviewers_edit_window_alone_and_beside_the_browser(is_new, window, client, create):
    front = f"under review {is_new}"
    note = create(front, deck=f"Edited in review {is_new}")
    window.review(f"Edited in review {is_new}")
    client.call("update_note", note_id=note, tags=["ours"])
    window.until("mw.reviewer.card.note().tags == ['ours']")
    editing = open_dialog(window, "mw.onEditCurrent()", [front, "back"])
    window.xdotool("type", " typed")
    client.call("update_note", note_id=note, fields={"Back": "by the assistant"})
    wait_for(lambda: shown(window, editing)[1:] == ["by the assistant"])
    window.focus("mw")
    wait_for(lambda: f"{front} typed" in window.text().replace("\xa0", " "))

    # The browser's editor joins it, on the same note.
    client.call("show_in_anki", note_id=note)
    wait_for(lambda: shown(window) == [f"{front} typed", "by the assistant"])
    await_reload(window)
    put_caret_in_front(window, BROWSER)
    window.xdotool("type", " in")
    with no_pause_in_typing(window):
        client.call("update_note", note_id=note, fields={"Back": "for both"})
        window.until("len(editors._reloads) == 2")
        assert not window.run("any(it.is_running or it.is_done for it in editors._reloads)")
    window.run("for it in editors._reloads: it._wait_until = 0")
    window.xdotool("type", " two")
    both = [f"{front} typed in two", "for both"]
    wait_for(lambda: shown(window) == shown(window, editing) == both)
    assert saved(window, note) == (*both, ["ours"])


def test_steady_typing_survives_a_stream_of_edits(window, client, create, note):
    front, other = shown(window)[0], create(f"other {note}")
    sentence = " the quick brown fox jumps over the lazy dog"
    with ThreadPoolExecutor(1) as pool:
        typing = pool.submit(window.xdotool, "type", "--delay", "120", sentence)
        edits = 0
        while not typing.done():
            edits += 1
            for target in (other, note):
                client.call("update_note", note_id=target, fields={"Back": f"edit {edits}"})
    wait_for(lambda: shown(window) == [front + sentence, f"edit {edits}"])
    assert saved(window, note) == (front + sentence, f"edit {edits}", [])
