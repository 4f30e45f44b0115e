"""Hosts a throw-away collection in which a package can be read, so that no Python is needed."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path

from . import bridge


class Scratch:
    """It has an engine of its own, and ends with its one client."""

    has_window = False

    def __init__(self, path: Path, folder: Path) -> None:
        self.backend = bridge.Backend.standalone()
        self._path = path
        self._turn = threading.Lock()
        self._is_open = False
        lock = bridge.claim(folder)
        if lock is None:
            raise bridge.Refusal(f"{path} is in use.")
        self._bridge = bridge.Bridge(folder, lock, self)
        self._bridge.on_hang_up = self._end

    def lend(self, work: Callable[[int], None], create: bool) -> None:
        with self._turn:
            if create and not self._is_open:
                self.backend.open_file(self._path)
                self._is_open = True
            work(0)

    def will_write(self) -> None:
        pass

    def changed(self, changes: bytes) -> None:
        pass

    def answer(self, kind: int, payload: bytes) -> bytes:
        self._end()
        return b""

    def _end(self) -> None:
        with self._turn:
            if self._is_open:
                self._is_open = False
                self.backend.close_collection_raw(b"")
                self._bridge.close()
