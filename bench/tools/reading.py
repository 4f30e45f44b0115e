"""Cases for the tools that only read."""

from ..meter import expect
from .trial import SCRATCH_DECK, Trial, case, expect_in


@case
def get_permissions(t: Trial) -> None:
    expect(t.timed()["global_permissions"]["write"], True, "permission to write")


@case
def list_decks(t: Trial) -> None:
    counts = {deck["name"]: deck["card_count"] for deck in t.timed()}
    expect(counts[SCRATCH_DECK], t.count(f"deck:{SCRATCH_DECK}"), "cards in the scratch deck")


@case
def get_deck_info(t: Trial) -> None:
    expect(t.timed(deck_name=t.facts.deck)["card_count"], t.facts.deck_cards, "cards")


@case
def get_review_stats(t: Trial) -> None:
    expect(t.timed(deck_name=t.facts.deck)["total_cards"], t.facts.deck_cards, "cards")


@case
def search_notes(t: Trial) -> None:
    notes = t.timed(query=t.known.word)
    expect(len(notes), min(50, t.count(t.known.word)) or "some", "notes")
    t.expect_count(f"nid:{','.join(str(note['id']) for note in notes)} {t.known.word}", len(notes))


@case
def get_note(t: Trial) -> None:
    expect(list(t.timed(note_id=t.known.id)["fields"].values()), t.known.fields, "fields")


@case
def get_cards_for_note(t: Trial) -> None:
    expect([card["id"] for card in t.timed(note_id=t.known.id)], t.known.card_ids, "cards")


@case
def list_tags(t: Trial) -> None:
    expect_in(f"{t.name}fresh", t.timed(contains=t.name))


@case
def list_note_types(t: Trial) -> None:
    expect(t.facts.note_types - {it["name"] for it in t.timed()}, set(), "types left out")


@case
def list_changes(t: Trial) -> None:
    expect_in(t.fresh["change_id"], t.timed())


@case
def get_card(t: Trial) -> None:
    expect_in(t.known.id, t.timed(card_id=t.known.card_ids[0]))


@case
def get_due_cards(t: Trial) -> None:
    notes = {card["noteId"] for card in t.timed(deck=t.facts.deck)}
    query = f'"deck:{t.facts.deck}" (is:due or is:new) nid:{",".join(map(str, notes))}'
    t.expect_count(query, len(notes))


@case
def get_insights(t: Trial) -> None:
    expect(t.timed(deck=t.facts.deck)["totalNotes"], t.facts.deck_notes, "notes")


@case
def get_weak_spots(t: Trial) -> None:
    leeches = {leech["note_id"] for leech in t.timed()["leeches"]}
    expect(bool(leeches), t.count("tag:leech") > 0, "leeches")
    t.expect_count(f"tag:leech nid:{','.join(map(str, leeches or [0]))}", len(leeches))


@case
def plan_workload(t: Trial) -> None:
    pace = 10 + t.number % 40
    plan = t.timed(deck_name=t.facts.deck, new_per_day=pace)
    expect((plan["new_per_day"], plan["reviews_per_day"] > 0), (pace, True), "the plan")


@case
def get_anki_view(t: Trial) -> None:
    expect(t.timed()["screen"], "decks" if t.has_window else "closed", "screen")


@case
def show_in_anki(t: Trial) -> None:
    if t.has_window:
        expect(t.timed(query=f"tag:{t.name}fresh"), {"shown": True, "notes": 1}, "result")
