"""The person's rules."""

import itertools
import json
import math
import re

import pytest

from mochi.flows import (
    CONFIRMATIONS,
    PNG_DATA,
    age_mirror,
    change,
    found,
    ids,
    redeem,
    settled,
    summaries,
    trash,
)

MARK = "zqxmarked"
MISSING = "Missing0"
# A hidden deck whose parent is visible, and one whose child is.
RULES = {
    "denylist": {"deck_denylist": ["private*", "Rust::Drafts"]},
    "allowlist": {"deck_allowlist": ["Rust", "*::Shared"], "deck_denylist": ["Rust::Drafts"]},
}


def argument_sets(schema, card, deck):
    """Calls that name `card` and `deck`: the required arguments, with each other one in turn."""
    values = {
        "cardId": [card],
        "cardIds": [[card]],
        "deckId": [deck],
        "deck": [deck, "Privat"],
        "parent": [deck],
        "parentId": [deck],
        "query": ["", "secret", "secrit recipe", "priv"],
        "content": ["A secret recipe"],
        "cards": [[{"content": "A secret recipe"}]],
        "updates": [[{"cardId": card, "content": "New"}]],
        "confirmation": [f"delete card {card}", f"delete card {card} permanently", "delete deck"],
        "change_id": [1, 2, 3],
        "data": [PNG_DATA],
    }
    by_type = {"string": ["x"], "boolean": [True], "integer": [1], "array": [["x"]], "object": [{}]}
    properties = schema.get("properties", {})
    choices = {name: values.get(name) or by_type[it["type"]] for name, it in properties.items()}
    required = schema.get("required", [])
    optional = [name for name in choices if name not in required]
    extras = [(), *itertools.combinations(optional, 1), *itertools.combinations(optional, 2)]
    for extra in extras:
        names = [*required, *extra]
        for picked in itertools.product(*(choices[name] for name in names)):
            yield dict(zip(names, picked, strict=True))


@pytest.mark.parametrize("rules", RULES)
def test_no_tool_reveals_or_changes_what_is_hidden(account, client, configure, deck, card, rules):
    private = account.add_deck(f"Private {MARK}")
    hidden_decks = [private, account.add_deck(MARK, account.add_deck("Drafts", deck))]
    shared = account.add_deck("Shared", private)
    hidden = [account.add_card(it, f"A secret recipe {MARK}", tags=[MARK]) for it in hidden_decks]
    moved = account.add_card(deck, f"A secret {MARK}")
    for each in [*hidden, card, account.add_card(shared, "Q")]:
        account.review(each, "2026-01-01T00:00:00.000Z")
    change(client, "create_card_preview", deckId=private, content=MARK)
    client.call("update_deck", deckId=private, name=f"Private {MARK}!")
    change(client, "add_tags_preview", cardIds=[moved], tagsToAdd=[MARK])
    client.call("move_cards", cardIds=[moved], deck=private)
    assert MARK in json.dumps([client.call("search_cards"), summaries(client)])

    asked_early = [
        ("update_card_preview", {"cardId": hidden[0], "content": "New"}),
        ("create_card_preview", {"deckId": private, "content": "New"}),
        ("move_cards", {"cardIds": [card], "deck": private, "preview": True}),
    ]
    held = [(client.call(tool, **arguments), arguments) for tool, arguments in asked_early]
    secret_ids = [*hidden, *hidden_decks, moved]

    def secrets():
        everything = [json.dumps(it) for it in [*account.cards.values(), *account.decks.values()]]
        return [it for it in everything if any(text in it for text in [MARK, *secret_ids])]

    def attempt(tool, arguments, previewed=None):
        """Makes a call, and then the one that applies its token."""
        reply = client.call_tool(tool, arguments)
        unnamed = [each for each in secret_ids if each not in json.dumps([arguments, previewed])]
        leaked = [text for text in [MARK, *unnamed] if text in reply.model_dump_json()]
        assert not leaked, (tool, arguments, reply)
        if not reply.is_error and "token" in (preview := json.loads(reply.content[0].text)):
            apply(preview, arguments)

    def apply(preview, arguments):
        words = re.search('confirmation "(.*)"', preview["message"])
        ticket = {"token": preview["token"], "confirmation": words and words[1]}
        attempt("apply_change", ticket, arguments)

    before = secrets()
    configure(**RULES[rules])
    for preview, arguments in held:
        apply(preview, arguments)
    for tool in client.list_tools().tools:
        for target in [(hidden[0], private), (hidden[1], deck), (card, hidden_decks[1])]:
            for arguments in argument_sets(tool.input_schema, *target):
                attempt(tool.name, arguments)
    assert secrets() == before
    assert "Add a card to 'Rust'" in str(client.call("list_changes", limit=200))


def test_what_is_hidden_reads_as_missing_and_counts_for_nothing(account, client, configure, card):
    private = account.add_deck("Private")
    hidden = account.add_card(private, "Q")
    account.review(hidden, "2026-01-01T00:00:00.000Z")
    configure(deck_denylist=["Private"])
    for tool, name, real in [("get_card", "cardId", hidden), ("get_deck", "deckId", private)]:
        said = client.error(tool, **{name: real}).replace(real, MISSING)
        assert said == client.error(tool, **{name: MISSING})
    many = [account.add_card(private, "Q") for _ in range(10)]
    assert client.call("get_cards", cardIds=many) == {"cards": [], "notFound": many}
    search = client.call("search_cards")
    assert (search["totalFound"], search["scannedCount"]) == (1, 1)
    assert client.call("get_due_cards")["totalDue"] == 0


def test_a_hidden_deck_stays_hidden_when_renamed_or_deleted(account, client, configure, card):
    private = account.add_deck("Private")
    hidden = account.add_card(private, "Q")
    configure(deck_denylist=["Private"])
    assert found(client) == [card]
    account.decks[private]["name"] = "Renamed"
    assert "not found" in client.error("get_card", cardId=hidden)
    del account.decks[private]
    assert "not found" in client.error("get_card", cardId=hidden)
    assert found(client, refresh=True) == [card]


def test_a_stale_mirror_does_not_show_a_card_since_hidden(account, client, configure, card, home):
    private = account.add_deck("Private")
    configure(deck_denylist=["Private"])
    assert found(client) == [card]
    account.cards[card]["deck-id"] = private
    age_mirror(home)
    account.fail("GET cards/", 403)
    result = client.call("search_cards")
    assert (result["cards"], result["partial"]) == ([], True)


@pytest.mark.parametrize("hidden_decks", [1, 30], ids=["decks listed", "cards asked for"])
def test_a_card_just_hidden_in_mochi_is_in_no_answer(
    account, client, configure, deck, hidden_decks
):
    *_, private = (account.add_deck(f"Private {number}") for number in range(hidden_decks))
    kept, moved = (account.add_card(deck, f"A secret recipe {it}") for it in ("", MARK))
    configure(deck_denylist=["Private*"])
    assert settled(client)["totalFound"] == 2
    account.cards[moved]["deck-id"] = private
    account.requests.clear()
    result = client.call("search_cards", query="recipe")
    assert (ids(result), result["totalFound"], result["scannedCount"]) == ({kept}, 1, 1)
    assert len(account.sent("GET cards/.*")) <= 2
    assert client.call("search_cards", query=MARK, offset=5)["totalFound"] == 0
    assert "nearest" not in client.call("search_cards", query=MARK[:-1] + "x")
    card = {"content": f"A secret recipe {MARK}"}
    assert moved not in str(client.call("create_card_preview", deckId=deck, **card))
    assert moved not in str(client.call("create_cards_preview", deckId=deck, cards=[card]))
    account.fail("GET cards/.*", 403, times=math.inf)
    assert MARK not in client.error("search_cards", query="recipe")


def test_a_deck_just_hidden_in_mochi_is_in_no_answer(account, client, configure, deck, card):
    private = account.add_deck("Private")
    configure(deck_denylist=["Private"])
    assert found(client) == [card]
    account.decks[deck]["parent-id"] = private
    assert found(client) == []


def test_a_deck_cannot_be_renamed_into_the_allowlist(account, client, configure, deck, card):
    diary = account.add_deck("Diary")
    hidden = account.add_card(diary, "Q")
    configure(deck_allowlist=["Rust*"])
    assert found(client) == [card]
    account.decks[diary]["name"] = "Rusty diary"
    assert "not found" in client.error("get_card", cardId=hidden)


def test_protected_cards_can_be_read_but_not_changed(account, client, configure, deck, card):
    vault = account.add_deck("Inner", account.add_deck("Vault"))
    in_vault = account.add_card(vault, "Q")
    tagged = [account.add_card(deck, "Q #Keep/this"), account.add_card(deck, "Q", tags=["KEEP"])]
    configure(protected_decks=["vault"], protected_tags=["keep"])
    for kept in [in_vault, *tagged]:
        assert client.call("get_card", cardId=kept)["id"] == kept
        assert "protected" in trash(client, kept)["message"]
        assert "protected" in client.error("update_card_preview", cardId=kept, content="New")
        assert "protected" in client.error("archive_cards", cardIds=[card, kept])
        assert "protected" in client.error("attach_file", cardId=kept, data=PNG_DATA)
    for tool, arguments in [
        ("remove_tags_preview", {"cardIds": tagged, "tagsToRemove": ["keep"]}),
        ("add_tags_preview", {"cardIds": [card], "tagsToAdd": ["Keep"]}),
        ("update_card_preview", {"cardId": card, "content": "Q #keep"}),
        ("create_card_preview", {"deckId": vault, "content": "Q"}),
        ("move_cards", {"cardIds": [card], "deck": vault}),
        ("create_deck", {"name": "New", "parentId": vault}),
        ("update_deck", {"deckId": vault, "parent": ""}),
        ("update_deck", {"deckId": deck, "name": "Vault"}),
    ]:
        assert "protected" in client.error(tool, **arguments)
    result = client.call("delete_deck", deckId=deck, confirmation="delete deck Rust")
    assert "'keep' in protected_tags" in result["message"]
    assert account.writes() == []


@pytest.mark.parametrize("key", ["deck_denylist", "protected_decks"])
def test_a_parent_cannot_carry_a_child_out_of_its_rule(account, client, configure, deck, key):
    account.add_deck("Drafts", deck)
    other = account.add_deck("Other")
    configure(**{key: ["Rust::Drafts"]})
    client.error("update_deck", deckId=deck, name="Go")
    client.error("update_deck", deckId=deck, parent=other)
    assert not client.call("delete_deck", deckId=deck, confirmation="delete deck Rust")["success"]
    assert account.writes() == []


def test_a_rule_added_after_a_preview_or_change_holds(account, client, configure, card):
    earlier = client.call("archive_cards", cardIds=[card])
    preview = client.call("update_card_preview", cardId=card, content="New")
    configure(protected_decks=["Rust"])
    assert "protected" in redeem(client, preview)["error"]
    assert "protected" in client.error("undo_change", change_id=earlier["change_id"])
    assert len(account.writes()) == 1


def test_read_only_lists_and_makes_no_write(account, serve, deck, card):
    writer, reader = serve(), serve("--read-only")
    token = writer.call("update_card_preview", cardId=card, content="New")["token"]
    listed = reader.tool_names()
    assert {"search_cards", "get_card", "list_changes"} <= set(listed)
    assert not {"create_card_preview", "undo_change", *CONFIRMATIONS} & set(listed)
    for tool in writer.list_tools().tools:
        for arguments in argument_sets(tool.input_schema, card, deck):
            reader.call_tool(tool.name, arguments)
    refusal = reader.call("apply_change", token=token, confirmation="confirm update")
    assert "--read-only" in refusal["error"]
    assert account.writes() == []


def test_the_global_switches(client, configure, card):
    configure(global_permissions={"delete": False})
    assert "delete_card" not in client.tool_names()
    assert "global_permissions.delete" in trash(client, card)["message"]
    configure(global_permissions={"read": False})
    assert client.tool_names() == ["get_permissions"]
    assert "global_permissions.read" in client.error("search_cards")


def test_every_write_can_be_made_to_wait(account, client, configure, card):
    configure(confirm="always")
    waiting = [
        client.call("create_deck", name="New"),
        client.call("attach_file", cardId=card, data=PNG_DATA),
    ]
    assert "token" in trash(client, card)
    assert account.writes() == []
    assert all(redeem(client, each)["success"] for each in waiting)
    assert (len(account.decks), len(account.files)) == (2, 1)


def test_faulty_settings_close_access_and_idle_rules_are_reported(account, client, configure, deck):
    configure(deck_denylsit=["Rust"])
    assert "deck_denylsit" in client.error("list_decks")
    assert account.requests == []
    configure(deck_denylist=["Rost"])
    assert "matches no deck" in client.call("get_permissions")["warnings"][0]
