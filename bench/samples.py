"""The collections to measure on. They are kept between runs and only ever copied."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from anki.collection import Collection, ImportAnkiPackageOptions, ImportAnkiPackageRequest

from . import support


@dataclass(frozen=True)
class Sample:
    title: str
    path: Path

    def copy_to(self, folder: Path) -> Path:
        folder.mkdir(parents=True)
        return Path(shutil.copyfile(self.path, folder / "collection.anki2"))


def generated(cache: Path, notes: int, seed: int) -> Sample:
    def make(path: Path) -> None:
        # In a process of its own, which takes its memory with it.
        options = ["--notes", str(notes), "--seed", str(seed)]
        subprocess.run(
            [sys.executable, str(support.make_collection.__file__), path, *options], check=True
        )

    return Sample(f"{notes:,} notes", _cached(cache, f"{notes}-seed{seed}", make))


def imported(cache: Path, packages: Sequence[Path]) -> Sample:
    """One collection that holds all the packages."""

    def make(path: Path) -> None:
        options = ImportAnkiPackageOptions(with_scheduling=True)
        with closing(Collection(str(path))) as col:
            for package in packages:
                request = ImportAnkiPackageRequest(package_path=str(package), options=options)
                col.import_anki_package(request)

    digest = hashlib.sha256(b"".join(package.read_bytes() for package in packages)).hexdigest()
    path = _cached(cache, f"decks-{digest[:12]}", make)
    with tempfile.TemporaryDirectory() as folder:
        copy = Sample("", path).copy_to(Path(folder, "count"))
        with closing(Collection(str(copy))) as col:
            return Sample(f"{len(packages)} real decks ({col.note_count():,} notes)", path)


def _cached(cache: Path, name: str, make: Callable[[Path], None]) -> Path:
    """Review histories end on the day of their making, so a file serves for one day."""
    path = cache / f"{name}-{date.today()}.anki2"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        for stale in cache.glob(f"{name}-*.anki2"):
            stale.unlink()
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            make(Path(folder, "new.anki2"))
            Path(folder, "new.anki2").rename(path)
    return path
