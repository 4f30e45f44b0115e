"""Search, and the mirror that it answers from."""

import math
import stat
import subprocess
import sys

import pytest

from mochi.flows import age_mirror, change, found, ids, settled, trash
from support.program import PROGRAM, environment


def test_a_phrase_beats_its_words_which_beat_near_misses(account, client, deck):
    long = account.add_card(deck, "Why does the BORROW CHECKER reject two mutable references?")
    short = account.add_card(deck, "Borrow checker")
    scattered = account.add_card(deck, "A checker of lifetimes may borrow nothing")
    assert found(client, query="borrow checker") == [short, long]
    assert set(found(client, query="rrow chec")) == {short, long}
    assert found(client, query="borrow lifetimes") == [scattered]
    miss = client.call("search_cards", query="lifetines")
    assert (miss["totalFound"], miss["nearest"][0]["id"]) == (0, scattered)


def test_case_and_unicode_form_do_not_matter(account, client, deck):
    card = account.add_card(deck, "Conjugacio\u0301n 100% (a.*b) 猫が好き")
    for query in ["CONJUGACIÓN", "100%", "(a.*b)", "猫"]:
        assert found(client, query=query) == [card]


@pytest.mark.parametrize("query", ["", "card"])
def test_pages_of_results_fit_together(account, client, deck, query):
    cards = [account.add_card(deck, f"Card {number}") for number in range(130)]
    pages = [found(client, query=query, limit=40, offset=start) for start in range(0, 200, 40)]
    assert sorted(card for page in pages for card in page) == cards


def test_a_deck_filter_takes_subdecks_on_request(account, client, deck, card):
    below = account.add_card(account.add_deck("Traits", deck), "Q")
    assert found(client, deckId=deck) == [card]
    assert set(found(client, deckId=deck, includeSubdecks=True)) == {card, below}
    assert "Deck not found" in client.error("search_cards", deckId="Missing0")
    newer = account.add_deck("Newer than the mirror")
    inside = account.add_card(newer, "Q")
    assert ids(settled(client, deckId=newer)) == {inside}


def test_a_fresh_mirror_answers_alone_with_the_writes_of_every_process(account, serve, deck, card):
    reader, writer = serve(), serve()
    assert found(reader) == [card]
    new = change(writer, "create_card_preview", deckId=deck, content="Lifetimes")["card"]["id"]
    trash(writer, card)
    account.requests.clear()
    assert found(reader) == found(serve()) == [new]
    assert account.requests == []


def test_starting_sends_no_request(account, serve, card, home):
    found(serve())
    age_mirror(home)
    account.requests.clear()
    assert serve().call("list_changes") == {"changes": []}
    assert account.requests == []


def test_a_stale_mirror_takes_in_edits_made_in_mochi(account, client, deck, card, home):
    doomed = account.add_card(deck, "Doomed")
    found(client)
    account.cards[card]["content"] = "Edited"
    del account.cards[doomed]
    assert client.call("get_card", cardId=card)["content"] == "Edited"
    assert found(client, query="edited") == []
    age_mirror(home)
    assert [row["question"] for row in settled(client)["cards"]] == ["Edited"]
    added = account.add_card(deck, "Added")
    assert ids(settled(client, refresh=True)) == {card, added}


def test_a_slow_refresh_answers_with_what_it_has_and_goes_on(account, client, deck, card, home):
    first = client.call("search_cards")
    for _ in range(250):
        account.add_card(deck, "New")
    age_mirror(home)
    account.fail("GET cards/", "hold", skip=1)
    reports = []

    async def note(done, _total, _message):
        reports.append(done)

    client.call_tool("search_cards", {}, progress_callback=note)
    assert account.reached.wait(60)
    slow = client.call("search_cards")
    assert reports
    assert slow["partial"]
    assert slow["totalFound"] in (100, 101)
    assert slow["asOf"] < first["asOf"]
    assert "refresh goes on" in slow["message"]
    account.released.set()
    assert settled(client)["totalFound"] == 251


def test_a_card_that_slips_between_pages_stays_in_the_mirror(account, client, deck, home):
    cards = [account.add_card(deck, "Q") for _ in range(150)]
    assert settled(client)["totalFound"] == 150
    age_mirror(home)
    account.fail("GET cards/", "hold", skip=1)
    client.call("search_cards")
    assert account.reached.wait(60)
    listed = cards[::-1] if account.reading.newest_first else cards
    del account.cards[listed[0]]
    account.released.set()
    settled(client)
    seen = {card for start in (0, 50, 100) for card in found(client, limit=50, offset=start)}
    assert seen >= account.cards.keys()


def test_a_failed_first_scan_returns_what_it_found(account, client, deck):
    for _ in range(150):
        account.add_card(deck, "Q")
    account.fail("GET cards/", 500, {"errors": ["Out of order"]}, skip=1, times=math.inf)
    result = client.call("search_cards")
    assert (result["totalFound"], result["partial"], result["asOf"]) == (100, True, None)
    assert "Out of order" in result["message"]


@pytest.mark.parametrize("bookmark_expires", [False, True])
def test_a_killed_scan_goes_on_where_it_stopped(account, env, serve, deck, bookmark_expires):
    for _ in range(350):
        account.add_card(deck, "Q")
    account.fail("GET cards/", "stall", skip=2)
    command = [PROGRAM, "mochi", "call", "search_cards"]
    with subprocess.Popen(command, env=environment(env), stdout=subprocess.DEVNULL) as process:
        assert account.reached.wait(60)
        process.kill()
    account.requests.clear()
    if bookmark_expires:
        refused = account.reading.bad_bookmark_is_refused
        account.fail("GET cards/", *((422, None) if refused else (200, {"docs": []})))
    assert settled(serve())["totalFound"] == 350
    from_the_start = [r for r in account.sent("GET cards/") if "bookmark" not in r.query]
    assert len(from_the_start) == bookmark_expires


def test_another_key_does_not_see_the_mirror(account, serve, card):
    assert found(serve()) == [card]
    assert "401" in serve(env={"MOCHI_API_KEY": "someone-else"}).error("search_cards")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_the_mirror_is_private(client, card, home):
    found(client)
    (mirror,) = home.glob("mochi/*/mirror*.sqlite")
    assert stat.S_IMODE(mirror.parent.stat().st_mode) == 0o700
