"""Tokens and confirmations."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from mcp.types import ElicitResult

from mochi.flows import edit_file, redeem
from support.program import run


@pytest.fixture
def preview(client, deck):
    return client.call("create_card_preview", deckId=deck, content="Q")


def test_a_wrong_confirmation_or_tool_leaves_the_token_usable(account, client, preview):
    def attempt(tool, words):
        return client.call(tool, token=preview["token"], confirmation=words)

    assert '"confirm create"' in attempt("apply_create_card", "yes")["error"]
    assert '"confirm create"' in attempt("apply_change", "")["error"]
    assert "apply_create_card" in attempt("apply_update_card", "confirm update")["error"]
    assert not account.cards
    assert attempt("apply_create_card", "  Confirm CREATE ")["success"]
    assert "already used" in attempt("apply_create_card", "confirm create")["error"]
    assert len(account.cards) == 1


def test_tokens_differ_between_processes_and_say_when_they_expire(serve, card):
    clients = [serve(env={"MOCHI_TOKEN_EXPIRY_MINS": "120"}) for _ in range(2)]
    before = datetime.now(UTC).replace(microsecond=0)
    previews = [c.call("add_tags_preview", cardIds=[card], tagsToAdd=["t"]) for c in clients * 5]
    assert len({preview["token"] for preview in previews}) == 10
    for preview in previews:
        assert re.fullmatch("[a-z0-9]{16}", preview["token"])
        issued = datetime.fromisoformat(preview["expiresAt"]) - timedelta(minutes=120)
        assert before <= issued <= datetime.now(UTC)


def test_an_expired_token_is_refused(client, preview, home):
    edit_file(home, "journal", "update tokens set expires_at = expires_at - 601000")
    assert "expired" in redeem(client, preview)["error"]


def test_racing_processes_apply_a_token_once(account, serve, preview):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda each: redeem(each, preview), [serve() for _ in range(3)]))
    assert sorted(result["success"] for result in results) == [False, False, True]
    assert len(account.cards) == 1


def test_the_shell_can_apply_a_servers_token(account, env, preview):
    arguments = json.dumps({"token": preview["token"], "confirmation": "confirm create"})
    ended = run("mochi", "call", "apply_create_card", arguments, env=env)
    assert json.loads(ended.stdout)["card"]["id"] in account.cards


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_person_is_asked_before_a_card_is_destroyed(account, serve, card, mode):
    answers = ["decline", "accept"]

    async def ask(_context, question):
        assert "for good" in question.message
        fields = dict.fromkeys(question.requested_schema["properties"], True)
        return ElicitResult(action=answers.pop(0), content=fields)

    client = serve(elicitation_callback=ask, mode=mode)
    words = f"delete card {card} permanently"
    arguments = {"cardId": card, "confirmation": words, "permanent": True}
    client.call_tool("delete_card", arguments)
    assert (answers, card in account.cards) == (["accept"], True)
    result = client.call("delete_card", **arguments)
    assert (answers, card in account.cards) == ([], False)
    assert "cannot be undone" in client.error("undo_change", change_id=result["change_id"])
