"""The comparison from start to end."""

import os
import sys
from contextlib import ExitStack

from ..options import Options
from ..stage import scratch_folder
from . import tables
from .chart import chart
from .entrants import CARDWRIGHT, WITH_RULES, Field
from .race import Race
from .rows import ROWS


def compare(options: Options) -> dict[str, str]:
    races = {notes: _race(options, notes) for notes in sorted(options.notes, reverse=True)}
    largest = max(races)
    sections = {
        "times": "\n\n".join(tables.times(race, notes) for notes, race in races.items()),
        "sizes": tables.sizes(races[largest], largest),
        "rules": tables.rules(races[largest], largest),
    }
    return sections | ({"chart": chart(races[largest], largest)} if options.peers else {})


def _race(options: Options, notes: int) -> Race:
    sample = options.generated(notes)
    print(f"Comparing on {sample.title}", file=sys.stderr)
    with ExitStack() as files:
        with ExitStack() as running:
            field = Field(running, scratch_folder(files), sample)
            field.add_cardwright(options.program, CARDWRIGHT)
            if notes == max(options.notes):
                field.add_cardwright(options.program, WITH_RULES)
            for name in options.peers:
                if name != "anki-connect":
                    field.add_peer(name, options.peers)
            os.sync()  # or the first rows would wait with the copying of the collections
            race = Race(field.library, field.entrants)
            race.run([row for row in ROWS if options.wants(row.key)], options.rounds, options.seed)
        race.check_writes()
    print(tables.times(race, notes), file=sys.stderr)  # in case a later size fails
    return race
