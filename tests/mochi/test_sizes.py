"""Results stay within 25,000 tokens, and say how to get the rest."""

import json

import pytest

from mochi.flows import change, found, redeem

# Such a character takes up to two tokens.
HANZI = "語"
MOST_HANZI = 11_000


def fitted(client, tool, **arguments):
    text = client.call_tool(tool, arguments).content[0].text
    assert 1_000 < text.count(HANZI) < MOST_HANZI, tool
    return json.loads(text)


def ids(cards):
    return [card["id"] for card in cards]


@pytest.fixture
def long_cards(account, deck):
    side = HANZI * 300
    return [account.add_card(deck, f"{side}\n---\n{side}") for _ in range(150)]


def test_lists_of_long_cards_have_shorter_texts(account, client, deck, long_cards):
    for card in long_cards:
        account.review(card, "2026-01-01T00:00:00.000Z")
    fitted(client, "get_due_cards")
    fitted(client, "search_cards", query=HANZI)
    assert "get_cards" in fitted(client, "list_cards_page")["shortened"]
    first = fitted(client, "get_deck", deckId=deck)
    rest = client.call("list_cards_page", deckId=deck, bookmark=first["bookmark"])
    assert sorted(ids(first["cards"] + rest["cards"])) == sorted(long_cards)


def test_cards_in_full_are_put_off_rather_than_cut(account, client, long_cards):
    wanted, cards = long_cards[:50], []
    while wanted:
        result = fitted(client, "get_cards", cardIds=wanted)
        cards += result["cards"]
        wanted = result.get("askAgainFor")
    assert ids(cards) == long_cards[:50]
    assert all(card["content"] == account.cards[card["id"]]["content"] for card in cards)


def test_many_tags_are_left_out_whole_and_all_are_changed(account, client, deck):
    tags = [f"{HANZI * 40}{number}" for number in range(10)]
    cards = [account.add_card(deck, HANZI * 50, tags=tags) for _ in range(60)]
    assert not any("tags" in row for row in fitted(client, "list_cards_page")["cards"])
    preview = fitted(client, "add_tags_preview", cardIds=cards, tagsToAdd=["new"])
    assert len(preview["updates"]) + preview["moreUpdates"] == 60
    assert redeem(client, preview)["summary"] == "Applied 60 of 60."


def test_a_long_edit_is_previewed_in_part_and_made_whole(account, client, card, long_cards):
    updates = [{"cardId": each, "content": f"new {HANZI * 500}"} for each in long_cards[:50]]
    batch = fitted(client, "update_cards_batch_preview", updates=updates)
    assert batch["preview"].endswith(f"and {50 - batch['preview'].count('Card ')} more")
    content = HANZI * 30_000
    preview = fitted(client, "update_card_preview", cardId=card, content=content)
    assert "shortened" in preview and not {"original", "proposed"} & preview.keys()
    redeem(client, preview)
    assert account.cards[card]["content"] == content


def test_the_preview_of_a_long_line_shows_the_word_that_changes(account, client, deck):
    before, after = (f"{HANZI * 9_000} {word} {HANZI * 9_000}" for word in ["old", "new"])
    card = account.add_card(deck, before)
    one = client.call("update_card_preview", cardId=card, content=after)["diff"]
    many = client.call("update_cards_batch_preview", updates=[{"cardId": card, "content": after}])
    for shown in [one, many["preview"]]:
        removed, added = shown.splitlines()[-2:]
        assert removed.startswith("- ") and " old " in removed
        assert added.startswith("+ ") and " new " in added


ANSWER = " ".join(f"Sentence {number} of the answer." for number in range(20))


def test_a_text_that_a_list_cut_short_cannot_be_written_back(account, client, deck, vocabulary):
    plain = account.add_card(deck, f"Q\n---\n{ANSWER}")
    (snippet,) = client.call("get_deck", deckId=deck)["cards"]
    filled = account.add_template_card(deck, vocabulary, {"name": "Q", "fM3an1ng": ANSWER})
    row = next(row for row in client.call("list_cards_page")["cards"] if row["id"] == plain)
    cut = row["answer"]
    for tool, card, edit in [
        ("update_card_fields_preview", plain, {"answer": cut.replace("Sentence", "Line")}),
        ("update_card_fields_preview", plain, {"answer": f"{cut} And one more."}),
        ("update_card_fields_preview", plain, {"answer": "Satz 0 der Antwort. Satz..."}),
        ("update_card_fields_preview", filled, {"fields": {"Meaning": cut}}),
        ("update_card_preview", plain, {"content": f"New\n---\n{cut}\n#tag"}),
        ("update_card_preview", plain, {"content": snippet["preview"]}),
    ]:
        assert "get_card" in client.error(tool, cardId=card, **edit)
    updates = [{"cardId": plain, "content": f"Q\n---\n{cut}"}]
    assert "get_card" in client.error("update_cards_batch_preview", updates=updates)


def test_a_short_side_that_a_full_list_cut_cannot_be_written_back(account, client, deck):
    for _ in range(50):
        account.add_card(deck, f"{HANZI * 150}\n---\n{HANZI * 150}")
    row = client.call("list_cards_page")["cards"][0]
    assert len(row["question"]) < 150
    edit = {"cardId": row["id"], "question": row["question"]}
    assert "get_card" in client.error("update_card_fields_preview", **edit)


@pytest.mark.parametrize(
    "edit",
    [
        {"question": "The capital of France is..."},
        {"answer": f"{ANSWER} And so on..."},
        {"answer": "Call f(...) instead."},
        {"answer": "In short…"},
    ],
)
def test_dots_that_the_person_wants_are_written(account, client, deck, edit):
    card = account.add_card(deck, f"The capital of France is which city?\n---\n{ANSWER}")
    change(client, "update_card_fields_preview", cardId=card, **edit)
    assert client.call("get_card", cardId=card).items() >= edit.items()


def test_a_long_new_card_is_previewed_in_part_and_made_whole(account, client, deck):
    content = HANZI * 30_000
    redeem(client, fitted(client, "create_card_preview", deckId=deck, content=content))
    assert [card["content"] for card in account.cards.values()] == [content]


def test_a_preview_of_long_new_cards_counts_the_warnings_it_leaves_out(client, deck, long_cards):
    assert found(client)  # A preview warns while the first scan is under way.
    cards = [{"content": f"{HANZI * 300}\n---\n{HANZI * (301 + more)}"} for more in range(50)]
    preview = fitted(client, "create_cards_preview", deckId=deck, cards=cards)
    assert preview["similarCount"] == 50 > len(preview["similar"])


def test_many_decks_and_templates_come_in_pages(account, client):
    made = {
        "decks": [account.add_deck(f"{HANZI * 90}{number}") for number in range(200)],
        "templates": [account.add_template(f"{n}", HANZI * 900, {"name": "A"}) for n in range(20)],
    }
    for tool, arguments, key, expected in [
        ("list_decks", {}, "decks", made["decks"]),
        ("find_deck_by_name", {"query": HANZI}, "matches", made["decks"]),
        ("list_templates", {}, "templates", made["templates"]),
    ]:
        first = fitted(client, tool, **arguments)
        rest = fitted(client, tool, **arguments, offset=first["nextOffset"])
        assert sorted(ids(first[key] + rest[key])) == sorted(expected) and "nextOffset" not in rest


def test_an_outage_in_a_large_batch_is_told_once(account, client, deck):
    cards = [account.add_card(deck, "Q") for _ in range(1_000)]
    preview = client.call("add_tags_preview", cardIds=cards, tagsToAdd=["new"])
    account.fail("POST cards/.*", 503, skip=5, times=float("inf"))
    results = redeem(client, preview)["results"]
    assert [result["success"] for result in results] == [True] * 5 + [False] * 995
    errors = [result["error"] for result in results[5:]]
    told = [error for error in errors if error != "As above"]
    assert len(told) == 2 and "unknown" in told[0] and "Not tried" in told[1]
