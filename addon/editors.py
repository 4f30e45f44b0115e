"""Keeps both the assistant's edit and the person's typing when their note is open in an editor.

An editor saves its whole copy of a note, and reloading it drops what was just typed. So once we
have changed such a note, the editor's saves are merged with what is stored, and it is reloaded
only when the person pauses, with keystrokes held back for that moment.

The classic editor loads and saves in Python. Anki 26's newer one does so from its page, through
the media server, with several saves under way at once.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from typing import Any, Optional

import flask
from anki.collection import OpChanges
from anki.notes_pb2 import Note, UpdateNotesRequest
from aqt import gui_hooks, mw

from .bridge import Backend
from .gate import Gate
from .program import Program, ProgramError
from .reload import NOT_NOW, STEP_DONE, Composition, Reload
from .screen import open_editors

# A note's `fields` and `tags`; None once it is deleted.
Content = Optional[dict[str, list[str]]]
Call = Callable[[bytes], bytes]


class Editors:
    def __init__(self, gate: Gate, backend: Backend, program: Program) -> None:
        self._gate = gate
        self._backend = backend
        self._program = program
        self._lock = threading.Lock()
        self._watched: set[int] = set()
        self._before: dict[int, Content] = {}
        # The copies that editors may hold, for each note that has moved on since one was made.
        self._stale: dict[int, list[Content]] = {}
        self._reloads: list[Reload] = []
        self._composition = Composition()
        gate.amend_note_update, gate.watch_note_read = self._save, self._read
        gui_hooks.webview_did_receive_js_message.append(self._on_message)
        gui_hooks.editor_will_load_note.append(self._on_classic_load)
        gui_hooks.focus_did_change.append(self._composition.follow_focus)

    def close(self) -> None:
        self._gate.amend_note_update = self._gate.watch_note_read = None
        gui_hooks.webview_did_receive_js_message.remove(self._on_message)
        gui_hooks.editor_will_load_note.remove(self._on_classic_load)
        gui_hooks.focus_did_change.remove(self._composition.follow_focus)

    def are_reloading(self) -> bool:
        return any(reload.is_running for reload in self._reloads)

    def before_lease(self) -> None:
        """An editor that moves on during the lease leaves a save queued behind it. The reviewer's
        copy of its note is the one that its Edit window starts from."""
        self._watched = set(_edited_notes())
        if mw.state == "review" and mw.reviewer.card:
            self._watched.add(mw.reviewer.card.nid)

    def before_write(self) -> None:
        with self._lock:
            self._watched.update(_edited_notes())
            self._before = {note_id: self._stored(note_id) for note_id in self._watched}

    def after_write(self) -> None:
        with self._lock:
            for note_id, before in self._before.items():
                if before != self._stored(note_id):
                    copies = max(_edited_notes().count(note_id), 1)
                    self._stale.setdefault(note_id, [before] * copies)
                    # An editor that has caught up while another has not is behind again.
                    self._reloads = [reload for reload in self._reloads if not reload.is_done]

    def catch_up(self) -> bool:
        """Reload outdated editors when they are ready. Called between leases, until it is false."""
        if not self._stale:
            return False
        known = [(reload.editor, reload.note_id) for reload in self._reloads]
        shown = [pair for pair in open_editors() if pair[1] in self._stale]
        self._reloads += [self._reload(*pair) for pair in shown if pair not in known]
        # An editor saves what it has loaded, and that can make Anki reload the one being typed in.
        typed_in = {reload.note_id for reload in self._reloads if reload.awaits_pause()}
        for reload in self._reloads:
            reload.advance(may_start=reload.note_id not in typed_in)
        if not self._reloads:
            # The editor has moved on, but its last save may still be queued.
            self._reloads = [self._reload(None, note_id) for note_id in list(self._stale)]
        self._forget_reloaded()
        return bool(self._stale)

    def _reload(self, editor: Any, note_id: int) -> Reload:
        return Reload(editor, note_id, self._gate, self._composition)

    def _save(self, request: bytes, write: Call) -> bytes:
        """Anki's saving of notes, on any thread."""
        reply = write(self._merged(request) if self._stale else request)
        if not (page := _calling_page()):
            return reply
        # Told of its own save, the newer editor reloads, and drops what was typed since the save
        # began. That is a moment in Anki alone, but a whole lease if the save has waited for us.
        changes = OpChanges.FromString(reply)
        if changes.note_text:
            changes.note_text = False
            mw.taskman.run_on_main(lambda: _announce_text_to_all_but(page))
        return bytes(changes.SerializeToString())

    def _merged(self, encoded: bytes) -> bytes:
        request = UpdateNotesRequest.FromString(encoded)
        for note in request.notes:
            copies = self._stale.get(note.id)
            if not (copies and all(copies) and (stored := self._stored(note.id))):
                continue
            typed = _content(note)
            if typed in copies:
                merged = stored
            else:
                try:
                    versions = {"copies": copies, "stored": stored, "typed": typed}
                    merged = self._program.ask("merge", versions)
                except ProgramError as error:
                    print(f"Cardwright: {error}")  # the person's text comes first
                    continue
                copies[merged["copy"]] = typed
            note.fields[:], note.tags[:] = merged["fields"], merged["tags"]
        return bytes(request.SerializeToString())

    def _read(self, request: bytes, read: Call) -> bytes:
        """Anki's reading of a note, on any thread."""
        if not _calling_page():
            return read(request)
        self._gate.await_note_updates()
        reply = read(request)
        note = Note.FromString(reply)
        self._on_load(note.id, _content(note))
        return reply

    def _on_classic_load(self, script: str, note: Any, editor: Any) -> str:
        if not editor.addMode:
            self._on_load(note.id, _content(note))
        return script

    def _on_load(self, note_id: int, content: Content) -> None:
        with self._lock:
            # Other add-ons have the editor load text that is not saved yet, and so counts as typed.
            if note_id in self._stale and content == self._stored(note_id):
                self._stale[note_id].append(content)
            if self._gate.is_shut:
                self._before.setdefault(note_id, content)

    def _on_message(self, handled: tuple[bool, Any], message: str, source: Any) -> tuple[bool, Any]:
        if message not in (STEP_DONE, NOT_NOW):
            return handled
        for reload in self._reloads:
            if reload.editor is source:
                reload.on_report(message)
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


def _content(note: Any) -> Content:
    return {"fields": list(note.fields), "tags": list(note.tags)}


def _edited_notes() -> list[int]:
    return [note_id for _, note_id in open_editors()]


def _calling_page() -> str | None:
    """The address of the page for which this thread is calling the engine, if any."""
    return flask.request.referrer if flask.has_request_context() else None


def _announce_text_to_all_but(page: str) -> None:
    # A web view ignores what its parent widget has caused.
    causes = [it.web.parentWidget() for it, _ in open_editors() if it.web.url().toString() == page]
    gui_hooks.operation_did_execute(OpChanges(note_text=True), next(iter(causes), None))
