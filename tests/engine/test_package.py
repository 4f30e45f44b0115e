"""The file that Anki installs."""

import zipfile

from support import program


def test_it_holds_the_whole_add_on_and_the_program(tmp_path):
    package = tmp_path / "cardwright.ankiaddon"
    program.run("addon", "pack", package, check=True)
    source = program.ROOT / "addon"
    files = [path for path in source.rglob("*") if path.suffix in (".py", ".json")]
    with zipfile.ZipFile(package) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    for path in files:
        assert packed.pop(path.relative_to(source).as_posix()) == path.read_bytes()
    del packed["LICENSE"]
    assert list(packed.values()) == [program.PROGRAM.read_bytes()]
