"""Hosts the bridge on the `anki` wheel while Anki is closed.

It opens the collection on demand, closes it when idle, and exits when nobody is connected.
"""

from __future__ import annotations

import glob
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bridge import ASK_HOST, QUIT, Backend, Bridge, Refusal, claim, new_lineage

# In seconds.
IDLE_BEFORE_CLOSING = 1.5
IDLE_BEFORE_EXIT = 3.0
GRACE_BEFORE_QUITTING = 10.0
# These calls close the collection or swap its file.
REPLACING_CALLS = {b"FullUploadOrDownload", b"ExportCollectionPackage", b"ImportCollectionPackage"}
SQLITE_LOCK_BYTES = (512, 1 << 30)  # length and offset
# Anki's own words for a locked collection; the client adds the way out.
OPEN_WITHOUT_ADDON = "Anki already open"


class Wheel:
    has_window = False

    def __init__(self, path: Path) -> None:
        self.backend = Backend.standalone()
        self.backend.after_call = self._after_call
        self.path = path
        self.relocked: list[BinaryIO] = []
        self.turn = threading.Lock()
        self.stirred = threading.Event()
        self.is_open = self.replaced = self.quitting = False
        self.last_used = time.monotonic()
        self.lineage = 0
        self.left_as: object = None

    def lend(self, work: Callable[[int], None], create: bool) -> None:
        with self.turn:
            if self.quitting:
                raise ConnectionError("quitting")
            try:
                if not self.is_open:
                    self._open(create)
                work(self.lineage)
            except BaseException as error:
                if not isinstance(error, Exception):  # after a panic, the engine is unusable
                    os._exit(1)
                raise
            finally:
                self.last_used = time.monotonic()
                if self.replaced:
                    self._close()

    def will_write(self) -> None:
        pass

    def changed(self, changes: bytes) -> None:
        pass

    def answer(self, kind: int, payload: bytes) -> bytes:
        if kind == ASK_HOST:
            raise Refusal("Anki's window is not open. Start Anki, with the Cardwright add-on.")
        if kind == QUIT:
            self.quitting = True
            # Anki is waiting to start. SQLite discards whatever was not committed.
            threading.Timer(GRACE_BEFORE_QUITTING, os._exit, [1]).start()
        with self.turn:
            self._close()
            if kind == QUIT:
                self._exit()
        return b""

    def serve(self, folder: Path, lock: BinaryIO) -> None:
        self.bridge = bridge = Bridge(folder, lock, self)
        bridge.on_hang_up = self.stirred.set
        print("ready", flush=True)
        os.dup2(2, 1)  # whoever started us stops reading now
        while True:
            self.stirred.wait(None if bridge.channels and not self.is_open else 0.1)
            self.stirred.clear()
            with self.turn:
                idle = time.monotonic() - self.last_used
                if idle > IDLE_BEFORE_CLOSING or not bridge.channels:
                    self._close()
                if idle > IDLE_BEFORE_EXIT and not bridge.channels:
                    self._exit()

    def _after_call(self, name: bytes) -> None:
        self.replaced |= name in REPLACING_CALLS
        if name == b"CreateBackup" and sys.platform != "win32":
            import fcntl

            # Closing the file after copying it dropped SQLite's lock, so we take it again.
            with suppress(OSError):
                self.relocked.append(self.path.open("r+b"))
                fcntl.lockf(self.relocked[-1], fcntl.LOCK_EX | fcntl.LOCK_NB, *SQLITE_LOCK_BYTES)

    def _exit(self) -> None:
        self.bridge.close()
        os._exit(0)

    def _open(self, create: bool) -> None:
        if not create and not self.path.is_file():  # Anki would make a new one
            if not self.bridge.card.exists():  # our lock has moved with the folder
                self._exit()
            raise Refusal(f"The collection {self.path} is no longer there.")
        if is_open_elsewhere(self.path):
            raise Refusal(OPEN_WITHOUT_ADDON)
        before = self._file_state()
        self.backend.open_file(self.path)
        self.is_open = True
        self.stirred.set()
        if (self._stamps(), before) != self.left_as:
            self.lineage = new_lineage()

    def _close(self) -> None:
        if not self.is_open:
            return
        stamps = None
        with suppress(Exception):  # a replacing call may have closed it already
            stamps = None if self.replaced else self._stamps()
        with suppress(Exception):
            self.backend.close_collection_raw(b"")
        while self.relocked:
            self.relocked.pop().close()
        self.left_as = (stamps, self._file_state())
        self.is_open = self.replaced = False

    def _stamps(self) -> bytes:
        return self.backend.sql("select mod, scm, usn from col")

    def _file_state(self) -> object:
        with suppress(OSError):
            file = self.path.stat()
            return file.st_ino, file.st_size, file.st_mtime_ns, os.path.exists(f"{self.path}-wal")
        return None


def is_open_elsewhere(path: Path) -> bool:
    """Outside Windows, Anki loses its lock with its first backup, and SQLite would let us in."""
    path = path.resolve()  # SQLite keeps its log beside the real file
    if sys.platform == "win32" or not os.path.exists(f"{path}-wal"):
        return False
    # The log is there while the collection is open, but after a crash too.
    if sys.platform == "darwin":
        found = subprocess.run(["/usr/sbin/lsof", "-t", f"{path}-wal"], capture_output=True)
        return bool(found.stdout)
    for descriptor in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.readlink(descriptor).endswith("-wal") and os.path.samefile(
                descriptor, f"{path}-wal"
            ):
                return True
    return False


def main(collection: Path, folder: Path) -> None:
    for _ in range(10):  # a client that looks for a bridge holds the lock for an instant
        if lock := claim(folder):
            Wheel(collection).serve(folder, lock)
        time.sleep(0.01)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
