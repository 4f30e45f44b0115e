"""What every contender must be able to do, in terms that can be checked against each other."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ..meter import Meter

T = TypeVar("T")
Fields = tuple[str, ...]
# Whichever of these a result states: `decks`, `cards`, `notes`, `new` (never studied),
# `waiting` (new and not suspended) and `retention` (percent).
Figures = dict[str, float]


class NoSuchTool(Exception):
    """The contender offers nothing for this work."""


@dataclass(frozen=True)
class Draft:
    """A Basic note."""

    front: str
    back: str
    tags: list[str] = field(default_factory=list)

    @property
    def fields(self) -> dict[str, str]:
        return {"Front": self.front, "Back": self.back}


@dataclass(frozen=True)
class Found:
    notes: list[Fields]
    total: int | None = None


class Contender(ABC):
    """Each method makes the fewest calls that the contender's own tools allow."""

    meter: Meter
    # Decks that its answers must leave out, as a search that does so.
    scope = ""

    @abstractmethod
    def search(self, query: str, limit: int) -> Found: ...

    def read(self, ids: Sequence[int]) -> Found:
        return self.search("nid:" + ",".join(map(str, ids)), len(ids))

    @abstractmethod
    def list_decks(self, deck: str) -> Figures:
        """Lists every deck with its counts, and returns those of `deck`."""

    @abstractmethod
    def deck_info(self, deck: str) -> Figures: ...

    def review_stats(self) -> Figures:
        """The whole collection's cards by state."""
        raise NoSuchTool

    def insights(self) -> Figures:
        """The whole collection's retention over 30 days."""
        raise NoSuchTool

    def due_cards(self, deck: str, limit: int) -> list[int]:
        raise NoSuchTool

    def answer(self, card: int) -> None:
        """Rates a card Good."""
        raise NoSuchTool

    @abstractmethod
    def create(self, deck: str, drafts: Sequence[Draft]) -> None: ...

    def create_one(self, deck: str, draft: Draft) -> None:
        self.create(deck, [draft])

    def plant(self, deck: str, draft: Draft) -> None:
        """The write before each timed piece of work, which is not timed itself."""
        self.create_one(deck, draft)

    @abstractmethod
    def add_tag(self, ids: Sequence[int], tag: str) -> None: ...


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
