"""Finding the person's collection."""

import shutil
import sys
from datetime import datetime

import pytest

from support.collection import Collection, save_preferences


@pytest.fixture
def profiles(new_collection):
    """Two profiles, each with a deck of its own name."""
    made = [new_collection(), new_collection()]
    for profile in made:
        profile.add_note("front", deck=profile.path.parent.name)
        profile.set_profile()
    return made


def profile_seen(client):
    return client.call("list_decks")[-1]["name"]


def test_the_last_used_profile_is_followed(profiles, connect):
    base = profiles[0].base
    client = connect("anki", env={"ANKI_BASE": base})
    assert "--profile: User 1, User 2" in client.error("list_decks")
    for name in ["User 2", "User 1"]:
        save_preferences(base, "_global", last_loaded_profile_name=name)
        assert profile_seen(client) == name


def test_a_profile_is_chosen_by_name_in_any_case(profiles, connect):
    env = {"ANKI_BASE": profiles[0].base}
    assert profile_seen(connect("anki", "--profile", "user 2", env=env)) == "User 2"
    error = connect("anki", "--profile", "Usr 2", env=env).error("list_decks")
    assert "Its profiles are: User 1, User 2" in error


def test_preferences_may_hold_objects_of_any_class(profiles, connect):
    base = profiles[0].base
    odd = {"geometry": b"\x01\xff", "when": datetime(2020, 1, 1), "set": {1}, "big": 2**70}
    save_preferences(base, "_global", last_loaded_profile_name="User 2", keys={(1, 2): 3}, **odd)
    assert profile_seen(connect("anki", env={"ANKI_BASE": base})) == "User 2"


@pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's folders")
@pytest.mark.parametrize("place", [".local/share/Anki2", ".var/app/net.ankiweb.Anki/data/Anki2"])
def test_ankis_folder_is_found_without_being_named(collection, connect, tmp_path, place):
    home = tmp_path / "Zoë's 100% #home?"
    collection.add_note("front", deck="Found")
    collection.set_profile()
    shutil.copytree(collection.base, home / place)
    client = connect("anki", env={"HOME": home, "ANKI_BASE": None, "XDG_DATA_HOME": None})
    assert profile_seen(client) == "Found"
    Collection(home / place / "User 1/collection.anki2").stop_bridge()


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ([], "Start Anki once"),
        (["--collection", "typo/collection.anki2"], "Check the path"),
        (["--collection", "deck.apkg"], "import_file"),
    ],
)
def test_the_server_starts_without_a_collection_and_makes_none(connect, tmp_path, flags, advice):
    client = connect("anki", *flags[:1], *[tmp_path / path for path in flags[1:]])
    assert "list_decks" in client.tool_names()
    assert advice in client.error("list_decks")
    assert list(tmp_path.iterdir()) == []


def test_an_engine_older_than_the_persons_anki_is_not_used(collection, client):
    collection.set_profile()
    client.call("list_decks")
    save_preferences(collection.base, "_global", last_run_version=991200)
    assert "needs Anki's engine 99.12.0 or later" in client.error("list_decks")
