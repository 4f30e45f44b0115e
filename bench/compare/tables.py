"""A race's results as tables."""

from collections.abc import Mapping

from ..meter import Series
from ..report import figure, table
from .entrants import CARDWRIGHT, LIBRARY, WITH_RULES
from .race import OURS, Race

GOAL_NOTES = 100_000


def fastest_peer(results: Mapping[str, Series]) -> tuple[str, Series] | None:
    peers = [it for it in results.items() if it[0] not in OURS and not it[1].failure]
    return min(peers, key=lambda peer: peer[1].ms, default=None)


def cell(series: Series) -> str:
    if not series.runs:
        return str(series.failure)
    time = figure(series.ms) + ("†" if len(series.counted) < 3 else "")
    return f"{series.failure} ({time})" if series.failure else time


def times(race: Race, notes: int) -> str:
    names = [name for name in race.entrants if name != WITH_RULES]
    has_goals = notes == GOAL_NOTES
    lines = []
    for row, results in race.results.items():
        cells = [cell(results[name]) for name in names]
        ratio, goal = "", f"{row.goal:g}×" if row.goal else ""
        if peer := fastest_peer(results):
            lead = peer[1].ms / results[CARDWRIGHT].ms
            ratio = f"**{figure(lead)}×**"
            goal += "" if not row.goal else ", met" if lead >= row.goal else ", missed"
        lines.append([row.title, *cells, ratio, *[goal] * has_goals])
    head = [f"{notes:,} notes, ms", *names, "Speed against fastest peer", *["Goal"] * has_goals]
    return f"{table(head, lines)}\n\n{race.load}"


def sizes(race: Race, notes: int) -> str:
    names = [name for name in race.entrants if name not in (LIBRARY, WITH_RULES)]
    lines = [
        [
            row.title,
            *(results[it].failure or figure(results[it].result_bytes / 1000) for it in names),
        ]
        for row, results in race.results.items()
    ]
    return table([f"{notes:,} notes, KB of result text", *names], lines)


def rules(race: Race, notes: int) -> str:
    lines = []
    for row, results in race.results.items():
        free, ruled = results[CARDWRIGHT].ms, results[WITH_RULES].ms
        lines.append([row.title, figure(free), figure(ruled), f"{ruled / free - 1:+.0%}"])
    return table([f"{notes:,} notes, ms", "No rules", "With rules", "Change"], lines)
