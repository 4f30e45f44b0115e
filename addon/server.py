"""Keeps the program's HTTP server running while a profile is open."""

from __future__ import annotations

import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from aqt import mw

from . import notices
from .program import Program, ProgramError

GREETING = "Cardwright is listening on "
# Seconds between attempts to start it.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.25, 10.0


class Server:
    """The server exits when its standard input closes, so it cannot outlive even a killed Anki."""

    def __init__(self, program: Program, collection: Path) -> None:
        self.collection = collection
        self.url: str | None = None
        self.problem = ""
        self._program = program
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._wake = threading.Event()
        self._is_stopped = False
        self._may_warn = True
        threading.Thread(target=self._supervise, daemon=True).start()

    def restart(self) -> None:
        """Start again, with the host and port that are saved now."""
        with self._lock:
            self.url, self.problem = None, ""
            self._may_warn = False  # the dialog shows how it went
            self._wake.set()
            if self._process:
                self._process.kill()
                self._process.wait()

    def report_reopening(self) -> None:
        with self._lock, suppress(OSError, ValueError):  # a new server looks for itself
            if self._process and self._process.stdin:
                os.write(self._process.stdin.fileno(), b"\n")

    def stop(self) -> None:
        self._is_stopped = True
        self.restart()

    def _supervise(self) -> None:
        self._adopt_settings()
        pause = SHORTEST_PAUSE
        while not self._is_stopped:
            try:
                self._serve()
                pause = SHORTEST_PAUSE
            except ProgramError as error:
                self._report(str(error))
                pause = min(pause * 2, LONGEST_PAUSE)
            self._wake.wait(pause)

    def _adopt_settings(self) -> None:
        request = {"collection": self.collection, "addons": mw.addonManager.addonsFolder()}
        try:
            adopted = self._program.ask("adopt", request)
        except ProgramError as error:
            return self._report(str(error))
        if adopted:
            # The old add-on may well hold the port, and this notice says what to do about it.
            self._may_warn = not adopted["enabled"]
            mw.taskman.run_on_main(lambda: notices.announce_adoption(adopted))

    def _serve(self) -> None:
        """Returns when a server that had started has ended."""
        with self._lock:
            if self._is_stopped:
                return
            self._wake.clear()
            self._process = process = self._program.start("addon", "serve", self.collection)
        with process:
            assert process.stderr
            first_line = process.stderr.readline().strip()
            if first_line.startswith(GREETING):
                self.url, self.problem = first_line.removeprefix(GREETING), ""
            for _ in process.stderr:
                pass
            was_listening, self.url = self.url, None
        if not (was_listening or self._wake.is_set()):
            raise ProgramError(first_line or "Cardwright's program stopped as it started.")

    def _report(self, problem: str) -> None:
        self.problem = problem
        if self._may_warn:
            self._may_warn = False
            mw.taskman.run_on_main(lambda: notices.warn_not_serving(problem))
