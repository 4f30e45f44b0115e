"""The journal, undoing, and batches that fail part-way."""

import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mochi.flows import PNG_DATA, change, found, redeem, summaries, trash, undo
from support.program import PROGRAM, environment


def test_the_journal_outlives_the_process(account, serve, card):
    result = change(serve(), "update_card_preview", cardId=card, content="New")
    later = serve()
    (entry,) = later.call("list_changes")["changes"]
    assert (entry["change_id"], entry["summary"]) == (result["change_id"], f"Edit card {card}")
    undone = undo(later, result)
    assert account.cards[card]["content"] == "Q\n---\nA"
    assert "already undone" in later.error("undo_change", change_id=result["change_id"])
    undo(later, undone)
    assert account.cards[card]["content"] == "New"


def test_undo_keeps_later_edits_to_other_fields_and_tags(account, client, deck, vocabulary):
    card = account.add_template_card(deck, vocabulary, {"name": "a", "fM3an1ng": "b"}, tags=["old"])
    result = change(client, "update_card_fields_preview", cardId=card, question="x", tags=["new"])
    account.cards[card]["fields"]["fM3an1ng"]["value"] = "theirs"
    account.cards[card]["manual-tags"].append("theirs")
    undo(client, result)
    assert account.values(card) == {"name": "a", "fM3an1ng": "theirs"}
    assert account.cards[card]["manual-tags"] == ["theirs", "old"]


def test_undo_refuses_to_overwrite_later_work(account, client, deck, card):
    edited = change(client, "update_card_preview", cardId=card, content="Mine")
    created = change(client, "create_card_preview", deckId=deck, content="New")
    made_deck = client.call("create_deck", name="Filled")
    account.cards[card]["content"] = "Theirs"
    account.review(created["card"]["id"], "2030-01-01T00:00:00.000Z")
    account.add_card(made_deck["deck"]["id"], "Theirs")
    account.requests.clear()
    for result, named in [(edited, card), (created, created["card"]["id"]), (made_deck, "1 card")]:
        assert named in client.error("undo_change", change_id=result["change_id"])
    assert account.writes() == []


def test_a_review_of_a_numbered_cloze_is_later_work_too(account, client, deck):
    created = change(client, "create_card_preview", deckId=deck, content="{{1::a}} {{2::b}}")
    review = {"date": account.now(), "due": account.now(), "remembered?": True}
    account.cards[created["card"]["id"]]["cloze/reviews"] = {"1": [review]}
    assert "reviews" in client.error("undo_change", change_id=created["change_id"])


def test_undoing_a_new_card_archives_it_if_mochi_has_no_trash(account, client, deck):
    account.reading.accepts_trash = False
    created = change(client, "create_card_preview", deckId=deck, content="Q")
    undone = undo(client, created)
    stored = account.cards[created["card"]["id"]]
    assert "Archived" in undone["results"][0]["note"]
    assert stored["archived?"]
    undo(client, undone)
    assert not stored["archived?"]


def test_archiving_in_place_of_trashing_is_recorded_though_unanswered(account, client, deck):
    account.reading.accepts_trash = False
    created = change(client, "create_card_preview", deckId=deck, content="Q")
    account.fail("POST cards/.+", "drop", skip=1, times=3, acts=True)
    undo(client, undo(client, created))
    assert not account.cards[created["card"]["id"]]["archived?"]


def test_a_deleted_deck_comes_back_as_it_was(account, client, deck, card):
    below = account.add_card(account.add_deck("Traits", deck), "Q")
    trash(client, account.add_card(deck, "Trashed before"))
    result = client.call("delete_deck", deckId=deck, confirmation="delete deck Rust")
    assert found(client) == []
    assert "in the trash" in client.error("restore_cards", cardIds=[card])
    undo(client, result)
    assert set(found(client)) == {card, below}
    assert len(client.call("list_decks")["decks"]) == 2


def test_a_batch_says_what_was_applied_and_that_part_is_undone(account, client, deck):
    cards = [account.add_card(deck, "Old") for _ in range(3)]
    account.fail(f"POST cards/{cards[1]}", 422, {"errors": {"content": "too long"}})
    updates = [{"cardId": card, "content": "New"} for card in cards]
    result = redeem(client, client.call("update_cards_batch_preview", updates=updates))
    assert not result["success"]
    assert [each["success"] for each in result["results"]] == [True, False, True]
    assert "too long" in result["results"][1]["error"]
    assert summaries(client) == ["Edit 3 cards (2 of 3 applied)"]
    account.cards[cards[1]]["content"] = "Theirs"
    undo(client, result)
    assert [account.cards[card]["content"] for card in cards] == ["Old", "Theirs", "Old"]


def test_an_undo_that_fails_part_way_can_be_tried_again(account, client, deck):
    cards = [account.add_card(deck, "Q") for _ in range(3)]
    result = client.call("archive_cards", cardIds=cards)
    account.fail(f"POST cards/{cards[1]}", 422)
    assert not client.call("undo_change", change_id=result["change_id"])["success"]
    undo(client, result)
    assert not any(card["archived?"] for card in account.cards.values())


def test_a_card_edited_during_a_long_batch_is_left_alone(account, client, deck):
    cards = [account.add_card(deck, "Old") for _ in range(2)]
    updates = [{"cardId": card, "content": "Mine"} for card in cards]
    preview = client.call("update_cards_batch_preview", updates=updates)
    account.fail("POST .*", "hold")
    with ThreadPoolExecutor(1) as pool:
        applying = pool.submit(redeem, client, preview)
        assert account.reached.wait(60)
        account.cards[cards[1]]["content"] = "Theirs"
        time.sleep(2.1)  # How long the program trusts a read.
        account.released.set()
    assert "Changed in Mochi" in applying.result()["results"][1]["error"]
    assert [account.cards[card]["content"] for card in cards] == ["Mine", "Theirs"]


def test_a_batch_that_is_killed_can_be_undone(account, client, env, deck):
    cards = [{"content": f"Card {number}"} for number in range(40)]
    token = client.call("create_cards_preview", deckId=deck, cards=cards)["token"]
    account.fail("POST cards/", "stall", skip=29, acts=True)
    command = [PROGRAM, "mochi", "call", "apply_change", json.dumps({"token": token})]
    with subprocess.Popen(command, env=environment(env)) as process:
        assert account.reached.wait(60)
        process.kill()
    (entry,) = client.call("list_changes")["changes"]
    assert entry["summary"] == "Add 40 cards to 'Rust' (interrupted)"
    undo(client, entry)
    assert [bool(card.get("trashed?")) for card in account.cards.values()] == [True] * 30


def snapshot(account):
    def live(table, keys):
        rest = {key: item for key, item in table.items() if not item.get("trashed?")}
        return {key: [item.get(each) or None for each in keys] for key, item in rest.items()}

    cards = live(account.cards, ["content", "deck-id", "fields", "manual-tags", "archived?"])
    return json.dumps([cards, live(account.decks, ["name", "parent-id", "archived?"])])


@pytest.mark.parametrize("seed", range(3))
def test_undoing_random_changes_restores_the_account(account, client, deck, seed):
    chance = random.Random(seed)
    decks = [deck, account.add_deck("Other"), account.add_deck("Child", deck)]
    cards = [account.add_card(home, "Q #a\n---\nA", tags=["b"]) for home in decks * 2]
    before = snapshot(account)

    def word():
        return chance.choice(["a", "b", "c", "é猫"])

    def some():
        return chance.sample(cards, 2)

    def one():
        return chance.choice(cards)

    actions = [
        lambda: change(client, "update_card_preview", cardId=one(), content=word(), tags=[word()]),
        lambda: change(client, "update_card_fields_preview", cardId=one(), answer=word()),
        lambda: change(client, "add_tags_preview", cardIds=some(), tagsToAdd=[word()]),
        lambda: change(client, "remove_tags_preview", cardIds=some(), tagsToRemove=[word()]),
        lambda: change(client, "create_card_preview", deckId=chance.choice(decks), content=word()),
        lambda: client.call("move_cards", cardIds=some(), deck=chance.choice(decks)),
        lambda: client.call("archive_cards", cardIds=some()),
        lambda: client.call("restore_cards", cardIds=some()),
        lambda: client.call("attach_file", cardId=one(), data=PNG_DATA),
        lambda: client.call("create_deck", name=word(), parentId=chance.choice(decks)),
        lambda: client.call("update_deck", deckId=decks[2], name=word(), parent=decks[seed % 2]),
        lambda: trash(client, one()),
    ]
    results = [chance.choice(actions)() for _ in range(30)]
    assert snapshot(account) != before
    for result in reversed(results):
        if "change_id" in result:
            undo(client, result)
    assert snapshot(account) == before
