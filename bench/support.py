"""What the benchmark borrows from the tests."""

import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "crates/engine")]

collection = import_module("support.collection")
make_collection = import_module("support.make_collection")
program = import_module("support.program")
run_anki = import_module("support.run_anki")
sync_server = import_module("support.sync_server")
window = import_module("support.window")
