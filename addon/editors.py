"""Keeps both the assistant's edit and the person's typing when their note is open in an editor.

An editor saves its whole copy of a note, and reloading it drops what was just typed. So once we
have changed such a note, the editor's saves are merged with what is stored, and it is reloaded
only when the person pauses, with keystrokes held back for that moment.
"""

from __future__ import annotations

import json
import threading
from typing import Any, Optional

from anki.notes_pb2 import UpdateNotesRequest
from aqt import gui_hooks, mw

from .bridge import Backend
from .program import Program, ProgramError
from .reload import STEP_DONE, Reload
from .screen import open_editors

# A note's `fields` and `tags`; None once it is deleted.
Content = Optional[dict[str, list[str]]]


class Editors:
    def __init__(self, backend: Backend, program: Program) -> None:
        self._backend = backend
        self._program = program
        self._lock = threading.Lock()
        self._watched: set[int] = set()
        self._before: dict[int, Content] = {}
        # What an editor last saved or loaded, for each note that has moved on since.
        self._stale: dict[int, Content] = {}
        self._reloads: list[Reload] = []
        gui_hooks.webview_did_receive_js_message.append(self._on_message)

    def close(self) -> None:
        gui_hooks.webview_did_receive_js_message.remove(self._on_message)

    def are_reloading(self) -> bool:
        return any(reload.is_running for reload in self._reloads)

    def before_lease(self) -> None:
        """An editor that moves on during the lease leaves a save queued behind it. The reviewer's
        copy of its note is the one that its Edit window starts from."""
        self._watched = {note_id for _, note_id in open_editors()}
        if mw.state == "review" and mw.reviewer.card:
            self._watched.add(mw.reviewer.card.nid)

    def before_write(self) -> None:
        self._watched.update(note_id for _, note_id in open_editors())
        self._before = {note_id: self._stored(note_id) for note_id in self._watched}

    def after_write(self) -> None:
        for note_id in {*self._before, *(note_id for _, note_id in open_editors())}:
            stored = self._stored(note_id)
            if note_id not in self._before or self._before[note_id] != stored:
                self._stale.setdefault(note_id, self._before.get(note_id, stored))
                # An editor that has caught up while another has not is behind again.
                self._reloads = [reload for reload in self._reloads if not reload.is_done]

    def amend_update(self, encoded: bytes) -> bytes:
        """Anki's request to save notes, with our edits put back in. Called on any thread."""
        if not self._stale:
            return encoded
        request = UpdateNotesRequest.FromString(encoded)
        with self._lock:
            for note in request.notes:
                base = self._stale.get(note.id)
                if not (base and (stored := self._stored(note.id))):
                    continue
                typed = {"fields": list(note.fields), "tags": list(note.tags)}
                try:
                    versions = {"base": base, "stored": stored, "typed": typed}
                    merged = stored if typed == base else self._program.ask("merge", versions)
                except ProgramError as error:
                    print(f"Cardwright: {error}")  # the person's text comes first
                    continue
                note.fields[:], note.tags[:] = merged["fields"], merged["tags"]
                self._stale[note.id] = typed
        return bytes(request.SerializeToString())

    def catch_up(self) -> bool:
        """Reload outdated editors when they are ready. Called between leases, until it is false."""
        if not self._stale:
            return False
        known = [(reload.editor, reload.note_id) for reload in self._reloads]
        shown = [pair for pair in open_editors() if pair[1] in self._stale]
        self._reloads += [Reload(*pair) for pair in shown if pair not in known]
        for reload in self._reloads:
            reload.advance()
        if not self._reloads:
            # The editor has moved on, but its last save may still be queued.
            self._reloads = [Reload(None, note_id) for note_id in list(self._stale)]
        self._forget_reloaded()
        return bool(self._stale)

    def _on_message(self, handled: tuple[bool, Any], message: str, source: Any) -> tuple[bool, Any]:
        if message != STEP_DONE:
            return handled
        for reload in self._reloads:
            if reload.editor is source:
                reload.on_script_done()
        self._forget_reloaded()
        return True, None

    def _forget_reloaded(self) -> None:
        outdated = {reload.note_id for reload in self._reloads if not reload.is_done}
        with self._lock:
            for note_id in {reload.note_id for reload in self._reloads} - outdated:
                del self._stale[note_id]
        self._reloads = [reload for reload in self._reloads if reload.note_id in outdated]

    def _stored(self, note_id: int) -> Content:
        rows = json.loads(self._backend.sql(f"select flds, tags from notes where id = {note_id:d}"))
        return {"fields": rows[0][0].split("\x1f"), "tags": rows[0][1].split()} if rows else None
