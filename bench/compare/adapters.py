"""Which tool calls do each piece of work, on each server."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from ..client import Client
from .contender import Contender, Draft, Figures, Found, batches


class Server(Contender):
    def __init__(self, client: Client, scope: str = "") -> None:
        self.client, self.call = client, client.call
        self.meter = client.meter
        self.scope = scope


def pick(result: dict[str, Any], **names: str) -> Figures:
    return {ours: result[theirs] for ours, theirs in names.items()}


def one_deck(decks: list[dict[str, Any]], name: str, **names: str) -> Figures:
    (deck,) = (deck for deck in decks if deck["name"] == name)
    listed = sum(deck["name"] != "Default" for deck in decks)
    return pick(deck.get("stats", deck), **names) | {"decks": listed}


def found(notes: list[dict[str, Any]], total: int | None = None) -> Found:
    def text(field: Any) -> str:
        return str(field if isinstance(field, str) else field["value"])

    return Found([tuple(map(text, note["fields"].values())) for note in notes], total)


class Shivros(Server):
    """shivros/ankimcp"""

    def search(self, query: str, limit: int) -> Found:
        return found(self.call("search_notes", query=query, limit=limit))

    def list_decks(self, deck: str) -> Figures:
        return one_deck(self.call("list_decks"), deck, cards="card_count")

    def deck_info(self, deck: str) -> Figures:
        return pick(self.call("get_deck_info", deck_name=deck), cards="card_count", new="new_count")

    def review_stats(self) -> Figures:
        return pick(self.call("get_review_stats"), cards="total_cards", new="new_cards")

    def create(self, deck: str, drafts: Sequence[Draft]) -> None:
        for draft in drafts:
            self.create_one(deck, draft)

    def create_one(self, deck: str, draft: Draft) -> None:
        note = {"fields": draft.fields, "tags": draft.tags}
        self.call("create_note", model_name="Basic", deck_name=deck, **note)

    def add_tag(self, ids: Sequence[int], tag: str) -> None:
        # Its tags can only be replaced, so they have to be read first.
        query = "nid:" + ",".join(map(str, ids))
        for note in self.call("search_notes", query=query, limit=len(ids)):
            self.call("update_note", note_id=note["id"], tags=[*note["tags"], tag])


class Luiz(Server):
    """luiz-santos-it/anki-mcp-addon"""

    def search(self, query: str, limit: int) -> Found:
        result = self.call("search_notes", query=query, limit=limit)
        return found(result["notes"], result["total"])

    def list_decks(self, deck: str) -> Figures:
        return one_deck(self.call("list_decks"), deck, waiting="newCount")

    def deck_info(self, deck: str) -> Figures:
        return pick(self.call("get_insights", deck=deck), notes="totalNotes", waiting="newCount")

    def review_stats(self) -> Figures:
        return self.insights()

    def insights(self) -> Figures:
        result = self.call("get_insights")
        return pick(result, notes="totalNotes", waiting="newCount", retention="retentionRate")

    def due_cards(self, deck: str, limit: int) -> list[int]:
        return [card["cardId"] for card in self.call("get_due_cards", deck=deck, limit=limit)]

    def answer(self, card: int) -> None:
        self.call("submit_answer", cardId=card, ease=3)

    def create(self, deck: str, drafts: Sequence[Draft]) -> None:
        notes = [{"noteType": "Basic", "deck": deck, **vars(draft)} for draft in drafts]
        self.call("create_notes", notes=notes)

    def add_tag(self, ids: Sequence[int], tag: str) -> None:
        self.call("add_tags", noteIds=ids, tags=[tag])


class Cardwright(Shivros, Luiz):
    """It has the tools of both add-ons above, under the same names."""

    def create(self, deck: str, drafts: Sequence[Draft]) -> None:
        Luiz.create(self, deck, drafts)

    def search(self, query: str, limit: int) -> Found:
        notes, summary = self.client.blocks("search_notes", query=query, limit=limit)
        return found(notes, summary["total"])

    def list_decks(self, deck: str) -> Figures:
        decks, *more = self.client.blocks("list_decks")
        while more:
            page, *more = self.client.blocks("list_decks", offset=len(decks))
            decks += page
        return one_deck(decks, deck, cards="card_count", waiting="newCount")

    def add_tag(self, ids: Sequence[int], tag: str) -> None:
        self.client.apply("add_tags", noteIds=ids, tags=[tag])


class AnkiMcpAddon(Server):
    """ankimcp/anki-mcp-server-addon"""

    def search(self, query: str, limit: int) -> Found:
        result = self.call("find_notes", query=query, limit=limit)
        return Found(self.read(result["noteIds"]).notes, result["total"])

    def read(self, ids: Sequence[int]) -> Found:
        pages = [self.call("notes_info", notes=batch)["notes"] for batch in batches(ids, 100)]
        return found([note for page in pages for note in page])

    def list_decks(self, deck: str) -> Figures:
        decks = self.call("list_decks", include_stats=True)["decks"]
        return one_deck(decks, deck, cards="total_in_deck")

    def deck_info(self, deck: str) -> Figures:
        page = self.call("cards_stats", deck=deck)
        cards = page["cards"]
        while page["hasMore"]:
            page = self.call("cards_stats", deck=deck, offset=len(cards))
            cards += page["cards"]
        return {"cards": len(cards), "new": sum(card["type"] == 0 for card in cards)}

    def review_stats(self) -> Figures:
        result = self.client.resource("anki://stats/collection")
        return pick(result, cards="total_cards", notes="total_notes")

    def due_cards(self, deck: str, limit: int) -> list[int]:
        return [card["cardId"] for card in self.call("get_due_cards", deck_name=deck)["cards"]]

    def answer(self, card: int) -> None:
        self.call("rate_card", card_id=card, rating=3)

    def create(self, deck: str, drafts: Sequence[Draft]) -> None:
        for batch in batches(drafts, 100):
            notes = [{"fields": draft.fields, "tags": draft.tags} for draft in batch]
            self.call("add_notes", deck_name=deck, model_name="Basic", notes=notes)

    def create_one(self, deck: str, draft: Draft) -> None:
        note = {"fields": draft.fields, "tags": draft.tags}
        self.call("add_note", deck_name=deck, model_name="Basic", **note)

    def add_tag(self, ids: Sequence[int], tag: str) -> None:
        self.call("tag_management", params={"action": "add_tags", "note_ids": ids, "tags": tag})


class AnkiMcpNode(Server):
    """ankimcp/anki-mcp-server, over AnkiConnect"""

    def search(self, query: str, limit: int) -> Found:
        ids = self.call("findNotes", query=query)["noteIds"]
        return Found(self.read(ids[:limit]).notes, len(ids))

    def read(self, ids: Sequence[int]) -> Found:
        pages = [self.call("notesInfo", notes=batch)["notes"] for batch in batches(ids, 100)]
        return found([note for page in pages for note in page])

    def list_decks(self, deck: str) -> Figures:
        decks = self.call("listDecks", includeStats=True)["decks"]
        return one_deck(decks, deck, cards="total_cards")

    def deck_info(self, deck: str) -> Figures:
        return pick(self.call("deckStats", deck=deck)["counts"], cards="total")

    def review_stats(self) -> Figures:
        return pick(self.call("collection_stats")["counts"], cards="total")

    def insights(self) -> Figures:
        result = self.call("review_stats", start_date=str(date.today() - timedelta(30)))
        return {"retention": result["retention"]["overall"] * 100}

    def due_cards(self, deck: str, limit: int) -> list[int]:
        cards = self.call("get_due_cards", deck_name=deck, limit=limit)["cards"]
        return [card["cardId"] for card in cards]

    def answer(self, card: int) -> None:
        self.call("rate_card", card_id=card, rating=3)

    def create(self, deck: str, drafts: Sequence[Draft]) -> None:
        for batch in batches(drafts, 100):
            notes = [{"fields": draft.fields, "tags": draft.tags} for draft in batch]
            self.call("addNotes", deckName=deck, modelName="Basic", notes=notes)

    def create_one(self, deck: str, draft: Draft) -> None:
        self.call("addNote", deckName=deck, modelName="Basic", fields=draft.fields, tags=draft.tags)

    def plant(self, deck: str, draft: Draft) -> None:
        # AnkiConnect can leave a new note in Default, which would spoil every later answer.
        note = {"fields": draft.fields, "tags": draft.tags}
        id = self.call("addNote", deckName=deck, modelName="Basic", **note)["noteId"]
        cards = self.call("notesInfo", notes=[id])["notes"][0]["cards"]
        self.call("changeDeck", cards=cards, deck=deck)

    def add_tag(self, ids: Sequence[int], tag: str) -> None:
        self.call("addTags", notes=ids, tags=tag)
