"""The data and rules of a stand-in Mochi account, after Mochi's published API."""

import base64
import itertools
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

CARD_KEYS = {"content", "deck-id", "template-id", "fields", "manual-tags", "pos"}
CARD_KEYS |= {"archived?", "review-reverse?"}
DECK_KEYS = {"name", "parent-id", "sort", "archived?", "show-sides?", "review-reverse?"}
DECK_KEYS |= {"sort-by", "sort-by-direction", "cards-view"}
DEFAULT_PAGE = 10


@dataclass
class Reading:
    """One answer to each question that Mochi's documentation and its clients leave open."""

    tags_include_manual: bool = False
    accepts_trash: bool = True
    restores_with: object = None
    other_restore_is_refused: bool = False
    trashed_is_text: bool = False
    deck_trash_marks_contents: bool = False
    last_bookmark: str = "new"  # or "repeated", or "nil"
    newest_first: bool = False
    limit_on_decks: str = "honoured"  # or "ignored", or "refused"
    bad_bookmark_is_refused: bool = True
    missing_deck_is_refused: bool = True
    empty_answers_have_no_body: bool = False
    sends_retry_after: bool = False
    due_covers_subdecks: bool = True
    due_covers_new_cards: bool = False
    due_date_is_an_instant: bool = False
    omits_empty_keys: bool = False
    reused_file_name_is_refused: bool = False


READINGS = {
    "one": {},
    "other": {
        "tags_include_manual": True,
        "restores_with": False,
        "trashed_is_text": True,
        "deck_trash_marks_contents": True,
        "last_bookmark": "repeated",
        "newest_first": True,
        "limit_on_decks": "refused",
        "bad_bookmark_is_refused": False,
        "missing_deck_is_refused": False,
        "empty_answers_have_no_body": True,
        "sends_retry_after": True,
        "due_covers_subdecks": False,
        "omits_empty_keys": True,
        "reused_file_name_is_refused": True,
    },
}


class Refusal(Exception):
    def __init__(self, status, errors):
        self.status = status
        self.errors = errors


def inline_tags(text):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    return re.findall(r"(?<!\S)#([\w/-]*[^\W\d][\w/-]*)", prose)


class Account:
    def __init__(self, reading):
        self.reading = reading
        self.cards = {}
        self.decks = {}
        self.templates = {}
        self.files = {}
        self.clock_lead = timedelta()
        self._serials = itertools.count(1)

    def clock(self):
        return datetime.now(UTC) + self.clock_lead

    def now(self):
        return {"date": self.clock().isoformat(timespec="milliseconds").replace("+00:00", "Z")}

    # What the person does in Mochi's own app.

    def add_deck(self, name, parent=None, **keys):
        deck = {"name": name, "sort": 1, **({"parent-id": parent} if parent else {}), **keys}
        return self._store(self.decks, "Dk", deck)

    def add_card(self, deck, content="", tags=(), **keys):
        card = {
            "content": content,
            "deck-id": deck,
            "template-id": None,
            "manual-tags": list(tags),
            "pos": "A",
            "references": [],
            "reviews": [],
            "new?": True,
            "archived?": False,
            "created-at": self.now(),
            "updated-at": self.now(),
        }
        return self._store(self.cards, "Cd", card | keys)

    def add_template(self, name, content, fields):
        """`fields` maps ids to a name, or to a name and a type."""
        described = {}
        for position, (key, field) in enumerate(fields.items()):
            label, kind = (field, None) if isinstance(field, str) else field
            described[key] = {"id": key, "name": label, "pos": chr(ord("a") + position)}
            described[key] |= {"type": kind} if kind else {}
        template = {"name": name, "content": content, "fields": described}
        return self._store(self.templates, "Tp", template)

    def add_template_card(self, deck, template, values, **keys):
        fields = {key: {"id": key, "value": value} for key, value in values.items()}
        return self.add_card(deck, fields=fields, **{"template-id": template}, **keys)

    def review(self, card, due):
        review = {"date": self.now(), "due": {"date": due}, "remembered?": True}
        self.cards[card]["reviews"].append(review)
        self.cards[card]["new?"] = False

    def values(self, card):
        fields = self.cards[card].get("fields") or {}
        return {key: field["value"] for key, field in fields.items()}

    # What the API does.

    def answer(self, method, path, query, body):
        match method, path.split("/"):
            case "GET", ["cards", ""]:
                return self._list_cards(query)
            case "GET", [("decks" | "templates") as kind, ""]:
                return self._list_others(getattr(self, kind), query)
            case "GET", ["due", deck]:
                return self._due(deck, query)
            case "GET", ["cards", key]:
                return self._shown(self._find(self.cards, key))
            case "GET", [("decks" | "templates") as kind, key]:
                return self._find(getattr(self, kind), key)
            case "POST", ["cards", ""]:
                return self._create_card(body)
            case "POST", ["cards", key]:
                return self._update_card(self._find(self.cards, key), body)
            case "POST", ["decks", ""]:
                self._check(body, DECK_KEYS, required=["name"])
                return self.decks[self._store(self.decks, "Dk", {"sort": 1, **body})]
            case "POST", ["decks", key]:
                return self._update_deck(self._find(self.decks, key), body)
            case "POST", ["cards", key, "attachments", name]:
                return self._attach(self._find(self.cards, key), name, body)
            case "DELETE", [("cards" | "decks") as kind, key]:
                self._find(getattr(self, kind), key)
                del getattr(self, kind)[key]
                return None
        raise Refusal(404, ["Not found"])

    def _store(self, table, prefix, item):
        key = f"{prefix}{next(self._serials):06}"
        table[key] = {"id": key, **item}
        return key

    def _find(self, table, key):
        if key not in table:
            raise Refusal(404, ["Not found"])
        return table[key]

    def _shown(self, card):
        texts = [card.get("content"), *self.values(card["id"]).values()]
        text = "\n".join(part for part in texts if isinstance(part, str))
        tags = inline_tags(text) if "#" in text else []
        if self.reading.tags_include_manual:
            tags += card["manual-tags"]
        name = text.strip().partition("\n")[0][:50] or None
        shown = {"name": name, "tags": list(dict.fromkeys(tags)), **card}
        if self.reading.omits_empty_keys:
            return {key: value for key, value in shown.items() if value}
        return shown

    def _page(self, items, query, size):
        if self.reading.newest_first:
            items = items[::-1]
        sent = query.get("bookmark")
        start = 0
        if sent:
            mark = re.fullmatch(r"g1\+(\S+)&\d+", sent)
            if mark:
                start = int(base64.b64decode(mark[1]))
            elif self.reading.bad_bookmark_is_refused:
                raise Refusal(422, {"bookmark": "is not valid"})
        docs = items[start : start + size]
        end = start + len(docs)
        # The signs in a bookmark catch a client that does not escape it.
        bookmark = f"g1+{base64.b64encode(str(end).encode()).decode()}&{next(self._serials)}"
        if end >= len(items) and self.reading.last_bookmark != "new":
            bookmark = "nil" if self.reading.last_bookmark == "nil" else sent or bookmark
        return {"docs": docs, "bookmark": bookmark}

    def _list_cards(self, query):
        size = int(query.get("limit", DEFAULT_PAGE))
        if not 1 <= size <= 100:
            raise Refusal(422, {"limit": ["should be between 1 and 100"]})
        cards = list(self.cards.values())
        if deck := query.get("deck-id"):
            if deck not in self.decks and self.reading.missing_deck_is_refused:
                raise Refusal(422, {"deck-id": ["does not exist"]})
            cards = [card for card in cards if card["deck-id"] == deck]
        page = self._page(cards, query, size)
        return page | {"docs": [self._shown(card) for card in page["docs"]]}

    def _list_others(self, table, query):
        if "limit" in query and self.reading.limit_on_decks == "refused":
            raise Refusal(422, {"limit": ["disallowed key"]})
        honoured = self.reading.limit_on_decks == "honoured" and "limit" in query
        size = int(query["limit"]) if honoured else DEFAULT_PAGE
        return self._page(list(table.values()), query, size)

    def _due(self, deck, query):
        moment = query.get("date", self.now()["date"])
        compared = slice(None if self.reading.due_date_is_an_instant else len("2026-01-31"))
        decks = self._family(deck) if self.reading.due_covers_subdecks else {deck}

        def is_due(card):
            if not card["reviews"]:
                return self.reading.due_covers_new_cards
            return card["reviews"][-1]["due"]["date"][compared] <= moment[compared]

        due = [
            self._shown(card)
            for card in self.cards.values()
            if is_due(card) and not card["archived?"] and (not deck or card["deck-id"] in decks)
        ]
        return {"cards": due}

    def _family(self, deck):
        children = [key for key, child in self.decks.items() if child.get("parent-id") == deck]
        return {deck}.union(*(self._family(child) for child in children))

    def _check(self, body, allowed, required=()):
        if unknown := body.keys() - allowed:
            raise Refusal(422, {key: ["disallowed key"] for key in unknown})
        if missing := [key for key in required if body.get(key) is None]:
            raise Refusal(422, {key: f":{key} field cannot be nil." for key in missing})
        links = {"deck-id": self.decks, "parent-id": self.decks, "template-id": self.templates}
        for key, table in links.items():
            if body.get(key) is not None and body[key] not in table:
                raise Refusal(422, {key: ["does not exist"]})
        for key, field in (body.get("fields") or {}).items():
            if field.get("id") != key or field.get("value") is None:
                raise Refusal(422, {"fields": {key: ["needs its id and a value"]}})

    def _create_card(self, body):
        self._check(body, CARD_KEYS, required=["content", "deck-id"])
        default = {"template-id": self.decks[body["deck-id"]].get("template-id")}
        return self._shown(self.cards[self.add_card(body["deck-id"], **default | body)])

    def _update(self, item, body, allowed):
        self._check(body, allowed | ({"trashed?"} if self.reading.accepts_trash else set()))
        body = dict(body)
        if "trashed?" in body:
            moment = body.pop("trashed?")
            if isinstance(moment, str):
                datetime.fromisoformat(moment)
                item["trashed?"] = moment if self.reading.trashed_is_text else {"date": moment}
            elif moment is self.reading.restores_with:
                item["trashed?"] = moment
            elif self.reading.other_restore_is_refused or moment is True:
                raise Refusal(422, {"trashed?": ["should be a timestamp"]})
        item.update(body)

    def _update_card(self, card, body):
        self._update(card, body, CARD_KEYS)
        card["updated-at"] = self.now()
        return self._shown(card)

    def _update_deck(self, deck, body):
        self._update(deck, body, DECK_KEYS)
        if body.get("trashed?") and self.reading.deck_trash_marks_contents:
            family = self._family(deck["id"])
            cards = [card for card in self.cards.values() if card["deck-id"] in family]
            for item in cards + [self.decks[key] for key in family]:
                item["trashed?"] = item.get("trashed?") or deck["trashed?"]
        return deck

    def _attach(self, card, name, parts):
        if not re.fullmatch(r"[0-9a-zA-Z]{4,16}\.\w+", name):
            problem = {"file-name": ["must match /[0-9a-zA-Z]{4,16}/"]}
            raise Refusal(422, {"attachments": {name: problem}})
        if name in card.get("attachments", {}) and self.reading.reused_file_name_is_refused:
            raise Refusal(422, {"attachments": {name: ["exists already"]}})
        if "file" not in parts:
            raise Refusal(422, {"file": ["missing required key"]})
        kind, data = parts["file"]
        card.setdefault("attachments", {})[name] = {"size": len(data), "type": kind}
        self.files[card["id"], name] = data
