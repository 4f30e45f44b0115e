"""Default results stay within 25,000 tokens in the scripts that cost the most."""

import random

from support.collection import add_note

# Random hanzi take about two tokens each.
MOST_HANZI = 12_000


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
