"""A clock that is wrong, and files of ours that are damaged or from a later version."""

import json
from datetime import datetime, timedelta

import pytest

from mochi.flows import age_mirror, change, edit_file, found, ids, settled, summaries, trash
from support.program import run

YEAR = 365 * 24 * 3600


@pytest.mark.parametrize("seconds", [YEAR, -YEAR], ids=["forwards", "backwards"])
def test_the_mirror_is_refreshed_after_the_clock_jumps(account, client, deck, card, home, seconds):
    doomed = account.add_card(deck, "Doomed")
    assert ids(settled(client)) == {card, doomed}
    del account.cards[doomed]
    added = account.add_card(deck, "Added")
    age_mirror(home, seconds)
    assert ids(settled(client)) == {card, added}


@pytest.mark.parametrize("hours", [3, -3])
def test_a_lost_create_is_told_from_its_twin_by_mochis_clock(account, client, deck, hours):
    settled(client)
    account.clock_lead = timedelta(hours=hours - 1)
    twin = account.add_card(deck, "Q")
    account.clock_lead = timedelta(hours=hours)
    account.fail("POST cards/", "drop")
    token = client.call("create_card_preview", deckId=deck, content="Q")["token"]
    assert "unknown" in client.error("apply_change", token=token, confirmation="confirm create")
    assert summaries(client) == []
    account.fail("POST cards/", "drop", acts=True)
    made = change(client, "create_card_preview", deckId=deck, content="Q")["card"]["id"]
    assert account.cards.keys() == {twin, made} and made != twin
    trash(client, made)
    trashed_at = datetime.fromisoformat(account.writes()[-1].body["trashed?"])
    assert abs(account.clock() - trashed_at) < timedelta(minutes=30)


def overwrite(home, name):
    for path in home.glob(f"mochi/*/{name}*"):
        path.write_bytes(b"damaged" * 1000)


@pytest.mark.parametrize(
    "damage",
    [None, "drop table objects", "delete from status", "update objects set json = x'ff'"],
)
def test_a_damaged_mirror_is_rebuilt(env, serve, card, home, damage):
    assert run("mochi", "call", "search_cards", env=env).returncode == 0
    edit_file(home, "mirror", damage) if damage else overwrite(home, "mirror")
    assert ids(settled(serve())) == {card}


@pytest.mark.parametrize("is_newer", [False, True])
def test_without_its_journal_it_reads_but_does_not_write(account, env, serve, card, home, is_newer):
    archiving = json.dumps({"cardIds": [card]})
    assert run("mochi", "call", "archive_cards", archiving, env=env).returncode == 0
    if is_newer:
        edit_file(home, "journal", "pragma user_version = 99")
    else:
        overwrite(home, "journal")
    client = serve()
    way_out = "Update Cardwright" if is_newer else "Move that file away"
    assert way_out in client.error("restore_cards", cardIds=[card])
    assert (found(client), len(account.writes())) == ([card], 1)
    for path in home.glob("mochi/*/journal*"):
        path.unlink()
    assert client.call("restore_cards", cardIds=[card])["success"]
