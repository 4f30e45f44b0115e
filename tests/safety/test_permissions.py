"""The person's rules hold on every path."""

import json
from types import SimpleNamespace

import mcp
import pytest

from support.collection import add_note
from support.snapshot import add_filtered_deck, snapshot


@pytest.fixture
def ids(collection):
    with collection.open() as col:
        made = {
            "open": add_note(col, "word open", deck="Open", tags=["plain"]),
            "kept": add_note(col, "word kept", deck="Tagged", tags=["Keep::x"]),
            "secret": add_note(col, "word secret", deck="Top::Secret", tags=["private"]),
            "kid": add_note(col, "word kid", deck="Top::Secret::Kid"),
            "exam": add_note(col, "word exam", deck="Course::Exam"),
            "split": add_note(col, "word", "b", deck="Open", notetype="Basic (and reversed card)"),
        }
        col.set_deck(made["split"].card_ids()[1:], col.decks.id("Top::Secret"))
        cards = {f"{name}_card": note.card_ids()[0] for name, note in made.items()}
    collection.configure(
        deck_denylist=["top::secret"], protected_decks=["Course::Exam"], protected_tags=["keep"]
    )
    return SimpleNamespace(**{name: note.id for name, note in made.items()}, **cards)


def found(client, query):
    notes, summary = client.blocks("search_notes", query=query)
    assert summary["total"] == len(notes)
    return {note["id"] for note in notes}


def test_no_search_finds_a_hidden_note(ids, client):
    visible = {ids.open, ids.kept, ids.exam}
    for query in ["", "word", "deck:*", "deck:Top or -deck:Top", "re:.", "did:1 or word"]:
        assert found(client, query) == visible, query
    for query in ["deck:Top", "secret", f"nid:{ids.kid},{ids.split}", f"cid:{ids.split_card}"]:
        assert found(client, query) == set(), query


def test_totals_lists_and_resources_leave_hidden_notes_out(ids, client):
    decks = {deck["name"]: deck["card_count"] for deck in client.call("list_decks")}
    assert decks == {"Course": 1, "Course::Exam": 1, "Default": 0, "Open": 1, "Tagged": 1, "Top": 0}
    assert client.call("get_review_stats")["total_cards"] == 3
    assert client.call("get_deck_info", deck_name="Top")["today"]["new"] == 0
    assert [tag["name"] for tag in client.call("list_tags")] == ["Keep", "plain"]
    assert not [r for r in client.list_resources().resources if "Secret" in r.name]
    assert json.loads(client.read_resource("anki://deck/Top").contents[0].text)["note_count"] == 0
    for uri in ["anki://deck/Top::Secret", f"anki://note/{ids.secret}"]:
        with pytest.raises(mcp.MCPError, match="not found"):
            client.read_resource(uri)
    copy = client.call("create_notes", notes=[{"deck": "Open", "front": "word secret"}])
    assert (len(copy["created"]), copy["errors"], "notices" in copy) == (1, [], False)


def test_hidden_things_fail_exactly_as_missing_ones_do(ids, client):
    def same(tool, key, hidden, missing, wrap=lambda value: value, **rest):
        errors = [
            client.error(tool, **{key: wrap(value)}, **rest).replace(str(value), "X")
            for value in (hidden, missing)
        ]
        assert errors[0] == errors[1], tool

    for note in [ids.secret, ids.split]:
        for tool in ["get_note", "get_cards_for_note", "delete_note"]:
            same(tool, "note_id", note, 987)
        same("update_note", "note_id", note, 987, tags=[])
        same("move_notes", "note_ids", note, 987, lambda id: [id], deck="Open")
    same("suspend_cards", "card_ids", ids.split_card, 987, lambda id: [id], suspend=True)
    for tool in ["get_deck_info", "get_review_stats", "delete_deck"]:
        for spelling in ["top::secret", "Top::Secret ", "Top::Secret::Kid"]:
            same(tool, "deck_name", spelling, "Nothing")
    same("create_deck", "deck_name", "Top::Secret::Kid", "Top::Secret::None")


def test_a_forbidden_write_is_refused_whole_and_names_its_rule(ids, collection, client):
    before = snapshot(collection)
    new = {"model_name": "Basic", "fields": {"Front": "new"}}
    batch = [{"deck": "Open", "front": "fine"}, {"deck": "Course::Exam::Sub", "front": "not"}]
    for rule, tool, arguments in [
        ("protected_decks", "update_note", {"note_id": ids.exam, "fields": {"Back": "x"}}),
        ("protected_decks", "add_tags", {"note_ids": [ids.open, ids.exam], "tags": ["x"]}),
        ("protected_decks", "forget_cards", {"card_ids": [ids.open_card, ids.exam_card]}),
        ("protected_decks", "create_note", {**new, "deck_name": "course::exam"}),
        ("protected_decks", "create_notes", {"notes": batch}),
        ("protected_decks", "move_notes", {"note_ids": [ids.exam], "deck": "Open"}),
        ("protected_decks", "move_notes", {"note_ids": [ids.open], "deck": "Course::Exam"}),
        ("protected_decks", "delete_deck", {"deck_name": "Course"}),
        ("protected_decks", "update_deck", {"deck_name": "Course", "new_name": "Free"}),
        ("protected_decks", "update_deck", {"deck_name": "Course::Exam", "description": "x"}),
        ("deck_denylist", "move_notes", {"note_ids": [ids.open], "deck": "TOP::secret:"}),
        ("deck_denylist", "update_deck", {"deck_name": "Top", "new_name": "Free"}),
        ("deck_denylist", "update_deck", {"deck_name": "Open", "new_name": "Top::Secret::In"}),
        ("deck_denylist", "delete_decks", {"deckNames": ["Default", "Top"]}),
        ("deck_denylist", "delete_deck", {"deck_name": "Open"}),
        ("protected_tags", "delete_deck", {"deck_name": "Tagged"}),
        ("protected_tags", "delete_note", {"note_id": ids.kept}),
        ("protected_tags", "suspend_cards", {"card_ids": [ids.kept_card], "suspend": True}),
        ("protected_tags", "remove_tags", {"note_ids": [ids.kept], "tags": ["keep::x"]}),
        ("protected_tags", "update_note", {"note_id": ids.kept, "tags": []}),
        ("protected_tags", "update_note", {"note_id": ids.open, "tags": ["KEEP"]}),
        ("protected_tags", "add_tags", {"note_ids": [ids.open], "tags": ["ke\x07ep::y"]}),
        ("protected_tags", "rename_tag", {"tag": "plain", "new_name": "Keep::plain"}),
        ("protected_tags", "create_note", {**new, "deck_name": "Open", "tags": ["keep"]}),
    ]:
        assert rule in client.error(tool, **arguments), (tool, arguments)
    assert snapshot(collection) == before


def test_a_write_by_query_leaves_protected_notes_out_and_counts_only_visible_ones(ids, client):
    result = client.apply("add_tags", query="word", tags=["new"])
    assert (result["changed"], result["left_out"]) == (1, 2)
    assert found(client, "tag:new") == {ids.open}


def test_a_card_in_a_filtered_deck_is_judged_by_its_home(ids, collection, client):
    with collection.open() as col:
        add_filtered_deck(col, "Cram", "deck:*")
    assert found(client, "deck:Cram") == {ids.open, ids.kept, ids.exam}
    assert client.call("get_deck_info", deck_name="Cram")["today"]["new"] == 3
    assert "protected_decks" in client.error("forget_cards", card_ids=[ids.exam_card])


def test_an_allowlist_shows_only_what_it_lists(ids, collection, client):
    collection.configure(mode="allowlist")
    assert (client.call("list_decks"), found(client, "")) == ([], set())
    collection.configure(mode="allowlist", deck_allowlist=["Top::Secret::*", "New::Sub"])
    assert found(client, "") == {ids.kid}
    made = client.call("create_notes", notes=[{"deck": "New::Sub", "front": "x"}])
    deleted = client.call("delete_notes", note_ids=made["created"])
    assert len(client.call("list_changes")["changes"]) == 2
    for change in [deleted, made]:
        assert client.call("undo_change", change_id=change["change_id"])["undone"]


@pytest.mark.parametrize("switch", ["write", "--read-only"])
def test_without_write_no_writing_tool_is_listed_or_runs(ids, collection, connect, switch):
    if switch == "write":
        collection.configure(global_permissions={"write": False})
    client = connect(collection, *[switch][: switch != "write"])
    tools = client.list_tools().tools
    # That one also reads, and refuses only when asked to change something.
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["deck_options"]
    assert switch in client.error("deck_options", deck_name="Open", new_per_day=5)
    assert switch in client.error("update_note", note_id=ids.open, tags=[])
    assert switch in client.error("create_note_type", name="N", fields=["A"], templates=[])
    assert client.call("get_permissions")["global_permissions"]["write"] is False


def test_without_delete_nothing_reaches_the_trash(ids, collection, client):
    made = client.call("create_notes", notes=[{"deck": "Open", "front": "x"}])
    collection.configure(global_permissions={"delete": False})
    assert not [name for name in client.tool_names() if "delete" in name or "trash" in name]
    assert "global_permissions.delete" in client.error("delete_note", note_id=ids.open)
    assert "global_permissions.delete" in client.error("undo_change", change_id=made["change_id"])
    assert "holds deleted" in client.error(
        "move_notes", note_ids=[ids.open], deck="cardwright trash"
    )


def test_without_read_notes_can_only_be_added(ids, collection, client):
    collection.configure(global_permissions={"read": False})
    assert "search_notes" not in client.tool_names()
    assert "global_permissions.read" in client.error("search_notes", query="")
    assert "global_permissions.read" in client.error("update_note", note_id=ids.open, tags=[])
    new = {"model_name": "Basic", "fields": {"Front": "word open"}}
    assert "Open" not in client.error("create_note", deck_name="Opn", **new)
    assert "notices" not in client.call("create_note", deck_name="Open", **new)


def test_note_type_rules(collection, client):
    collection.configure(note_type_permissions={"allow_create": False, "allowed_types": ["cloze"]})
    assert "create_note_type" not in client.tool_names()
    assert "allow_create" in client.error("create_note_type", name="N", fields=["A"], templates=[])
    assert "allowed_types" in client.error("create_notes", notes=[{"front": "a"}])
    assert client.call("create_notes", notes=[{"text": "{{c1::a}}"}])["created"]


def test_broken_settings_close_access_until_they_are_corrected(ids, collection, client):
    assert found(client, "open")
    (collection.data_folder / "config.json").write_text('{\n"deck_denylst": ["Top"]\n}')
    for tool, arguments in [("search_notes", {"query": ""}), ("create_deck", {"name": "A"})]:
        message = client.error(tool, **arguments)
        assert "deck_denylst" in message and "line 2" in message
    collection.configure(deck_denylist=["Open", "Tpo"])
    assert found(client, "open") == set()
    assert client.call("get_permissions")["warnings"] == ["'Tpo' in deck_denylist matches no deck"]


def test_rules_follow_decks_that_the_person_renames(ids, collection, client, connect):
    client.call("get_permissions")
    with collection.open() as col:
        col.decks.rename(col.decks.id("Top::Secret"), "Diary")
        col.decks.rename(col.decks.id("Course"), "Done")
        add_note(col, "word later", deck="Diary::Later")
    for each in [client, connect(collection)]:
        assert found(each, "word") == {ids.open, ids.kept, ids.exam}
        assert "protected_decks" in each.error("delete_note", note_id=ids.exam)
        assert "protected_decks" in each.error("create_deck", deck_name="Done::Exam::New")


def test_the_journal_and_the_trash_follow_the_rules_of_today(collection, client):
    id = collection.add_note("diary entry", deck="Diary")
    changes = [
        client.call("update_note", note_id=id, tags=["x"]),
        client.call("delete_note", id=id),
    ]
    token = client.call("empty_trash")["token"]
    collection.configure(deck_denylist=["Diary"])
    assert client.call("list_changes") == {"changes": []}
    for change in changes:
        assert "Change not found" in client.error("undo_change", change_id=change["change_id"])
    assert client.call("empty_trash")["cards_destroyed"] == 0
    assert "is gone" in client.error("apply_change", token=token, confirmation="empty trash")


def test_a_generated_card_cannot_land_in_a_hidden_deck(collection, client):
    with collection.open() as col:
        kind = col.models.by_name("Basic (optional reversed card)")
        kind["tmpls"][1]["did"] = col.decks.id("Secret")
        col.models.update_dict(kind)
    collection.configure(deck_denylist=["Secret"])
    fields = [{"Front": "a", "Back": "b"}, {"Front": "c", "Back": "d", "Add Reverse": "y"}]
    notes = [{"noteType": kind["name"], "deck": "Open", "fields": each} for each in fields]
    first, _ = client.call("create_notes", notes=notes)["created"]
    client.call("update_note", note_id=first, fields={"Add Reverse": "y"})
    assert client.call("get_deck_info", deck_name="Open")["card_count"] == 4


def test_a_tag_rule_may_spell_a_space_as_a_space(collection, client):
    id = collection.add_note("q", tags=["do_not_edit"])
    collection.configure(protected_tags=["do not edit"])
    assert "protected_tags" in client.error("delete_note", note_id=id)


def test_the_trash_itself_can_be_protected(collection, client):
    client.call("delete_note", note_id=collection.add_note("q"))
    collection.configure(protected_decks=["Cardwright Trash"])
    assert "protected_decks" in client.error("empty_trash")


def test_a_forbidden_write_is_refused_without_starting_the_engine(collection, connect):
    assert "read-only" in connect(collection, "--read-only").error("create_deck", deck_name="New")
    assert collection.bridge_card() is None
