"""The bridge's host while Anki is open: leases take turns with the tasks of Anki's worker."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import BinaryIO

from aqt import mw

from . import bridge, screen, sync
from .editors import Editors
from .gate import Gate
from .program import Program
from .refresh import Refresher
from .scratch import Scratch
from .threads import T, on_main
from .worker import Worker

# In seconds.
RETRY_PAUSE = 0.02
GATE_TIMEOUT = 0.5
GRACE_BEFORE_CLOSING = 10.0
TIME_TO_CATCH_UP = 0.6


class Window:
    """Serves one collection, from just before Anki opens it until `close`."""

    has_window = True

    def __init__(
        self, collection: Path, lock: BinaryIO, gate: Gate, worker: Worker, program: Program
    ) -> None:
        self.backend = bridge.Backend(gate.native)
        self._gate = gate
        self._worker = worker
        self._turn = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()
        self._is_open = False
        self._lineage = 0
        self._last_lease_ended = 0.0
        self._editors = Editors(gate, self.backend, program)
        self._refresher = Refresher(self._editors, self._is_free)
        self._bridge = bridge.Bridge(collection.with_suffix(".cardwright"), lock, self)

    def set_open(self, is_open: bool) -> None:
        """While the collection is closed, as for a full sync, clients wait."""
        self._lineage = bridge.new_lineage()
        self._is_open = is_open

    def is_delaying_anki(self) -> bool:
        """Whether work of Anki's that is slow now may only have been waiting for us."""
        ended = max(self._last_lease_ended, self._refresher.redrawn_at)
        just_ended = time.monotonic() < ended + TIME_TO_CATCH_UP
        return just_ended or not self._idle.is_set() or self._editors.are_reloading()

    def finish_lending(self) -> None:
        self._is_open = False
        if not self._idle.wait(GRACE_BEFORE_CLOSING):
            self._bridge.hang_up()  # the lease then rolls back
            self._idle.wait(GRACE_BEFORE_CLOSING)

    def close(self) -> None:
        self._is_open = False
        self._refresher.stop()
        self._editors.close()
        self._bridge.close()

    def lend(self, work: Callable[[int], None], create: bool) -> None:
        with self._turn:
            with self._worker.standing_in() as is_at_rest:
                if is_at_rest and self._refresher.is_resting:
                    self._begin()
                    if self._run(work):
                        return
            while True:
                if self._bridge.closed:
                    raise ConnectionError("the profile has closed")
                lease = on_main(lambda: self._submit(work))
                if lease and lease.result():
                    return
                time.sleep(RETRY_PAUSE)

    def will_write(self) -> None:
        self._editors.before_write()

    def changed(self, changes: bytes) -> None:
        self._editors.after_write()
        self._refresher.add(changes)
        if self._idle.is_set():
            self._refresher.wake()

    def answer(self, kind: int, payload: bytes) -> bytes:
        if kind != bridge.ASK_HOST:
            raise bridge.Refusal("Anki has the collection open.")
        request = json.loads(payload)
        if request["action"] == "sync":
            result = sync.sync(self, self._when_open)
        elif request["action"] == "scratch":
            Scratch(Path(request["collection"]), Path(request["folder"]))
            return b"null"
        elif request["action"] == "await_backup":
            self.backend.await_backup_completion_raw(b"")
            return b"true"
        elif request["action"] == "browse":
            result = self._when_open(lambda: screen.browse(request["search"], request["select"]))
        else:
            result = self._when_open(screen.describe)
        return json.dumps(result).encode()

    def _when_open(self, action: Callable[[], T]) -> T:
        """Run `action` on the main thread, once Anki is neither busy nor closing."""
        with self._turn:
            while not (
                result := on_main(lambda: [action()] if self._is_free() and mw.isEnabled() else [])
            ):
                if self._bridge.closed:
                    raise ConnectionError("the profile has closed")
                time.sleep(RETRY_PAUSE)
            return result[0]

    def _is_free(self) -> bool:
        """If not, the main thread could freeze on the engine's lock for a whole sync."""
        return self._is_open and self._idle.is_set() and not mw.progress.busy()

    def _submit(self, work: Callable[[int], None]) -> Future[bool] | None:
        self._refresher.run_if_due()  # or a busy client would put it off for ever
        if not self._is_open or self._editors.are_reloading():
            return None
        if mw.state == "review" and mw.progress.busy():
            return None  # the main thread is about to fetch a card, and would freeze for the lease
        self._begin()
        return mw.taskman.run_in_background(lambda: self._run(work))

    def _begin(self) -> None:
        self._editors.before_lease()
        self._idle.clear()

    def _run(self, work: Callable[[int], None]) -> bool:
        try:
            if not (self._is_open and self._gate.shut(GATE_TIMEOUT)):
                return False
            work(self._lineage)
            return True
        finally:
            self._gate.open()
            self._last_lease_ended = time.monotonic()
            self._idle.set()
            self._refresher.wake()
