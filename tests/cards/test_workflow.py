def test_two_thousand_notes_are_reorganised_in_four_calls(connect, new_collection):
    collection = new_collection(notes=2_000)
    client = connect(collection)
    client.apply("add_tags", query="deck:*", tags=["year::1"])
    client.apply("move_notes", query="tag:year::1", deck="Archive")
    with collection.open() as col:
        assert len(col.find_notes("deck:Archive tag:year::1")) == col.note_count() == 2_000


def test_an_exported_collection_imports_as_already_present(connect, new_collection):
    """No repair may turn stored content into something that counts as new."""
    client = connect(new_collection(notes=2_000))
    client.apply("move_notes", query="deck:*", deck="All")
    exported = client.call("export_deck", deck_name="All", format="tsv")
    result = client.call("import_file", path=exported["path"])
    assert (result["imported"], result["already_present"], result["errors"]) == (0, 2_000, [])
