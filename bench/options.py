"""What one run of the benchmark is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import samples


@dataclass(frozen=True)
class Options:
    program: Path
    peers: Mapping[str, Path]
    notes: Sequence[int]
    decks: Sequence[Path]
    only: Sequence[str]
    seed: int
    rounds: int
    cache: Path

    def generated(self, notes: int) -> samples.Sample:
        return samples.generated(self.cache, notes, self.seed)

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only
