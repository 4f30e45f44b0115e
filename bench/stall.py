"""How long Anki's window stops answering while notes are added."""

import itertools
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from statistics import median
from typing import Any

from . import machine, support
from .client import Command, Stdio
from .meter import expect
from .options import Options
from .report import Load, figure, table
from .stage import scratch_folder

BATCH = 1_000
# In seconds: the add-on redraws once writes have paused, and the page then loads.
REDRAWING = 1.2
BROWSER = support.window.BROWSER
# What Anki does after an edit of its own; the browser's search stands in for our new rows.
SCREENS = {
    "Deck list": (None, "mw.reset(); mw.deckBrowser.refresh()"),
    "Browser on all notes": ("deck:*", f"mw.reset(); mw.deckBrowser.refresh(); {BROWSER}.search()"),
}


def _longest(window: Any, action: Callable[[], object]) -> float:
    machine.settle([window.anki.process.pid])
    with window.anki.watch_ui() as stall:
        action()
        time.sleep(REDRAWING)
    return float(stall.longest_ms)


def stall(options: Options) -> dict[str, str]:
    sample, load, lines = options.generated(max(options.notes)), Load(), []
    print(f"Watching the window on {sample.title}", file=sys.stderr)
    numbers = itertools.count()
    with ExitStack() as stack:
        base = scratch_folder(stack) / "Anki2"
        opened = support.window.open_window(base, sample.path, probe=True, program=options.program)
        window = stack.enter_context(opened)
        command: Command = [options.program, "anki", "--collection", window.collection.path]
        client = stack.enter_context(Stdio(command))

        def add() -> None:
            fronts = (f"stall {number}" for number in itertools.islice(numbers, BATCH))
            notes = [{"deck": "Stall", "front": front, "back": "an answer"} for front in fronts]
            expect(len(client.apply("create_notes", notes=notes)["created"]), BATCH, "new notes")

        def measure(title: str, redraw: str, rounds: int) -> None:
            own = median(
                _longest(window, lambda: window.run(redraw)) for _ in range(options.rounds)
            )
            ours = [_longest(window, add) for _ in range(rounds)]
            beyond = max(max(ours) - own, 0)
            lines.append([title, *map(figure, [own, median(ours), max(ours), beyond])])
            load.sample()

        measure("Deck list, with the day's backup", SCREENS["Deck list"][1], 1)
        for title, (search, redraw) in SCREENS.items():
            if search:
                client.call("show_in_anki", query=search)
                window.until(f"{BROWSER}.table.len() and {BROWSER}.editor.web._domDone")
            measure(title, redraw, options.rounds)
    head = [f"Longest stall, {sample.title}, ms", "Anki's own redraw", f"Adding {BATCH:,}: median"]
    return {"stall": f"{table([*head, 'Worst', 'Worst beyond the redraw'], lines)}\n\n{load}"}
