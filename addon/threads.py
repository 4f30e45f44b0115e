"""Getting from the bridge's threads onto Anki's main one."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from aqt import mw

T = TypeVar("T")


def on_main(action: Callable[[], T]) -> T:
    """Run `action` on the main thread, and wait for its result or its exception."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(action())
        except Exception as error:
            outcome.set_exception(error)

    mw.taskman.run_on_main(run)
    return outcome.result()
