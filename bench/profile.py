"""Where the time of each compared row goes, from timestamps taken inside Anki."""

import json
import shutil
import statistics
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from . import stopwatch
from .compare.entrants import CARDWRIGHT, Field
from .compare.questions import Questions
from .compare.rows import ROWS, Turn
from .meter import Meter
from .options import Options
from .report import Load, figure, table
from .stage import scratch_folder

TOTAL, ENGINE, READS, JOURNAL, LOGIC, TRANSPORT = COLUMNS = (
    "Total",
    "Anki's calls and commit",
    "Our SQL",
    "Journal",
    "Our other work",
    "HTTP and taking a turn",
)
# As in `bridge.py`.
SQL, COMMIT, MERGE = 8, 10, "MergeUndoEntries"


def profile(options: Options) -> dict[str, str]:
    sizes = sorted(options.notes, reverse=True)
    return {"profile": "\n\n".join(_profile(options, notes) for notes in sizes)}


def _profile(options: Options, notes: int) -> str:
    lines, load = [], Load()
    with ExitStack() as stack:
        field = Field(stack, scratch_folder(stack), options.generated(notes))
        log = field.folder / "frames.jsonl"
        field.add_cardwright(options.program, CARDWRIGHT, lambda it: _add_stopwatch(it, log))
        entrant, questions = field.entrants[CARDWRIGHT], Questions(field.library, options.seed)
        for row in (row for row in ROWS if options.wants(row.key)):
            runs = []
            for question in questions.series(options.rounds + 1):
                for contender in (field.library, entrant.contender):
                    contender.plant(question.deck, question.probe)
                entrant.settle()
                entrant.contender.meter.take()
                row.work(Turn(entrant.contender, question, field.library))
                entrant.settle()
                runs.append(_shares(entrant.contender.meter.take(), log))
                log.unlink()
            medians = (statistics.median(run[name] for run in runs[1:]) for name in COLUMNS)
            lines.append([row.title, *(figure(it * 1000) if it else "" for it in medians)])
            load.sample()
    return f"{table([f'{notes:,} notes, ms', *COLUMNS], lines)}\n\n{load}"


def _add_stopwatch(collection: Any, log: Path) -> None:
    addon = collection.base / "addons21/cardwright"
    shutil.copy(stopwatch.__file__, addon)
    with open(addon / "bridge.py", "a") as bridge:
        bridge.write(f"from .stopwatch import time_frames\ntime_frames(Lease, {str(log)!r})\n")


class Frame(NamedTuple):
    start: float
    end: float
    kind: int
    payload: str
    is_chained: bool


def _shares(meter: Meter, log: Path) -> dict[str, float]:
    shares = dict.fromkeys(COLUMNS, 0.0)
    for start, end, logged in map(json.loads, log.read_text().splitlines()):
        if start < meter.first_start:
            continue
        frames = [Frame(*frame) for frame in logged]
        opened, closed = _journal_span(frames)
        served = [frame for frame in frames if not opened < frame.start < closed]
        for frame in served:
            shares[READS if frame.kind == SQL else ENGINE] += frame.end - frame.start
        engine = sum(frame.end - frame.start for frame in served)
        shares[JOURNAL] += closed - opened
        # The bridge can learn of a lease's end after the client has its answer.
        shares[LOGIC] += min(end, meter.last_end) - start - engine - (closed - opened)
    return shares | {TOTAL: meter.seconds, TRANSPORT: meter.seconds - sum(shares.values())}


def _journal_span(frames: list[Frame]) -> tuple[float, float]:
    """Between the last write's merge and the commit, the change is read back and saved."""
    commits = [frame.start for frame in frames if frame.kind == COMMIT]
    pairs = pairwise(frames)
    merges = [it.end for write, it in pairs if write.is_chained and it.payload == MERGE]
    return (merges[-1], commits[-1]) if commits else (0.0, 0.0)
