"""A note that is open in an editor, with real keystrokes."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import bridge
import pytest

from support.channel import ask, channel_to
from support.program import wait_for
from support.window import BROWSER, MARKS

pytestmark = MARKS

EDITOR = f"{BROWSER}.editor"
SHOWN = """[...document.querySelectorAll('.rich-text-editable')]
    .map(field => field.shadowRoot?.querySelector('anki-editable')?.textContent)"""
FOCUSED = "document.hasFocus() && document.activeElement.shadowRoot?.activeElement?.textContent"


@pytest.fixture(params=["classic", "new"])
def note(request, window, client, create):
    """A note that is open in the browser's editor, with the caret at the end of its front."""
    is_new = request.param == "new"
    if is_new and not window.run("hasattr(aqt.editor, 'NewEditor')"):
        pytest.skip("this Anki has one editor")
    window.run("mw.col._experiments = {'1': is_new}", is_new=is_new)
    front = uuid.uuid4().hex
    note = create(front)
    client.call("show_in_anki", note_id=note)
    wait_for(lambda: shown(window) == [front, "back"])
    assert window.run(f"hasattr({EDITOR}, 'nid')") == is_new
    window.focus(BROWSER)
    window.run(f"{EDITOR}.web.setFocus(); {EDITOR}.web.eval('focusField(0)')")
    wait_for(lambda: window.page(f"{EDITOR}.web", FOCUSED) == front)
    yield note
    window.run("mw.col._experiments = {}")


def shown(window):
    return [text and text.replace("\xa0", " ") for text in window.page(f"{EDITOR}.web", SHOWN)]


def saved(window, note):
    """The note's fields and tags after the browser has been closed."""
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


def test_the_field_being_typed_in_gets_both_texts(window, client, note):
    client.call("update_note", note_id=note, fields={"Front": "rewritten"})
    window.xdotool("type", " typed")
    wait_for(lambda: shown(window)[0] == "rewritten typed")
    assert saved(window, note)[0] == "rewritten typed"


def test_keys_pressed_during_the_reload_are_held_and_then_typed(window, client, note):
    front = shown(window)[0]
    window.run("""
        import cardwright
        module, editors = cardwright.reload, cardwright.lifecycle.window._editors
        usual = module.TYPING_PAUSE, module.RELOAD_TIMEOUT
        module.TYPING_PAUSE = module.RELOAD_TIMEOUT = 600
    """)
    try:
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
    finally:
        window.run("module.TYPING_PAUSE, module.RELOAD_TIMEOUT = usual")
    wait_for(lambda: shown(window) == [f"{front} held", "by the assistant"])
    assert saved(window, note) == (f"{front} held", "by the assistant", [])


def test_typing_goes_on_while_a_long_call_holds_up_the_editors_saves(window, note):
    front = shown(window)[0]
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        for word in (" one", " two", " three"):
            window.xdotool("type", word)
            window.xdotool("sleep", "1")  # long enough for a save to start and be found slow
    wait_for(lambda: shown(window)[0] == f"{front} one two three")
    assert saved(window, note)[0] == f"{front} one two three"


def test_a_save_left_behind_by_an_editor_that_moved_on_is_merged(window, client, create):
    note, other = create("left", deck="Moving on"), create("next", deck="Moving on")
    client.call("show_in_anki", note_id=note)
    wait_for(lambda: shown(window) == ["left", "back"])
    with channel_to(window.collection) as channel:
        ask(channel, bridge.LEASE)
        window.run(f"{EDITOR}.onBridgeCmd('key:0:{note}:left typed')")
        window.run(f"{EDITOR}.set_note(mw.col.get_note({other}))")
        ask(channel, bridge.BEGIN)
        sql = f"update notes set flds = 'left' || char(31) || 'by the assistant' where id = {note}"
        query = {"kind": "query", "sql": sql, "args": [], "first_row_only": False}
        ask(channel, bridge.SQL, json.dumps(query).encode())
        ask(channel, bridge.COMMIT, bridge.UNKNOWN_CHANGES)
    assert saved(window, note) == ("left typed", "by the assistant", [])


def test_the_reviewers_edit_window_is_looked_after_too(window, client, create):
    note = create("under review", deck="Edited in review")
    window.review("Edited in review")
    client.call("update_note", note_id=note, tags=["ours"])
    window.until("mw.reviewer.card.note().tags == ['ours']")
    window.run("mw.onEditCurrent(); edit = aqt.dialogs._dialogs['EditCurrent'][1]")
    window.focus("edit")
    wait_for(lambda: window.page("edit.editor.web", FOCUSED) == "under review")
    window.xdotool("type", " typed")
    client.call("update_note", note_id=note, fields={"Back": "by the assistant"})
    wait_for(lambda: window.page("edit.editor.web", SHOWN)[1:] == ["by the assistant"])
    window.run("edit.close()")
    window.until("aqt.dialogs.allClosed()")
    assert saved(window, note) == ("under review typed", "by the assistant", ["ours"])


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
