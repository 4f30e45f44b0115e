"""Cases for the tools that judge notes, and those that move media and files."""

import base64
import zipfile

from ..meter import expect
from .trial import BATCH, SCRATCH_DECK, Trial, case, expect_in

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
PICTURE_BYTES = 100_000
IMPORTED_ROWS = 1_000


def picture(t: Trial) -> str:
    return base64.b64encode((PIXEL + t.name.encode()).ljust(PICTURE_BYTES)).decode()


@case
def preview_note(t: Trial) -> None:
    (card,) = t.timed(model_name="Basic", fields={"Front": t.name, "Back": "b"})["cards"]
    expect(card["question"], t.name, "the question")


@case
def check_notes(t: Trial) -> None:
    expect(t.timed(query="deck:*")["notes_checked"], t.count("deck:*"), "notes checked")


@case
def find_similar(t: Trial) -> None:
    expect_in(t.fresh_note, t.timed(text=f"{t.known.word} {t.name} fresh, what is it?"))


@case
def find_duplicates(t: Trial) -> None:
    t.do("create_notes", notes=t.drafts(1, "fresh"), deck=SCRATCH_DECK, allow_duplicate=True)
    result = t.timed()
    expect(result["notes_checked"], t.count("deck:*"), "notes checked")
    expect(result["group_counts"]["exact"] > 0, True, "a group of exact duplicates")


@case
def add_media(t: Trial) -> None:
    stored = t.timed(data=picture(t), name=f"{t.name}.png")
    expect(t.do("get_media", name=stored["name"])["bytes"], PICTURE_BYTES, "bytes stored")


@case
def get_media(t: Trial) -> None:
    stored = t.do("add_media", data=picture(t), name=f"{t.name}.png")
    expect(t.timed(name=stored["name"])["bytes"], PICTURE_BYTES, "bytes read")


@case
def update_note_type(t: Trial) -> None:
    t.timed(model_name="Basic", css=f".{t.name} {{ color: teal }}")
    expect_in(t.name, t.do("list_note_types", model_name="Basic"))


@case
def import_file(t: Trial) -> None:
    path = t.folder / f"{t.name}.tsv"
    rows = (f"Row {number} of {t.name}\timported\n" for number in range(IMPORTED_ROWS))
    path.write_text("Front\tBack\n" + "".join(rows))
    t.timed(path=str(path), deck_name=SCRATCH_DECK, model_name="Basic")
    t.expect_count(f"{t.name} back:imported", IMPORTED_ROWS)


@case
def export_deck(t: Trial) -> None:
    t.notes(t.name)
    result = t.timed(deck_name=t.name)
    expect((result["notes"], zipfile.is_zipfile(result["path"])), (BATCH, True), "the package")
