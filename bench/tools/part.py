"""Timing every tool, each way that it can be reached."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from .. import machine, samples, support
from ..client import Caller, Http, Shell, Sse, Stdio
from ..meter import Series
from ..options import Options
from ..report import Load, figure, table
from ..stage import Stage, anki_closed, anki_open, scratch_folder
from . import content, reading, writing  # noqa: F401
from .trial import CASES, Facts, Trial

ROUNDS = 3
# Seconds after which a tool gets no further runs over one transport.
BUDGET = 0.15
SLOW_MS = 400
# The browser, once shown, slows whatever follows.
LAST = ("sync", "show_in_anki")
Timings = dict[str, dict[str, Series]]


def every_tool(options: Options) -> dict[str, str]:
    chosen = [options.generated(notes) for notes in sorted(options.notes, reverse=True)]
    chosen += [samples.imported(options.cache, options.decks)] if options.decks else []
    return {"tools": "\n\n".join(_on_sample(options, sample) for sample in chosen)}


def _on_sample(options: Options, sample: samples.Sample) -> str:
    load, memory = Load(), 0.0
    timings: Timings = {}
    for state in ("closed", "open"):
        print(f"Every tool on {sample.title}, Anki {state}", file=sys.stderr)
        with ExitStack() as stack:
            folder = scratch_folder(stack)
            facts = Facts.of(sample.copy_to(folder / "facts"), options.seed)
            server = stack.enter_context(support.sync_server.run_sync_server(folder / "sync"))

            def sign_in(collection: Any, server: Any = server) -> None:
                if options.wants("sync"):
                    server.sign_in(collection)
                    server.upload(collection)

            stage = stack.enter_context(
                anki_open(options.program, sample, folder / "base", {}, sign_in)
                if state == "open"
                else anki_closed(options.program, sample, sign_in)
            )
            stdio = stack.enter_context(Stdio(stage.command))
            callers = {"stdio": stdio, **dict(_other_callers(stack, stage))}
            for tool in filter(options.wants, _tools(stdio)):
                is_slow = False
                for way, caller in callers.items():
                    helper = stdio if isinstance(caller, Shell) else caller
                    series = timings.setdefault(tool, {})[f"{state}: {way}"] = Series()
                    # A one-off call has nothing to warm up, and a slow tool gains little by it.
                    at_least = 1 if is_slow or helper is not caller else 2
                    while series.wants_more(ROUNDS, BUDGET, at_least):
                        trial = Trial(tool, caller, helper, facts, folder, state == "open")
                        CASES[tool](trial)
                        if trial.reading:
                            series.runs.append(trial.reading)
                        else:
                            series.failure = "–"
                    is_slow |= bool(series.runs) and series.ms > SLOW_MS
                load.sample()
            memory = max(memory, machine.peak_megabytes(stdio.process.pid))
    summary = f"Peak memory after every tool: {figure(memory)} MB. {load}"
    return f"### {sample.title}\n\n{_table(timings)}\n\n{summary}"


def _other_callers(stack: ExitStack, stage: Stage) -> Iterator[tuple[str, Caller]]:
    port = stack.enter_context(stage.listener())
    yield "HTTP", stack.enter_context(Http(port))
    yield "SSE", stack.enter_context(Sse(port))
    yield "`call`", Shell(stage.command)


def _tools(client: Stdio) -> list[str]:
    listed = {tool["name"] for tool in client.ask("tools/list")["tools"]}
    if unmatched := listed ^ CASES.keys():
        sys.exit(f"Each tool needs one case in bench/tools. See to {', '.join(sorted(unmatched))}.")
    return sorted(CASES, key=lambda tool: LAST.index(tool) if tool in LAST else -1)


def _table(timings: Timings) -> str:
    lines = []
    for tool, ways in sorted(timings.items()):
        size = max(series.result_bytes for series in ways.values() if series.runs)
        times = [series.failure or figure(series.ms) for series in ways.values()]
        lines.append([f"`{tool}`", *times, f"{size:,.0f}"])
    return table(["ms", *next(iter(timings.values()), []), "Result bytes"], lines)
