"""Keeps Anki's own writes out of our leases.

Anki's worker takes turns with us, but its main thread and media server call the engine directly.
A write of theirs would join our undo step and vanish with our rollback, so it waits here. Their
reads go through, which keeps the window alive.
"""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from anki._backend_generated import RustBackendGenerated

# A call that is not known to leave the collection alone counts as a write. `get_queued_cards`
# builds a queue.
READING_CALL = re.compile(
    r"(get_(?!queued_cards)|search_|render_|all_|strip_|extract_|encode_|decode_|compute_|abort_"
    r"|evaluate_|format_|translate_|i18n_|help_|html_to_|cloze_|compare_|complete_|describe_"
    r"|browser_row_|cards_of_|field_names_|note_fields_|build_search_|join_search_|counts_for_"
    r"|congrats_|studied_|state_is_|sched_timing_|tag_tree|graphs|latest_progress|set_wants_abort"
    r"|sync_status|media_sync_status|check_for_update|download_|new_|default|simulate_|sync_login"
    r"|await_backup_|write_tts_|set_active_browser_columns)"
)
SELECT = re.compile(rb'\{"kind": ?"query", ?"sql": ?"(\s|\\[nt])*select', re.IGNORECASE)
BOUNDARY = re.compile(rb'\{"kind": ?"(begin|commit|rollback)"')

# Gets a request and the engine's call, and returns the reply.
Interceptor = Callable[[bytes, Callable[[bytes], bytes]], bytes]


class CallNumbers(RustBackendGenerated):
    """Each call returns the numbers by which this release knows it."""

    def _run_command(self, service: int, method: int, input: Any) -> Any:
        return service, method


class Gate:
    """Stands in for Anki's native backend. The bridge calls `native`, and so passes freely."""

    def __init__(self, backend: Any) -> None:
        numbers = CallNumbers()
        calls = {
            name: getattr(numbers, name)(b"") for name in dir(numbers) if name.endswith("_raw")
        }
        self._reads = {call for name, call in calls.items() if READING_CALL.match(name)}
        self._get_note, self._update_notes = calls["get_note_raw"], calls["update_notes_raw"]
        self._changed = threading.Condition()
        self._writers = 0  # inside, or waiting to enter
        self._note_updates: deque[object] = deque()
        self._in_their_transaction = False
        self.is_shut = False
        self.amend_note_update: Interceptor | None = None
        self.watch_note_read: Interceptor | None = None
        self.native = backend._backend
        backend._backend = self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.native, name)

    def shut(self, timeout: float) -> bool:
        """Succeeds once no write or transaction of Anki's is under way."""
        with self._changed:
            self.is_shut = self._changed.wait_for(
                lambda: not (self._writers or self._note_updates or self._in_their_transaction),
                timeout,
            )
            return self.is_shut

    def open(self) -> None:
        with self._changed:
            self.is_shut = False
            self._changed.notify_all()

    def await_note_updates(self) -> None:
        """Returns once those that have come so far are written."""
        with self._in_order():
            pass

    def command(self, service: int, method: int, request: bytes) -> Any:
        call, run = (service, method), partial(self.native.command, service, method)
        if call == self._get_note and (watch := self.watch_note_read):
            return watch(request, run)
        if call in self._reads:
            return run(request)
        if call == self._update_notes and (amend := self.amend_note_update):
            with self._in_order(), self._writing():
                return amend(request, run)
        with self._writing():
            return run(request)

    def db_command(self, request: bytes) -> Any:
        if SELECT.match(request):
            return self.native.db_command(request)
        with self._writing():
            result = self.native.db_command(request)
            if boundary := BOUNDARY.match(request):
                self._in_their_transaction = boundary[1] == b"begin"
            return result

    @contextmanager
    def _in_order(self) -> Iterator[None]:
        """Each save holds a whole note, so an older one that passed a newer would take it back."""
        turn = object()
        with self._changed:
            self._note_updates.append(turn)
            self._changed.wait_for(lambda: self._note_updates[0] is turn)
        try:
            yield
        finally:
            with self._changed:
                self._note_updates.popleft()
                self._changed.notify_all()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._changed:
            self._writers += 1
            self._changed.wait_for(lambda: not self.is_shut)
        try:
            yield
        finally:
            with self._changed:
                self._writers -= 1
                self._changed.notify_all()
