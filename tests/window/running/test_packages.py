"""With Anki open, packages need no engine but Anki's own."""

from support.client import start
from support.window import MARKS

pytestmark = MARKS


def test_import_and_a_trimmed_export_work_without_python(window, new_collection, connect, tmp_path):
    source = new_collection()
    source.add_note("from a package", deck="Packed")
    package = connect(source).call("export_deck", deck_name="Packed", path=str(tmp_path / "a.apkg"))
    bare = {"CARDWRIGHT_PYTHON": None, "PATH": str(tmp_path), "CARDWRIGHT_HOME": tmp_path / "home"}
    with start("anki", "--collection", window.collection.path, env=bare) as client:
        assert client.call("import_file", path=package["path"])["imported"] == 1
        client.call("create_deck", deck_name="Unseen")
        port = int(window.url().split(":")[2].split("/")[0])
        window.collection.configure(port=port, deck_denylist=["Unseen"])
        client.call("export_deck", deck_name="Packed", path=str(tmp_path / "b.apkg"))
    other = new_collection()
    other.import_package(tmp_path / "b.apkg")
    with other.open() as col:
        assert len(col.find_notes('"from a package"')) == 1
    assert not (tmp_path / "home" / "engines").exists()
    assert not [path for path in window.collection.data_folder.glob("imports/*") if path.is_dir()]
