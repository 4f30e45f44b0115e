"""Keeps Anki's own writes out of our leases.

Anki's worker takes turns with us, but its main thread and media server call the engine directly.
A write of theirs would join our undo step and vanish with our rollback, so it waits here. Their
reads go through, which keeps the window alive.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from anki._backend_generated import RustBackendGenerated

# A call that is not known to only read counts as a write. `get_queued_cards` builds a queue.
READING_CALL = re.compile(
    r"(get_(?!queued_cards)|search_|render_|all_|strip_|extract_|encode_|decode_|compute_|abort_"
    r"|evaluate_|format_|translate_|i18n_|help_|html_to_|cloze_|compare_|complete_|describe_"
    r"|browser_row_|cards_of_|field_names_|note_fields_|build_search_|join_search_|counts_for_"
    r"|congrats_|studied_|state_is_|sched_timing_|tag_tree|graphs|latest_progress|set_wants_abort"
    r"|sync_status|media_sync_status|check_for_update|download_)"
)
SELECT = re.compile(rb'\{"kind": ?"query", ?"sql": ?"(\s|\\[nt])*select', re.IGNORECASE)
BOUNDARY = re.compile(rb'\{"kind": ?"(begin|commit|rollback)"')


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
        self._update_notes = calls["update_notes_raw"]
        self._changed = threading.Condition()
        self._is_shut = False
        self._writers = 0  # inside, or waiting to enter
        self._in_their_transaction = False
        self.amend_note_update: Callable[[bytes], bytes] | None = None
        self.native = backend._backend
        backend._backend = self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.native, name)

    def shut(self, timeout: float) -> bool:
        """Succeeds once no write or transaction of Anki's is under way."""
        with self._changed:
            self._is_shut = self._changed.wait_for(
                lambda: not (self._writers or self._in_their_transaction), timeout
            )
            return self._is_shut

    def open(self) -> None:
        with self._changed:
            self._is_shut = False
            self._changed.notify_all()

    def command(self, service: int, method: int, request: bytes) -> Any:
        if (service, method) in self._reads:
            return self.native.command(service, method, request)
        with self._writing():
            if (service, method) == self._update_notes and self.amend_note_update:
                request = self.amend_note_update(request)
            return self.native.command(service, method, request)

    def db_command(self, request: bytes) -> Any:
        if SELECT.match(request):
            return self.native.db_command(request)
        with self._writing():
            result = self.native.db_command(request)
            if boundary := BOUNDARY.match(request):
                self._in_their_transaction = boundary[1] == b"begin"
            return result

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._changed:
            self._writers += 1
            self._changed.wait_for(lambda: not self._is_shut)
        try:
            yield
        finally:
            with self._changed:
                self._writers -= 1
                self._changed.notify_all()
