"""Running the rows: every contender takes a turn at one question before the next is put."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from anki.collection import Collection

from ..client import ToolError
from ..meter import Series, WrongAnswer
from ..report import Load
from .contender import NoSuchTool
from .entrants import CARDWRIGHT, LIBRARY, WITH_RULES, Entrant
from .library import Library
from .questions import Question, Questions
from .rows import LaterCheck, Row, Turn

OURS = (LIBRARY, CARDWRIGHT, WITH_RULES)
# Seconds after which a slow peer sits out the rest of a row.
BUDGET = 3.0


@dataclass
class Race:
    library: Library
    entrants: Mapping[str, Entrant]
    results: dict[Row, dict[str, Series]] = field(default_factory=dict)
    load: Load = field(default_factory=Load)
    later: list[tuple[str, Series, LaterCheck]] = field(default_factory=list)

    def run(self, rows: Sequence[Row], rounds: int, seed: int) -> None:
        questions = Questions(self.library, seed)
        others = [name for name in self.entrants if name != LIBRARY]
        for row in rows:
            print(f"  {row.title}", file=sys.stderr)
            self.results[row] = {name: Series() for name in self.entrants}
            for question in questions.series(rounds + 1):
                questions.chance.shuffle(others)
                # The library goes first, since the others' answers are checked against it.
                for name in (LIBRARY, *others):
                    self._take_turn(name, row, question, rounds)
            self.load.sample()

    def _take_turn(self, name: str, row: Row, question: Question, rounds: int) -> None:
        entrant, series = self.entrants[name], self.results[row][name]
        contender = entrant.contender
        contender.plant(question.deck, question.probe)
        if series.wants_more(rounds, math.inf if name in OURS else BUDGET):
            entrant.settle()
            with _judged(name, series):
                contender.meter.take()
                check = row.work(Turn(contender, question, self.library))
                series.runs.append(contender.meter.take())
                if check:
                    self.later.append((name, series, check))
        entrant.settle()

    def check_writes(self) -> None:
        """Call once every Anki has closed."""
        for name, entrant in self.entrants.items():
            with closing(Collection(str(entrant.collection))) as col:
                for _, series, check in (it for it in self.later if it[0] == name):
                    with _judged(name, series):
                        check(col)


@contextmanager
def _judged(name: str, series: Series) -> Iterator[None]:
    """A peer's failure is a result. One of ours ends the run."""
    try:
        yield
    except NoSuchTool:
        series.failure = "no tool"
    except (ToolError, WrongAnswer, LookupError, ValueError) as error:
        if name in OURS:
            raise
        print(f"    {name}: {error!s:.300}", file=sys.stderr)
        series.failure = "fails" if isinstance(error, ToolError) else "wrong"
