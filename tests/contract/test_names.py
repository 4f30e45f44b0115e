"""The replaced add-ons' tools are published with their own argument names."""

ARGUMENTS = {
    "get_permissions": "",
    "list_decks": "",
    "get_deck_info": "deck_name",
    "create_deck": "deck_name",
    "update_deck": "deck_name new_name description",
    "delete_deck": "deck_name",
    "search_notes": "query limit offset",
    "get_note": "note_id",
    "get_cards_for_note": "note_id",
    "create_note": "model_name fields deck_name tags",
    "update_note": "note_id fields tags",
    "delete_note": "note_id",
    "list_note_types": "",
    "create_note_type": "name fields templates",
    "get_review_stats": "deck_name",
    "create_notes": "notes",
    "add_tags": "noteIds tags",
    "remove_tags": "noteIds tags",
    "delete_notes": "noteIds",
    "move_notes": "noteIds deck",
    "delete_decks": "deckNames",
    "get_due_cards": "deck limit",
    "submit_answer": "cardId ease",
    "reschedule_cards": "cardIds days",
    "suspend_cards": "cardIds suspend",
    "forget_cards": "cardIds",
    "get_insights": "deck",
    "sync": "",
}


def test_each_keeps_its_arguments_and_requires_no_new_one(client):
    schemas = {tool.name: tool.input_schema for tool in client.list_tools().tools}
    for name, arguments in ARGUMENTS.items():
        required, known = schemas[name].get("required", []), schemas[name]["properties"]
        assert set(required) <= set(arguments.split()) <= set(known), name
