"""Adding up the time and the bytes of one piece of work."""

import math
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace


class WrongAnswer(Exception):
    """A timed result was not right, so its time means nothing."""


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise WrongAnswer(f"{what}: expected {wanted!r:.300}, found {found!r:.300}")


@dataclass
class Meter:
    seconds: float = 0.0
    result_bytes: int = 0
    first_start: float = math.inf
    last_end: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.first_start, self.last_end = min(self.first_start, started), time.perf_counter()
        self.seconds += self.last_end - started

    def take(self) -> "Meter":
        """The reading so far; the meter starts again from nothing."""
        reading = replace(self)
        self.seconds, self.result_bytes, self.first_start = 0.0, 0, math.inf
        return reading


@dataclass
class Series:
    """Repeated runs of one piece of work. The first only warms up, unless it is the only one."""

    runs: list[Meter] = field(default_factory=list)
    failure: str | None = None

    def wants_more(self, rounds: int, budget: float, at_least: int = 1) -> bool:
        has_time = len(self.runs) < at_least or sum(run.seconds for run in self.runs) < budget
        return self.failure is None and len(self.runs) <= rounds and has_time

    @property
    def counted(self) -> list[Meter]:
        return self.runs[1:] or self.runs

    @property
    def ms(self) -> float:
        return statistics.median(run.seconds for run in self.counted) * 1000

    @property
    def result_bytes(self) -> float:
        return statistics.median(run.result_bytes for run in self.counted)
