"""Each package, installed away from the checkout, does the main job."""

import json
import os
import sys
import zipfile

import mcp
import pytest
import tomllib

from support.client import session
from support.program import PROGRAM, ROOT, environment

DIST = ROOT / "target/test-dist"
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]


def the_one(pattern):
    [package] = DIST.glob(pattern)
    return package


def connect(command, *arguments, env=None):
    server = mcp.StdioServerParameters(
        command=str(command), args=list(map(str, arguments)), env=environment(env), cwd="/"
    )
    return session(server, {"read_timeout_seconds": 600})


def add_and_find(client):
    created = client.call("create_notes", notes=[{"deck": "Sea", "front": "tide", "back": "潮"}])
    assert [note["id"] for note in client.call("search_notes", query="潮")] == created["created"]


@pytest.mark.timeout(900)
def test_the_wheel_installs_its_own_engine_and_works(execute, collection, tmp_path):
    execute(sys.executable, "-m", "venv", "venv")
    execute(tmp_path / "venv/bin/pip", "install", "--no-index", the_one("*.whl"))
    fresh = {"CARDWRIGHT_PYTHON": None, "CARDWRIGHT_HOME": tmp_path / "home"}
    program = tmp_path / "venv/bin/cardwright"
    with connect(program, "anki", "--collection", collection.path, env=fresh) as client:
        add_and_find(client)
    collection.check_database()


@pytest.mark.timeout(3000)
def test_cargo_installs_from_git_and_it_works(execute, collection, tmp_path):
    # A repository of its own, since the checkout may be shallow or hold uncommitted work.
    git = ["git", "--git-dir", tmp_path / "source/.git", "--work-tree", ROOT]
    execute("git", "init", "source")
    execute(*git, "add", "--all")
    execute(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--message", "Source")
    # The libraries that the tests were built from serve again.
    built = os.environ.get("CARGO_BUILD_BUILD_DIR", ROOT / "target")
    execute(
        *["cargo", "install", "--locked", "--git", (tmp_path / "source").as_uri(), "cardwright"],
        *["--root", tmp_path, "--debug"],
        env={"CARGO_BUILD_BUILD_DIR": built},
    )
    with connect(tmp_path / "bin/cardwright", "anki", "--collection", collection.path) as client:
        add_and_find(client)


@pytest.fixture
def unpack(execute, node_tools, tmp_path):
    """Unpacks a bundle without its file modes, as Claude Desktop may, and starts it."""

    def start(product, **settings):
        folder = tmp_path / "Claude Extensions"
        with zipfile.ZipFile(the_one(f"cardwright-{product}-*.mcpb")) as bundle:
            bundle.extractall(folder)
        execute(node_tools / "mcpb", "validate", folder / "manifest.json")
        text = (folder / "manifest.json").read_text().replace("${__dirname}", str(folder))
        for name, value in settings.items():
            text = text.replace(f"${{user_config.{name}}}", value)
        manifest = json.loads(text)
        launch = manifest["server"]["mcp_config"]
        env = launch["env"] | {"ANKI_BASE": tmp_path / "Anki2"}
        return manifest, connect(launch["command"], *launch["args"], env=env)

    return start


def test_the_anki_bundle_works_and_its_switch_makes_it_read_only(unpack, collection):
    collection.set_profile()
    with unpack("anki", read_only="false")[1] as client:
        add_and_find(client)
    with unpack("anki", read_only="true")[1] as client:
        assert "read-only" in client.error("create_deck", deck_name="New")


def test_the_mochi_bundle_takes_its_key_as_a_secret(unpack):
    manifest, server = unpack("mochi", read_only="false", api_key="unused")
    assert manifest["user_config"]["api_key"]["sensitive"]
    with server as client:
        assert "list_decks" in client.tool_names()


def test_the_addon_carries_the_program():
    with zipfile.ZipFile(the_one("cardwright.ankiaddon")) as addon:
        [program] = [name for name in addon.namelist() if name.startswith("bin/")]
        assert addon.read(program) == PROGRAM.read_bytes()
        assert json.loads(addon.read("manifest.json"))["package"] == "cardwright"


def test_the_registry_entry_names_this_version():
    entry = json.loads(the_one("server.json").read_text())
    assert entry["version"] == entry["packages"][0]["version"] == VERSION
    assert "@" not in entry["name"]
    assert len(entry["description"]) <= 100
