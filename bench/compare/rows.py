"""The work that is compared, the goal for each piece, and what makes its result right."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from anki.collection import Collection
from anki.utils import ids2str

from ..meter import WrongAnswer, expect
from .adapters import Cardwright
from .contender import Contender, Figures, Found
from .library import Library
from .questions import HIDDEN_DECK, PAGE, SUBJECTS, Question

# Servers differ on where a 30-day period starts, and on which reviews count.
RETENTION_POINTS = 5
DUE_CARDS = 20
# A write is checked in the contender's own file, once Anki has closed it.
LaterCheck = Callable[[Collection], None]


@dataclass(frozen=True)
class Turn:
    """`library` has had the same writes as `contender`, so it knows what a read must return."""

    contender: Contender
    question: Question
    library: Library

    @property
    def visible_cards(self) -> str:
        decks = self.library.col.decks
        hidden = decks.deck_and_child_ids(self.library.deck_id(HIDDEN_DECK))
        return f"did not in {ids2str(hidden)}" if self.contender.scope else "1"

    def check_notes(self, found: Found, query: str, limit: int) -> None:
        ids = self.library.col.find_notes(f"{query} {self.contender.scope}")
        expect(len(found.notes), min(limit, len(ids)), f"notes returned for {query:.40}")
        expect(found.total or len(ids), len(ids), f"total for {query:.40}")
        strangers = Counter(found.notes) - Counter(self.library.notes(ids))
        expect(list(strangers), [], "notes that do not match")

    def check_deck(self, found: Figures) -> None:
        names = [deck.name for deck in self.library.col.decks.all_names_and_ids()]
        left_out = ("Default", HIDDEN_DECK) if self.contender.scope else ("Default",)
        wanted = self.library.card_figures(f"did = {self.library.deck_id(self.question.deck)}")
        check_figures(found, wanted | {"decks": sum(not it.startswith(left_out) for it in names)})

    def check_collection(self, found: Figures) -> None:
        wanted = self.library.card_figures(self.visible_cards)
        if "retention" in found:
            wanted["retention"] = self.library.retention(self.visible_cards)
        check_figures(found, wanted)


def check_figures(found: Figures, wanted: Figures) -> None:
    for name, value in found.items():
        if abs(value - wanted[name]) > (RETENTION_POINTS if name == "retention" else 0):
            raise WrongAnswer(f"{name}: expected {wanted[name]:g}, found {value:g}")


def search_word(turn: Turn) -> None:
    turn.check_notes(turn.contender.search(turn.question.word, PAGE), turn.question.word, PAGE)


def search_deck_and_tag(turn: Turn) -> None:
    query = f'"deck:{turn.question.subject}" tag:{turn.question.tag}'
    turn.check_notes(turn.contender.search(query, PAGE), query, PAGE)


def read_notes(turn: Turn) -> None:
    ids = turn.question.note_ids[:500]
    turn.check_notes(turn.contender.read(ids), f"nid:{','.join(map(str, ids))}", len(ids))


def list_decks(turn: Turn) -> None:
    turn.check_deck(turn.contender.list_decks(turn.question.deck))


def deck_info(turn: Turn) -> None:
    turn.check_deck(turn.contender.deck_info(turn.question.deck))


def review_stats(turn: Turn) -> None:
    turn.check_collection(turn.contender.review_stats())


def insights(turn: Turn) -> None:
    turn.check_collection(turn.contender.insights())


def due_cards(turn: Turn) -> None:
    cards = turn.contender.due_cards(turn.question.subject, DUE_CARDS)
    query = f'"deck:{turn.question.subject}" (is:due or is:new) -is:suspended'
    allowed = set(turn.library.col.find_cards(query))
    # Each copy of a planted note's card has an id of its own, so those can only be counted.
    planted = turn.library.col.find_cards(f"{query} Front:Probe*")
    old = [card for card in cards if card <= turn.library.newest_card]
    expect([card for card in old if card not in allowed], [], "cards that cannot be studied")
    expect(bool(cards) and len(cards) - len(old) <= len(planted), True, "some cards, all known")
    # The peers search instead of asking the scheduler, or give one card.
    if isinstance(turn.contender, Cardwright):
        queued = turn.library.due_cards(turn.question.subject, DUE_CARDS)
        expect(len(cards), len(queued), "cards in Anki's queue")


def answer(turn: Turn) -> LaterCheck:
    # In a small collection, one subject can run out of due cards.
    decks = (turn.question.subject, *SUBJECTS)
    card = next((card for deck in decks for card in turn.contender.due_cards(deck, 1)), 0)
    turn.contender.meter.take()
    turn.contender.answer(card)
    query = f"cid:{card} rated:1:3"
    return lambda col: expect(list(col.find_cards(query)), [card], "the card rated Good")


def create(count: int, turn: Turn) -> LaterCheck:
    deck, drafts = turn.question.deck, turn.question.drafts(count)
    if count == 1:
        turn.contender.create_one(deck, drafts[0])
    else:
        turn.contender.create(deck, drafts)

    def check(col: Collection) -> None:
        ids = col.find_notes(
            f'"deck:{deck}" tag:{turn.question.tag} "item {turn.question.number}."'
        )
        wanted = sorted((draft.front, draft.back) for draft in drafts)
        expect(sorted(Library(col).notes(ids)), wanted, "notes created")

    return check


def add_tag(turn: Turn) -> LaterCheck:
    ids, tag = turn.question.note_ids, f"bench{turn.question.number}"
    turn.contender.add_tag(ids, tag)
    return lambda col: expect(sorted(col.find_notes(f"tag:{tag}")), sorted(ids), "notes tagged")


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    work: Callable[[Turn], LaterCheck | None]
    goal: float | None = None
    """How many times faster than the fastest peer, on 100,000 notes."""


# Writes come last: after them, contenders that ran different numbers of rounds differ.
READS = [
    Row("word", "Word search, 50 notes", search_word, 10),
    Row("deck-tag", "Deck and tag search, 50 notes", search_deck_and_tag, 5),
    Row("read", "Read 500 notes", read_notes, 2),
    Row("decks", "List decks with counts", list_decks, 2),
    Row("deck-info", "Deck info", deck_info, 2),
    Row("stats", "Cards by state", review_stats, 5),
    Row("insights", "Insights, with retention", insights, 10),
    Row("due", "20 due cards", due_cards),
]
WRITES = [
    Row("answer", "Answer a card", answer),
    Row("create-1", "Create 1 note", partial(create, 1), 1),
    Row("tag", "Tag 1,000 notes", add_tag, 0.8),
    Row("create-1000", "Create 1,000 notes", partial(create, 1_000), 4),
]
ROWS = READS + WRITES
