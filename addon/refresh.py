"""Shows our writes in Anki's windows: between leases, and once for a whole burst."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable

from anki.collection import OpChanges
from anki.errors import NotFoundError
from aqt import mw
from aqt.operations import on_op_finished
from aqt.qt import QTimer, qconnect

from .adding import Adding
from .bridge import UNKNOWN_CHANGES
from .editors import Editors
from .rows import add_new_rows
from .screen import open_browser, open_editors

TICK_MS = 40
# In seconds: how long writes must have paused, and how long they may put a redraw off.
QUIET = 0.08
LONGEST_DELAY = 1.0
SCHEDULE = ("did", "type", "queue", "due", "ivl", "reps")


class Refresher:
    def __init__(self, editors: Editors, is_free: Callable[[], bool]) -> None:
        self._editors = editors
        self._adding = Adding()
        self._is_free = is_free
        self._lock = threading.Lock()
        self._pending: set[bytes] = set()  # encoded `OpChanges`
        self._first_write = self._last_write = 0.0
        self.redrawn_at = 0.0  # in the future while a redraw has work on Anki's worker
        self.is_resting = True  # with nothing left to show, and the timer stopped
        self._is_stopped = False
        self._timer = QTimer(mw)
        self._timer.setInterval(TICK_MS)
        qconnect(self._timer.timeout, self.run_if_due)

    def add(self, encoded: bytes) -> None:
        """Called on any thread, and followed by `wake`."""
        if not encoded:
            return
        with self._lock:
            self._last_write = time.monotonic()
            if not self._pending:
                self._first_write = self._last_write
            self._pending.add(encoded)

    def wake(self) -> None:
        with self._lock:
            if not self._pending or not self.is_resting:
                return
            self.is_resting = False
        mw.taskman.run_on_main(self._start)

    def run_if_due(self) -> None:
        if not self._is_free():
            return
        with self._lock:
            now, changes = time.monotonic(), self._pending
            if now < self._last_write + QUIET and now < self._first_write + LONGEST_DELAY:
                return
            self._pending = set()
        if changes:
            self._redraw(_merged(changes))
            self.redrawn_at = math.inf
            mw.taskman.run_in_background(lambda: setattr(self, "redrawn_at", time.monotonic()))
        # Redrawing runs whatever awaits the main thread, which may have begun the next lease.
        if self._is_free():
            is_behind = self._adding.catch_up() | self._editors.catch_up()
            with self._lock:
                if not is_behind and not self._pending:
                    self._timer.stop()
                    self.is_resting = True

    def stop(self) -> None:
        self._is_stopped = True
        self._timer.stop()

    def _start(self) -> None:
        if not self._is_stopped:
            self._timer.start()

    def _redraw(self, changes: OpChanges) -> None:
        # On `note_text` Anki reloads every editor, and what was being typed there is lost.
        announced = OpChanges()
        announced.CopyFrom(changes)
        announced.note_text = changes.note_text and not open_editors()
        self._adding.withhold(announced)
        # Naming the reviewer as the cause keeps the card under review where it is.
        on_op_finished(mw, announced, mw.reviewer)

        # Anki only dims a window that lacks the focus, but the person is watching it.
        if mw.state == "deckBrowser":
            mw.deckBrowser.refresh_if_needed()
        elif mw.state == "overview":
            mw.overview.refresh_if_needed()
        elif mw.state == "review" and (needed := _changes_to_reviewed_card(changes)):
            mw.reviewer.op_executed(needed, None, focused=True)
            if needed.card:
                mw.reviewer._update_mark_icon()
        if browser := open_browser():
            browser.table.redraw_cells()
            browser.sidebar.refresh_if_needed()
            if changes.note_text:
                browser._renderPreview()
            if changes.browser_table:
                add_new_rows(browser)


def _merged(encoded: set[bytes]) -> OpChanges:
    if UNKNOWN_CHANGES in encoded:
        return OpChanges(**{flag.name: True for flag in OpChanges.DESCRIPTOR.fields})
    return OpChanges.FromString(b"".join(encoded))


def _changes_to_reviewed_card(changes: OpChanges) -> OpChanges | None:
    if not (shown := mw.reviewer.card):
        return None
    try:
        stored = mw.col.get_card(shown.id)
    except NotFoundError:
        return OpChanges(study_queues=True)
    if any(getattr(stored, name) != getattr(shown, name) for name in SCHEDULE):
        return OpChanges(study_queues=True)
    if changes.notetype or stored.note().fields != shown.note().fields:
        return OpChanges(note_text=True)
    # This has the reviewer load its card and note again, without redrawing them.
    is_outdated = stored.flags != shown.flags or stored.note().tags != shown.note().tags
    return OpChanges(card=True) if is_outdated else None
