"""The check for real accounts, run against the stand-in."""

import copy
import subprocess
import sys
from pathlib import Path

import pytest

from support.program import PROGRAM, environment


def run_check(env):
    command = [sys.executable, Path(__file__).with_name("live_check.py"), PROGRAM]
    return subprocess.run(command, env=environment(env), capture_output=True, text=True)


@pytest.mark.parametrize("accepts_trash", [True, False])
@pytest.mark.usefixtures("card", "vocabulary")
def test_it_passes_and_touches_nothing_else(account, env, deck, accepts_trash):
    account.reading.accepts_trash = accepts_trash
    before = copy.deepcopy((account.cards, account.decks[deck]))
    ended = run_check(env)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert ("refuses to trash" in ended.stdout) != accepts_trash
    assert (account.cards, account.decks[deck]) == before


def test_it_notices_a_service_that_behaves_otherwise(account, env):
    account.fail("POST cards/.*/attachments/.*", 200)
    ended = run_check(env)
    assert ended.returncode == 1
    assert "attach a picture: FAILED" in ended.stdout
    assert not account.cards
