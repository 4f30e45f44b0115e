"""Direct calls to the `anki` library: the work with no server, and the right answers."""

from collections.abc import Sequence
from typing import Any

from anki.cards import CardId
from anki.collection import AddNoteRequest, Collection
from anki.decks import DeckId
from anki.notes import NoteId
from anki.utils import ids2str

from ..meter import Meter
from .contender import Contender, Draft, Fields, Figures, Found

CARD_COUNTS = "select count(), total(type = 0), total(queue = 0), count(distinct nid) from cards"
RETENTION = """select 100.0 * total(ease > 1) / count() from revlog join cards on cid = cards.id
    where revlog.type = 1 and revlog.id > ?"""
MONTH = 30 * 86_400


class Library(Contender):
    def __init__(self, col: Collection) -> None:
        self.col = col
        self.db: Any = col.db
        self.meter = Meter()
        # Of those that the collection came with.
        self.newest_card = max(col.find_cards(""))

    def notes(self, ids: Sequence[int]) -> list[Fields]:
        rows = self.db.list(f"select flds from notes where id in {ids2str(ids)}")
        return [tuple(row.split("\x1f")) for row in rows]

    def deck_id(self, name: str) -> DeckId:
        found = self.col.decks.id_for_name(name)
        assert found
        return found

    def card_figures(self, condition: str = "1") -> Figures:
        counts = self.db.first(f"{CARD_COUNTS} where {condition}")
        return dict(zip(("cards", "new", "waiting", "notes"), counts, strict=True))

    def retention(self, condition: str = "1") -> float:
        since = (self.col.sched.day_cutoff - MONTH) * 1000
        return float(self.db.scalar(f"{RETENTION} and {condition}", since))

    def search(self, query: str, limit: int) -> Found:
        with self.meter.running():
            ids = self.col.find_notes(query)
            return Found(self.notes(ids[:limit]), len(ids))

    def read(self, ids: Sequence[int]) -> Found:
        with self.meter.running():
            return Found(self.notes(ids))

    def list_decks(self, deck: str) -> Figures:
        with self.meter.running():
            tree = self.col.sched.deck_due_tree()
        node = self.col.decks.find_deck_in_tree(tree, self.deck_id(deck))
        assert node
        return {"cards": node.total_in_deck}

    def deck_info(self, deck: str) -> Figures:
        with self.meter.running():
            return self.card_figures(f"did = {self.deck_id(deck)}")

    def review_stats(self) -> Figures:
        with self.meter.running():
            cards, new, _ = self.db.first(
                "select count(), total(type = 0), total(ivl > 20) from cards"
            )
            return {"cards": cards, "new": new}

    def insights(self) -> Figures:
        with self.meter.running():
            return self.card_figures() | {"retention": self.retention()}

    def due_cards(self, deck: str, limit: int) -> list[int]:
        scheduler: Any = self.col.sched
        with self.meter.running():
            self.col.decks.select(self.deck_id(deck))
            return [it.card.id for it in scheduler.get_queued_cards(fetch_limit=limit).cards]

    def answer(self, card: int) -> None:
        with self.meter.running():
            found = self.col.get_card(CardId(card))
            found.start_timer()
            self.col.sched.answerCard(found, 3)

    def create(self, deck: str, drafts: Sequence[Draft]) -> None:
        basic = self.col.models.by_name("Basic")
        assert basic
        with self.meter.running():
            deck_id, requests = self.deck_id(deck), []
            for draft in drafts:
                note = self.col.new_note(basic)
                note.fields, note.tags = [draft.front, draft.back], draft.tags
                requests.append(AddNoteRequest(note, deck_id))
            self.col.add_notes(requests)

    def add_tag(self, ids: Sequence[int], tag: str) -> None:
        with self.meter.running():
            self.col.tags.bulk_add([NoteId(id) for id in ids], tag)
