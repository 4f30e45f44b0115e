"""The real Anki window with the add-on installed, and ways to see and work it."""

import json
import os
import platform
import re
import shutil
import socket
import subprocess
import tempfile
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.collection import Collection
from support.program import DEADLINE, PROGRAM, ROOT, environment, wait_for
from support.run_anki import PROFILE, Addon, Anki, run_anki

BROWSER = "aqt.dialogs._dialogs['Browser'][1]"
# Anki also logs tracebacks of its own, and the stack of any call that was slow.
ADDON_TRACEBACK = r'Traceback \(most recent call last\):\n( .*\n)*  File ".*/addons21/cardwright/'
# Anki is costly, so its tests take turns in one worker.
MARKS = [
    pytest.mark.xdist_group("window"),
    pytest.mark.skipif(
        not (shutil.which("Xvfb") and shutil.which("xdotool")) and os.environ.get("CI") != "true",
        reason="needs the packages in .ci/debian-packages.txt",
    ),
]


@dataclass(frozen=True)
class Window:
    anki: Anki
    puppet: str

    @property
    def collection(self):
        return Collection(self.anki.collection)

    def run(self, source, **values):
        """Run Python inside Anki, with `mw`, `aqt`, Qt's names and `values` at hand."""
        given = "".join(f"{name} = {value!r}\n" for name, value in values.items())
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(DEADLINE)
            connection.connect(self.puppet)
            connection.sendall((given + textwrap.dedent(source)).encode())
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile() as reader:
                reply = json.load(reader)
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def until(self, source, **values):
        return wait_for(lambda: self.run(source, **values))

    def page(self, view, script):
        """The value of JavaScript in the web view that the Python expression `view` names."""
        self.run("got = []")
        # Asked again and again, since a page that is being replaced never answers.
        return self.until(f"{view}.evalWithCallback(script, got.append); got", script=script)[0]

    def text(self):
        """What the main window shows."""
        return self.page("mw.web", "document.body.innerText") or ""

    def review(self, deck):
        """Start reviewing a deck, and return the id of the card that comes up."""
        self.run("mw.col.decks.select(mw.col.decks.id(deck)); mw.moveToState('review')", deck=deck)
        return self.until("mw.reviewer.card and mw.reviewer.card.id")

    def url(self):
        """Where the add-on serves MCP, once it does."""
        return self.until("import cardwright; getattr(cardwright.lifecycle.server, 'url', None)")

    def notices(self):
        return self.run("[b.text() for b in mw.findChildren(QMessageBox) if b.isVisible()]")

    def focus(self, widget):
        """Stands in for the window manager, which Xvfb lacks."""
        self.xdotool("windowfocus", "--sync", str(self.run(f"int({widget}.winId())")))
        self.until(f"QApplication.activeWindow() is {widget}")

    def xdotool(self, *arguments):
        env = environment({"DISPLAY": self.anki.display})
        subprocess.run(["xdotool", *arguments], env=env, check=True, timeout=DEADLINE)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def unpacked_addon(folder, program):
    """The add-on as Anki unpacks it: its program has lost the permission to run."""
    shutil.copytree(ROOT / "addon", folder)
    programs = folder / "bin" / f"linux-{platform.machine()}"
    programs.mkdir(parents=True)
    shutil.copyfile(program, programs / "cardwright")
    return Addon(folder, "cardwright")


@contextmanager
def open_window(base, collection=None, addons=(), before_start=None, probe=False, program=PROGRAM):
    """Start Anki in a new `base` on a copy of `collection`, or again in an old one.

    `before_start` gets the profile's `Collection`. By default it has the server pick a free port.
    """
    profile = Collection(base / PROFILE / "collection.anki2")
    with tempfile.TemporaryDirectory() as scratch:
        puppet, home = f"{scratch}/puppet", base.parent / "home"
        home.mkdir(exist_ok=True)
        addon = unpacked_addon(Path(scratch, "addon"), program)
        prepare = before_start or (lambda profile: profile.configure(port=free_port()))
        with run_anki(
            collection,
            [addon, Path(__file__).with_name("puppet"), *addons],
            base=base,
            probe=probe,
            env={"PUPPET_SOCKET": puppet, "HOME": str(home), "XDG_CONFIG_HOME": str(home)},
            before_start=lambda: prepare(profile),
            timeout=DEADLINE,
        ) as anki:
            yield Window(anki, puppet)
        assert not re.search(ADDON_TRACEBACK, anki.log()), anki.log()
