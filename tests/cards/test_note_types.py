import anki.errors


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
        {"templates": [{"afmt": "{{text:Back}}"}]},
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
    lasting, cards = waiting["preview"]["notices"]
    assert "one-way sync" in lasting and "cannot be undone" in lasting and "1 new card:" in cards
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


def test_a_faulty_new_type_is_refused_before_anki_sees_it(client):
    """A preview never calls Anki, whose refusal would wipe the person's undo history."""
    for templates, cause in [
        ([{"qfmt": "{{Frnt}}"}], "Field not found: Frnt"),
        ([{"qfmt": "text"}], "must show a field"),
        ([{"afmt": "{{#B}}{{B}}"}], "never closed"),
        ([{}, {}], "Make them differ"),
        ([{"qfmt": "{{cloze:A}}", "afmt": "{{B}}"}], "{{cloze:A}}"),
        ([{"qfmt": "{{cloze:A}}"}, {"qfmt": "{{B}}"}], "one template"),
    ]:
        new = {"name": "New", "fields": ["A", "B"], "templates": templates}
        assert cause in client.error("create_note_type", **new, preview=True)
    back = {"model_name": "Cloze", "templates": [{"afmt": "{{Back Extra}}"}], "preview": True}
    assert "{{cloze:Text}}" in client.error("update_note_type", **back)


def test_a_new_cloze_type_gets_a_back_that_shows_the_answer(client):
    templates = [{"qfmt": "{{cloze:A}}"}]
    client.call("create_note_type", name="New", fields=["A", "B"], templates=templates)
    preview = client.call("preview_note", model_name="New", fields={"A": "{{c1::x}}", "B": "y"})
    assert preview["cards"][0]["answer"] == "x\ny"


def test_quoted_script_is_refused_where_a_template_would_decode_it(client):
    templates = [{"qfmt": "{{A}}", "afmt": "{{text:B}}"}]
    client.apply("create_note_type", name="New", fields=["A", "B"], templates=templates)
    quoted = "<code><img src=x onerror=go()></code>"
    note = {"model_name": "New", "deck_name": "Default"}
    assert "text:" in client.error("create_note", **note, fields={"A": "Q", "B": quoted})
    assert client.call("create_note", **note, fields={"A": quoted, "B": "x<y"})["id"]


def test_a_template_is_judged_as_anki_judges_it(client, new_collection):
    with new_collection().open() as col:
        for front in [
            "{{{Front}}}",
            "{{ Front }}{{ #Back }}{{/ Back}}{{#c1}}{{/c1}}{{CardID}}",
            "{{Front}}<!-- {{Old}} {{#Back}} {{ -->",
            "{{Front}}<!-- <!-- {{Old}} -->",
            "{{Front}}<!-- {{Old}}",
            "{{hint: Front}}",
            "{{a {{Front}}",
            "{{Front}}{{#text:Back}}",
            "{{Front}}{{##Back}}{{/Back}}",
            "{{#Front}}{{^Back}}{{Front}}{{/Front}}{{/Back}}",
        ]:
            note_type = col.models.by_name("Basic")
            note_type["tmpls"][0]["qfmt"] = front
            changes = {"model_name": "Basic", "templates": [{"qfmt": front}]}
            try:
                col.models.update_dict(note_type)
            except anki.errors.CardTypeError:
                # Ours, since a refusal by Anki would cost the person their undo history.
                assert "The front of 'Card 1'" in client.error("update_note_type", **changes), front
            else:
                client.call("update_note_type", **changes)


def test_a_typed_cloze_asks_for_a_repeated_answer_once(client):
    sides = {"qfmt": "{{cloze:A}} {{type:cloze:A}}", "afmt": "{{cloze:A}} = {{type:cloze:A}}"}
    client.call("create_note_type", name="Typed", fields=["A"], templates=[sides])
    fields = {"A": "{{c1::x}} {{c1::x}} {{c2::y}} {{c2::z}}"}
    cards = client.call("preview_note", model_name="Typed", fields=fields)["cards"]
    assert [card["answer"].splitlines()[-1] for card in cards] == ["x", "y, z"]
