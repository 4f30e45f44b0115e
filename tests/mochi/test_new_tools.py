"""The tools that the replaced server did not have."""

import pytest

from mochi.flows import PNG, PNG_DATA, change, redeem, trash, undo


def test_due_cards_cover_subdecks_and_leave_out_the_shelved(account, client, deck):
    child, other = account.add_deck("Traits", deck), account.add_deck("Other")
    shelf = account.add_deck("Shelf", deck, **{"archived?": True})
    days = {deck: "2026-01-02", child: "2026-01-01", other: "2026-01-03", shelf: "2026-01-01"}
    cards = {home: account.add_card(home, "Q") for home in days}
    for home, day in days.items():
        account.review(cards[home], f"{day}T00:00:00.000Z")

    def due(**arguments):
        return [card["id"] for card in client.call("get_due_cards", **arguments)["cards"]]

    assert due() == [cards[child], cards[deck], cards[other]]
    assert due(deckId=deck) == [cards[child], cards[deck]]
    assert due(date="2026-01-01") == [cards[child]]
    page = client.call("get_due_cards", limit=1, offset=1)
    assert (page["totalDue"], page["cards"][0]["due"]) == (3, "2026-01-02T00:00:00.000Z")


@pytest.mark.parametrize("instant", [False, True])
def test_a_day_covers_the_cards_due_at_a_western_midnight(account, client, card, instant):
    account.reading.due_date_is_an_instant = instant
    account.review(card, "2026-01-02T08:00:00.000Z")
    days = ["2026-01-01", "2026-01-02"]
    assert [client.call("get_due_cards", date=day)["totalDue"] for day in days] == [0, 1]


def test_new_cards_come_after_overdue_ones(account, client, deck, card):
    account.reading.due_covers_new_cards = True
    overdue = account.add_card(deck, "Q")
    account.review(overdue, "2026-01-02T00:00:00.000Z")
    assert [each["id"] for each in client.call("get_due_cards")["cards"]] == [overdue, card]


def test_empty_fields_beside_content_make_a_plain_card(account, client, deck):
    made = change(client, "create_card_preview", deckId=deck, content="Q", fields={})
    assert account.cards[made["card"]["id"]]["content"] == "Q"


def test_template_cards_are_made_by_field_name(account, client, deck, vocabulary):
    (template,) = client.call("list_templates")["templates"]
    assert [field["name"] for field in template["fields"]] == ["Word", "Meaning", "Hard"]
    fields = {"word": "uno", "Meaning": 1, "Hard": False}
    made = change(client, "create_card_preview", deck="rust", template="vocabulary", fields=fields)
    card = made["card"]["id"]
    assert account.values(card) == {"name": "uno", "fM3an1ng": "1", "fHard000": False}
    assert account.cards[card]["template-id"] == vocabulary
    change(client, "update_card_fields_preview", cardId=card, fields={"Meaning": "one"})
    assert account.values(card) == {"name": "uno", "fM3an1ng": "one", "fHard000": False}


def test_a_mistaken_new_card_is_refused_with_the_way_out(account, client, deck, vocabulary):
    twins = [account.add_deck("Twin"), account.add_deck("Twin", deck), account.add_deck("Twin")]
    for arguments, way_out in [
        ({"deck": "Rust", "template": "Vocabulary", "fields": {"Wort": "x"}}, "'Word'"),
        ({"deck": "Rust", "template": "Vocab", "fields": {"Word": "x"}}, "'Vocabulary'"),
        ({"deck": "Rust", "fields": {"Word": "x"}}, "'Vocabulary'"),
        ({"deck": "Rust", "template": "Vocabulary", "content": "Q"}, "fields"),
        ({"deck": "Rust", "content": " "}, "empty"),
        ({"deck": "Rost", "content": "Q"}, "'Rust'"),
        ({"deck": "Twin", "content": "Q"}, twins[2]),
        ({"content": "Q"}, "deckId"),
    ]:
        assert way_out in client.error("create_card_preview", **arguments)


def test_many_cards_come_from_one_preview(account, client, vocabulary):
    deck = account.add_deck("Spanish", **{"template-id": vocabulary})
    cards = [{"content": f"Card {number}"} for number in range(60)]
    cards.append({"fields": {"Word": "perro"}, "tags": ["own"]})
    preview = client.call("create_cards_preview", deck="Spanish", cards=cards, tags=["all"])
    assert preview["preview"].startswith("Add 61 cards to 'Spanish'")
    assert preview["preview"].endswith("and 11 more")
    made = [account.cards[each["cardId"]] for each in redeem(client, preview)["results"]]
    assert [card["content"] for card in made[:60]] == [card["content"] for card in cards[:60]]
    assert [card["template-id"] for card in made] == [None] * 60 + [vocabulary]
    assert (made[60]["manual-tags"], made[60]["deck-id"]) == (["all", "own"], deck)


def test_a_preview_warns_of_similar_cards(account, client, deck):
    old = account.add_card(deck, "What is the capital of Peru?\n---\nLima")
    account.add_card(deck, "What is a trait object?\n---\nA pointer with a vtable")
    client.call("search_cards")
    text = "Capital of Peru?\n---\nLima"
    similar = client.call("create_card_preview", deckId=deck, content=text)["similar"]
    assert [card["id"] for card in similar] == [old]
    cards = [{"content": content} for content in ("Unrelated", text, "unrelated")]
    assert client.call("create_cards_preview", deckId=deck, cards=cards)["similar"] == [
        {"card": 2, "existing": similar},
        {"card": 3, "repeatsCard": 1},
    ]


def test_cards_move_are_archived_and_come_back(account, client, card):
    other = account.add_deck("Other")
    stored = account.cards[card]
    client.call("move_cards", cardIds=[card], deck="other")
    client.call("archive_cards", cardIds=[card, card])
    trash(client, card)
    assert (stored["deck-id"], stored["archived?"], bool(stored["trashed?"])) == (other, True, True)
    assert client.call("restore_cards", cardIds=[card])["success"]
    assert (stored["archived?"], bool(stored["trashed?"])) == (False, False)


@pytest.mark.parametrize("refuses_the_other", [False, True])
def test_restoring_works_whichever_value_mochi_wants(account, client, card, refuses_the_other):
    account.reading.other_restore_is_refused = refuses_the_other
    undo(client, trash(client, card))
    assert not account.cards[card]["trashed?"]


def test_a_refused_restore_points_to_mochis_own_trash(account, client, card):
    trash(client, card)
    account.reading.accepts_trash = False
    (result,) = client.call("restore_cards", cardIds=[card])["results"]
    assert "from Trash in Mochi" in result["error"]


def test_a_large_or_previewed_change_waits(account, client, deck):
    cards = [account.add_card(deck, "Q") for _ in range(101)]
    assert "token" in client.call("archive_cards", cardIds=cards[:1], preview=True)
    waiting = client.call("archive_cards", cardIds=cards)
    assert (waiting["preview"], account.writes()) == ("Archive 101 cards", [])
    assert redeem(client, waiting)["success"]
    assert all(card["archived?"] for card in account.cards.values())


def test_decks_are_renamed_and_moved(account, client, deck):
    child = client.call("create_deck", name="Traits", parentId=deck)["deck"]["id"]
    assert client.call("create_deck", name="Traits", parentId=deck)["deck"]["id"] == child
    assert "itself" in client.error("update_deck", deckId=deck, parent="Traits")
    client.call("update_deck", deckId=child, name="Types", parent="")
    assert (account.decks[child]["name"], account.decks[child]["parent-id"]) == ("Types", None)
    client.call("update_deck", deckId=deck, parent="Types", archived=True)
    assert (account.decks[deck]["parent-id"], account.decks[deck]["archived?"]) == (child, True)


def test_a_file_is_attached_once_and_shown(account, client, card, tmp_path):
    picture = tmp_path / "my picture-1.PNG"
    picture.write_bytes(PNG)
    result = client.call("attach_file", cardId=card, path=str(picture), side=1)
    shown = f"Q\n\n![](@media/{result['name']})\n---\nA"
    assert account.files == {(card, result["name"]): PNG}
    assert account.cards[card]["attachments"][result["name"]]["type"] == "image/png"
    client.call("attach_file", cardId=card, data=f"data:image/png;base64,{PNG_DATA}")
    assert (account.cards[card]["content"], len(account.sent(".*/attachments/.*"))) == (shown, 1)
    undo(client, result)
    assert account.cards[card]["content"] == "Q\n---\nA"


def test_a_template_card_shows_its_file_in_a_field(account, client, deck, vocabulary):
    card = account.add_template_card(deck, vocabulary, {"name": "perro"})
    assert "'Meaning'" in client.error("attach_file", cardId=card, data=PNG_DATA)
    result = client.call("attach_file", cardId=card, data=PNG_DATA, field="Meaning")
    assert account.values(card) == {"name": "perro", "fM3an1ng": result["markup"]}


def test_only_whole_media_of_a_fit_size_is_attached(account, client, card, tmp_path):
    (tmp_path / "diary.png").write_text("Dear diary")
    (tmp_path / "huge.png").write_bytes(PNG + bytes(5 << 20))
    for arguments, cause in [
        ({"path": str(tmp_path / "diary.png")}, "not a picture"),
        ({"path": str(tmp_path / "huge.png")}, "5 MB"),
        ({"path": str(tmp_path / "absent.png")}, "absent.png"),
        ({"path": str(tmp_path)}, "no file"),
        ({"path": str(tmp_path / ".private/photo.png")}, "hidden"),
        ({"data": "not base64!"}, "base64"),
        ({"data": PNG_DATA[:60]}, "cut short"),
        ({"data": PNG_DATA, "side": 3}, "2 sides"),
    ]:
        assert cause in client.error("attach_file", cardId=card, **arguments)
    assert account.writes() == []
