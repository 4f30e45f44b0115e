"""The Cardwright program that the add-on carries."""

from __future__ import annotations

import json
import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from aqt import mw

NAME = "cardwright.exe" if sys.platform == "win32" else "cardwright"
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}


class ProgramError(Exception):
    """Its text is meant for the person."""


class Program:
    """Runs a copy: unpacking an add-on loses the permission to run, and Windows cannot update a
    folder with a running file. The copy's path never changes, since clients' settings name it."""

    def __init__(self) -> None:
        self._path = Path(mw.pm.base, "cardwright-program", NAME)
        self._lock = threading.Lock()
        self._is_copied = False
        self._environment = dict(os.environ)
        if Path(mw.pm.base) != Path(mw.pm._default_base()).resolve():
            self._environment["ANKI_BASE"] = str(mw.pm.base)

    def start(self, *arguments: str | Path) -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                [self._copy(), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment,
                encoding="utf-8",
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise ProgramError(f"Cardwright's program could not be started: {error}") from error

    def run(self, *arguments: str | Path, given: object = None) -> str:
        """What the program prints. `given` goes to its standard input as JSON."""
        process = self.start(*arguments)
        output, complaint = process.communicate(json.dumps(given, default=str))
        if process.returncode:
            raise ProgramError(complaint.strip() or output.strip() or "Cardwright stopped.")
        return output

    def ask(self, action: str, request: object) -> Any:
        return json.loads(self.run("addon", action, given=request))

    def call(self, collection: Path, tool: str, **arguments: object) -> Any:
        output = self.run("addon", "call", collection, tool, given=arguments)
        return json.loads(output.partition("\n")[0])

    def _copy(self) -> Path:
        with self._lock:
            if not (self._is_copied and self._path.exists()):
                _copy_if_different(_packed_program(), self._path)
                self._is_copied = True
        return self._path


def in_background(
    task: Callable[[], Any], success: Callable[[Any], object], failure: Callable[[str], object]
) -> None:
    """Not on the collection's worker, which the program may need in order to answer."""

    def finish(done: Future[Any]) -> None:
        try:
            result = done.result()
        except ProgramError as error:
            failure(str(error))
        else:
            success(result)

    mw.taskman.run_in_background(task, finish, uses_collection=False)


def _packed_program() -> Path:
    machine = platform.machine().lower()
    folder = Path(__file__).parent / "bin"
    native = folder / f"{SYSTEM}-{PROCESSORS.get(machine, machine)}" / NAME
    # macOS and Windows can run another processor's programs.
    for program in (native, *folder.glob(f"{SYSTEM}-*/{NAME}")):
        if program.exists():
            return program
    raise ProgramError(f"This copy of the add-on has no program for {SYSTEM} on {machine}.")


def _copy_if_different(source: Path, target: Path) -> None:
    def mark(file: Path) -> tuple[int, int]:
        return file.stat().st_size, int(file.stat().st_mtime)

    if target.exists() and mark(target) == mark(source):
        return
    target.parent.mkdir(exist_ok=True)
    draft = target.with_name("new")
    shutil.copy2(source, draft)
    draft.chmod(0o755)
    if sys.platform == "win32" and target.exists():  # a running file can only be renamed
        target.rename(target.with_name(f"old-{time.time_ns()}"))
    draft.replace(target)
    for old in target.parent.glob("old-*"):
        with suppress(OSError):
            old.unlink()
