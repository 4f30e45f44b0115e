"""A note that is open in an editor, with real keystrokes."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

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
