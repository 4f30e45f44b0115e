import pytest
from anki.collection import ExportAnkiPackageOptions

from support.collection import add_note, shared_deck
from support.media import png
from support.snapshot import add_filtered_deck


def export(col, path):
    options = ExportAnkiPackageOptions(
        with_scheduling=True, with_media=True, with_deck_configs=True
    )
    col.export_anki_package(out_path=str(path), options=options, limit=None)
    return str(path)


def cards(collection):
    """Each card's first field, deck and whether it is suspended."""
    with collection.open() as col:
        found = [col.get_card(id) for id in col.find_cards("")]
        return sorted((c.note().fields[0], col.decks.name(c.did), c.queue == -1) for c in found)


@pytest.fixture
def package(new_collection, tmp_path):
    source = new_collection()
    (source.media_folder / "a.png").write_bytes(png())
    with source.open() as col:
        add_note(col, "one", "<img src=a.png>", deck="Shared", tags=["keep"])
        col.sched.suspend_cards(add_note(col, "two", "2", deck="Shared::Sub").card_ids())
        return export(col, tmp_path / "shared.apkg")


def test_a_package_is_previewed_imported_undone_and_brought_back(client, collection, package):
    waiting = client.call("import_file", path=package, deck_name="Mine", preview=True)
    assert waiting["preview"]["counts"]["new_notes"] == 2
    assert cards(collection) == [] and list(collection.media_folder.iterdir()) == []

    result = client.call("apply_change", token=waiting["token"])
    imported = [("one", "Mine", False), ("two", "Mine::Sub", True)]
    assert (result["imported"], cards(collection)) == (2, imported)
    assert (collection.media_folder / "a.png").read_bytes() == png()

    client.call("undo_change", change_id=result["change_id"])
    assert client.call("search_notes", query="deck:*") == []
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default"]
    assert client.call("import_file", path=package)["restored_from_trash"] == 2
    assert cards(collection) == imported
    assert list((collection.data_folder / "imports").iterdir()) == []
    collection.check_database()


def test_imports_and_type_edits_reach_another_device_without_a_full_sync(
    client, collection, new_collection, package, sync_server
):
    phone = new_collection()
    sync_server.upload(collection)
    sync_server.download(phone)

    def sync():
        sync_server.sync(collection)
        sync_server.sync(phone)
        assert cards(phone) == cards(collection)

    for _ in range(2):
        result = client.call("import_file", path=package)
        sync()
        assert cards(phone)[0] == ("one", "Shared", False)
        client.call("undo_change", change_id=result["change_id"])
        sync()
    client.call("update_note_type", model_name="Basic", rename_fields={"Back": "Reply"})
    sync()


def test_cards_in_a_filtered_deck_arrive_at_home(client, collection, new_collection, tmp_path):
    with new_collection().open() as col:
        add_note(col, "borrowed", "x", deck="Home")
        col.sched.rebuild_filtered_deck(col.decks.new_filtered("Cram"))
        assert col.find_cards("deck:Cram")
        path = export(col, tmp_path / "cram.apkg")
    client.call("import_file", path=path)
    assert cards(collection) == [("borrowed", "Home", False)]
    assert [deck["name"] for deck in client.call("list_decks")] == ["Default", "Home"]


def test_nothing_that_is_there_changes(client, collection, new_collection, tmp_path):
    collection.add_note("old", "mine", deck="Shared", notetype="Basic (optional reversed card)")
    (collection.media_folder / "a.png").write_bytes(png(3))
    source = new_collection(copy_of=collection.path)
    (source.media_folder / "a.png").write_bytes(png())
    with source.open() as col:
        note = col.get_note(col.find_notes("old")[0])
        note.fields[1:] = ["theirs", "y"]
        col.update_note(note)
        note_type = note.note_type()
        col.models.update_dict({**note_type, "css": "theirs"})
        col.decks.save({**col.decks.by_name("Shared"), "desc": "theirs", "newLimit": 1})
        add_note(col, "new", '<img src="a.png">', deck="Shared", notetype=note_type["name"])
        path = export(col, tmp_path / "update.apkg")

    def state():
        with collection.open() as col:
            note = col.get_note(col.find_notes("old")[0])
            presets = col._backend.get_import_anki_package_presets()
            deck = col.decks.by_name("Shared")
            return (
                note.fields,
                note.card_ids(),
                col.models.all(),
                deck["desc"],
                deck["newLimit"],
                presets,
            )

    before = state()
    result = client.call("import_file", path=path)
    assert (result["imported"], result["already_present"]) == (1, 1)
    assert state() == before
    assert (collection.media_folder / "a.png").read_bytes() == png(3)
    [new] = client.call("search_notes", query="new")
    assert client.blocks("get_media", name=new["fields"]["Back"])[0]["bytes"] == len(png())


@pytest.mark.parametrize("scheduling", [True, False])
def test_an_export_holds_nothing_that_is_out_of_sight(
    client, collection, new_collection, scheduling
):
    for name in ["open.png", "secret.png"]:
        (collection.media_folder / name).write_bytes(png())
    with collection.open() as col:
        pictures = '<img src="open.png"><img src="secret.png">'
        note = add_note(col, "a", pictures, deck="Top::Open", notetype="Basic (and reversed card)")
        col.set_deck(note.card_ids()[1:], col.decks.id("Top::Open::Gone"))
        add_note(col, "hidden", '<img src="secret.png">', deck="Top::Secret")
        col.decks.save({**col.decks.by_name("Top"), "desc": "Secret plans"})
        add_filtered_deck(col, "Top::Open::Cram", "card:1 -deck:Top::Secret")
    client.apply("delete_deck", deck_name="Top::Open::Gone")
    collection.configure(deck_allowlist=["Top::Open"])
    path = client.call("export_deck", deck_name="Top::Open", scheduling=scheduling)["path"]

    reader = new_collection()
    reader.import_package(path)
    assert cards(reader) == [("a", "Top::Open", False)]
    assert [file.name for file in reader.media_folder.iterdir()] == ["open.png"]
    with reader.open() as col:
        decks = str(col.decks.all())
    assert "Secret" not in decks and "Trash" not in decks


def test_an_import_does_not_count_hidden_notes(client, collection, package):
    client.call("import_file", path=package, deck_name="Secret")
    collection.configure(deck_denylist=["Secret"])
    result = client.call("import_file", path=package)
    assert (result["imported"], result["already_present"]) == (0, 0)


def test_the_rules_hold_for_a_package(client, collection, package):
    for settings, options, cause in [
        ({"deck_denylist": ["Shared::Sub"]}, {"deck_name": "Elsewhere"}, "deck_denylist"),
        ({"protected_decks": ["Shared"]}, {}, "protected_decks"),
        ({"protected_tags": ["keep"]}, {}, "protected_tags"),
        ({"note_type_permissions": {"allowed_types": ["Cloze"]}}, {}, "allowed_types"),
    ]:
        collection.configure(**settings)
        assert cause in client.error("import_file", path=package, **options)
    assert cards(collection) == []


def test_an_emptied_trash_and_an_export_come_back_whole(
    client, collection, connect, new_collection
):
    with collection.open() as col:
        note = add_note(col, "studied", "x", deck="Mine::Sub")
        card = note.cards()[0]
        card.start_timer()
        col.sched.answerCard(card, 4)
        add_note(col, "hidden", "x", deck="Mine::Secret")
    collection.configure(deck_denylist=["Mine::Secret"])
    exported = client.call("export_deck", deck_name="Mine")["path"]
    client.call("delete_note", note_id=note.id)
    waiting = client.call("empty_trash")
    saved = client.call(
        "apply_change", token=waiting["token"], confirmation=waiting["confirmation"]
    )

    other = new_collection()
    assert connect(other).call("import_file", path=exported)["imported"] == 1
    assert client.call("import_file", path=saved["saved_as"])["imported"] == 1
    for place in (other, collection):
        assert cards(place)[-1] == ("studied", "Mine::Sub", False)
        with place.open() as col:
            restored = col.get_card(card.id)
            assert (restored.ivl, restored.queue) == (card.ivl, 2)
            assert len(col.get_review_logs(card.id)) == 1
    assert len(cards(other)) == 1


@pytest.mark.parametrize(
    ("name", "notes", "has_script"),
    [
        ("anking-note-types", 7, True),
        ("ml-glossary-en", 413, False),
        ("new-format-zstd", 8, False),
        ("stock-types-occlusion", 8, True),
    ],
)
def test_real_packages_import_and_script_waits(client, collection, name, notes, has_script):
    result = client.call("import_file", path=str(shared_deck(f"{name}.apkg")))
    assert ("token" in result) == has_script
    if has_script:
        assert "holds script" in str(result["preview"]["notices"])
        result = client.call("apply_change", token=result["token"])
    assert result["imported"] == notes
    with collection.open() as col:
        assert (col.note_count(), list(col.media.check().missing)) == (notes, [])


def test_new_note_types_are_reported_as_they_are_stored(
    client, collection, new_collection, tmp_path
):
    with new_collection().open() as col:
        basic = col.models.by_name("Basic")
        col.models.add_field(basic, col.models.new_field("Source"))
        col.models.update_dict(basic)
        paths = []
        for name in ["one", "two"]:
            add_note(col, name, "x")
            paths.append(export(col, tmp_path / f"{name}.apkg"))
    first, second = (client.call("import_file", path=path) for path in paths)
    assert first["notices"] == ["New note types, which undo leaves: 'Basic+'."]
    assert "notices" not in second
    assert [note["model_name"] for note in client.call("search_notes", query="x")] == ["Basic+"] * 2
