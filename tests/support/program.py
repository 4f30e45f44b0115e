"""Running the `cardwright` program."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT / "target/debug" / ("cardwright.exe" if sys.platform == "win32" else "cardwright")
PROGRAM = Path(os.environ.get("CARDWRIGHT_BIN", BUILT)).resolve()
DEADLINE = 120


def environment(changes=None):
    """The tests' environment with `changes`, in which None removes a variable."""
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*arguments, env=None, **options):
    """Run the program to its end, and return the completed process with its output as text."""
    return subprocess.run(
        [PROGRAM, *map(str, arguments)],
        env=environment(env),
        capture_output=True,
        encoding="utf-8",
        **{"timeout": DEADLINE, **options},
    )


@contextmanager
def listen(*arguments, env=None):
    """Serve HTTP on a free port, and yield its address: `http://127.0.0.1:PORT`."""
    command = [PROGRAM, *map(str, arguments), "--http", "127.0.0.1:0"]
    process = subprocess.Popen(
        command, env=environment(env), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    try:
        greeting = process.stderr.readline()
        assert "listening on" in greeting, greeting
        threading.Thread(target=process.stderr.read, daemon=True).start()
        yield greeting.split()[-1].removesuffix("/mcp")
    finally:
        process.terminate()
        process.wait(DEADLINE)


def wait_for(condition, deadline=60):
    """Return the first true value of `condition()`."""
    give_up = time.monotonic() + deadline
    while not (value := condition()):
        assert time.monotonic() < give_up, f"still waiting after {deadline} s"
        time.sleep(0.05)
    return value
