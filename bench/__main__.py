"""Times Cardwright's Anki tools. docs/performance.md describes the method."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from . import machine, report
from .compare.entrants import PEER_FOLDERS
from .compare.part import compare
from .compare.rows import ROWS
from .footprint import growth, start_up
from .options import Options
from .profile import profile
from .stall import stall
from .support import ROOT
from .tools.part import every_tool

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "cardwright-bench")


def mochi(options: Options) -> dict[str, str]:
    command = [sys.executable, str(ROOT / "bench/mochi.py"), str(options.program)]
    return {"mochi": subprocess.check_output(command, text=True).strip()}


# Each part returns sections of the manual's page, by name.
PARTS: dict[str, Callable[[Options], dict[str, str]]] = {
    "compare": compare,
    "profile": profile,
    "tools": every_tool,
    "start-up": start_up,
    "growth": growth,
    "stall": stall,
    "mochi": mochi,
}


def existing(name: str) -> Path:
    if not Path(name).exists():
        raise argparse.ArgumentTypeError(f"{name} does not exist")
    return Path(name).resolve()


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add, rows = parser.add_argument, ", ".join(row.key for row in ROWS)
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    add("--only", nargs="+", default=[], metavar="NAME", help=f"only these tools, or rows: {rows}")
    add("--notes", nargs="+", type=int, default=[2_000, 100_000], help="default: 2000 100000")
    add("--decks", nargs="+", type=existing, default=[], metavar="APKG", help="real decks")
    add("--seed", type=int, default=1, help="for the collections and the questions")
    add("--rounds", type=int, default=15, help="timed runs of each row (default: 15)")
    add("--program", type=existing, help="default: a fresh release build")
    add("--cache", type=Path, default=CACHE, metavar="FOLDER", help=f"default: {CACHE}")
    add("--write", action="store_true", help="put the figures into docs/performance.md")
    for name, meaning in PEER_FOLDERS.items():
        add(f"--{name}", dest=name, type=existing, metavar="FOLDER", help=meaning)
    given = parser.parse_args()
    if bool(getattr(given, "ankimcp-node")) != bool(getattr(given, "anki-connect")):
        parser.error("--ankimcp-node and --anki-connect go together")
    if min(given.notes) < 2_000 or given.rounds < 1:
        parser.error("it takes at least 2000 notes and 1 round")
    if given.write and given.only:
        parser.error("--write needs whole tables, so leave out --only")
    return given


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / "target/release/cardwright"


def publish(name: str, text: str, write: bool) -> None:
    if name != "chart":
        print(f"\n{text}", flush=True)
    if write and name == "chart":
        report.CHART.write_text(text, "utf-8")
    elif write:
        report.rewrite(report.PAGE, name, text)


def main() -> None:
    given = parse()
    options = Options(
        program=given.program or build(),
        peers={name: folder for name in PEER_FOLDERS if (folder := getattr(given, name))},
        notes=given.notes,
        decks=given.decks,
        only=given.only,
        seed=given.seed,
        rounds=given.rounds,
        cache=given.cache,
    )
    publish("machine", f"{machine.describe()} Seed {options.seed}.", given.write)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CARDWRIGHT_PYTHON=sys.executable, CARDWRIGHT_HOME=home, ANKI_BASE=home)
        for part in given.parts:
            started = time.monotonic()
            for name, text in PARTS[part](options).items():
                publish(name, text, given.write)
            print(f"{part} took {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
