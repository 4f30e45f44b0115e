"""Lets a lease take the place of Anki's worker while Anki has nothing to do.

Reaching the worker means waking the main thread and then the worker, which takes longer than most
tool calls do.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from aqt import mw

from .patching import surround


class Worker:
    def __init__(self) -> None:
        self._tasks: set[object] = set()
        self._stand_in = threading.Lock()
        surround(mw.taskman, "run_in_background", self._queue)

    @contextmanager
    def standing_in(self) -> Iterator[bool]:
        """Says whether Anki is at rest. If so, its next task waits until the block ends."""
        # The lock comes first here and last in `_queue`, so at least one side sees the other.
        with self._stand_in:
            yield not self._tasks and not mw.progress.busy() and _is_main_thread_waiting()

    def _queue(self, *arguments: Any, _old: Callable[..., Future[Any]], **options: Any) -> Any:
        task = object()
        self._tasks.add(task)
        try:
            if self._stand_in.locked():
                _old(self._await_stand_in)
            outcome = _old(*arguments, **options)
        except BaseException:
            self._tasks.discard(task)
            raise
        outcome.add_done_callback(lambda _: self._tasks.discard(task))
        return outcome

    def _await_stand_in(self) -> None:
        with self._stand_in:
            pass


def _is_main_thread_waiting() -> bool:
    """Otherwise it may be between two writes that belong together."""
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    return (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("aqt", "_run")
