"""Starting the contenders, each on its own copy of the collection and in its own Anki."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from anki.collection import Collection

from .. import machine, support
from ..client import Client, Http, Sse, Stdio
from ..samples import Sample
from ..stage import Setup, anki_open
from . import adapters
from .contender import Contender
from .library import Library
from .questions import HIDDEN_DECK, RULES

LIBRARY, CARDWRIGHT, WITH_RULES = "anki library", "Cardwright", "with rules"
# The folder that each option names.
PEER_FOLDERS = {
    "shivros": "the add-on of shivros/ankimcp",
    "luiz": "the add-on of luiz-santos-it/anki-mcp-addon",
    "ankimcp-addon": "the add-on of ankimcp/anki-mcp-server-addon",
    "ankimcp-node": "the built package of ankimcp/anki-mcp-server; needs --anki-connect and node",
    "anki-connect": "the add-on AnkiConnect",
}
# Seconds after which Cardwright's add-on has begun to redraw Anki's window. Every server rests as
# long, since a processor that has idled answers more slowly.
REDRAW_DELAY = 0.14


@dataclass(frozen=True)
class Entrant:
    contender: Contender
    collection: Path
    pids: Sequence[int] = ()

    def settle(self) -> None:
        """No timed call may overlap what a contender does after answering."""
        time.sleep(REDRAW_DELAY if self.pids else 0)
        machine.settle(self.pids)


class Field:
    """Everything runs until `stack` closes; the collections stay in `folder`."""

    def __init__(self, stack: ExitStack, folder: Path, sample: Sample) -> None:
        self.stack, self.folder, self.sample = stack, folder, sample
        path = sample.copy_to(folder / "library")
        self.library = Library(stack.enter_context(closing(Collection(str(path)))))
        self.entrants = {LIBRARY: Entrant(self.library, path)}

    def add_cardwright(self, program: Path, name: str, setup: Setup = bool) -> None:
        rules, scope = (RULES, f"-deck:{HIDDEN_DECK}") if name == WITH_RULES else ({}, "")
        opened = anki_open(program, self.sample, self.folder / name, rules, setup)
        stage = self.stack.enter_context(opened)
        assert stage.window_port and stage.window_pid
        contender = adapters.Cardwright(self.stack.enter_context(Http(stage.window_port)), scope)
        pids = [stage.window_pid]
        self.entrants[name] = Entrant(contender, stage.collection.path, pids)

    def add_peer(self, name: str, folders: Mapping[str, Path]) -> None:
        """Only the address differs from a peer's own defaults."""
        port = support.window.free_port()
        settings: dict[str, dict[str, object]] = {
            "shivros": {"host": "127.0.0.1", "port": port},
            "luiz": {"port": port},
            "ankimcp-addon": {"http_host": "127.0.0.1", "http_port": port},
            "ankimcp-node": {"webBindAddress": "127.0.0.1", "webBindPort": port},
        }
        folder = folders["anki-connect" if name == "ankimcp-node" else name]
        addon = support.run_anki.Addon(folder, name.replace("-", "_"), settings[name])
        running = support.run_anki.run_anki(self.sample.path, [addon], base=self.folder / name)
        anki = self.stack.enter_context(running)
        support.program.wait_for(lambda: support.window.is_listening(port))

        client: Client
        adapter: type[adapters.Server]
        pids = [anki.process.pid]
        if name == "shivros":
            adapter, client = adapters.Shivros, Http(port)
        elif name == "luiz":
            adapter, client = adapters.Luiz, Sse(port)
        elif name == "ankimcp-addon":
            adapter, client = adapters.AnkiMcpAddon, Http(port, "/")
        else:
            # Its other modes look for updates on the internet.
            command = ["node", str(folders[name] / "bin/ankimcp.js"), "--stdio"]
            env = os.environ | {"ANKI_CONNECT_URL": f"http://127.0.0.1:{port}"}
            adapter, client = adapters.AnkiMcpNode, (node := Stdio(command, env))
            pids.append(node.process.pid)
        contender = adapter(self.stack.enter_context(client))
        self.entrants[name] = Entrant(contender, anki.collection, pids)
