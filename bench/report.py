"""Markdown for the figures, and their places in the manual."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .support import ROOT

PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/performance.svg"


def figure(value: float) -> str:
    """Two significant digits at least, which is all that repeats from run to run."""
    return f"{value:,.{0 if value >= 9.95 else 1 if value >= 0.995 else 2}f}"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


class Load:
    """The one-minute load average, sampled while a table is measured."""

    def __init__(self) -> None:
        self.samples: list[float] = []

    def sample(self) -> None:
        self.samples.append(os.getloadavg()[0])

    def __str__(self) -> str:
        return f"Load average {min(self.samples):.1f} to {max(self.samples):.1f}."


def rewrite(page: Path, name: str, text: str) -> None:
    """Replaces what stands between `<!-- bench:NAME -->` and `<!-- /bench -->`."""
    opening = f"<!-- bench:{name} -->"
    place = re.compile(f"{opening}.*?<!-- /bench -->", re.DOTALL)
    new, found = place.subn(
        lambda _: f"{opening}\n{text}\n<!-- /bench -->", page.read_text("utf-8")
    )
    if found != 1:
        raise ValueError(f"{page} must have one place marked {opening}")
    page.write_text(new, "utf-8")
