"""Tries Cardwright on a real Mochi account: MOCHI_API_KEY=... python live_check.py [PROGRAM]

It writes only in a new scratch deck, whose cards it destroys at the end, and it prints no card of
yours. The search step reads the whole account into a temporary folder, which is then removed.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile

PICTURE = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
SEARCH_ATTEMPTS = 60


class Failed(Exception):
    pass


def expect(actual, wanted):
    if actual != wanted:
        raise Failed(f"expected {wanted!r}, got {actual!r}")


class Check:
    def __init__(self, program, home):
        self.program = program
        self.env = os.environ | {"CARDWRIGHT_HOME": home, "MOCHI_ALLOW_DECK_DELETE": "true"}
        self.word = f"scratch{secrets.token_hex(4)}"
        self.name = f"Cardwright {self.word}"
        self.deck = self.call("create_deck", name=self.name)["deck"]["id"]
        self.cards = []

    def call(self, tool, **arguments):
        command = [self.program, "mochi", "call", tool, json.dumps(arguments)]
        ended = subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8")
        result = {"success": False} if ended.returncode else json.loads(ended.stdout)
        if result.get("success") is False:
            raise Failed(f"{tool}: {ended.stdout}{ended.stderr}".strip())
        return result

    def apply(self, preview_tool, words, **arguments):
        token = self.call(preview_tool, **arguments)["token"]
        return self.call("apply_change", token=token, confirmation=words)

    def undo(self, result):
        self.call("undo_change", change_id=result["change_id"])

    def add(self, **card):
        made = self.apply("create_card_preview", "confirm create", deckId=self.deck, **card)
        self.cards.append(made["card"]["id"])
        return self.cards[-1]

    def read(self, card, key):
        return self.call("get_card", cardId=card).get(key)

    def edit_one_side_and_undo(self):
        content = "Q\n---\nA\n---\nThird"
        card = self.add(content=content)
        edit = self.apply("update_card_fields_preview", "confirm update", cardId=card, answer="B")
        expect(self.read(card, "content"), "Q\n---\nB\n---\nThird")
        self.undo(edit)
        expect(self.read(card, "content"), content)

    def keep_inline_and_manual_tags(self):
        card = self.add(content="Q #inline", tags=["manual"])
        self.apply("add_tags_preview", "confirm tags", cardIds=[card], tagsToAdd=["added"])
        expect(sorted(self.read(card, "tags")), ["added", "inline", "manual"])
        self.apply("remove_tags_preview", "confirm tags", cardIds=[card], tagsToRemove=["inline"])
        expect(sorted(self.read(card, "tags")), ["added", "manual"])

    def fill_a_template(self):
        for template in self.call("list_templates")["templates"]:
            names = [field["name"] for field in template["fields"] if field["type"] == "text"]
            if len(names) > 1:
                card = self.add(template=template["id"], fields={names[0]: "a", names[1]: "b"})
                edit = {"cardId": card, "fields": {names[1]: "c"}}
                self.apply("update_card_fields_preview", "confirm update", **edit)
                return expect([self.read(card, "fields").get(it) for it in names[:2]], ["a", "c"])
        return "skipped: no template has two text fields"

    def attach_a_picture(self):
        card = self.add(content="Picture")
        name = self.call("attach_file", cardId=card, data=PICTURE)["name"]
        expect(self.read(card, "attachments"), [name])

    def archive_and_restore(self):
        card = self.add(content="Archived")
        self.call("archive_cards", cardIds=[card])
        expect(self.read(card, "archived"), True)
        self.call("restore_cards", cardIds=[card])
        expect(self.read(card, "archived"), None)

    def trash_and_restore(self):
        card = self.add(content="Trashed")
        try:
            trashed = self.call("delete_card", cardId=card, confirmation=f"delete card {card}")
        except Failed as failure:
            if "archive_cards" in str(failure):
                return "Mochi refuses to trash through its API; archiving was offered"
            raise
        expect(self.read(card, "trashed"), True)
        self.undo(trashed)
        return expect(self.read(card, "trashed"), None)

    def move_to_a_renamed_subdeck(self):
        child = self.call("create_deck", name="Child", parentId=self.deck)["deck"]["id"]
        self.call("update_deck", deckId=child, name="Renamed")
        card = self.add(content="Moved")
        self.call("move_cards", cardIds=[card], deck=child)
        listed = self.call("get_deck", deckId=child)
        expect((listed["deck"]["name"], [it["id"] for it in listed["cards"]]), ("Renamed", [card]))

    def page_to_the_end(self):
        wanted = {self.add(content=f"Page {number}") for number in range(3)}
        page = {"bookmark": ""}
        for _ in range(len(self.cards) + 1):
            if "bookmark" in page:
                mark = page["bookmark"]
                page = self.call("list_cards_page", deckId=self.deck, pageSize=2, bookmark=mark)
                wanted -= {card["id"] for card in page["cards"]}
        expect((wanted, page["hasMore"]), (set(), False))

    def ask_for_due_cards(self):
        due = self.call("get_due_cards", deckId=self.deck)["totalDue"]
        return f"Mochi counts {due} new cards as due" if due else None

    def search_the_account(self):
        card = self.add(content=f"Needle {self.word}")
        for _ in range(SEARCH_ATTEMPTS):
            result = self.call("search_cards", query=self.word)
            if not result["partial"]:
                return expect([found["id"] for found in result["cards"]], [card])
        raise Failed(result["message"])

    def clean_up(self):
        for card in self.cards:
            words = f"delete card {card} permanently"
            self.call("delete_card", cardId=card, confirmation=words, permanent=True)
        try:
            self.call("delete_deck", deckId=self.deck, confirmation=f"delete deck {self.name}")
        except Failed:
            self.call("update_deck", deckId=self.deck, archived=True)
            return f"the empty deck '{self.name}' is archived; delete it in Mochi"
        return None


def main(program="cardwright"):
    failures = 0
    with tempfile.TemporaryDirectory() as home:
        check = Check(program, home)
        for step in [
            check.edit_one_side_and_undo,
            check.keep_inline_and_manual_tags,
            check.fill_a_template,
            check.attach_a_picture,
            check.archive_and_restore,
            check.trash_and_restore,
            check.move_to_a_renamed_subdeck,
            check.page_to_the_end,
            check.ask_for_due_cards,
            check.search_the_account,
            check.clean_up,
        ]:
            try:
                outcome = step() or "ok"
            except Failed as failure:
                outcome = f"FAILED: {failure}"
                failures += 1
            print(f"{step.__name__.replace('_', ' ')}: {outcome}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except (Failed, OSError) as failure:
        sys.exit(f"Could not start: {failure}")
