"""Cardwright on a copy of a collection, with Anki closed or open."""

import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import support
from .client import Command
from .samples import Sample

Setup = Callable[[Any], object]


@dataclass(frozen=True)
class Stage:
    program: Path
    collection: Any  # the tests' `Collection`
    window_pid: int | None = None
    window_port: int | None = None

    @property
    def command(self) -> Command:
        return [self.program, "anki", "--collection", self.collection.path]

    @property
    def bridge_pid(self) -> int:
        return int(self.collection.bridge_card()["pid"])

    @contextmanager
    def listener(self) -> Iterator[int]:
        """The port of the add-on's server, or of one started for the occasion."""
        if self.window_port:
            yield self.window_port
            return
        port = support.window.free_port()
        command: Command = [*self.command, "--http", f"127.0.0.1:{port}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                support.program.wait_for(lambda: support.window.is_listening(port))
                yield port
            finally:
                server.terminate()


def scratch_folder(stack: ExitStack) -> Path:
    folder = tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True)
    return Path(stack.enter_context(folder))


@contextmanager
def anki_closed(program: Path, sample: Sample, setup: Setup = bool) -> Iterator[Stage]:
    with ExitStack() as stack:
        collection = support.collection.Collection(sample.copy_to(scratch_folder(stack) / "Test"))
        stack.callback(collection.stop_bridge)
        setup(collection)
        yield Stage(program, collection)


@contextmanager
def anki_open(
    program: Path, sample: Sample, base: Path, settings: Mapping[str, object], setup: Setup = bool
) -> Iterator[Stage]:
    """Anki's files stay in `base`, a new folder, for checking afterwards."""
    package, addon = base.with_suffix(".ankiaddon"), base.with_suffix(".addon")
    subprocess.run([program, "addon", "pack", package], check=True, stdout=subprocess.DEVNULL)
    with zipfile.ZipFile(package) as archive:
        archive.extractall(addon)
    collection = support.collection.Collection(base / support.run_anki.PROFILE / "collection.anki2")
    port = support.window.free_port()

    def prepare() -> None:
        collection.configure(port=port, **settings)
        setup(collection)

    addons = [support.run_anki.Addon(addon, "cardwright")]
    with support.run_anki.run_anki(sample.path, addons, base=base, before_start=prepare) as anki:
        support.program.wait_for(lambda: support.window.is_listening(port))
        yield Stage(program, collection, anki.process.pid, port)
