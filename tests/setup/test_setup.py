"""`cardwright setup` on settings files as people keep them."""

import json
import os
import subprocess
import sys

import pytest
import tomllib

from support.program import PROGRAM

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's settings folders")

FILES = {
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers"),
    "claude-code": (".claude.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".config/Code/User/mcp.json", "servers"),
    "gemini-cli": (".gemini/settings.json", "mcpServers"),
    "lm-studio": (".lmstudio/mcp.json", "mcpServers"),
    "zed": (".config/zed/settings.json", "context_servers"),
}

COMMENTED_JSON = """\
// Zed settings
{
\t"theme": "Solarisé", /* dark */
\t"context_servers": {
\t\t// work only
\t\t"other": {"command": "x", "env": {"KEY": "other-secret"}},
\t},
\t"size": 1.50,
}
"""

COMMENTED_TOML = """\
# Codex settings
model = 'café'  # the fast one

[mcp_servers.other]
command = "x"
env = { KEY = "other-secret" }
"""


@pytest.fixture
def setup(tmp_path):
    def run(*arguments, status=0, **variables):
        done = subprocess.run(
            [PROGRAM, "setup", *arguments],
            env={"HOME": str(tmp_path), **variables},
            cwd=tmp_path,
            input="",
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def settings(tmp_path):
    def write(client, text=None):
        path = tmp_path / FILES[client][0]
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            path.write_bytes(text.encode())
        return path

    return write


def entry(path, client, name="cardwright-anki"):
    parse = tomllib.loads if path.suffix == ".toml" else json.loads
    return parse(path.read_text())[FILES[client][1]][name]


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("client", FILES)
def test_each_client_gets_an_entry_once_and_loses_it_on_undo(setup, settings, tmp_path, client):
    setup(client)
    path = settings(client)
    written = entry(path, client)
    assert os.path.samefile(written["command"], PROGRAM)
    assert written["args"] == ["anki"]
    before = files_under(tmp_path)
    assert "already set up" in setup(client)
    assert files_under(tmp_path) == before
    setup(client, "--undo")
    assert not path.exists()


def test_only_installed_clients_are_touched(setup, settings, tmp_path):
    assert "No client was found" in setup(status=1)
    cursor = settings("cursor")
    assert '"cardwright-anki"' in setup("--dry-run")
    assert files_under(tmp_path) == {}
    setup()
    assert list(files_under(tmp_path)) == [cursor]
    listed = json.loads(setup("--json"))
    assert [client["id"] for client in listed] == list(FILES)
    assert [client["id"] for client in listed if client["configured"]] == ["cursor"]


@pytest.mark.parametrize("mark, line_end", [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("client, text", [("zed", COMMENTED_JSON), ("codex", COMMENTED_TOML)])
def test_everything_else_in_the_file_stays(setup, settings, client, text, mark, line_end):
    text = mark + text.replace("\n", line_end)
    path = settings(client, text)
    assert "other-secret" not in setup(client)
    changed = path.read_bytes().decode()
    assert "cardwright-anki" in changed
    assert changed.count("\n") == changed.count(line_end)
    remaining = iter(changed.splitlines(keepends=True))
    assert all(line in remaining for line in text.splitlines(keepends=True))
    assert path.with_name(path.name + ".cardwright-backup").read_bytes().decode() == text
    setup(client, "--undo")
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize(
    "client, text",
    [
        ("cursor", '{"theme":"dark"}'),
        ("cursor", '{"mcpServers": {}}\n'),
        ("codex", 'mcp_servers = { other = { command = "x" } }\n'),
        ("codex", 'mcp_servers.other.command = "x"\n'),
    ],
)
def test_unusual_layouts_come_back_exactly(setup, settings, client, text):
    path = settings(client, text)
    setup(client)
    assert entry(path, client)["args"] == ["anki"]
    setup(client, "--undo")
    assert path.read_text() == text


def test_undo_keeps_what_was_changed_since(setup, settings):
    path = settings("cursor", '{"theme": "dark"}')
    setup("cursor")
    path.write_text(path.read_text().replace("dark", "light"))
    setup("cursor", "--undo")
    assert json.loads(path.read_text()) == {"theme": "light", "mcpServers": {}}


def test_a_moved_program_keeps_the_persons_flags_and_keys(setup, settings):
    old = {"command": "/gone", "args": ["anki", "--read-only"], "timeout": 5}
    path = settings("cursor", json.dumps({"mcpServers": {"cardwright-anki": old}}))
    setup("cursor")
    new = entry(path, "cursor")
    assert os.path.samefile(new["command"], PROGRAM)
    assert new | {"command": "/gone"} == old


@pytest.mark.parametrize(
    "client, text",
    [
        ("cursor", '{"a": "other-secret" "b": 2}'),
        ("cursor", "[]"),
        ("cursor", '{"mcpServers": []}'),
        ("codex", 'a = "other-secret'),
    ],
)
def test_a_broken_file_is_left_alone_and_stops_no_other_client(setup, settings, client, text):
    broken, fine = settings(client, text), settings("zed")
    said = setup(status=1)
    assert f"{broken} cannot be understood" in said
    assert "other-secret" not in said
    assert broken.read_text() == text
    assert entry(fine, "zed")["args"] == ["anki"]


def test_a_linked_file_stays_a_link_with_its_permissions(setup, settings, tmp_path):
    real = tmp_path / "dotfile.json"
    real.write_text("{}")
    real.chmod(0o640)
    link = settings("cursor")
    link.symlink_to(real)
    setup("cursor")
    assert link.is_symlink()
    assert entry(real, "cursor")["args"] == ["anki"]
    assert real.stat().st_mode & 0o777 == 0o640


def test_flags_are_passed_on_with_a_full_path(setup, settings, tmp_path):
    (tmp_path / 'my "cards".anki2').write_text("not opened")
    setup("codex", "--collection", 'my "cards".anki2', "--read-only")
    collection = str(tmp_path / 'my "cards".anki2')
    expected = ["anki", "--collection", collection, "--read-only"]
    assert entry(settings("codex"), "codex")["args"] == expected


def test_mochis_variables_reach_the_client(setup, settings):
    variables = {
        "MOCHI_API_KEY": "made-up-key",
        "MOCHI_API_BASE_URL": "http://127.0.0.1/api",
        "MOCHI_ALLOW_DECK_DELETE": "true",
        "MOCHI_TIMEOUT_SECS": "5",
        "MOCHI_TOKEN_EXPIRY_MINS": "30",
    }
    setup("cursor", "--mochi", **variables)
    assert entry(settings("cursor"), "cursor", "cardwright-mochi")["env"] == variables


def test_a_new_flag_replaces_only_its_own_kind(setup, settings, tmp_path):
    cards = tmp_path / "cards.anki2"
    cards.write_text("not opened")
    for flags, expected in [
        ("--demo --read-only", "--demo --read-only"),
        ("", "--read-only"),
        (f"--collection {cards}", f"--read-only --collection {cards}"),
        ("--toolsets study", f"--read-only --collection {cards} --toolsets study"),
        ("--toolsets media", f"--read-only --collection {cards} --toolsets media"),
        ("--demo", "--read-only --toolsets media --demo"),
    ]:
        setup("cursor", *flags.split())
        assert entry(settings("cursor"), "cursor")["args"] == ["anki", *expected.split()]


def test_giving_the_same_flags_again_changes_nothing(setup):
    setup("cursor", "--read-only", "--toolsets", "study")
    assert "already set up" in setup("cursor", "--read-only", "--toolsets", "study")


@pytest.mark.parametrize("flag", ["--toolsets", "--collection", "--profile"])
def test_an_entry_that_cannot_work_is_not_written(setup, tmp_path, flag):
    setup("cursor", flag, "mistyped", status=1)
    assert files_under(tmp_path) == {}


def test_undo_leaves_the_mochi_key_in_no_file(setup, tmp_path):
    setup("cursor", "--mochi", MOCHI_API_KEY="made-up-key")
    setup("cursor")
    setup("cursor", "--mochi", "--undo")
    assert not any(b"made-up-key" in held for held in files_under(tmp_path).values())


def test_the_mochi_key_is_stored_privately_and_never_shown(setup, settings):
    assert "MOCHI_API_KEY" in setup("cursor", "--mochi", status=1)
    said = setup("--json", "--mochi", MOCHI_API_KEY="made-up-key")
    said += setup("cursor", "--mochi", MOCHI_API_KEY="made-up-key")
    assert "made-up-key" not in said
    path = settings("cursor")
    assert entry(path, "cursor", "cardwright-mochi")["env"] == {"MOCHI_API_KEY": "made-up-key"}
    assert path.stat().st_mode & 0o777 == 0o600
