"""Fixtures for every test: real collections, the real program and the official MCP client."""

import itertools
import os
import shutil
import sys
import time
from contextlib import ExitStack
from functools import cache

import anki.collection
import anki.lang
import pytest

from support import make_collection as generator
from support.client import start
from support.collection import Collection
from support.sync_server import run_sync_server


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test may reach the developer's own profile, settings or accounts."""
    anki.lang.set_lang("en_US")
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("CARDWRIGHT_", "MOCHI_"))]:
            patch.delenv(name)
        patch.setenv("CARDWRIGHT_PYTHON", sys.executable)
        patch.setenv("CARDWRIGHT_HOME", str(home / "cardwright"))
        patch.setenv("ANKI_BASE", str(home / "Anki2"))
        if sys.platform != "win32":
            # Here it is about noon, so Anki's day cannot end during a test.
            patch.setenv("TZ", f"TEST{time.gmtime().tm_hour - 12:+}")
            time.tzset()
        yield


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """`template(notes)` is the path of a collection that is built once, to be copied."""

    @cache
    def build(notes):
        path = tmp_path_factory.mktemp("template") / "collection.anki2"
        if notes:
            generator.make_collection(path, notes)
        else:
            anki.collection.Collection(str(path)).close()
        return path

    return build


@pytest.fixture
def new_collection(template, tmp_path):
    """Makes collections: empty, of so many realistic `notes`, or a `copy_of` a file."""
    numbers = itertools.count(1)
    with ExitStack() as stack:

        def make(notes=0, copy_of=None):
            made = Collection(tmp_path / "Anki2" / f"User {next(numbers)}" / "collection.anki2")
            made.media_folder.mkdir(parents=True)
            shutil.copyfile(copy_of or template(notes), made.path)
            stack.callback(made.stop_bridge)
            return made

        yield make


@pytest.fixture
def collection(new_collection):
    """An empty collection. Override this fixture to give `client` another."""
    return new_collection()


@pytest.fixture
def connect(new_collection):
    """`connect(collection, *flags)` or `connect("mochi", *flags)` starts a server and returns its
    client. It also takes `transport`, `env` and the options of `mcp.Client`."""
    with ExitStack() as stack:

        def open_client(first, *flags, **options):
            command = (
                ["anki", "--collection", first.path] if isinstance(first, Collection) else [first]
            )
            return stack.enter_context(start(*command, *flags, **options))

        yield open_client


@pytest.fixture
def client(collection, connect):
    """A stdio client of `collection`, which stays closed until the first call."""
    return connect(collection)


@pytest.fixture
def sync_server(tmp_path):
    with run_sync_server(tmp_path / "sync-server") as server:
        yield server
