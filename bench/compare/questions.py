"""A supply of new things to ask of a generated collection."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .contender import Draft
from .library import Library

HIDDEN_DECK = "History"
RULES = {
    "deck_denylist": [HIDDEN_DECK],
    "protected_decks": ["Maths"],
    "protected_tags": ["exam::final"],
    "readonly_tags": ["todo"],
}
# Everyone is asked the same, so what is written to must be open under the rules.
UNRESTRICTED = f"-deck:{HIDDEN_DECK} -deck:Maths -tag:exam::final -tag:todo"
SUBJECTS = ["Japanese", "Medicine", "Spanish", "Computer Science"]
TAGS = ["high-yield", "source::textbook", "source::lecture"]
PAGE = 50
WORD_SAMPLE = 10_000


@dataclass(frozen=True)
class Question:
    word: str
    tag: str
    deck: str
    """One of the largest decks that have no sub-decks."""
    note_ids: list[int]
    number: int

    @property
    def subject(self) -> str:
        return self.deck.partition("::")[0]

    @property
    def probe(self) -> Draft:
        """Written just before the question is put, and changes every answer to it."""
        return Draft(f"Probe {self.number} {self.word}", "0", [self.tag])

    def drafts(self, count: int) -> list[Draft]:
        front, back = f"What is item {self.number}.{{}} of {self.word}?", "It is <b>number</b> {}."
        return [Draft(front.format(n), back.format(n), [self.tag]) for n in range(count)]


class Questions:
    def __init__(self, library: Library, seed: int) -> None:
        self.chance = random.Random(seed)
        self.numbers = itertools.count(1)
        self.ids = list(map(int, library.col.find_notes(UNRESTRICTED)))
        largest = library.db.list("select did from cards group by did order by count() desc")
        names = map(library.col.decks.name, largest)
        self.decks = [name for name in names if re.match(f"({'|'.join(SUBJECTS)})::Unit", name)][:8]
        sample = self.chance.sample(self.ids, min(WORD_SAMPLE, len(self.ids)))
        texts = (" ".join(fields) for fields in library.notes(sample))
        words = Counter(word for text in texts for word in set(re.findall(r"\b[a-z]{4,}\b", text)))
        scale = library.col.note_count() / len(sample)
        self.hits = {word: count * scale for word, count in sorted(words.items())}
        self.most_hits = max(library.col.note_count() / 20, 4 * PAGE)

    def series(self, count: int) -> Iterator[Question]:
        """Words range evenly, by ratio, from one page of hits to a twentieth of the notes."""
        steps = list(range(count))
        self.chance.shuffle(steps)
        unused = dict(self.hits)
        for step in steps:
            wanted = PAGE * (self.most_hits / PAGE) ** ((step + 0.5) / count)
            word = min(unused, key=lambda word: abs(unused[word] - wanted))
            del unused[word]
            number = next(self.numbers)
            deck, tag = self.decks[number % len(self.decks)], TAGS[number % len(TAGS)]
            yield Question(word, tag, deck, self.chance.sample(self.ids, 1_000), number)
