"""Tests of what `cargo xtask dist` builds. Run them with `cargo xtask test-dist`."""

import subprocess
from pathlib import Path

import pytest

from support.program import environment


@pytest.fixture
def execute(tmp_path):
    """Runs a command away from the checkout, and returns its output. It must succeed."""

    def run(*command, env=None):
        done = subprocess.run(
            list(map(str, command)),
            cwd=tmp_path,
            env=environment(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def node_tools():
    return Path(__file__).parent / "node_modules/.bin"
