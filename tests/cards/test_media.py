import base64
import socket

import pytest

from support.collection import add_note
from support.media import png, wav
from support.snapshot import add_filtered_deck


def encoded(data):
    return base64.b64encode(data).decode()


def test_a_picture_is_stored_shown_and_never_overwritten(client, collection, tmp_path):
    path = tmp_path / "my plot.jpg"
    path.write_bytes(png())
    stored = client.call("add_media", path=str(path))
    assert (stored["name"], stored["markup"]) == ("my plot.png", '<img src="my plot.png">')
    assert client.call("add_media", path=path.as_uri())["name"] == stored["name"]

    other = client.call(
        "add_media", data="data:image/png;base64," + encoded(png(9)), name="my plot.png"
    )
    assert other["name"] != stored["name"]
    for name, content in [(stored["name"], png()), (other["name"], png(9))]:
        assert (collection.media_folder / name).read_bytes() == content
        _, picture = client.blocks("get_media", name=name)
        assert (picture.mime_type, picture.data) == ("image/png", encoded(content))


def test_any_name_gives_markup_that_anki_finds(client, collection):
    files = [(wav(), "../../a]b"), (png(), 'c"&<d>%20#.png'), (png(3), "猫"), (png(4), "con")]
    stored = [client.call("add_media", data=encoded(data), name=name) for data, name in files]
    stored.append(client.call("add_media", data="<svg><circle r='4'/></svg>"))
    assert stored[0]["markup"] == "[sound:a-b.wav]"
    assert "xmlns" in client.call("get_media", name=stored[-1]["name"])["source"]
    fields = {"Front": "".join(file["markup"] for file in stored), "Back": "x"}
    client.call("create_note", model_name="Basic", fields=fields, deck_name="Default")
    with collection.open() as col:
        report = col.media.check()
    assert (list(report.missing), list(report.unused)) == ([], [])


def test_only_whole_media_is_stored(client, collection, tmp_path):
    (tmp_path / "keys.png").write_text("password")
    (tmp_path / ".private").mkdir()
    (tmp_path / ".private/a.png").write_bytes(png())
    (tmp_path / "link.png").symlink_to(tmp_path / ".private/a.png")
    for arguments, cause in [
        ({"name": "plot.png", "data": "iVBORw0KGgo"}, "chat upload is not on the person's disk"),
        ({"data": encoded(png()[:-5])}, "cut short"),
        ({"data": "not base64!"}, "not base64"),
        ({"data": "<svg onload='a()'></svg>"}, "event handler"),
        ({"path": str(tmp_path / "keys.png")}, "not a picture"),
        ({"path": str(tmp_path / ".private/a.png")}, "hidden"),
        ({"path": str(tmp_path / "link.png")}, "hidden"),
        ({"path": str(tmp_path / "upload.png")}, "uploaded to a chat"),
        ({"url": (tmp_path / "keys.png").as_uri()}, "use path"),
        ({}, "one of path, url or data"),
    ]:
        assert cause in client.error("add_media", **arguments)
    assert list(collection.media_folder.iterdir()) == []


def test_a_url_cannot_reach_this_computer(client):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        for host in ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]:
            assert "private or local" in client.error(
                "add_media", url=f"http://{host}:{port}/a.png"
            )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_get_media_stays_in_the_folder_and_out_of_hidden_decks(client, collection):
    for name in ["x ray.png", "ray.png", "../outside.png"]:
        (collection.media_folder / name).write_bytes(png())
    collection.add_note('<img src="x%20ray.png">', "mine", deck="Secret")
    collection.add_note('<img src="x ray.png">', "a guess at the name")
    collection.configure(deck_denylist=["Secret"])
    assert client.call("get_media", name="ray.png")["type"] == "image/png"
    for name in ["x ray.png", "./x ray.png", "../outside.png", "absent.png"]:
        assert client.error("get_media", name=name).startswith(f"Media not found: {name}.")
    assert "own media folder" in client.error(
        "add_media", path=str(collection.media_folder / "x ray.png")
    )


def test_a_note_that_a_hidden_filtered_deck_borrows_is_guarded(client, collection):
    (collection.media_folder / "a.png").write_bytes(png())
    with collection.open() as col:
        add_note(col, '<img src="a.png">', "x", deck="Open")
        add_filtered_deck(col, "Secret", "deck:Open")
    collection.configure(deck_denylist=["Secret"])
    assert "not found" in client.error("get_media", name="a.png")
    assert "deck_denylist" in client.error("update_note_type", model_name="Basic", css="x")


def test_a_write_names_a_missing_file_that_is_new_to_the_field(client, collection):
    (collection.media_folder / "a b.png").write_bytes(png())
    old = '<img src="a%20b.png"><img src="old.png">'
    note = collection.add_note("q", old)

    def notices(back):
        return client.call("update_note", note_id=note, fields={"Back": back}).get("notices")

    assert notices(old + '<img src="a b.png">') is None
    assert notices("[sound:new.mp3]") == [
        f"Note {note}: Back: 'new.mp3' is not in the media folder. Add it with add_media."
    ]
    collection.add_note("hidden", deck="Secret")
    collection.configure(deck_denylist=["Secret"])
    assert notices("[sound:guess.mp3]") is None


def test_a_check_cannot_confirm_a_guess_at_a_hidden_notes_file(client, collection):
    for name in ["x ray.png", "open.png"]:
        (collection.media_folder / name).write_bytes(png())
    collection.add_note('<img src="x ray.png">', "mine", deck="Secret")
    names = ["x ray.png", "x%20ray.png", "absent.png", "open.png"]
    guesses = [collection.add_note(f'<img src="{name}">', name) for name in names]
    collection.configure(deck_denylist=["Secret"])
    missing = client.call("check_notes", defect="missing_media")
    assert [note["id"] for note in missing["notes"]] == guesses[:3]
    assert "Leave the note as it is" in missing["advice"]
