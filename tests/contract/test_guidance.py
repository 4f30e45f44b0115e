"""Results that keep a model from a wrong or wasted next call."""

from support.collection import add_note


def test_tags_that_an_edit_drops_are_named(collection, client):
    note = collection.add_note("q", "a", tags=["kept", "lost"])
    result = client.call("update_notes", edits=[{"note_id": note, "tags": ["KEPT", "new"]}])
    assert result["notices"] == [f"Note {note}: Removed tag lost."]


def test_card_tools_take_notes_and_suspended_cards_are_counted(collection, client):
    note = collection.add_note("q", "a", notetype="Basic (and reversed card)", deck="Pair")
    collection.add_note("other", "a", deck="Pair")
    change = client.call("suspend_cards", note_ids=[note], suspend=True)
    assert [card["queue"] for card in client.call("get_cards_for_note", note_id=note)] == [-1, -1]
    assert client.call("get_deck_info", deck_name="Pair")["suspended_count"] == 2
    assert client.call("get_review_stats")["suspended_cards"] == 2
    assert client.call("undo_change", change_id=change["change_id"])["cards_changed"] == 2
    assert "not both" in client.error("forget_cards", note_ids=[note], card_ids=[note])


def test_the_same_text_in_another_note_type_is_pointed_out(collection, client):
    note = collection.add_note("manger", "to eat", notetype="Basic (and reversed card)")
    result = client.call("create_notes", notes=[{"front": "manger", "back": "to eat"}])
    assert result["notices"] == [f"Note 1: Added, though note {note} has the same first field."]


def test_a_misspelt_deck_is_pointed_out_but_a_numbered_one_is_not(collection, client):
    collection.add_note("q", "a", deck="Programming::Unit 1")

    def notices(deck):
        return client.call("create_notes", notes=[{"front": deck, "deck": deck}]).get("notices")

    assert "though 'Programming::Unit 1' exists" in notices("Programing::Unit 1")[0]
    assert notices("Programming::Unit 2") is None


def test_a_small_batch_is_previewed_whole_as_text(client):
    notes = [{"front": f"<b>question</b> {number}", "back": "a &lt; b"} for number in range(12)]
    sample = client.call("create_notes", notes=notes, preview=True)["preview"]["sample"]
    assert [it["change"] for it in sample] == [
        f"New in 'Default': {{+question {number} | a < b+}}" for number in range(12)
    ]


def test_a_refused_undo_names_the_change_in_its_way(collection, client):
    note = collection.add_note("q", "a")
    first, second = (client.call("update_note", note_id=note, fields={"Back": it}) for it in "bc")
    refusal = client.error("undo_change", change_id=first["change_id"])
    assert f"change {second['change_id']}" in refusal


def test_an_empty_search_explains_colons_and_the_trash(client):
    def hint(query):
        return client.call("search_notes", query=query, count_only=True)["hint"]

    assert r"write \:" in hint("std::collections")
    assert "undo_change" in hint('"deck:Cardwright Trash"')


def test_decks_with_reviews_due_come_before_those_with_only_new_cards(collection, client):
    with collection.open() as col:
        add_note(col, "new", deck="A")
        col.sched.set_due_date(add_note(col, "due", deck="B").card_ids(), "0")
    assert [card["question"] for card in client.call("get_due_cards")] == ["due", "new"]


def test_no_deck_is_pointed_out_to_an_assistant_that_may_not_read(collection, client):
    collection.add_note("q", "a", deck="Diary notes")
    collection.configure(global_permissions={"read": False})
    assert "notices" not in client.call("create_notes", deck="Diary note", notes=[{"front": "x"}])


def test_hidden_cards_that_fill_a_queue_leave_the_others_to_study(collection, client):
    with collection.open() as col:
        for number in range(25):
            add_note(col, f"hidden {number}", deck="Top::A")
        add_note(col, "shown", deck="Top::B")
    collection.configure(deck_denylist=["Top::A"])
    for scope in ({}, {"deck": "Top"}):
        assert [card["question"] for card in client.call("get_due_cards", **scope)] == ["shown"]
