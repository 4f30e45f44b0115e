"""What real clients do to schemas and arguments, through the official client on each transport."""

import json
import re

import pytest

from support.client import TRANSPORTS

PLAIN_KEYWORDS = {
    *["type", "description", "default", "enum", "items"],
    *["properties", "required", "additionalProperties"],
    *["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"],
}
PLAIN_TYPES = ["object", "array", "string", "integer", "number", "boolean"]


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture
def client(collection, connect, transport):
    return connect(collection, transport=transport)


def assert_plain(schema):
    assert schema.keys() <= PLAIN_KEYWORDS
    assert schema["type"] in PLAIN_TYPES
    assert (schema["type"] == "array") == ("items" in schema)
    assert set(schema.get("required", [])) <= schema.get("properties", {}).keys()
    nested = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    for inner in [*nested, *schema.get("properties", {}).values()]:
        assert_plain(inner)


def stored(collection):
    with collection.open() as col:
        return [(note.fields, note.tags) for note in map(col.get_note, col.find_notes(""))]


@pytest.mark.parametrize("product", ["anki", "mochi"])
def test_every_definition_is_plain_enough_for_every_client(connect, transport, product):
    client = connect(product, transport=transport, env={"MOCHI_API_KEY": "unused"})
    tools = client.list_tools().tools
    assert len({tool.name for tool in tools}) == len(tools) >= 20
    assert len(client.instructions.encode()) <= 2000
    for tool in tools:
        assert re.fullmatch("[a-z_]+", tool.name)
        assert len(f"cardwright-{product}:{tool.name}") <= 60
        assert 0 < len(tool.description.encode()) <= 2000
        assert tool.output_schema is None
        assert_plain(tool.input_schema)


def test_a_persons_names_never_become_tool_names(client):
    before = client.tool_names()
    templates = [{"name": "Card 1", "qfmt": "{{Word}}", "afmt": "{{Word}}"}]
    client.call("create_note_type", name="Vocab (JP) [v2]", fields=["Word"], templates=templates)
    assert client.tool_names() == before


def test_the_compact_toolset_fits_a_client_capped_at_40(collection, connect):
    compact = connect(collection, "--toolsets", "compact")
    listed = compact.tool_names()
    assert len(listed) <= 40
    assert {"search_notes", "create_notes", "apply_change", "submit_answer"} <= set(listed)
    left_out = next(name for name in connect(collection).tool_names() if name not in listed)
    assert "--toolsets" in compact.error(left_out)


def test_null_as_text_means_no_value_and_a_later_field_may_be_blank(client, collection):
    note = {"model_name": "Basic", "deck_name": "Default", "tags": "null"}
    client.call("create_note", fields={"Front": "潮", "Back": ""}, **note)
    assert client.error("create_note", fields={"Front": "", "Back": ""}, **note)
    assert stored(collection) == [(["潮", ""], [])]


def test_a_list_in_a_string_is_decoded_but_card_text_is_not(client, collection):
    notes = [{"noteType": "Basic", "deck": "Default", "front": "[1, 2]", "back": "null"}]
    client.call("create_notes", notes=json.dumps(notes))
    assert stored(collection) == [(["[1, 2]", "null"], [])]


def test_numbers_may_be_strings_and_names_in_either_style(client, collection):
    first, _ = (collection.add_note(front, "back") for front in "ab")
    assert client.call("get_note", noteId=str(first))["id"] == first
    assert len(client.call("search_notes", query="back", limit="1")) == 1
    assert str(2**53 + 1) in client.error("get_note", note_id=str(2**53 + 1))


def test_a_list_of_tags_may_be_a_lone_tag(client, collection):
    note = collection.add_note("a", "b")
    client.call("add_tags", note_ids=[note], tags=["one", "two"])
    client.call("add_tags", noteIds=note, tags="three")
    assert sorted(stored(collection)[0][1]) == ["one", "three", "two"]


def test_a_wrong_shape_is_refused_with_an_example(client, collection):
    problem, example = client.error("create_notes", notes=["Q: a / A: b"]).split("Example: ")
    assert "notes[0]: expected an object" in problem
    assert isinstance(json.loads(example)["notes"][0], dict)
    assert stored(collection) == []


@pytest.mark.parametrize("limit", [-1, 0, 10**9, 10**30])
def test_an_absurd_limit_is_refused(client, limit):
    assert "argument limit" in client.error("search_notes", query="a", limit=limit)


def test_without_a_profile_the_tools_are_listed_and_calls_say_why_they_fail(connect, transport):
    client = connect("anki", transport=transport)
    assert "list_decks" in client.tool_names()
    assert "Start Anki once" in client.error("list_decks")
