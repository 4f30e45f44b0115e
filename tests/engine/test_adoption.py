"""Taking over the settings of the two replaced add-ons."""

import json

import pytest

from support import program

ANKIMCP, ANKI_MCP = "1513864660", "593632040"
SHIPPED = {
    "host": "localhost",
    "port": 4473,
    "permissions": {
        "global": {"read": True, "write": True, "delete": True},
        "mode": "denylist",
        "deck_permissions": {"allowlist": [], "denylist": []},
        "protected_decks": ["Default"],
        "tag_restrictions": {"protected_tags": [], "readonly_tags": []},
        "note_type_permissions": {"allow_create": True, "allow_modify": False, "allowed_types": []},
    },
}


@pytest.fixture
def install(tmp_path):
    def install(package, shipped, **meta):
        folder = tmp_path / "addons21" / package
        folder.mkdir(parents=True)
        (folder / "__init__.py").touch()
        (folder / "config.json").write_text(json.dumps(shipped))
        (folder / "meta.json").write_text(json.dumps(meta))

    return install


@pytest.fixture
def adopt(collection, tmp_path):
    """Returns what the person is told, and the settings that were saved."""

    def adopt():
        request = {"collection": str(collection.path), "addons": str(tmp_path / "addons21")}
        run = program.run("addon", "adopt", input=json.dumps(request), check=True)
        saved = collection.data_folder / "config.json"
        return json.loads(run.stdout), saved.exists() and json.loads(saved.read_text())

    return adopt


def test_with_neither_installed_nothing_is_written(adopt):
    assert adopt() == (None, False)


def test_settings_of_our_own_are_never_replaced(collection, install, adopt):
    install(ANKIMCP, SHIPPED)
    collection.configure(port=5000)
    assert adopt() == (None, {"port": 5000})


def test_the_port_comes_from_the_one_that_is_enabled(install, adopt):
    install(ANKIMCP, SHIPPED, disabled=True)
    install(ANKI_MCP, {"port": 8766}, config={"port": 9000})
    told, settings = adopt()
    assert (told["enabled"], settings["port"]) == ([ANKI_MCP], 9000)
    assert settings["protected_decks"] == ["Default"]


def test_of_the_two_layouts_the_stricter_wins(install, adopt):
    nested = {
        "global": {"delete": False},
        "mode": "allowlist",
        "deck_permissions": {"allowlist": ["Spanish", "Maths::Algebra", "Art"]},
        "tag_restrictions": {"protected_tags": ["keep"]},
        "note_type_permissions": {"allowed_types": ["Basic", "Cloze"]},
    }
    flat = {
        "global_permissions": {"write": False, "delete": True},
        "deck_allowlist": ["spanish::Verbs", "Maths", "Music"],
        "deck_denylist": ["Diary"],
        "readonly_tags": ["shared"],
        "note_type_permissions": {"allowed_types": ["cloze"]},
        "colour": "blue",
    }
    install(ANKIMCP, SHIPPED, config={"permissions": nested, **flat})
    told, settings = adopt()
    assert settings["global_permissions"] == {"read": True, "write": False, "delete": False}
    assert settings["mode"] == "allowlist"
    assert sorted(settings["deck_allowlist"]) == ["Maths::Algebra", "spanish::Verbs"]
    assert settings["deck_denylist"] == ["Diary"]
    assert (settings["protected_tags"], settings["readonly_tags"]) == (["keep"], ["shared"])
    assert settings["note_type_permissions"]["allowed_types"] == ["Cloze"]
    assert "unknown and were left out: 'colour'" in told["message"]


def test_an_empty_allowlist_keeps_its_old_meaning_and_says_so(install, adopt):
    install(ANKIMCP, SHIPPED, config={"permissions": {"mode": "allowlist"}})
    told, settings = adopt()
    assert "mode" not in settings
    assert "allowed every deck" in told["message"]


def test_settings_that_cannot_be_understood_close_access(install, adopt):
    install(ANKIMCP, SHIPPED, config={"deck_denylist": "Diary"})
    told, settings = adopt()
    assert not settings["global_permissions"]["read"]
    assert "could not be understood" in told["message"]
