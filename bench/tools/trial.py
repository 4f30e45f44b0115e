"""What a case has to work with, and the list of cases."""

import itertools
import random
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anki.collection import Collection

from ..client import Caller
from ..meter import Meter, expect

SCRATCH_DECK = "Bench"
BATCH = 20
_numbers = itertools.count(1)


@dataclass(frozen=True)
class KnownNote:
    id: int
    fields: list[str]
    card_ids: list[int]

    @property
    def word(self) -> str:
        """The longest in its first field, which keeps clear of most markup."""
        return max(re.findall(r"\w+", self.fields[0]), key=len)


@dataclass(frozen=True)
class Facts:
    """Read with the `anki` library beforehand. Cases write elsewhere, so these stay true."""

    deck: str
    """The top-level deck with the most cards."""
    deck_cards: int
    deck_notes: int
    note_types: set[str]
    notes: Iterator[KnownNote]

    @classmethod
    def of(cls, collection: Path, seed: int) -> "Facts":
        with closing(Collection(str(collection))) as col:
            decks = col.sched.deck_due_tree().children
            deck = max(decks, key=lambda deck: deck.total_including_children)
            search = col.build_search_string(f'"deck:{deck.name}"')
            ids = col.find_notes(search)
            notes = map(col.get_note, random.Random(seed).sample(list(ids), min(500, len(ids))))
            known = [KnownNote(it.id, it.fields, list(it.card_ids())) for it in notes]
            worded = [note for note in known if re.search(r"\w", note.fields[0])]
            types = {it.name for it in col.models.all_names_and_ids()}
            return cls(
                deck.name, len(col.find_cards(search)), len(ids), types, itertools.cycle(worded)
            )


class Trial:
    """One run of a case. It begins with a write, so that nothing can be answered from a cache."""

    def __init__(
        self, tool: str, timed: Caller, helper: Caller, facts: Facts, folder: Path, has_window: bool
    ) -> None:
        self.tool, self.facts, self.folder, self.has_window = tool, facts, folder, has_window
        self._timed, self.helper = timed, helper
        self.do = helper.apply
        self.number = next(_numbers)
        self.name = f"bench{self.number:05}"
        self.known = next(facts.notes)
        self.reading: Meter | None = None
        self.fresh = self.do("create_notes", notes=self.drafts(1, "fresh"), deck=SCRATCH_DECK)
        self.fresh_note: int = self.fresh["created"][0]

    def timed(self, **arguments: Any) -> Any:
        """Calls the case's tool, and `apply_change` too if the call waits for it."""
        self._timed.meter.take()
        result = self._timed.apply(self.tool, **arguments)
        self.reading = self._timed.meter.take()
        return result

    def drafts(self, count: int = BATCH, kind: str = "note") -> list[dict[str, Any]]:
        fronts = (f"What is {self.name} {kind} {number}?" for number in range(count))
        return [{"front": front, "back": "old", "tags": [f"{self.name}{kind}"]} for front in fronts]

    @property
    def tagged(self) -> str:
        """The search that finds what `notes` made."""
        return f"tag:{self.name}note"

    def notes(self, deck: str = SCRATCH_DECK) -> list[int]:
        return list(self.do("create_notes", notes=self.drafts(), deck=deck)["created"])

    def cards(self) -> list[int]:
        return [self.do("get_cards_for_note", note_id=note)[0]["id"] for note in self.notes()]

    def count(self, query: str) -> int:
        return int(self.do("search_notes", query=query, count_only=True)["total"])

    def expect_count(self, query: str, count: int = BATCH) -> None:
        expect(self.count(query), count, query)


def expect_in(part: object, whole: object) -> None:
    expect(str(part) in str(whole) or whole, True, f"a mention of {part}")


Case = Callable[[Trial], None]
CASES: dict[str, Case] = {}


def case(function: Case) -> Case:
    """The function has its tool's name."""
    CASES[function.__name__] = function
    return function
