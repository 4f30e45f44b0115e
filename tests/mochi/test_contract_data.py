"""What the replaced server could lose, and this one must not."""

import pytest

from mochi.flows import PNG_DATA, change, redeem, trash

SIDES = "update_card_fields_preview"


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"question": "New"}, "New  \n\n---\nA\n---\n\n  Third \n"),
        ({"answer": "New"}, "Q  \n\n---\nNew\n---\n\n  Third \n"),
    ],
)
def test_editing_one_side_keeps_the_others_byte_for_byte(account, client, deck, edit, expected):
    card = account.add_card(deck, "Q  \n\n---\nA\n---\n\n  Third \n")
    change(client, SIDES, cardId=card, **edit)
    assert account.cards[card]["content"] == expected


def test_dashes_in_a_code_fence_stay_in_the_answer(account, client, deck):
    answer = "```yaml\n---\nkey: value\n```"
    card = account.add_card(deck, f"Q\n---\n{answer}")
    assert client.call("get_card", cardId=card)["answer"] == answer
    change(client, SIDES, cardId=card, question="New")
    assert account.cards[card]["content"] == f"New\n---\n{answer}"


def test_a_tags_only_edit_sends_no_content(account, client, deck):
    card = account.add_card(deck, "One side")
    change(client, SIDES, cardId=card, tags=["new"])
    assert [request.body for request in account.writes()] == [{"manual-tags": ["new"]}]


def test_tag_edits_keep_the_other_manual_tags_and_copy_no_inline_one(account, client, deck):
    card = account.add_card(deck, "Q #inline\n---\nA", tags=["keep", "old"])
    change(client, "add_tags_preview", cardIds=[card], tagsToAdd=["#new", "KEEP", "inline"])
    change(client, "remove_tags_preview", cardIds=[card], tagsToRemove=["OLD"])
    assert account.cards[card]["manual-tags"] == ["keep", "new"]

    read = client.call("get_card", cardId=card)["tags"]
    change(client, SIDES, cardId=card, tags=[*read, "third"])
    assert account.cards[card]["manual-tags"] == ["keep", "new", "third"]
    assert account.cards[card]["content"] == "Q #inline\n---\nA"


def test_omitted_tags_are_kept_and_an_empty_list_clears_them(account, client, deck):
    card = account.add_card(deck, "Q", tags=["keep"])
    change(client, "update_card_preview", cardId=card, content="R")
    assert account.cards[card]["manual-tags"] == ["keep"]
    change(client, "update_card_preview", cardId=card, content="R", tags=[])
    assert account.cards[card]["manual-tags"] == []


@pytest.mark.parametrize(
    ("part", "edit"), [("content", {"content": "Theirs"}), ("tags", {"manual-tags": ["theirs"]})]
)
def test_a_card_changed_since_its_preview_is_refused(account, client, deck, card, part, edit):
    other = account.add_card(deck, "Other")
    updates = [{"cardId": each, "content": "Mine"} for each in (other, card)]
    previews = [
        client.call("update_card_preview", cardId=card, content="Mine"),
        client.call("update_cards_batch_preview", updates=updates),
        client.call("add_tags_preview", cardIds=[other, card], tagsToAdd=["mine"]),
    ]
    account.cards[card] |= edit
    for preview in previews:
        result = redeem(client, preview)
        assert not result["success"]
        assert f"card {card} ({part})" in result["error"]
    assert account.writes() == []


def test_a_review_since_the_preview_does_not_block_an_edit(account, client, card):
    preview = client.call(SIDES, cardId=card, answer="B")
    account.review(card, "2030-01-01T00:00:00.000Z")
    assert redeem(client, preview)["success"]


def test_a_malformed_id_causes_no_request(account, client, deck):
    for bad in ["", f"../decks/{deck}", "a/b", "..", "a?b", "a#b", "%2e%2e"]:
        words = f"delete card {bad} permanently"
        for tool, arguments in [
            ("delete_card", {"cardId": bad, "confirmation": words, "permanent": True}),
            ("delete_deck", {"deckId": bad, "confirmation": "delete deck Rust"}),
            ("get_card", {"cardId": bad}),
            ("get_deck", {"deckId": bad}),
            ("update_card_preview", {"cardId": bad, "content": "x"}),
            ("create_card_preview", {"deckId": bad, "content": "x"}),
            ("add_tags_preview", {"cardIds": [bad], "tagsToAdd": ["x"]}),
        ]:
            assert client.error(tool, **arguments)
        assert client.call("get_cards", cardIds=[bad])["notFound"] == [bad]
    assert account.requests == []


def test_a_side_of_a_template_card_is_edited_in_its_field(account, client, deck, vocabulary):
    values = {"name": "perro", "fM3an1ng": "cat", "fHard000": True, "fOrphan0": 7, "fNull000": None}
    card = account.add_template_card(deck, vocabulary, values)
    change(client, SIDES, cardId=card, answer="dog")
    assert account.values(card) == {
        "name": "perro",
        "fM3an1ng": "dog",
        "fHard000": True,
        "fOrphan0": 7,
    }
    assert account.cards[card]["content"] == ""
    assert "'Meaning'" in client.error("update_card_preview", cardId=card, content="Q\n---\nA")


@pytest.mark.parametrize("template", [None, "Missing0"])
def test_content_is_not_written_over_fields_without_a_template(account, client, deck, template):
    card = account.add_template_card(deck, template, {"name": "perro", "fM3an1ng": "dog"})
    for tool, arguments in [
        (SIDES, {"question": "gato"}),
        ("update_card_preview", {"content": "gato"}),
        ("attach_file", {"data": PNG_DATA}),
    ]:
        assert "template that is missing" in client.error(tool, cardId=card, **arguments)


def test_a_card_given_content_in_a_template_deck_is_edited_there(account, client, deck, vocabulary):
    card = account.add_card(deck, "Q\n---\nA", **{"template-id": vocabulary})
    change(client, SIDES, cardId=card, question="New")
    read = client.call("get_card", cardId=card)
    assert (read["question"], read["answer"]) == ("New", "A")
    change(client, "update_card_preview", cardId=card, content="Whole")
    assert account.cards[card]["content"] == "Whole"


def test_no_edit_leaves_a_card_empty(account, client, deck, vocabulary):
    plain = account.add_card(deck, "Q")
    templated = account.add_template_card(deck, vocabulary, {"name": "perro"})
    assert "empty" in client.error("update_card_preview", cardId=plain, content=" ")
    assert "empty" in client.error(SIDES, cardId=plain, question="")
    assert "empty" in client.error(SIDES, cardId=templated, fields={"Word": ""})


def test_a_side_of_several_fields_is_refused(account, client, deck):
    template = account.add_template("Two", "<<A>> <<B>>\n---\n", {"name": "A", "b": "B"})
    card = account.add_template_card(deck, template, {"name": "a", "b": "b"})
    assert "fields from: 'A', 'B'" in client.error(SIDES, cardId=card, question="x")


def test_a_preview_shows_tag_changes(account, client, deck):
    card = account.add_card(deck, "Q", tags=["old"])
    update = {"cardId": card, "content": "Q", "tags": ["new"]}
    preview = client.call("update_card_preview", **update)
    assert preview["hasChanges"]
    assert preview["diff"] == "  Q\n- Tag: old\n+ Tag: new"
    assert preview["diff"] in client.call("update_cards_batch_preview", updates=[update])["preview"]


def test_the_words_for_trashing_cannot_destroy(account, client, card):
    words = f"delete card {card}"
    assert not client.call("delete_card", cardId=card, confirmation=words, permanent=True)[
        "success"
    ]
    assert account.writes() == []
    assert trash(client, card)["success"]
    assert account.cards[card]["trashed?"]
    words += " permanently"
    assert client.call("delete_card", cardId=card, confirmation=words, permanent=True)["success"]
    assert card not in account.cards


def test_a_batch_naming_a_card_twice_is_refused(client, card):
    updates = [{"cardId": card, "content": text} for text in "ab"]
    assert "twice" in client.error("update_cards_batch_preview", updates=updates)


def test_deleting_a_deck_says_what_goes_with_it(account, client, deck, card):
    account.add_card(account.add_deck("Traits", deck), "Q")
    account.add_card(deck, "Gone already", **{"trashed?": "2026-01-01T00:00:00.000Z"})
    for words, succeeds in [("delete deck", False), (" Delete deck RUST ", True)]:
        result = client.call("delete_deck", deckId=deck, confirmation=words)
        assert result["success"] == succeeds
        assert "2 cards and 1 subdeck" in result["message"]
    assert account.decks[deck]["trashed?"]
    assert account.sent("DELETE .*") == []


@pytest.mark.parametrize("switch", [None, "TRUE"])
def test_deleting_decks_is_off_by_default(account, serve, deck, switch):
    client = serve(env={"MOCHI_ALLOW_DECK_DELETE": switch})
    result = client.call("delete_deck", deckId=deck, confirmation="delete deck Rust")
    assert not result["success"]
    assert "MOCHI_ALLOW_DECK_DELETE" in result["message"]
    assert account.requests == []
