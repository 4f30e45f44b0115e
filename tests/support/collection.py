"""Collections on disk, built and checked with the real `anki` library."""

import json
import pickle
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import anki.collection
import bridge
import pytest

from support.program import DEADLINE, ROOT


@dataclass(frozen=True)
class Collection:
    """A closed collection, laid out as a profile: `BASE/NAME/collection.anki2`."""

    path: Path

    @property
    def base(self):
        return self.path.parents[1]

    @property
    def data_folder(self):
        return self.path.with_suffix(".cardwright")

    @property
    def media_folder(self):
        return self.path.with_suffix(".media")

    @contextmanager
    def open(self):
        """Anki's own `Collection`. Cardwright cannot use the file until the block ends."""
        bridge.ask(self.data_folder, bridge.LET_GO, DEADLINE)
        with closing(anki.collection.Collection(str(self.path))) as col:
            yield col

    def add_note(self, *fields, **details):
        """Add one note as the function `add_note` does, and return its id."""
        with self.open() as col:
            return add_note(col, *fields, **details).id

    def import_package(self, path):
        options = anki.collection.ImportAnkiPackageOptions(with_scheduling=True)
        request = anki.collection.ImportAnkiPackageRequest(package_path=str(path), options=options)
        with self.open() as col:
            col.import_anki_package(request)

    def configure(self, **settings):
        """Replace `config.json`."""
        self.data_folder.mkdir(exist_ok=True)
        (self.data_folder / "config.json").write_text(json.dumps(settings), "utf-8")

    def set_profile(self, **values):
        """Make this a profile known to Anki, with values such as `syncKey`."""
        save_preferences(self.base, "_global")
        save_preferences(self.base, self.path.parent.name, **values)

    def check_database(self, but_for=None):
        """Assert that Anki's Check Database finds nothing wrong."""
        with self.open() as col:
            problems = list(col._backend.check_database())
        assert [each for each in problems if not (but_for and but_for in each)] == [], problems

    def bridge_card(self):
        """What the collection's bridge has published, if it has one."""
        try:
            return json.loads((self.data_folder / "bridge.json").read_bytes())
        except FileNotFoundError:
            return None

    def stop_bridge(self):
        bridge.ask(self.data_folder, bridge.QUIT, DEADLINE)


def add_note(col, *fields, deck="Default", notetype="Basic", tags=()):
    """Add a note to an open collection, making its deck if need be, and return it."""
    note = col.new_note(col.models.by_name(notetype))
    note.fields[: len(fields)] = fields
    note.tags = list(tags)
    col.add_note(note, col.decks.id(deck))
    return note


def save_preferences(base, row, **values):
    """Merge values into a row of `prefs21.db`: a profile's, or `_global`."""
    with closing(sqlite3.connect(base / "prefs21.db")) as db, db:
        db.execute("create table if not exists profiles (name text primary key, data blob)")
        stored = db.execute("select data from profiles where name = ?", [row]).fetchone()
        merged = {**(pickle.loads(stored[0]) if stored else {}), **values}
        db.execute("insert or replace into profiles values (?, ?)", [row, pickle.dumps(merged, 4)])


def shared_deck(name):
    """Another person's file from `../shared/decks`. Without that folder the test is skipped."""
    path = ROOT.parent / "shared/decks" / name
    if not path.exists():
        pytest.skip(f"{name} is not in ../shared/decks")
    return path
