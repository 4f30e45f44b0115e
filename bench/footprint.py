"""What Cardwright costs besides its answers: start-up, memory, idle time, and how they grow."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from . import machine
from .client import Caller, Shell, Stdio
from .compare.adapters import Cardwright
from .compare.entrants import CARDWRIGHT, Entrant, Field
from .compare.race import Race
from .compare.rows import ROWS
from .meter import WrongAnswer, expect
from .options import Options
from .report import Load, figure, table
from .samples import Sample
from .stage import Stage, anki_closed, scratch_folder

STARTS = 5
GROWTH_NOTES = (35_000, 350_000)
GROWTH_ROUNDS = 5
# In seconds. The bridge lets go of the collection within the first.
LETTING_GO, IDLING = 2.2, 3.0
# The generator plants these words, in falling order of frequency.
WORDS = ["cell", "heart", "enzyme"]
FIRST_ANSWER = "Start to first search result, engine not running, ms"
Readings = Iterator[tuple[str, float]]


def _search(client: Caller, word: str) -> float:
    """All the time on the client's meter once it has the result, in milliseconds."""
    notes = client.call("search_notes", query=word)
    if not notes or not all(word in " ".join(note["fields"].values()) for note in notes):
        raise WrongAnswer(f"the notes found for {word}: {notes!r:.300}")
    return client.meter.take().seconds * 1000


def _cold_start(stage: Stage) -> Readings:
    stage.collection.stop_bridge()
    with Stdio(stage.command) as client:
        tools = client.ask("tools/list")
        yield "Start to `tools/list`, ms", client.meter.seconds * 1000
        size = len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())
        yield f"`tools/list` with {len(tools['tools'])} tools, bytes", size
        yield FIRST_ANSWER, _search(client, WORDS[0])
        yield "Second search, ms", _search(client, WORDS[1])
        yield "Third search, ms", _search(client, WORDS[2])


def _one_off(stage: Stage) -> Readings:
    stage.collection.stop_bridge()
    yield "`call search_notes`, engine not running, ms", _search(Shell(stage.command), WORDS[0])


def _long_session(stage: Stage) -> Readings:
    with Stdio(stage.command) as client:
        ours = client.process.pid
        for word in WORDS:
            _search(client, word)
        for word in WORDS:
            time.sleep(LETTING_GO)
            yield "Search after the engine has let go of the collection, ms", _search(client, word)
        expect(client.call("get_insights")["totalNotes"] > 0, True, "notes in the insights")
        yield "Peak memory after searches and statistics, MB", machine.peak_megabytes(ours)
        yield "Peak memory of Anki's engine, MB", machine.peak_megabytes(stage.bridge_pid)
        time.sleep(LETTING_GO)
        pids = (ours, stage.bridge_pid)
        before = sum(map(machine.cpu_seconds, pids))
        time.sleep(IDLING)
        used = sum(map(machine.cpu_seconds, pids)) - before
        yield "Processor time of both while idle, ms a second", used / IDLING * 1000


def _medians(readings: list[tuple[str, float]]) -> dict[str, float]:
    grouped = defaultdict(list)
    for name, value in readings:
        grouped[name].append(value)
    return {name: median(values) for name, values in grouped.items()}


def start_up(options: Options) -> dict[str, str]:
    load, columns = Load(), {}
    for sample in map(options.generated, options.notes):
        print(f"Starting on {sample.title}", file=sys.stderr)
        with anki_closed(options.program, sample) as stage:
            steps = [_cold_start, _one_off] * STARTS + [_long_session]
            columns[sample.title] = _medians([it for step in steps for it in step(stage)])
        load.sample()
    names = columns[sample.title]
    lines = [[name, *(figure(column[name]) for column in columns.values())] for name in names]
    return {"start-up": f"{table(['Anki closed', *columns], lines)}\n\n{load}"}


def _at_size(options: Options, sample: Sample) -> dict[str, float]:
    print(f"Growing to {sample.title}", file=sys.stderr)
    with ExitStack() as files:
        stage = files.enter_context(anki_closed(options.program, sample))
        figures = {FIRST_ANSWER: _medians([*_cold_start(stage), *_cold_start(stage)])[FIRST_ANSWER]}
        with ExitStack() as running:
            field = Field(running, scratch_folder(files), sample)
            client = running.enter_context(Stdio(stage.command))
            ours = Entrant(Cardwright(client), stage.collection.path)
            race = Race(field.library, field.entrants | {CARDWRIGHT: ours})
            race.run([row for row in ROWS if options.wants(row.key)], GROWTH_ROUNDS, options.seed)
            figures |= {f"{row.title}, ms": it[CARDWRIGHT].ms for row, it in race.results.items()}
            figures["Peak memory, MB"] = machine.peak_megabytes(client.process.pid)
        stage.collection.stop_bridge()
        race.check_writes()
    return figures


def growth(options: Options) -> dict[str, str]:
    load, columns = Load(), {}
    for sample in map(options.generated, GROWTH_NOTES):
        columns[sample.title] = _at_size(options, sample)
        load.sample()
    small, large = columns.values()
    lines = [
        [name, figure(small[name]), figure(large[name]), f"{figure(large[name] / small[name])}×"]
        for name in small
    ]
    return {"growth": f"{table(['Anki closed, stdio', *columns, 'Growth'], lines)}\n\n{load}"}
