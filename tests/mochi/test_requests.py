"""Taking turns, backing off, and failures of the network and the service."""

import base64
import math
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from mochi.flows import PNG_DATA, change, found, redeem, summaries, trash, undo
from mochi.stand_in import KEY, StandIn
from support.program import ROOT, run

IMPATIENT = {"MOCHI_TIMEOUT_SECS": "3"}


def test_parallel_calls_and_processes_never_overlap(account, serve, card):
    account.latency = 0.01
    clients = [serve(), serve()]

    def work(number):
        client = clients[number % 2]
        if number % 3 == 0:
            return found(client, refresh=True)[0]
        return client.call("get_card", cardId=card)["id"]

    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(work, range(12))) == {card}
    assert account.overlaps == 0


@pytest.mark.parametrize("body", [None, "<html>Slow down</html>", {"errors": ["Please wait"]}])
def test_a_busy_account_is_retried(account, client, deck, body):
    account.fail("POST cards/", 429, body, times=3)
    change(client, "create_card_preview", deckId=deck, content="Q")
    assert (len(account.writes()), len(account.cards)) == (4, 1)


def test_backing_off_has_a_bound(account, serve):
    account.fail(".*", 429, times=math.inf)
    assert "429" in serve(env=IMPATIENT).error("list_decks")
    assert 1 < len(account.requests) < 10


def test_mochis_own_message_reaches_the_user(account, client):
    nested = {"attachments": {"a-b.png": {"file-name": ["must match /x/"]}}}
    for status, body, message in [
        (403, {"errors": ["Please upgrade to use this feature."]}, "Please upgrade"),
        (422, {"errors": {"content": ":content field cannot be nil."}}, "cannot be nil"),
        (422, {"errors": {"trashed?": ["disallowed key"]}}, "trashed?: disallowed key"),
        (422, {"errors": nested}, "a-b.png: file-name: must match /x/"),
        (418, "Not JSON", "418: Not JSON"),
        (410, None, "410"),
    ]:
        account.fail("GET cards/.+", status, body)
        assert message in client.error("get_card", cardId="AnyCard0")


def test_a_reply_that_is_no_page_is_not_an_empty_account(account, client, deck):
    account.fail("GET decks/", 200, "<html>Sign in to the network</html>")
    assert "not the JSON" in client.error("list_decks")


def test_a_refused_trash_offers_archiving_and_destroys_nothing(account, client, deck, card):
    account.reading.accepts_trash = False
    by_deck = client.call("delete_deck", deckId=deck, confirmation="delete deck Rust")
    for result in [trash(client, card), by_deck]:
        assert not result["success"]
        assert "disallowed key" in result["message"]
        assert "archive_cards" in result["message"]
    assert (account.sent("DELETE .*"), summaries(client)) == ([], [])
    assert not account.cards[card]["archived?"]


def test_an_ignored_trash_is_not_reported_as_done(account, client, card):
    account.fail(f"POST cards/{card}", 200, account.cards[card])
    assert "ignored" in trash(client, card)["message"]


def test_a_dropped_read_or_update_is_sent_again(account, client, card):
    account.fail(f"GET cards/{card}", "drop", times=2)
    account.fail(f"POST cards/{card}", "drop", acts=True)
    undo(client, change(client, "update_card_preview", cardId=card, content="New"))
    assert account.cards[card]["content"] == "Q\n---\nA"


def test_a_stalled_read_times_out(account, serve):
    account.fail(".*", "stall", times=math.inf)
    assert "timed out" in serve(env={"MOCHI_TIMEOUT_SECS": "1"}).error("list_decks")


@pytest.mark.parametrize("fault", ["stall", "drop", 500, 200])
def test_an_unanswered_create_is_looked_for_and_not_resent(account, serve, deck, fault):
    client = serve(env=IMPATIENT if fault == "stall" else {})
    twin = account.add_card(deck, "Q")
    assert found(client) == [twin]
    account.fail("POST cards/", fault, acts=True)
    result = change(client, "create_card_preview", deckId=deck, content="Q")
    assert account.cards.keys() == {twin, result["card"]["id"]}
    assert len(account.writes()) == 1


def test_a_lost_create_is_not_mistaken_for_an_older_twin(account, client, deck):
    twin = account.add_card(deck, "Q")
    assert found(client) == [twin]
    account.fail("POST cards/", "drop")
    token = client.call("create_card_preview", deckId=deck, content="Q")["token"]
    assert "unknown" in client.error(
        "apply_create_card", token=token, confirmation="confirm create"
    )
    assert (len(account.writes()), summaries(client)) == (1, [])


def test_a_create_that_arrives_late_reaches_the_journal(account, client, deck):
    account.fail("POST cards/", "drop")
    token = client.call("create_card_preview", deckId=deck, content="Q")["token"]
    client.error("apply_create_card", token=token, confirmation="confirm create")
    late = account.add_card(deck, "Q")
    (entry,) = client.call("list_changes")["changes"]
    undo(client, entry)
    assert account.cards[late]["trashed?"]


def test_an_unanswered_new_deck_is_looked_for(account, client):
    account.fail("POST decks/", "drop", acts=True)
    assert [client.call("create_deck", name="New")["deck"]["id"]] == list(account.decks)


def test_an_upload_whose_answer_is_lost_is_still_shown(account, client, card):
    account.fail("POST cards/.+/attachments/.+", "drop", acts=True)
    markup = client.call("attach_file", cardId=card, data=PNG_DATA)["markup"]
    assert (len(account.files), markup in account.cards[card]["content"]) == (1, True)


def test_a_deleted_deck_is_not_asked_for_once_a_card(account, client, deck):
    for _ in range(30):
        account.add_card(deck, "Q")
    del account.decks[deck]
    assert len(client.call("list_cards_page")["cards"]) == 30
    assert len(account.sent(f"GET decks/{deck}")) == 1


def test_a_batch_stops_when_mochi_is_down(account, client, deck):
    cards = [account.add_card(deck, "Q") for _ in range(5)]
    preview = client.call("add_tags_preview", cardIds=cards, tagsToAdd=["t"])
    account.fail("POST .*", "drop", skip=1, times=math.inf)
    results = redeem(client, preview)["results"]
    assert [result["success"] for result in results] == [True, False, False, False, False]
    assert [result["error"].startswith("Not tried") for result in results[1:]] == [0, 0, 1, 1]


def test_many_cards_of_a_deck_are_read_by_the_page(account, client, deck):
    cards = [account.add_card(deck, f"Card {number}") for number in range(250)][::2]
    read = client.call("get_cards", cardIds=[*cards, "Missing0"])
    assert ([card["id"] for card in read["cards"]], read["notFound"]) == (cards, ["Missing0"])
    assert len(account.requests) < 10


def test_an_unreachable_service_is_named(serve, home):
    with StandIn() as closed:
        gone = closed.environment(home)
    assert "Could not reach Mochi" in serve(env=gone).error("search_cards")


def test_the_key_reaches_no_result_or_file(account, client, card, home):
    change(client, "update_card_preview", cardId=card, content="New")
    assert found(client) == [card]
    account.fail(".*", 400, f"Bad request from {KEY}")
    assert "Bad request from [key]" in client.error("get_card", cardId=card)
    account.key = "another"
    assert "Check MOCHI_API_KEY" in client.error("list_decks")
    for path in home.rglob("*"):
        assert KEY not in str(path)
        assert path.is_dir() or KEY.encode() not in path.read_bytes()


def test_the_key_reaches_no_log(account, env):
    account.fail(".*", 400, f"Bad request from {KEY}", times=math.inf)
    ended = run("mochi", "call", "list_decks", env=env | {"RUST_LOG": "trace"})
    said = ended.stdout + ended.stderr
    assert "Bad request from [key]" in said
    assert KEY not in said
    assert base64.b64encode(f"{KEY}:".encode()).decode() not in said


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MOCHI_API_KEY", None),
        ("MOCHI_API_KEY", ""),
        ("MOCHI_TOKEN_EXPIRY_MINS", "ten"),
        ("MOCHI_TOKEN_EXPIRY_MINS", "-1"),
        ("MOCHI_API_BASE_URL", "not an address"),
    ],
)
def test_a_bad_setting_fails_at_start(env, name, value):
    ended = run("mochi", env=env | {name: value}, stdin=subprocess.DEVNULL)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert name in ended.stderr


def test_the_repository_holds_no_key():
    # Mochi's keys are long runs of hexadecimal digits.
    assignment = re.compile(r"(?i)(api.?key|mochi)\W{1,6}[0-9a-f]{20,}")
    assert assignment.search(f'"MOCHI_API_KEY": "{"a1" * 12}"')
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("not a git checkout")
    files = [ROOT / name for name in listed.stdout.split("\0") if (ROOT / name).is_file()]
    assert [path for path in files if assignment.search(path.read_text(errors="ignore"))] == []


def test_a_batch_of_over_a_thousand_cards_is_refused(client, deck, card):
    ids = [card] * 1_001
    for tool, arguments in [
        ("get_cards", {"cardIds": ids}),
        ("move_cards", {"cardIds": ids, "deckId": deck}),
        ("archive_cards", {"cardIds": ids}),
        ("create_cards_preview", {"deckId": deck, "cards": [{"content": "Q"}] * 1_001}),
        ("update_cards_batch_preview", {"updates": [{"cardId": card, "content": "Q"}] * 1_001}),
    ]:
        assert "at most 1000," in client.error(tool, **arguments), tool
