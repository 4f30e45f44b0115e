"""`cardwright doctor`, and installing the add-on from the command line."""

import json
import re
import socket
import sys

import pytest

from support.program import listen, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's settings folders")


@pytest.fixture
def cardwright(collection, tmp_path):
    collection.set_profile()
    collection.configure(port=0)
    unset = dict.fromkeys(["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"])
    home = {"HOME": tmp_path, "ANKI_BASE": collection.base, **unset}
    return lambda *arguments, **env: run(*arguments, env=home | env, input="")


@pytest.fixture
def doctor(cardwright, tmp_path):
    """The report by subject. It must hold nothing private, and fail only on a fault."""

    def examine(*arguments, **env):
        done = cardwright("doctor", *arguments, **env)
        for private in [str(tmp_path), "User 1", "Diary"]:
            assert private not in done.stdout + done.stderr
        assert done.returncode == ("FAULT" in done.stdout)
        rows = re.findall(r"^(ok|note|FAULT) +(.{16})(.*)", done.stdout, re.MULTILINE)
        return {subject.strip(): f"{mark}: {text}" for mark, subject, text in rows}

    return examine


def test_following_the_advice_leads_to_a_clean_report(cardwright, doctor, tmp_path):
    (tmp_path / ".cursor").mkdir()
    for advice in re.findall("`cardwright (.*?)`", str(doctor())):
        assert cardwright(*advice.split()).returncode == 0
    report = doctor()
    assert list(report) == ["Engine", "Collection", "Settings", "Port", "Add-on", "Cursor"]
    assert all(finding.startswith("ok") for finding in report.values())


def test_a_missing_profile_is_a_fault(doctor):
    assert doctor("--profile", "Diary")["Collection"].startswith("FAULT: Not found. Check the name")


def test_a_python_without_anki_is_a_fault(doctor, tmp_path):
    assert doctor(CARDWRIGHT_PYTHON=tmp_path / "python")["Engine"].startswith("FAULT")


def test_a_collection_held_without_the_addon_is_a_fault(doctor, collection):
    with collection.open():
        assert "Install the add-on" in doctor()["Collection"]


def test_broken_settings_are_placed_but_not_quoted(doctor, collection):
    (collection.data_folder / "config.json").write_text('{\n"deck_denylist": "Diary"}')
    assert re.match("FAULT: config.json.* line 2", doctor()["Settings"])


def test_our_own_listener_is_told_from_another_program(doctor, collection):
    with listen("anki", "--collection", collection.path) as address:
        collection.configure(port=int(address.rpartition(":")[2]))
        assert doctor()["Port"].startswith("ok: Cardwright listens")
    with socket.socket() as other_program:
        other_program.bind(("127.0.0.1", 0))
        collection.configure(port=other_program.getsockname()[1])
        assert "used by another program" in doctor()["Port"]


def test_a_client_that_names_a_missing_program_is_a_fault(doctor, tmp_path):
    entry = {"command": str(tmp_path / "gone"), "env": {"KEY": "Diary"}}
    (tmp_path / ".claude.json").write_text(json.dumps({"mcpServers": {"cardwright-anki": entry}}))
    assert re.match("FAULT.*cardwright setup claude-code", doctor()["Claude Code"])


def test_the_addon_is_installed_once_and_removed_alone(cardwright, doctor, collection):
    addons = collection.base / "addons21"
    (addons / "other").mkdir(parents=True)
    cardwright("setup", "--addon", "--dry-run")
    assert not (addons / "cardwright").exists()
    cardwright("setup", "--addon")
    assert "already installed" in cardwright("setup", "--addon").stdout
    (addons / "cardwright/meta.json").write_text('{"disabled": true}')
    assert doctor()["Add-on"].startswith("FAULT: Turned off")
    cardwright("setup", "--addon", "--undo")
    assert [folder.name for folder in addons.iterdir()] == ["other"]
    assert (collection.data_folder / "config.json").exists()


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "powershell"])
def test_completions_know_the_flags(shell):
    assert "toolsets" in run("completions", shell).stdout
