def update(client, **changes):
    return client.call("update_note_type", model_name="Basic", **changes)


def definition(client, name="Basic"):
    return client.call("list_note_types", model_name=name)[0]


def schema_time(collection):
    with collection.open() as col:
        return col.db.scalar("select scm from col")


def test_edits_to_a_type_are_undone_in_any_order_without_a_full_sync(client, collection):
    note_id = collection.add_note("Q", "A")
    before, schema = definition(client), schema_time(collection)
    changes = [
        update(client, templates=[{"afmt": "Answer: {{Back}}"}]),
        update(client, find="arial", replace="serif"),
    ]
    assert client.call("preview_note", note_id=note_id)["cards"][0]["answer"] == "Answer: A"
    renamed = update(client, rename_fields={"Back": "Reply"})
    assert definition(client)["templates"][0]["afmt"] == "Answer: {{Reply}}"
    assert "later work" in client.error("undo_change", change_id=changes[0]["change_id"])
    for change in [changes[1], renamed, changes[0]]:
        client.call("undo_change", change_id=change["change_id"])
    assert (definition(client), schema_time(collection)) == (before, schema)


def test_script_always_waits(client):
    for changes in [
        {"templates": [{"afmt": "{{Back}}<script>go()</script>"}]},
        {"templates": [{"afmt": "<img src='https://example.com/{{Back}}'>"}]},
        {"css": "</style><img src=x onerror=go()>"},
        {"find": "<hr id=answer>", "replace": "<hr onclick=go()>"},
    ]:
        waiting = update(client, **changes)
        assert "script" in waiting["preview"]["notices"][0] and waiting["preview"]["sample"]
    update(client, css=".card { color: red }")
    assert "was edited" in client.error("apply_change", token=waiting["token"])


def test_adding_a_field_warns_of_the_full_sync_and_keeps_the_notes(client, collection):
    note_id = collection.add_note("Q", "A")
    back = {"name": "Reverse", "qfmt": "{{Back}}", "afmt": "{{Front}} {{Source}}"}
    waiting = update(client, add_fields=["Source"], templates=[back])
    assert "one-way sync" in waiting["preview"]["notices"][0]
    assert "full sync" in client.error("apply_change", token=waiting["token"])
    client.call("apply_change", token=waiting["token"], confirmation="full sync")
    note = client.call("get_note", note_id=note_id)
    assert (note["fields"], note["card_count"]) == ({"Front": "Q", "Back": "A", "Source": ""}, 2)

    waiting = update(client, remove_fields=["Source"])
    client.call("apply_change", token=waiting["token"], confirmation="full sync")
    assert client.call("get_note", note_id=note_id)["fields"] == {"Front": "Q", "Back": "A"}
    for changes in [{"remove_fields": ["Back"]}, {"remove_templates": ["Reverse"]}]:
        assert "destroy" in client.error("update_note_type", model_name="Basic", **changes)
    collection.check_database()


def test_cards_that_a_new_front_generates_are_undone(client, collection):
    name = "Basic (optional reversed card)"
    note_id = collection.add_note("Q", "A", notetype=name)
    change = client.apply(
        "update_note_type", model_name=name, templates=[{"name": "Card 2", "qfmt": "{{Back}}"}]
    )
    assert client.call("get_note", note_id=note_id)["card_count"] == 2
    client.apply("undo_change", change_id=change["change_id"])
    assert client.call("get_note", note_id=note_id)["card_count"] == 1


def test_faulty_and_forbidden_changes_are_refused(client, collection):
    before = definition(client)
    for changes, cause in [
        ({"templates": [{"qfmt": "{{Frnt}}"}]}, "Field not found: Frnt"),
        ({"templates": [{"qfmt": "text"}]}, "must show a field"),
        ({"templates": [{"afmt": "{{#Back}}{{Back}}"}]}, "never closed"),
        ({"templates": [{"name": "Crd 1", "afmt": "x"}]}, "Template not found"),
        ({"add_fields": ["front"]}, "twice"),
        ({"new_name": "cloze"}, "already exists"),
        ({"find": "absent", "replace": ""}, "matches nothing"),
    ]:
        assert cause in client.error("update_note_type", model_name="Basic", **changes)
    collection.add_note("Q", "A", deck="Exam", tags=["final"])
    for rule, value in [
        ("deck_denylist", ["Exam"]),
        ("protected_decks", ["Exam"]),
        ("protected_tags", ["final"]),
        ("note_type_permissions", {"allow_modify": False}),
    ]:
        collection.configure(**{rule: value})
        assert rule in client.error("update_note_type", model_name="Basic", css="x")
    assert definition(client) == before
