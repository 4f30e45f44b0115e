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
OWN_REDRAW = "mw.reset(); mw.deckBrowser.refresh_if_needed(); mw.reviewer.refresh_if_needed()"
# Shows an answer or rates it, as the space bar does, on the deck that has the most to study.
KEEP_STUDYING = """
    decks = mw.col.sched.deck_due_tree().children
    mw.col.decks.select(max(decks, key=lambda it: it.review_count + it.new_count).deck_id)
    mw.moveToState("review")
    studying = QTimer()
    studying.timeout.connect(lambda: mw.state == "review" and mw.reviewer.onEnterKey())
    studying.start(150)
"""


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

        def add_rows() -> None:
            rows = window.run(f"{BROWSER}.table.len()")
            add()
            window.until(f"{BROWSER}.table.len() == {rows + BATCH}")

        def add_twice() -> None:
            add()
            add()

        def redraw() -> None:
            window.run(OWN_REDRAW)

        def measure(title: str, action: Callable[[], None], rounds: int) -> None:
            own = median(_longest(window, redraw) for _ in range(options.rounds))
            ours = [_longest(window, action) for _ in range(rounds)]
            beyond = max(max(ours) - own, 0)
            lines.append([title, *map(figure, [own, median(ours), max(ours), beyond])])
            load.sample()

        measure("Deck list, with the day's backup", add, 1)
        measure("Deck list", add, options.rounds)
        client.call("show_in_anki", query="deck:*")
        window.until(f"{BROWSER}.table.len() and {BROWSER}.editor.web._domDone")
        measure("Browser on every card", add_rows, options.rounds)
        window.run("aqt.dialogs.closeAll(lambda: None)")
        window.until("aqt.dialogs.allClosed()")
        window.run(KEEP_STUDYING)
        measure("Reviewing, two batches in a row", add_twice, options.rounds)
        expect(window.run("studying.stop(); mw.state"), "review", "the screen at the end")
    head = [f"Longest stall, {sample.title}, ms", "Anki's own redraw", f"Adding {BATCH:,}: median"]
    return {"stall": f"{table([*head, 'Worst', 'Worst beyond the redraw'], lines)}\n\n{load}"}
