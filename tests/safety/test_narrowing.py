"""The mirror never changes a search's result, whatever happens behind its back."""

import json
import random

import anki.errors
import pytest

from support.collection import add_note
from support.snapshot import add_filtered_deck

ODD_TEXTS = [
    "sp<b>lit</b>word", "ÜBER Straße STRAẞE", "Σίσυφος ΣΊΣΥΦΟΣ", "\u212aelvin ſtop", "007",
    'say "hi" (now)', "std::vector", "back\\slash", "two\nlines\u3000wide", "1e3",
    "x &amp; y", "a_b 50% c*d", "İstanbul ırmak ﬁne", "of  the", "nul\0cell",
]  # fmt: skip
WORDS = [
    "cell", "CELL", "heart", "café", "cafe\u0301", "CAFÉ", "日本語", "niño", "über", "enzyme",
    "the", "splitword", "straße", "σίσυφοσ", "kelvin", "stop", "a_b", r"a\_b", "50%", r"c\*d",
    r"\"hi\"", r"\(now\)", r"std\:\:vector", r"back\\slash", "7", "1000", "&", "he*rt", "c_ll",
    "of the", "two lines", "lines\u3000wide", "a-b", r"\-", "changed", "or", "",
    "istanbul", "irmak", "fne", "strase", "ÜBER", "of  the", "wide",
]  # fmt: skip
TERMS = [
    "deck:Medicine", "deck:medicine::unit*", '"deck:Computer Science"', "deck:Misc::a_b", "deck:*",
    'deck:"Spanish :: Conjugación"', "deck:Cram", "deck:filtered", "deck:current", "deck:Renamed",
    "tag:todo", "tag:TOPIC", "tag:source::l*", "tag:none", "tag:*", "tag:ÉTÉ", "tag:nc:ete",
    "tag:kelvin", "tag:re:^ex", "tag:changed", "is:new", "is:due", "is:suspended", "flag:1",
    "note:Basic*", "card:2", "prop:ivl>20", "rated:30:1", "added:100", "did:1", "re:c.ll", "re:(",
    "front:", "back:_*", "front:nc:*uber*", "preset:Default", "(", ")", '"', "-", "and", "\\",
    "edited:1", "introduced:90", "resched:9", "has-cd:v", "mid:1", "dupe:1,007", "cid:1", "nid:",
]  # fmt: skip


# Those that the mirror can decide by itself, and their near misses.
TAGS = ["été", "\u212aelvin", "lecture::Straße", "to_do", "todo::Soon", "not::todo", "todo:x"]
PLAIN_TERMS = [
    "tag:todo", "tag:TODO::soon", "tag:todo:", "tag:tod", r"tag:to\_do", "tag:kelvin", "tag:ÉTÉ",
    "tag:été", "tag:lecture", "tag:lecture::strase", "tag:source", '"tag:todo été"', "tag:changed",
    "deck:Medicine", "deck:MEDICINE", "deck:Medicin", "deck:Renamed", "deck:Cram", "deck:Default",
    "deck:Renamed::Medicine", '"deck:Medicine::Unit 01"', "deck:Medicine::", '"deck:Computer"',
]  # fmt: skip


def plain_query(rng):
    words = [f'"{word}"' for word in WORDS]
    kinds = rng.choices([words, PLAIN_TERMS], k=rng.choice([1, 1, 2, 2, 3]))
    return " ".join(map(rng.choice, kinds))


def term(rng):
    if rng.random() < 0.4:
        return rng.choice(TERMS)
    word = rng.choice(WORDS)
    text = rng.choice(["{}"] * 5 + ["w:{}", "nc:{}", "sc:{}", "front:*{}*", "*:*{}*", "Text:*{}*"])
    return rng.choice(['"{}"', "{}"]).format(text.format(word))


def query(rng, depth=0):
    parts = []
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        part = f"({query(rng, depth + 1)})" if depth < 2 and rng.random() < 0.15 else term(rng)
        parts += [
            rng.choice([" "] * 6 + [" and ", " OR ", "\n", ""]),
            "-" * (rng.random() < 0.1),
            part,
        ]
    return "".join(parts[1:])


def id_query(rng, ids):
    """Lists of ids, some of them gone or miswritten, alone and beside other terms."""

    def listed():
        some = [*map(str, rng.choices(ids, k=rng.choice([1, 5, 200])))]
        some += rng.choice([[]] * 12 + [["0"], [""], ["+1"], ["-1"], ["9" * 20], [f"0{ids[0]}"]])
        return rng.choice(["nid:{}"] * 4 + ["NID:{}", '"nid:{}"', "-nid:{}", "cid:{}"]).format(
            ",".join(some)
        )

    return f"{listed()} {rng.choice(['', '', listed(), plain_query(rng), query(rng)])}"


def meddle(rng, col):
    """Edit, add, delete and undo, as the person would."""
    ids = rng.sample(col.find_notes(""), 12)
    for id in ids[:4]:
        note = col.get_note(id)
        note.fields[-1] = f"changed {rng.choice(ODD_TEXTS)}"
        col.update_note(note)
    col.undo()
    col.tags.bulk_add(ids[4:8], rng.choice(["changed", "été", "\u212aelvin"]))
    col.set_deck(col.card_ids_of_note(ids[8]), col.decks.id("Renamed::Medicine"))
    col.remove_notes(ids[9:])
    add_note(col, rng.choice(ODD_TEXTS), "changed")


@pytest.mark.parametrize("seed", range(3))
def test_searches_agree_with_anki(new_collection, connect, sync_server, seed):
    rng = random.Random(seed)
    collection, other_device = new_collection(notes=300), new_collection()
    with collection.open() as col:
        for text in ODD_TEXTS:
            add_note(col, text, tags=rng.sample(TAGS, 2))
        add_filtered_deck(col, "Cram", "deck:Medicine or deck:Default")
        col.set_config("ignoreAccentsInSearch", seed == 2)
        first_ids = col.find_notes("")
    sync_server.sign_in(collection)
    sync_server.upload(collection)
    sync_server.download(other_device)
    client, other_process = connect(collection), connect(collection)

    def by_sync():
        with other_device.open() as col:
            meddle(rng, col)
        sync_server.sync(other_device)
        other_process.call("sync")

    def by_another_process():
        ids = [note["id"] for note in other_process.call("search_notes", query="cell", limit=20)]
        edit = other_process.call("update_notes", note_ids=ids, find="cell", replace="changed")
        other_process.call("create_notes", notes=[{"front": f"cell {rng.random()}"}])
        other_process.call("move_notes", note_ids=ids[:3], deck="Renamed")
        if rng.random() < 0.5:
            other_process.call("undo_change", change_id=edit["change_id"])

    def by_anki():
        with collection.open() as col:
            meddle(rng, col)
            for note_type in col.models.all():
                note_type["flds"][0]["excludeFromSearch"] = seed == 1
                col.models.update_dict(note_type)

    narrow = 0
    for change in [by_another_process, by_sync, by_another_process, by_anki, by_another_process]:
        for _ in range(2):
            client.call("search_notes", query="cell tag:todo deck:Medicine")
        change()
        answers = {}
        texts = [make(rng) for make in [query, plain_query] * 100]
        texts += [id_query(rng, first_ids) for _ in range(40)]
        for text in [*texts, "", "is:review deck:*", "changed", "tag:changed", "cell"]:
            reply = client.call_tool("search_notes", {"query": text, "limit": 500, "plain": True})
            answers[text] = reply.is_error or [n["id"] for n in json.loads(reply.content[0].text)]
        with collection.open() as col:
            for text, answer in answers.items():
                try:
                    expected = sorted(col.find_notes(text))
                except (anki.errors.SearchError, anki.errors.DBError):
                    expected = True
                assert answer == expected, text
                narrow += expected is not True and 0 < len(expected) < 60
    assert narrow > 80


def test_searches_agree_with_anki_on_a_damaged_collection(collection, client):
    with collection.open() as col:
        _, *halves = (add_note(col, f"cell {number}").id for number in range(3))
        col.db.execute("delete from notes where id = ?", halves[0])
        col.db.execute("delete from cards where nid = ?", halves[1])
        texts = ["cell", "", "cell", "deck:Default", "is:new", "cell deck:Default"]
        expected = [len(col.find_notes(text)) for text in texts]
    assert [
        client.call("search_notes", query=it, count_only=True)["total"] for it in texts
    ] == expected
    assert expected == [2, 2, 2, 1, 1, 1]
