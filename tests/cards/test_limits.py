"""Oversized files are refused, and long awkward text is read, under a cap on memory and time."""

import json
import random
import sys
import zipfile

import pytest
from safety.test_bad_input import capped

from support.collection import add_note
from support.program import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
MB = 1_000_000


@pytest.fixture
def call(collection):
    def run_capped(tool, **arguments):
        command = ["anki", "--collection", collection.path, "call", tool, "-"]
        return run(*command, input=json.dumps(arguments), preexec_fn=capped)

    return run_capped


def assert_refused(done, limit):
    assert done.returncode == 1 and limit in done.stderr, (limit, done.stderr[:300])


def zstd_zeros(megabytes):
    """A zstd frame that states no size, made of blocks that each repeat one byte."""

    def block(is_last):
        return (100_000 << 3 | 2 | is_last).to_bytes(3, "little") + b"\0"

    return b"\x28\xb5\x2f\xfd\x00\x38" + block(False) * (10 * megabytes - 1) + block(True)


def test_a_package_is_measured_before_anything_is_written(call, collection, tmp_path):
    path = tmp_path / "large.apkg"
    newer = {"meta": b"\x08\x03", "collection.anki21b": zstd_zeros(1)}
    for entries, stated, limit in [
        ({**newer, "collection.anki21b": zstd_zeros(50_000)}, None, "over 1000 MB"),
        ({**newer, "media": zstd_zeros(101)}, None, "over 100 MB"),
        ({**newer, **{str(n): zstd_zeros(90) for n in range(500)}}, None, "20 times its size"),
        ({"collection.anki2": b"x"}, 3_000 * MB, "over 1000 MB"),
        ({"collection.anki2": bytes(MB)}, 10, "not a whole Anki package"),
        ({"0": b"x", "media": '{"0": "_a.png", "00": "_b.png"}'}, None, "a file twice"),
    ]:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
            for name, data in entries.items():
                package.writestr(name, data)
            if stated:
                package.filelist[0].file_size = stated
        assert_refused(call("import_file", path=str(path)), limit)
    assert not (collection.data_folder / "imports").exists()


def test_a_table_is_refused_before_it_fills_the_memory(call, tmp_path):
    path = tmp_path / "large.csv"
    for text, limit in [
        ("a" * (100 * MB + 1), "100 MB"),
        ("a\n" * 20 * MB, "200,000 rows"),
        ("a," * 501, "500 columns"),
        ("#separator:comma\n#columns:" + "a," * MB + "\nb,c", "500 columns"),
        ("a," * 20 * MB, "10,000,000 cells"),
        ("#tags:" + "a " * MB + "\n" + "b,c\n" * 1_000, "#tags:"),
    ]:
        path.write_text(text)
        assert_refused(call("import_file", path=str(path)), limit)
    path.unlink()


def test_other_limits_are_named(call, collection, tmp_path):
    every_note = {"note_ids": [collection.add_note("q")]}
    with (tmp_path / "large.png").open("wb") as file:
        file.truncate(50_000 * MB)
    basic = {"model_name": "Basic"}
    nested = "{{#Front}}" * 50_000 + "{{Front}}" + "{{/Front}}" * 50_000
    for tool, arguments, limit in [
        ("add_media", {"path": file.name}, "100 MiB"),
        ("find_similar", {"texts": ["a" * 5_001] * 100}, "500,000 characters"),
        ("find_similar", {"texts": ["a"] * 101}, "at most 100,"),
        ("create_note_type", {"name": "A", "fields": ["a"] * 201, "templates": []}, "at most 200,"),
        ("create_note_type", {"name": "A", "fields": ["a"], "templates": [{}] * 101}, "most 100,"),
        ("create_deck", {"name": "é" * 1_001}, "1000 characters"),
        ("add_tags", {**every_note, "tags": ["é" * 1_001]}, "1000 characters"),
        ("update_notes", {**every_note, "find": "a" * 10_001, "replace": ""}, "10000 bytes"),
        ("update_note_type", {**basic, "css": "a" * (5 * MB + 1)}, "5 MB"),
        ("update_note_type", {**basic, "find": "n", "replace": "a" * 4 * MB}, "5 MB"),
        ("update_note_type", {**basic, "templates": [{"qfmt": nested}]}, "200 deep"),
    ]:
        assert_refused(call(tool, **arguments), limit)
    (tmp_path / "large.png").unlink()


def test_long_repetitive_text_stays_under_the_cap(call, collection):
    """Each text invites a reader to go over it again for every repetition."""

    def numbered(text):
        return "".join(text.replace("#", str(n)) for n in range(100_000))

    collection.add_note("<x>" * 200_000 + " a" * MB + "</x>", "</p a='>'b" * 100_000 + "'")
    assert call("check_notes").returncode == 0
    for arguments in [
        {"fields": {"Text": "{{c" + "1," * 100_000 + "::" + "a::" * 100_000 + "}}"}},
        {"fields": {"Front": f"${'a' * 99_999}$ " + "&#xfdd0;0" * 99_999}, "format": "markdown"},
        {"fields": {"Front": numbered("\\( [anki:tts <br> [sound:#]")}, "html": True},
    ]:
        assert call("preview_note", **arguments).returncode == 0
    back = numbered("{{text:Front}}<a onclick=#>")
    assert call("update_note_type", model_name="Basic", templates=[{"afmt": back}]).returncode == 0


def hanzi(rng, length):
    return "".join(chr(rng.randrange(0x4E00, 0x4E80)) for _ in range(length))


def test_long_notes_that_share_many_words_stay_under_the_cap(call, collection):
    rng = random.Random(1)
    with collection.open() as col:
        for _ in range(30):
            add_note(col, hanzi(rng, 8_000), hanzi(rng, 8_000))
    assert json.loads(call("find_duplicates").stdout)["notes_checked"] == 30


def test_results_fit_a_page_in_a_script_that_is_dense_in_tokens(client, collection):
    rng = random.Random(1)
    fronts = [hanzi(rng, 190) for _ in range(25)]
    with collection.open() as col:
        for front in fronts * 6:
            add_note(col, front, hanzi(rng, 9))
        long = add_note(col, hanzi(rng, 30_000), hanzi(rng, 30_000), deck="Long").card_ids()[0]
    clozes = "".join(f"{{{{c{n}::a}}}}{hanzi(rng, 200)}" for n in range(1, 30))
    for tool, arguments in [
        ("find_similar", {"texts": [front[:40] for front in fronts] * 4}),
        ("find_duplicates", {}),
        ("get_card", {"card_id": long}),
        ("preview_note", {"fields": {"Text": clozes}}),
    ]:
        text = json.dumps(client.call(tool, **arguments), ensure_ascii=False)
        # Such a character takes up to two tokens, and clients cut results at 25,000.
        assert 2_000 < sum(not each.isascii() for each in text) < 12_500, tool
