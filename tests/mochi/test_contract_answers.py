"""The replaced server's tools keep their shapes, and give none of its wrong answers."""

import math

import pytest

from mochi.flows import change, found, redeem

TRASHED = {"trashed?": {"date": "2026-01-01T00:00:00.000Z"}}
ROW = {"id", "deckId", "name", "question", "answer", "tags", "createdAt", "updatedAt"}
TICKET = {"token", "expiresAt", "message"}
KEPT_TOOLS = """list_decks find_deck_by_name get_deck get_card get_cards search_cards
    list_cards_page create_card_preview apply_create_card update_card_preview
    update_card_fields_preview apply_update_card update_cards_batch_preview
    apply_update_cards_batch add_tags_preview remove_tags_preview apply_tags_update delete_card
    create_deck delete_deck"""


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_the_tools_and_the_prompt_are_served(serve, deck, transport):
    client = serve(transport=transport)
    assert set(KEPT_TOOLS.split()) <= set(client.tool_names())
    assert "confirm create" in client.get_prompt("mochi_guide").messages[0].content.text
    assert client.call("list_decks") == {"decks": [{"id": deck, "name": "Rust", "parentId": None}]}


def test_reads_keep_their_shapes(account, client, deck, card):
    child = account.add_deck("Trusty", deck)
    matches = client.call("find_deck_by_name", query="RUST")["matches"]
    assert {match["id"]: match["parentId"] for match in matches} == {deck: None, child: deck}
    assert client.call("get_deck", deckId=deck) == {
        "deck": {"id": deck, "name": "Rust", "parentId": None},
        "cards": [{"id": card, "name": "Q", "preview": "Q\n---\nA"}],
    }
    full = {"id": card, "content": "Q\n---\nA", "question": "Q", "answer": "A"}
    full |= {"deckId": deck, "tags": []}
    assert client.call("get_cards", cardIds=[card]) == {"cards": [full]}
    stored = account.cards[card]
    times = {"createdAt": stored["created-at"]["date"], "updatedAt": stored["updated-at"]["date"]}
    assert client.call("get_card", cardId=card) == full | times
    search = client.call("search_cards")
    assert search["cards"] == client.call("list_cards_page")["cards"]
    assert search["cards"][0].keys() == ROW
    counts = {"totalFound": 1, "scannedCount": 1, "truncated": False, "partial": False}
    assert counts.items() <= search.items()


def test_writes_keep_their_shapes(account, client):
    assert found(client) == []  # A preview warns while the first scan is under way.
    made = client.call("create_deck", name="New")
    deck = made["deck"]["id"]
    assert (made["success"], made["deck"]["name"]) == (True, account.decks[deck]["name"])

    preview = client.call("create_card_preview", deckId=deck, content="Q", tags=["t"])
    assert preview.keys() == TICKET | {"preview"}
    assert not account.cards
    created = redeem(client, preview)["card"]
    card = created["id"]
    assert created == {"id": card, "content": "Q", "deckId": deck}

    preview = client.call("update_card_fields_preview", cardId=card, answer="A")
    assert preview.keys() == TICKET | {"original", "proposed", "diff", "hasChanges"}
    assert redeem(client, preview)["card"] == {"id": card, "content": "Q\n\n---\n\nA"}

    preview = client.call("add_tags_preview", cardIds=[card], tagsToAdd=["u"])
    assert preview.keys() == TICKET | {"preview", "updates", "hasChanges"}
    assert preview["updates"] == [{"cardId": card, "oldTags": ["t"], "newTags": ["t", "u"]}]
    batch = redeem(client, preview)
    assert batch.keys() == {"success", "results", "summary", "change_id"}
    assert batch["results"] == [{"cardId": card, "success": True}]


def test_a_preview_of_no_change_gives_a_token_that_writes_nothing(account, client, card):
    preview = client.call("update_card_fields_preview", cardId=card, question="Q")
    assert not preview["hasChanges"]
    assert redeem(client, preview)["success"]
    assert (account.writes(), client.call("list_changes")["changes"]) == ([], [])


def test_a_large_deck_is_given_whole_or_says_where_it_stopped(account, client, deck):
    cards = {account.add_card(deck, f"Card {number}") for number in range(250)}
    assert {card["id"] for card in client.call("get_deck", deckId=deck)["cards"]} == cards
    cards |= {account.add_card(deck, "More") for _ in range(100)}
    first = client.call("get_deck", deckId=deck)
    assert first["truncated"]
    rest = client.call("list_cards_page", deckId=deck, bookmark=first["bookmark"])
    assert {card["id"] for card in first["cards"] + rest["cards"]} == cards


def test_a_match_is_found_past_a_thousand_cards(account, client, deck):
    cards = [account.add_card(deck, f"Card {number}.") for number in range(1, 1501)]
    assert found(client, query="card 1500.") == cards[-1:]
    assert found(client, query="card 1.") == cards[:1]
    assert client.call("search_cards")["scannedCount"] == 1500


def test_template_fields_are_searched_and_read(account, client, deck, vocabulary):
    card = account.add_template_card(deck, vocabulary, {"name": "perro", "fM3an1ng": "dog"})
    (row,) = client.call("search_cards", query="DOG")["cards"]
    assert (row["id"], row["question"], row["answer"]) == (card, "perro", "dog")
    read = client.call("get_card", cardId=card)
    assert read["fields"] == {"Word": "perro", "Meaning": "dog"}
    assert (read["template"], read["question"], read["answer"]) == ("Vocabulary", "perro", "dog")
    assert client.call("get_deck", deckId=deck)["cards"][0]["preview"] == "perro\ndog"


def test_tags_are_inline_and_manual(account, client, deck):
    both = account.add_card(deck, "Q #inline", tags=["\u200bManual"])
    account.add_card(deck, "Q #inline")
    (row,) = client.call("search_cards", tags=["INLINE", "manual"])["cards"]
    assert (row["id"], row["tags"]) == (both, ["inline", "\u200bManual"])


def test_removing_an_inline_tag_edits_the_text(account, client, deck):
    card = account.add_card(deck, "Q #old #other\n---\nA", tags=["old"])
    preview = client.call("remove_tags_preview", cardIds=[card], tagsToRemove=["old"])
    assert "+ Q #other" in preview["preview"]
    redeem(client, preview)
    assert account.cards[card]["content"] == "Q #other\n---\nA"
    assert client.call("get_card", cardId=card)["tags"] == ["other"]


def test_a_tag_that_cannot_be_removed_is_reported(account, client, card):
    account.cards[card]["tags"] = ["from-template"]
    error = client.error("remove_tags_preview", cardIds=[card], tagsToRemove=["from-template"])
    assert "cannot be removed" in error


def test_mochi_says_where_an_inline_tag_ends(account, client, deck):
    card = account.add_card(deck, "Q #c++")
    account.cards[card]["tags"] = ["c++"]
    assert client.call("get_card", cardId=card)["tags"] == ["c++"]
    assert not client.call("remove_tags_preview", cardIds=[card], tagsToRemove=["c"])["hasChanges"]
    change(client, "update_card_fields_preview", cardId=card, tags=["c++", "new"])
    assert account.cards[card]["manual-tags"] == ["new"]


@pytest.mark.parametrize("ending", ["new", "repeated", "nil"])
def test_paging_ends(account, client, deck, ending):
    account.reading.last_bookmark = ending
    cards = [account.add_card(deck, "Q", **(TRASHED if 2 < n < 8 else {})) for n in range(12)]
    seen, page = [], {"hasMore": True, "bookmark": ""}
    for _ in range(8):
        if page["hasMore"]:
            page = client.call("list_cards_page", pageSize=2, bookmark=page["bookmark"])
            seen += [card["id"] for card in page["cards"]]
    assert not page["hasMore"]
    assert sorted(seen) == cards[:3] + cards[8:]


@pytest.mark.parametrize("limit", ["honoured", "ignored", "refused"])
def test_every_deck_is_listed(account, client, limit):
    account.reading.limit_on_decks = limit
    decks = {account.add_deck(f"Deck {number}") for number in range(125)}
    assert {deck["id"] for deck in client.call("list_decks")["decks"]} == decks


def test_trashed_decks_and_all_under_them_are_hidden(account, client, deck):
    archived = account.add_deck("Archived", **{"archived?": True})
    child = account.add_deck("Child", account.add_deck("Trashed", **TRASHED))
    buried = account.add_card(child, "Buried")
    binned = account.add_card(deck, "Binned", **TRASHED)
    shelved = account.add_card(deck, "Shelved", **{"archived?": True})

    def listed(**arguments):
        return {each["id"] for each in client.call("list_decks", **arguments)["decks"]}

    assert (listed(), listed(includeArchived=True)) == ({deck}, {deck, archived})
    assert found(client) == [shelved]
    assert [card["id"] for card in client.call("list_cards_page")["cards"]] == [shelved]
    assert all(client.call("get_card", cardId=card)["trashed"] for card in (buried, binned))
    assert client.call("update_card_preview", cardId=buried, content="New")["trashed"]
    assert "in the trash" in client.error("create_card_preview", deckId=child, content="Q")


def test_date_filters(account, client, deck):
    times = ["2026-03-01T23:59:59.999Z", "2026-03-02T00:00:00.000Z"]
    early, late = (account.add_card(deck, "Q", **{"created-at": {"date": at}}) for at in times)
    for boundary in ["2026-03-02", "2026-03-02 00:00", "2026-03-02T01:00:00+01:00"]:
        assert found(client, createdAfter=boundary) == [late]
        assert found(client, createdBefore=boundary) == [early]
    for unreadable in ["last week", "01/02/2026", "2026-13-01"]:
        assert "not a date" in client.error("search_cards", createdAfter=unreadable)


def test_odd_cards_break_nothing(account, client, deck, card):
    odd = account.add_card(deck, None, fields=None, **{"created-at": None, "updated-at": 3})
    assert found(client, query="Q") == [card]
    rows = {row["id"]: row for row in client.call("list_cards_page")["cards"]}
    assert (rows[odd]["question"], rows[odd]["createdAt"], rows[odd]["updatedAt"]) == ("", "", None)
    assert len(client.call("get_deck", deckId=deck)["cards"]) == 2


def test_one_bad_id_leaves_the_rest(client, card):
    result = client.call("get_cards", cardIds=["Missing0", card])
    assert ([each["id"] for each in result["cards"]], result["notFound"]) == ([card], ["Missing0"])


@pytest.mark.parametrize("status", [403, 422, 500])
def test_one_id_that_mochi_refuses_leaves_the_rest(account, client, deck, status):
    cards = [account.add_card(deck, "Q") for _ in range(6)]
    account.fail("GET cards/Bad", status, {"errors": ["No such thing"]}, times=math.inf)
    result = client.call("get_cards", cardIds=["Bad", *cards])
    (failed,) = result["failed"]
    assert ([each["id"] for each in result["cards"]], failed["cardId"]) == (cards, "Bad")
    assert "No such thing" in failed["error"]
    account.key = "another"
    assert "401" in client.error("get_cards", cardIds=cards)


def test_a_plain_card_stays_plain_in_a_deck_with_a_template(account, client, vocabulary):
    deck = account.add_deck("Spanish", **{"template-id": vocabulary})
    card = change(client, "create_card_preview", deckId=deck, content="Q")["card"]["id"]
    assert account.cards[card]["template-id"] is None


def test_an_inserted_line_is_one_line_of_the_diff(client, card):
    preview = client.call("update_card_preview", cardId=card, content="New\nQ\n---\nA")
    assert preview["diff"] == "+ New\n  Q\n  ---\n  A"


def test_windows_line_endings_split_and_cuts_keep_characters_whole(account, client, deck):
    card = account.add_card(deck, "x" + "😀" * 300 + "\r\n---\r\nA")
    (row,) = client.call("list_cards_page")["cards"]
    assert (row["question"], row["answer"]) == ("x" + "😀" * 199 + "...", "A")
    change(client, "update_card_fields_preview", cardId=card, question="Q")
    assert account.cards[card]["content"] == "Q\r\n---\r\nA"
