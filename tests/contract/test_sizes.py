"""Default results stay within 25,000 tokens in the scripts that cost the most."""

import json
import random
import re
from itertools import product

import pytest

from support.collection import add_note

# Random hanzi take about two tokens each.
MOST_HANZI = 12_000
# A page, and the few words that say how to go on.
MOST_BYTES = 56_000


def test_results_are_cut_by_their_tokens_and_not_their_bytes(collection, client):
    rng = random.Random(1)

    def hanzi(count):
        return "".join(chr(rng.randint(0x4E00, 0x9FA5)) for _ in range(count))

    with collection.open() as col:
        add_note(col, hanzi(30_000), hanzi(30_000), deck="D")
        for _ in range(100):
            add_note(col, hanzi(190), hanzi(190), deck="D", tags=[hanzi(200)])
        col.decks.save(col.decks.by_name("D") | {"desc": hanzi(40_000)})
    drafts = [{"front": hanzi(300), "back": hanzi(300)} for _ in range(50)]
    results = {
        tool: client.call_tool(tool, arguments).content[0].text
        for tool, arguments in {
            "search_notes": {"query": ""},
            "list_tags": {},
            "get_due_cards": {},
            "get_deck_info": {"deck_name": "D"},
            "create_notes": {"notes": drafts, "preview": True},
        }.items()
    }
    results["deck"] = client.read_resource("anki://deck/D").contents[0].text
    for name, text in results.items():
        assert 1_000 < sum(not letter.isascii() for letter in text) < MOST_HANZI, name


@pytest.mark.parametrize(
    "letters",
    ["0123456789", "աբգդեզէըթժ", "କଖଗଘଙଚଛଜଝଞ", "🌀🌁🌂🌃🌄🌅🌆🌇🌈🌉"],
    ids=["digits", "Armenian", "Odia", "emoji"],
)
def test_text_that_takes_a_token_a_byte_gets_no_more_bytes_than_tokens(collection, client, letters):
    rng = random.Random(1)

    def text(count):
        return "".join(rng.choices(letters, k=count))

    with collection.open() as col:
        for _ in range(60):
            add_note(col, text(900), text(900))
        huge = add_note(col, text(40_000), text(40_000)).id
    for tool, arguments in {
        "search_notes": {"query": ""},
        "get_due_cards": {},
        "get_note": {"note_id": huge},
    }.items():
        result = text_of(client, tool, **arguments)
        costly = "".join(letter for letter in result if letter in letters)
        assert 3_000 < len(costly.encode()) < 22_000, tool


def test_a_thousand_new_ids_are_all_listed(client):
    report = client.call("create_notes", notes=[{"front": f"q{n}"} for n in range(1_000)])
    assert len(report["created"]) == 1_000


def text_of(client, tool, **arguments):
    return client.call_tool(tool, arguments).content[0].text


def test_a_huge_note_is_cut_unless_it_is_asked_for_whole(collection, client):
    back = "語" * 100_000
    with collection.open() as col:
        note_id = add_note(col, "short", back).id
    replies = [
        text_of(client, "get_note", note_id=note_id),
        text_of(client, "update_note", note_id=note_id, tags=["long"]),
        text_of(
            client, "create_note", model_name="Basic", deck_name="Default", fields={"Front": back}
        ),
        client.read_resource(f"anki://note/{note_id}").contents[0].text,
    ]
    for reply in replies:
        assert MOST_HANZI / 2 < reply.count("語") < MOST_HANZI
        assert "whole: true" in json.loads(reply)["more"]
    cut = json.loads(replies[0])["fields"]
    assert cut["Front"] == "short"
    assert "whole: true" in client.error("update_note", note_id=note_id, fields=cut)
    whole = client.call("get_note", note_id=note_id, whole=True)
    assert whole["fields"]["Back"] == back and "more" not in whole


def test_hundreds_of_cards_of_one_note_come_in_pages(client):
    text = " ".join(f"{{{{c{number}::x}}}}" for number in range(1, 451))
    (note_id,) = client.call("create_notes", notes=[{"text": text}])["created"]
    first, more = client.call_tool("get_cards_for_note", {"note_id": note_id}).content
    cards = json.loads(first.text)
    assert len(first.text) <= MOST_BYTES and f"offset {len(cards)}" in more.text
    cards += client.call("get_cards_for_note", note_id=note_id, offset=len(cards))
    assert len({card["id"] for card in cards}) == 450
    resource = client.read_resource(f"anki://note/{note_id}").contents[0].text
    assert len(resource) <= MOST_BYTES and "get_cards_for_note" in resource


def test_a_report_on_thousands_of_notes_is_cut_unless_it_is_asked_for_whole(client):
    def batch(name):
        return [{"front": f"{name} {number}"} for number in range(4_000)] + [{"back": "b"}] * 1_000

    preview = text_of(client, "create_notes", notes=batch("a"), preview=True)
    report = text_of(client, "apply_change", token=json.loads(preview)["token"])
    assert len(preview) < MOST_BYTES and len(report) < MOST_BYTES
    report = json.loads(report)
    *listed, rest = report["errors"]
    assert rest.startswith(f"And {1_000 - len(listed)} more: {4_001 + len(listed)}-5000.")
    assert report["created_count"] == 4_000 > len(report["created"]) > 900
    whole = client.call("create_notes", notes=batch("b"), whole=True)
    assert (len(whole["created"]), len(whole["errors"])) == (4_000, 1_000)


def hanzi_in(text):
    return sum(not letter.isascii() for letter in text)


def test_one_note_of_many_long_fields_is_cut_in_a_search(client):
    names = [f"F{number}" for number in range(60)]
    template = {"name": "Card", "qfmt": "{{F0}}", "afmt": "{{F1}}"}
    client.call("create_note_type", name="Wide", fields=names, templates=[template])
    fields = dict.fromkeys(names, "語" * 600)
    client.call("create_note", model_name="Wide", deck_name="Default", fields=fields)
    assert 1_000 < hanzi_in(text_of(client, "search_notes", query="")) < MOST_HANZI


def test_a_huge_note_type_is_cut_unless_it_is_asked_for_whole(client):
    css = f"/* {'語' * 30_000} */"
    client.call("update_note_type", model_name="Basic", css=css)
    cut, more = client.call_tool("list_note_types", {"model_name": "Basic"}).content
    assert 1_000 < hanzi_in(cut.text) < MOST_HANZI and "whole: true" in more.text
    assert client.call("list_note_types", model_name="Basic", whole=True)[0]["css"] == css


def test_long_notices_are_cut(client):
    notes = [{"front": f"q{n}", "tags": [f"{'語' * 150} {n}"]} for n in range(100)]
    report = text_of(client, "create_notes", notes=notes)
    assert 1_000 < hanzi_in(report) < MOST_HANZI and "more notices" in report


def test_long_journal_entries_come_in_pages(client):
    for number in range(20):
        client.call("create_deck", deck_name=f"{number} {'語' * 900}")
    first = text_of(client, "list_changes")
    assert hanzi_in(first) < MOST_HANZI
    first = json.loads(first)
    rest = client.call("list_changes", before=first["next_before"])
    assert [it["change_id"] for it in first["changes"] + rest["changes"]] == [*range(20, 0, -1)]


def test_notes_with_one_defect_come_in_pages(collection, client):
    with collection.open() as col:
        ids = [
            add_note(col, f"{n}{'語' * 99}", f'<img src="{"画" * 70}.png">').id for n in range(100)
        ]
    first = text_of(client, "check_notes", defect="missing_media")
    assert hanzi_in(first) < MOST_HANZI
    first = json.loads(first)
    rest = client.call("check_notes", defect="missing_media", offset=first["next_offset"])
    assert [note["id"] for note in first["notes"] + rest["notes"]] == ids


def test_duplicates_come_in_pages_with_every_tag_to_merge(collection, client):
    tags = [f"{'語' * 60}{number}" for number in range(15)]
    with collection.open() as col:
        for number in range(20):
            add_note(col, f"q{number}", "a")
            add_note(col, f"q{number}", "a", tags=tags)
    groups, offset = [], 0
    while offset is not None:
        text = text_of(client, "find_duplicates", kind="exact", offset=offset)
        assert hanzi_in(text) < MOST_HANZI
        page = json.loads(text)
        assert page["removable"] == [group["notes"][1]["id"] for group in page["groups"]]
        groups, offset = groups + page["groups"], page.get("next_offset")
    assert len({group["keep"] for group in groups}) == len(groups) == 20
    assert all(sorted(group["tags_to_merge"]) == sorted(tags) for group in groups)


@pytest.mark.parametrize(
    "tags",
    [
        {f"{'語' * 60}{number}" for number in range(200)},
        set(map("".join, product("abcdefghijk", repeat=3))),
    ],
    ids=["long", "many"],
)
def test_copies_are_not_removable_until_all_their_tags_are_listed(collection, client, tags):
    with collection.open() as col:
        kept = add_note(col, "q", "a").id
        copy = add_note(col, "q", "a", tags=sorted(tags)).id
    page = {}
    while "removable" not in page:
        text = text_of(client, "find_duplicates")
        assert hanzi_in(text) < MOST_HANZI
        page = json.loads(text)
        client.call("add_tags", note_ids=[kept], tags=page["groups"][0]["tags_to_merge"])
    assert page["removable"] == [copy]
    assert set(client.call("get_note", note_id=kept, whole=True)["tags"]) == tags


def test_what_is_left_out_is_always_named(client):
    client.call("create_notes", notes=[{"front": "q"}] * 600, deck="D", allow_duplicate=True)
    assert client.call("find_duplicates")["more"].startswith("99 more are removable")
    deck = json.loads(client.read_resource("anki://deck/D").contents[0].text)
    assert deck["more"] == "search_notes with query '', this deck_name and offset 100"

    notes = [{"front": "q" if number % 2 else f"new {number}"} for number in range(3_000)]
    rest = client.call("create_notes", notes=notes)["errors"][-1]
    last, following = re.search(r"(\d+), and others from (\d+) on", rest).groups()
    assert int(following) == int(last) + 2


def test_a_drawing_full_of_numbers_is_cut(client):
    path = " ".join(f"L{number} {number}" for number in range(1_000, 9_000))
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0 {path}"/></svg>'
    name = client.call("add_media", data=svg, name="plot.svg")["name"]
    shown = client.call("get_media", name=name)
    assert shown["source"].endswith("⟦cut⟧") and 5_000 < len(shown["source"]) < 22_000
    assert "too long" in shown["not_shown"]
