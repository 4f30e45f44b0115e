"""Has an editor load its note afresh without losing a keystroke."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from typing import Any

from anki.errors import NotFoundError
from aqt import mw
from aqt.qt import QApplication, QEvent, QInputMethodEvent, QObject, QWidget, sip

from .gate import Gate
from .screen import open_editors

# In seconds.
TYPING_PAUSE = 1.0
RELOAD_TIMEOUT = 8.0
KEYS = (QEvent.Type.KeyPress, QEvent.Type.KeyRelease, QEvent.Type.InputMethod)
STEP_DONE, NOT_NOW = "cardwright:done", "cardwright:later"
# Given as the field to focus, it leaves the focus and the caret alone.
NO_FIELD = -1

FOCUSED_TEXT = """(() => {
    const read = (store) => { let value; store?.subscribe((it) => value = it)(); return value };
    return read(read(require("anki/NoteEditor").instances[0].focusedField)?.editingArea.content);
})()"""
# Saving would close the box for a tag or a formula, and the next keys would go nowhere.
SAVE = f"""
    const input = document.hasFocus() && document.activeElement.closest("input, textarea");
    if (input && !input.closest(".plain-text-input")) return pycmd("{NOT_NOW}");
    await saveNow(1);
    globalThis.cardwrightText = {FOCUSED_TEXT};
"""
# The field with the focus shows a new text only once it is focused again, at its end.
SHOW_FOCUSED_FIELD = f"""
    let isSame = false;
    try {{ isSame = globalThis.cardwrightText === {FOCUSED_TEXT} }}
    finally {{ if (!isSame) focusField(null) }}
"""


class Composition(QObject):
    """Whether an input method is amid a word in an editor. It may begin one before our write."""

    is_under_way = False

    def follow_focus(self, new: QWidget | None, old: QWidget | None) -> None:
        self.is_under_way = False
        if new and hasattr(new.parent(), "editor"):  # the input of an editor's web view
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QInputMethodEvent):
            self.is_under_way = bool(event.preeditString())
        return False


class Reload(QObject):
    """Waits for a pause in the typing, then has one editor save and load its note afresh."""

    def __init__(self, editor: Any, note_id: int, gate: Gate, composition: Composition) -> None:
        super().__init__()
        self.editor = editor
        self.note_id = note_id
        self.is_running = self.is_done = False
        self._gate = gate
        self._composition = composition
        self._held: list[QEvent | None] = []
        self._next_step: Callable[[], None] | None = None
        self._input = editor.web.focusProxy() if self._is_shown() else None
        self._wait_until = time.monotonic()
        if self._input:
            self._input.installEventFilter(self)
            self._wait_until += TYPING_PAUSE if self._input.hasFocus() else 0

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() in KEYS and self.is_running:
            self._held.append(event.clone())
            return True
        if event and event.type() in (*KEYS, QEvent.Type.MouseButtonPress) and not self.is_running:
            self._wait_until = time.monotonic() + TYPING_PAUSE
        return False

    def awaits_pause(self) -> bool:
        return not (self.is_done or self.is_running) and not self._is_time()

    def advance(self, may_start: bool) -> None:
        if not self._is_shown():  # a page that has been closed never reports
            self.on_report(STEP_DONE)
        if self.is_done or not self._is_time() or not (self.is_running or may_start):
            return
        if self.is_running:
            # The page is not answering. Merging still protects both texts meanwhile.
            self._resume_typing()
            self._wait_until = time.monotonic() + 4 * RELOAD_TIMEOUT
            return
        self.is_running = True
        self._wait_until = time.monotonic() + RELOAD_TIMEOUT
        self._run_script(SAVE, then=self._await_saves)

    def _await_saves(self) -> None:
        mw.taskman.run_in_background(self._gate.await_note_updates, lambda _: self._load())

    def _load(self) -> None:
        if not self.is_running:
            return
        if not self._is_shown() or not mw.col:
            self._finish()
        elif not hasattr(self.editor, "note"):  # the newer editor reads the note by itself
            load = f"await loadNote({{focusTo: {NO_FIELD}}});"
            self._run_script(load + SHOW_FOCUSED_FIELD, then=self._finish)
        else:
            try:
                self.editor.note.load()
                # With any number, the editor would take the focus from the browser's search box.
                self.editor.loadNote(None if self.editor.currentField is None else NO_FIELD)
            except NotFoundError:
                self.editor.set_note(None)
            loaded = 'await require("anki/ui").loaded;'
            self._run_script(loaded + SHOW_FOCUSED_FIELD, then=self._finish)

    def _finish(self) -> None:
        self.is_done = True
        self._resume_typing()
        if self._input and not sip.isdeleted(self._input):
            self._input.removeEventFilter(self)

    def _resume_typing(self) -> None:
        self.is_running, self._next_step = False, None
        held, self._held = self._held, []
        if self._input and not sip.isdeleted(self._input):
            for event in held:
                QApplication.sendEvent(self._input, event)

    def _run_script(self, script: str, then: Callable[[], None]) -> None:
        if not self._is_shown():
            return then()
        self._next_step = then
        report = f"setTimeout(() => pycmd({json.dumps(STEP_DONE)}))"
        self.editor.web.eval(f"(async () => {{{script}}})().finally(() => {report})")

    def on_report(self, message: str) -> None:
        step, self._next_step = self._next_step, None
        if message == NOT_NOW:
            self._wait_until = time.monotonic() + TYPING_PAUSE
            self._resume_typing()
        elif step:
            step()

    def _is_time(self) -> bool:
        return time.monotonic() >= self._wait_until and not self._is_amid_a_word()

    def _is_amid_a_word(self) -> bool:
        """Reloading would end an input method's composition."""
        return self._composition.is_under_way and self._is_shown() and self.editor.web.hasFocus()

    def _is_shown(self) -> bool:
        return (self.editor, self.note_id) in open_editors()
