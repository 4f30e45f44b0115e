"""Times the Mochi tools against a stand-in that takes 20 ms a request.

cargo build --release && python bench/mochi.py [PROGRAM]
"""

import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from os import environ
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LATENCY = 0.02
DECKS = 20
RUNS = 5
SEARCHES = 50


class Server:
    """A bare MCP client, so that the times are the program's own."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, **params: Any) -> Any:
        assert self.process.stdout
        self.send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def search(self, scanned: int, **arguments: Any) -> None:
        result = self.call("search_cards", **arguments)
        assert (result["scannedCount"], result["partial"]) == (scanned, False), result

    def peak_memory(self) -> str:
        status = Path(f"/proc/{self.process.pid}/status")
        if not status.exists():
            return "measured on Linux only"
        return f"{int(status.read_text().split('VmHWM:')[1].split()[0]) / 1024:.0f} MB"


@contextmanager
def serve(program: str, account: Any, home: str) -> Iterator[Server]:
    env = environ | account.environment(home)
    pipe = subprocess.PIPE
    with subprocess.Popen([program, "mochi"], env=env, stdin=pipe, stdout=pipe, text=True) as child:
        yield Server(child)


@contextmanager
def account_of(cards: int) -> Iterator[tuple[Any, list[str]]]:
    """Cards of 25 words each, and the vocabulary from its commonest word to its rarest."""
    sys.path.insert(0, str(ROOT / "tests"))
    chance = random.Random(1)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    with import_module("mochi.stand_in").StandIn(latency=LATENCY) as account:
        decks = [account.add_deck(f"Deck {number}") for number in range(DECKS)]
        for number in range(cards):
            text = chance.choices(words, cum_weights=weights, k=25)
            content = f"{' '.join(text[:10])}?\n---\n{' '.join(text[10:])}"
            card = account.add_card(decks[number * DECKS // cards], content, [f"tag{number % 50}"])
            for _ in range(number % 8):
                account.review(card, "2030-01-01T00:00:00.000Z")
        yield account, words


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def report(name: str, times: list[float]) -> None:
    median, slowest = statistics.median(times) * 1000, max(times) * 1000
    print(f"| {name} | {median:.1f} ms | {slowest:.1f} ms | {len(times)} |", flush=True)


def small_account(program: str) -> None:
    scans, batches = [], []
    with account_of(1_500) as (account, words):
        for run in range(RUNS):
            with tempfile.TemporaryDirectory() as home, serve(program, account, home) as server:
                scans.append(seconds(partial(server.search, 1_500, query=words[100])))
                tagging = {"cardIds": list(account.cards)[:50], "tagsToAdd": [f"run{run}"]}
                started = time.perf_counter()
                token = server.call("add_tags_preview", **tagging)["token"]
                applied = server.call("apply_tags_update", token=token, confirmation="confirm tags")
                batches.append(time.perf_counter() - started)
                assert applied["success"]
    report("First search, which scans 1,500 cards", scans)
    report("Tag 50 cards: preview and apply", batches)


def large_account(program: str) -> str:
    with account_of(20_000) as (account, words), tempfile.TemporaryDirectory() as home:
        with serve(program, account, home) as server:
            report(
                "First search, which scans 20,000 cards", [seconds(partial(server.search, 20_000))]
            )
            searches: dict[str, dict[str, Any]] = {
                "a rare word": {"query": words[5_000]},
                "the commonest word": {"query": words[0]},
                "three scattered words": {"query": " ".join(words[10:13])},
                "a misspelt word": {"query": words[300] + "x"},
                "a tag": {"tags": ["tag7"]},
            }
            for name, arguments in searches.items():
                search = partial(server.search, 20_000, **arguments)
                report(
                    f"Fresh mirror of 20,000: {name}", [seconds(search) for _ in range(SEARCHES)]
                )
            memory = server.peak_memory()
        for moment, pause in [("at once", 0), ("a second after it starts", 1)]:
            loads = []
            for _ in range(RUNS):
                with serve(program, account, home) as server:
                    time.sleep(pause)
                    loads.append(seconds(partial(server.search, 20_000, query=words[100])))
            report(f"Fresh mirror of 20,000: a new process's first search, {moment}", loads)
    return memory


def main(program: str = str(ROOT / "target/release/cardwright")) -> None:
    print("| Task | Median | Slowest | Runs |\n|---|---|---|---|")
    small_account(program)
    print(f"\nPeak memory with 20,000 cards: {large_account(program)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
