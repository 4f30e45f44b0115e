"""Keeps what is being typed in the Add window, which reloads when a deck or note type changes."""

from __future__ import annotations

import time

from anki.collection import OpChanges
from aqt import gui_hooks, mw

from .reload import TYPING_PAUSE
from .screen import adding_windows


class Adding:
    """Anki hears of such changes once the person has left that window, which saves its text."""

    def __init__(self) -> None:
        self._withheld: OpChanges | None = None
        self._wait_until = 0.0

    def withhold(self, changes: OpChanges) -> None:
        """Takes out of `changes` what must wait."""
        if not ((changes.deck or changes.notetype) and adding_windows()):
            return
        self._withheld = self._withheld or OpChanges()
        self._withheld.MergeFrom(OpChanges(deck=changes.deck, notetype=changes.notetype))
        self._wait_until = time.monotonic() + TYPING_PAUSE
        changes.deck = changes.notetype = False
        mw.col.models._clear_cache()

    def catch_up(self) -> bool:
        """Called until it is false."""
        if not self._withheld:
            return False
        windows = adding_windows()
        if any(window.isActiveWindow() for window in windows):
            self._wait_until = time.monotonic() + TYPING_PAUSE
        if time.monotonic() < self._wait_until:
            return True
        changes, self._withheld = self._withheld, None
        # Unless it is the cause, the classic window turns to the type that the assistant used last.
        classic = next((window for window in windows if hasattr(window.editor, "note")), None)
        gui_hooks.operation_did_execute(changes, classic and classic.editor)
        if classic and changes.notetype:
            chosen = classic.notetype_chooser.selected_notetype_id
            classic.on_notetype_change(chosen, update_deck=False)
        return False
