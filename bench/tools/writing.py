"""Cases for the tools that write. Those that take many notes get 20."""

import time

from ..meter import expect
from .trial import BATCH, SCRATCH_DECK, Trial, case, expect_in


@case
def create_note(t: Trial) -> None:
    fields = {"Front": f"Who is {t.name}?", "Back": "single"}
    t.timed(model_name="Basic", deck_name=SCRATCH_DECK, fields=fields)
    t.expect_count(f"{t.name} back:single", 1)


@case
def create_notes(t: Trial) -> None:
    t.timed(notes=t.drafts(), deck=SCRATCH_DECK)
    t.expect_count(t.tagged)


@case
def update_note(t: Trial) -> None:
    t.timed(note_id=t.fresh_note, fields={"Back": "new"})
    t.expect_count(f"nid:{t.fresh_note} back:new", 1)


@case
def update_notes(t: Trial) -> None:
    t.timed(note_ids=t.notes(), find="old", replace="new")
    t.expect_count(f"{t.tagged} back:new")


@case
def move_notes(t: Trial) -> None:
    t.timed(note_ids=t.notes(), deck="Bench moved")
    t.expect_count(f'{t.tagged} "deck:Bench moved"')


@case
def delete_note(t: Trial) -> None:
    t.timed(note_id=t.fresh_note)
    t.expect_count(f"nid:{t.fresh_note}", 0)


@case
def delete_notes(t: Trial) -> None:
    expect(t.timed(note_ids=t.notes())["changed"], BATCH, "notes deleted")
    t.expect_count(t.tagged, 0)


@case
def add_tags(t: Trial) -> None:
    t.timed(note_ids=t.notes(), tags=[t.name])
    t.expect_count(f"tag:{t.name}")


@case
def remove_tags(t: Trial) -> None:
    expect(t.timed(note_ids=t.notes(), tags=[f"{t.name}note"])["changed"], BATCH, "notes changed")
    t.expect_count(t.tagged, 0)


@case
def rename_tag(t: Trial) -> None:
    t.notes()
    t.timed(tag=f"{t.name}note", new_name=t.name)
    t.expect_count(f"tag:{t.name}")


@case
def create_deck(t: Trial) -> None:
    deck = t.timed(deck_name=t.name)
    expect(t.do("get_deck_info", deck_name=t.name)["id"], deck["id"], "the deck's id")


@case
def update_deck(t: Trial) -> None:
    t.notes(t.name)
    t.timed(deck_name=t.name, new_name=f"{t.name}renamed")
    t.expect_count(f"deck:{t.name}renamed")


@case
def delete_deck(t: Trial) -> None:
    t.notes(t.name)
    expect(t.timed(deck_name=t.name)["cards_deleted"], BATCH, "cards deleted")
    t.expect_count(t.tagged, 0)


@case
def delete_decks(t: Trial) -> None:
    t.notes(t.name)
    expect(t.timed(deck_names=[t.name])["cards_deleted"], BATCH, "cards deleted")
    t.expect_count(t.tagged, 0)


@case
def create_note_type(t: Trial) -> None:
    template = {"name": "Card", "qfmt": "{{Ask}}", "afmt": "{{Tell}}"}
    t.timed(name=t.name, fields=["Ask", "Tell"], templates=[template])
    expect_in(t.name, t.do("list_note_types"))


@case
def suspend_cards(t: Trial) -> None:
    t.timed(card_ids=t.cards(), suspend=True)
    t.expect_count(f"{t.tagged} is:suspended")


@case
def reschedule_cards(t: Trial) -> None:
    t.timed(card_ids=t.cards(), days=3)
    t.expect_count(f"{t.tagged} prop:due=3")


@case
def forget_cards(t: Trial) -> None:
    cards = t.cards()
    t.do("reschedule_cards", card_ids=cards, days=3)
    t.timed(card_ids=cards)
    t.expect_count(f"{t.tagged} is:new")


@case
def update_cards(t: Trial) -> None:
    t.timed(card_ids=t.cards(), flag="red")
    t.expect_count(f"{t.tagged} flag:1")


@case
def submit_answer(t: Trial) -> None:
    t.notes(t.name)
    (card,) = t.do("get_due_cards", deck=t.name, limit=1)
    t.timed(card_id=card["cardId"], ease=3)
    t.expect_count(f"nid:{card['noteId']} rated:1:3", 1)


@case
def build_filtered_deck(t: Trial) -> None:
    t.notes()
    t.timed(deck_name=t.name, query=t.tagged)
    t.expect_count(f"deck:{t.name}")


@case
def deck_options(t: Trial) -> None:
    t.notes(t.name)
    t.timed(deck_name=t.name, new_per_day=7)
    expect(t.do("get_deck_info", deck_name=t.name)["today"]["new"], 7, "new cards today")


@case
def apply_change(t: Trial) -> None:
    waiting = t.helper.call("add_tags", note_ids=t.notes(), tags=[t.name], preview=True)
    t.timed(token=waiting["token"])
    t.expect_count(f"tag:{t.name}")


@case
def undo_change(t: Trial) -> None:
    change = t.do("update_notes", note_ids=t.notes(), find="old", replace="new")
    t.timed(change_id=change["change_id"])
    t.expect_count(f"{t.tagged} back:old")


@case
def empty_trash(t: Trial) -> None:
    notes = t.notes()
    t.do("delete_notes", note_ids=notes)
    expect(t.timed()["notes_destroyed"] >= BATCH, True, "notes destroyed")
    # A batch's ids run ahead of the clock. Anki would give them out again, and an id that has been
    # destroyed once stays in the trash.
    time.sleep(max(max(notes) / 1000 + 0.2 - time.time(), 0))


@case
def sync(t: Trial) -> None:
    expect(t.timed()["status"], "done", "the outcome")
