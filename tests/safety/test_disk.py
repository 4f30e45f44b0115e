"""A full or read-only disk, for which these tests mount a small one of their own."""

import shutil
import subprocess
from contextlib import suppress

import pytest

from support.client import start
from support.collection import Collection
from support.program import wait_for


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if not (
        shutil.which("mount") and succeeds("mount", "-t", "tmpfs", "-o", "size=8m", "none", folder)
    ):
        pytest.skip("this user cannot mount a tmpfs")
    yield folder
    succeeds("umount", "--lazy", folder)


@pytest.fixture
def collection(disk, template):
    made = Collection(disk / "User" / "collection.anki2")
    made.media_folder.mkdir(parents=True)
    shutil.copyfile(template(0), made.path)
    yield made
    made.stop_bridge()


def test_a_full_disk_loses_nothing_at_any_point_of_a_write(disk, collection):
    added, refusals = [], []
    with start("anki", "--collection", collection.path) as client:
        client.call("create_deck", deck_name="First")
        for free in range(0, 800_000, 40_000):
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(max(shutil.disk_usage(disk).free - free, 0)))
            notes = [{"deck": f"D{free}", "front": f"{free} {n} {'x' * 2_000}"} for n in range(20)]
            reply = client.call_tool("create_notes", {"notes": notes})
            (disk / "filler").unlink()
            (refusals if reply.is_error else added).append(reply.content[0].text)
        decks = [
            deck["card_count"] for deck in client.call("list_decks") if deck["name"][1].isdigit()
        ]
        assert refusals and added and decks == [20] * len(added)
        assert len(client.call("list_changes", limit=99)["changes"]) == len(added) + 1
    assert [text for text in refusals if "disk" not in text.lower()] == []
    collection.check_database()


def test_a_read_only_disk_is_named_and_works_once_it_is_writable(disk, collection):
    id = collection.add_note("q")
    wait_for(lambda: succeeds("mount", "-o", "remount,ro", disk))
    with start("anki", "--collection", collection.path) as client:
        assert "read-only" in client.error("get_note", note_id=id).lower()
        assert succeeds("mount", "-o", "remount,rw", disk)
        assert client.call("delete_note", note_id=id)["deleted"]
