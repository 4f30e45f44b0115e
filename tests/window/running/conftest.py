"""One Anki window for these tests, which each find it on the deck list."""

from urllib.parse import urlsplit

import pytest

from support.client import connect_to
from support.window import open_window


@pytest.fixture(scope="package")
def running_anki(template, tmp_path_factory):
    with open_window(tmp_path_factory.mktemp("window") / "Anki2", template(0)) as window:
        yield window


@pytest.fixture
def window(running_anki):
    running_anki.url()
    yield running_anki
    running_anki.collection.configure(port=urlsplit(running_anki.url()).port)
    running_anki.run("""
        for box in mw.findChildren(QMessageBox):
            box.close()
        aqt.dialogs.closeAll(lambda: None)
    """)
    running_anki.until("aqt.dialogs.allClosed()")
    running_anki.run("mw.moveToState('deckBrowser')")


@pytest.fixture
def client(window):
    """A client of the add-on's own server."""
    with connect_to(window.url()) as client:
        yield client


@pytest.fixture
def create(client):
    """Adds a note, and returns its id."""

    def create(front, back="back", deck="Default"):
        note = {"noteType": "Basic", "deck": deck, "front": front, "back": back}
        return client.call("create_notes", notes=[note])["created"][0]

    return create
