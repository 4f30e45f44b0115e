import csv
from pathlib import Path

import pytest
from anki.collection import ImportCsvRequest

from support.collection import add_note, shared_deck


@pytest.fixture
def table(tmp_path):
    def write(text, name="words.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return write


def contents(client, query="deck:*"):
    notes = client.call("search_notes", query=query)
    return [(note["model_name"], *note["fields"].values(), note["tags"]) for note in notes]


def test_every_way_of_saving_a_table_gives_the_same_notes(client, table):
    expected = [("Basic", "café", "coffee, black", ["a", "b"]), ("Basic", "Vec&lt;T>", "x", [])]
    for text, options in [
        ('Front,Back,Tags\ncafé,"coffee, black",a b\nVec<T>,x,', {}),
        (
            "\ufeffWords\r\n\r\ntags;BACK ; front;\r\na, b;coffee, black;café\r\n;x;Vec<T>\r\n;;",
            {},
        ),
        ("Answer\tQuestion\tTags\ncoffee, black\tcafé\ta b\nx\tVec<T>", {}),
        ("#separator:tab\n#html:true\n#tags column:3\ncafé\tcoffee, black\ta b\nVec<T>\tx\t", {}),
        (
            "1|café|coffee, black|a b\n2|Vec<T>|x",
            {"columns": {"2": "Front", "3": "Back", "4": "tags"}},
        ),
        (
            "fr;en;tags\ncafé;coffee, black;a b\nVec<T>;x",
            {"columns": {"Front": "fr", "Back": "en"}},
        ),
    ]:
        result = client.call("import_file", path=table(text), **options)
        assert (result["imported"], result["errors"]) == (2, []), text
        assert contents(client, "deck:words") == expected
        client.call("undo_change", change_id=result["change_id"])
        assert [deck["name"] for deck in client.call("list_decks")] == ["Default"]
    wide = table("Front\tBack\n猫\tcat", "wide.tsv", "utf-16")
    assert client.call("import_file", path=wide)["imported"] == 1


def test_a_file_for_anki_is_read_as_anki_reads_it(client, collection, new_collection, table):
    with collection.open() as col:
        deck, note_type = col.decks.id("By id"), col.models.id_for_name("Basic (and reversed card)")
    for text in [
        "#separator:Colon\n#match scope:notetype\n#deck:Default\none:1, 2",
        "\ufeff# A comment\n#html:FALSE\n#separator:Space\n#deck:Default\n<b>two</b> 2\n# a b",
        f"#separator:;\n#deck:{deck}\n#notetype:{note_type}\n#tags column:3;;\nthree;3;a,b c",
        '#separator:pipe\n#deck:Default\n#columns:"Back"|Front\n4|four\n"#5"|five',
    ]:
        path, twin = table(text, "notes.txt"), new_collection(copy_of=collection.path)
        with twin.open() as col:
            metadata = col.get_csv_metadata(path, None)
            col.import_csv(ImportCsvRequest(path=path, metadata=metadata))
        assert client.call("import_file", path=path)["errors"] == []
        assert notes_of(collection) == notes_of(twin) != [], text


def notes_of(collection):
    with collection.open() as col:
        notes = [col.get_note(id) for id in sorted(col.find_notes(""))]
        return [(note.mid, note.fields, note.tags, note.cards()[0].did) for note in notes]


def test_an_import_previews_and_changes_nothing_that_is_there(client, collection, table):
    kept = collection.add_note("one", "mine")
    collection.add_note("two", "2")
    client.call("delete_note", note_id=collection.add_note("three", "3", deck="Old"))
    path = table("Front,Back\none,1\ntwo,2\nthree,3\n,4\nfive,5,oops\nTotal\n")
    waiting = client.call("import_file", path=path, deck_name="New", preview=True)
    assert waiting["preview"]["counts"]["new_notes"] == 1 and len(contents(client)) == 2

    result = client.call("apply_change", token=waiting["token"])
    assert [result[key] for key in ("imported", "already_present", "restored_from_trash")] == [
        1,
        1,
        1,
    ]
    assert [error[:7] for error in result["errors"]] == ["Line 5:", "Line 6:", "Line 7:"]
    assert client.call("get_note", note_id=kept)["fields"]["Back"] == "mine"
    assert contents(client, "deck:Old -is:suspended") == [("Basic", "three", "3", [])]
    assert client.call("import_file", path=path)["already_present"] == 3


def test_a_list_without_backs_is_imported_with_a_notice(client, table):
    result = client.call("import_file", path=table("Front,Back\nuno,\ndos,"))
    assert result["imported"] == 2
    assert result["notices"] == ["The back is blank on these lines: 2, 3."]


def test_what_cannot_be_read_surely_is_refused(client, table, tmp_path):
    (tmp_path / ".ssh").mkdir()
    for path, options, cause in [
        (table("Front,Back,Source\na,b,c"), {}, "Column 'Source' matches no field"),
        (table("Front,Back\na,b", "a.csv"), {"columns": {"Back": "Bak"}}, "Field not found: Bak"),
        (table("Front,Back\ncafé,b", "b.csv", "cp1252"), {}, "UTF-8"),
        (table('Front,Back\na,"b\nc,d', "c.csv"), {}, "Line 2"),
        (table("", "d.csv"), {}, "no rows"),
        (table("", "d.csv"), {"header": True}, "no rows"),
        (table("a,b", "e.txt"), {}, "Only .apkg"),
        (table("a,b", ".ssh/f.csv"), {}, "hidden"),
        (table("a,b", "g.apkg"), {}, "not a whole Anki package"),
    ]:
        assert cause in client.error("import_file", path=path, **options)
    assert contents(client) == []


def test_the_jlpt_list_is_read_as_its_authors_meant(client, collection):
    path = shared_deck("jlpt-n5.csv")
    assert "'reading'" in client.error("import_file", path=str(path))
    client.call(
        "create_note_type", name="Word", fields=["Expression", "Meaning", "Reading"], templates=[]
    )
    result = client.call("import_file", path=str(path))
    assert (result["imported"], result["model_name"], result["errors"]) == (718, "Word", [])
    with path.open(encoding="utf-8") as file, collection.open() as col:
        rows = [[row["expression"], row["meaning"], row["reading"]] for row in csv.DictReader(file)]
        assert [col.get_note(id).fields for id in sorted(col.find_notes("tag:JLPT*"))] == rows


def test_an_export_holds_no_formula_and_imports_again(
    client, collection, connect, new_collection, tmp_path
):
    with collection.open() as col:
        add_note(col, "=1+1", '-ing, "quoted"', deck="Mine", tags=["@home"])
        add_note(col, "- Crohn's disease", "'-ing' forms", deck="Mine", tags=["1,2-diol", "a;"])
        add_note(col, "+{{c1::a}}", "b<br>c", deck="Mine::Sub", notetype="Cloze")
        add_note(col, "hidden", "x", deck="Mine::Secret")
    collection.configure(deck_denylist=["Mine::Secret"])
    first, second = (client.call("export_deck", deck_name="Mine", format="csv") for _ in range(2))
    assert first["notes"] == 3 and first["path"] != second["path"]
    with Path(first["path"]).open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells and "hidden" not in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]

    other = connect(new_collection())
    assert other.call("import_file", path=first["path"])["imported"] == 3
    for query in ["deck:*", "deck:Mine::Sub"]:
        assert contents(other, query) == contents(client, query)

    (tmp_path / "taken.csv").write_text("mine")
    for name, cause in [
        ("taken.csv", "never overwritten"),
        (".a.csv", "hidden"),
        ("a.sh", ".apkg"),
    ]:
        assert cause in client.error("export_deck", deck_name="Mine", path=str(tmp_path / name))
    assert (tmp_path / "taken.csv").read_text() == "mine"


@pytest.mark.parametrize("format", ["csv", "tsv", "apkg"])
def test_no_argument_opens_an_export_of_a_deck_that_is_now_hidden(client, collection, format):
    # Nothing in this export's header is a usual word for a field or for tags.
    client.call("create_note_type", name="Diary", fields=["Day", "Mood", "Why"], templates=[])
    collection.add_note("a", "b", "c", notetype="Diary", deck="Secret::Diary", tags=["x,y"])
    path = client.call("export_deck", deck_name="Secret", format=format)["path"]
    collection.configure(deck_denylist=["Secret"])
    for options in [
        {},
        {"columns": {"Deck": "skip"}},
        {"columns": {"Deck": "Why"}},
        {"header": False, "columns": {"1": "Day"}},
        {"separator": "tab"},
    ][: 1 if format == "apkg" else None]:
        refusal = client.error("import_file", path=path, deck_name="Open", preview=True, **options)
        assert "deck_denylist" in refusal and "Diary" not in refusal, options


def test_a_mapping_that_is_suggested_works_and_one_that_cannot_fails_once(client, table):
    path = table("expression,back,guid\na,b,1\nc,d,2")
    options = {"path": path, "model_name": "Basic (optional reversed card)"}
    assert '{"expression": "Front"}' in client.error("import_file", **options)
    wrong = client.error("import_file", columns={"expression": "Back"}, **options)
    assert wrong.startswith("No column fills 'Front'")
    assert client.call("import_file", columns={"expression": "Front"}, **options)["imported"] == 2
