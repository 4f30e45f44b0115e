import pytest
from protocol.wire import listening

from support.program import PROGRAM


@pytest.fixture
def command(collection):
    return [PROGRAM, "anki", "--collection", collection.path]


@pytest.fixture
def listener(command):
    with listening([*command, "--http", "0"]) as listener:
        yield listener
