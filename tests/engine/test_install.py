"""Installing the `anki` wheel on first need."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import program
from support.collection import save_preferences


def list_decks(collection, home, **env):
    arguments = ["anki", "--collection", collection.path, "call", "list_decks"]
    return program.run(*arguments, env={"CARDWRIGHT_PYTHON": None, "CARDWRIGHT_HOME": home, **env})


def attempts(home):
    return [path for path in home.glob("engines/*/*") if path.is_dir()]


def test_two_processes_install_once_after_an_interrupted_attempt(new_collection, tmp_path):
    """Downloads the real wheel, with pip or uv, from the index that the machine is set to use."""
    home = tmp_path / "home"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    interrupted = home / "engines/anki-26.9.3/halfdone/bin"
    interrupted.mkdir(parents=True)
    collections = [new_collection(), new_collection()]
    with ThreadPoolExecutor(2) as pool:
        for run in pool.map(lambda it: list_decks(it, home, PATH=path), collections):
            assert (run.returncode, run.stderr) == (0, "")
    assert len(attempts(home)) == 1
    assert not interrupted.exists()

    collections[0].stop_bridge()
    assert list_decks(collections[0], home, PATH="", HOME=tmp_path).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have more places for Python")
def test_without_python_or_uv_the_error_says_what_to_install(collection, tmp_path):
    run = list_decks(collection, tmp_path / "home", PATH=tmp_path, HOME=tmp_path)
    assert run.returncode == 1
    assert "needs uv (https://docs.astral.sh/uv) or Python 3.10" in run.stderr


def test_a_newer_anki_gets_an_engine_of_its_own_release(collection, tmp_path):
    home = tmp_path / "home"
    collection.set_profile()
    save_preferences(collection.base, "_global", last_run_version=991200)
    run = list_decks(collection, home, PIP_NO_INDEX=1, UV_OFFLINE=1)
    assert "Could not install Anki's engine" in run.stderr
    assert "99.12" in run.stderr
    assert not list(home.glob("engines/*/current"))


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_a_python_without_anki_is_explained(collection, tmp_path):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    run = list_decks(collection, tmp_path, CARDWRIGHT_PYTHON=python)
    assert "CARDWRIGHT_PYTHON must name a Python that has the anki package" in run.stderr
    assert "No module named 'anki'" in run.stderr
