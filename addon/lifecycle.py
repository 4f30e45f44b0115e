"""Takes each collection over just before Anki opens it, and gives it up once Anki has closed it.

Anki's hooks come too late for the first and too early for the second, so its methods are wrapped.
"""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from aqt import gui_hooks, mw
from aqt.qt import sip

from . import bridge
from .gate import Gate
from .host import Window
from .pages import guard_pages
from .patching import surround
from .program import Program
from .server import Server
from .worker import Worker

# Seconds; longer than a bridge on the wheel may take to quit.
HANDOVER_TIMEOUT = 15.0


class Lifecycle:
    def __init__(self) -> None:
        self.program = Program()
        self.gate = Gate(mw.backend)
        self.worker = Worker()
        self.window: Window | None = None
        self.server: Server | None = None
        surround(mw, "loadCollection", self._load)
        surround(mw, "_unloadCollection", self._unload)
        surround(mw.backend, "import_collection_package", _restore_backup)
        surround(mw.progress, "_on_show_timer", self._show_progress)
        guard_pages()
        gui_hooks.collection_will_temporarily_close.append(lambda _: self._set_open(False))
        gui_hooks.collection_did_temporarily_close.append(lambda _: self._set_open(True))

    def _load(self, _old: Callable[[], bool]) -> bool:
        collection = Path(mw.pm.collectionPath())
        with _never_in_ankis_way():
            if lock := _take_over(collection):
                self.window = Window(collection, lock, self.gate, self.worker, self.program)
        if not _old():
            self._release()
            return False
        with _never_in_ankis_way():
            mw.pm.save()  # Cardwright finds the profile in use, and Anki's version, there
            self._set_open(True)
            if self.window:
                self.server = Server(self.program, collection)
        return True

    def _unload(self, _old: Callable[[], None]) -> None:
        with _never_in_ankis_way():
            if self.window:
                self.window.finish_lending()
            if self.server:
                self.server.stop()
        try:
            _old()
        finally:
            self._release()

    def _show_progress(self, _old: Callable[[], None]) -> None:
        """An editor's save that waits for us must not raise a dialog, which would eat typing."""
        timer, is_editing = mw.progress._show_timer, hasattr(mw.app.activeWindow(), "editor")
        if mw.progress._win and sip.isdeleted(mw.progress._win):
            return  # its window was closed while the save waited, which Anki does not expect
        if timer and is_editing and self.window and self.window.is_delaying_anki():
            timer.start(100)
        else:
            _old()

    def _set_open(self, is_open: bool) -> None:
        if self.window:
            self.window.set_open(is_open)
        if is_open and self.server:
            self.server.report_reopening()

    def _release(self) -> None:
        window, self.window, self.server = self.window, None, None
        if window:
            window.close()


def _restore_backup(*, _old: Callable[..., None], **request: str) -> None:
    """Anki swaps the file while it is closed, and nobody else may have it open then."""
    lock = None
    with _never_in_ankis_way():
        lock = _take_over(Path(request["col_path"]))
    with lock or nullcontext():
        _old(**request)


def _take_over(collection: Path) -> BinaryIO | None:
    """Has the bridge on the wheel, if there is one, finish its lease and quit."""
    folder = collection.with_suffix(".cardwright")
    deadline = time.monotonic() + HANDOVER_TIMEOUT
    while not (lock := bridge.claim(folder)) and time.monotonic() < deadline:
        bridge.ask(folder, bridge.QUIT, HANDOVER_TIMEOUT)
        time.sleep(0.005)
    return lock


@contextmanager
def _never_in_ankis_way() -> Iterator[None]:
    try:
        yield
    except Exception:
        print(f"Cardwright: {traceback.format_exc()}")
