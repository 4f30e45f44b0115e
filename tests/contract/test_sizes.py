"""Default results stay within 25,000 tokens in the scripts that cost the most."""

import json
import random

from support.collection import add_note

# Random hanzi take about two tokens each.
MOST_HANZI = 12_000
# A page, and the few words that say how to go on.
MOST_BYTES = 61_000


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
    assert rest.startswith(f"And {1_000 - len(listed)} more.")
    assert report["created_count"] == 4_000 > len(report["created"]) > 3_000
    whole = client.call("create_notes", notes=batch("b"), whole=True)
    assert (len(whole["created"]), len(whole["errors"])) == (4_000, 1_000)
