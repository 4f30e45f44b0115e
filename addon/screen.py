"""What Anki's windows show."""

from __future__ import annotations

from typing import Any

import aqt
from aqt import mw
from aqt.browser import Browser


def describe() -> dict[str, Any]:
    """Only ids: the program decides what an assistant may learn of them."""
    card = mw.reviewer.card if mw.state == "review" else None
    browser = open_browser()
    return {
        "screen": mw.state,
        "deck_id": mw.col.decks.get_current_id(),
        "card_id": card.id if card else None,
        "answer_shown": mw.reviewer.state == "answer",
        "selected": list(browser.selected_notes()) if browser else None,
        "editing": [note_id for editor, note_id in open_editors() if editor.widget.isVisible()],
    }


def browse(search: str, select: bool) -> dict[str, Any]:
    """With `select`, the first row is opened in the browser's editor."""
    was_open = open_browser()
    browser = aqt.dialogs.open("Browser", mw, search=None if was_open else (search,))

    def show() -> None:
        if was_open:
            browser.search_for(search)
        if select:
            browser.table.to_first_row()

    # The newer editor never calls back while it is still loading, with nothing to save.
    if was_open and getattr(browser.editor, "_ready", True):
        browser.editor.call_after_note_saved(show)
    else:
        show()
    return {}


def open_browser() -> Browser | None:
    browser: Browser | None = aqt.dialogs._dialogs["Browser"][1]
    return browser


def open_editors() -> list[tuple[Any, int]]:
    """Each editor of an existing note, with that note's id. It touches no Qt object."""
    editors = [editor for _, editor in _windows_with_editors() if not editor.addMode]
    notes = [(editor, getattr(editor, "note", None)) for editor in editors]
    ids = [(editor, note.id if note else getattr(editor, "nid", None)) for editor, note in notes]
    return [(editor, note_id) for editor, note_id in ids if note_id]


def adding_windows() -> list[Any]:
    return [window for window, editor in _windows_with_editors() if editor.addMode]


def _windows_with_editors() -> list[tuple[Any, Any]]:
    windows = [window for _, window in aqt.dialogs._dialogs.values()]
    return [(window, editor) for window in windows if (editor := getattr(window, "editor", None))]
