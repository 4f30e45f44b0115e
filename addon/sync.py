"""Anki's ordinary sync, with its usual progress. It reports to us and never asks for a side."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from anki.errors import SyncError, SyncErrorKind
from anki.sync import SyncOutput
from aqt import gui_hooks, mw
from aqt.qt import QTimer, qconnect
from aqt.sync import on_normal_sync_timer
from aqt.utils import tr

from .bridge import UNKNOWN_CHANGES, Host, Refusal
from .threads import on_main

POLL_SECONDS = 0.05


def sync(host: Host, when_open: Callable[..., Any]) -> dict[str, Any] | None:
    """Waits for the outcome, media included. None means signed out."""
    outcome: Future[SyncOutput | None] = Future()
    when_open(lambda: _start(host, outcome))
    try:
        output = outcome.result()
    except Exception as error:
        if isinstance(error, SyncError) and error.kind is SyncErrorKind.AUTH:
            return None
        raise Refusal(str(error)) from error
    if output is None:
        return None
    result = {"required": output.required, "server_message": output.server_message}
    if output.required != output.NO_CHANGES or not on_main(mw.pm.media_syncing_enabled):
        return result
    while mw.media_syncer.is_syncing():
        time.sleep(POLL_SECONDS)
    last_word = on_main(lambda: mw.media_syncer.last_progress)
    error_text = None if last_word == tr.sync_media_complete() else last_word
    return {**result, "media_synced": True, "media_error": error_text}


def _start(host: Host, outcome: Future[SyncOutput | None]) -> None:
    if not (auth := mw.pm.sync_auth()):
        return outcome.set_result(None)
    with_media = mw.pm.media_syncing_enabled()

    def run() -> SyncOutput:
        host.will_write()
        output = mw.col.sync_collection(auth, with_media)
        host.changed(UNKNOWN_CHANGES)
        return output

    def finish(done: Future[SyncOutput]) -> None:
        timer.stop()
        timer.deleteLater()
        try:
            _apply(done.result())
            outcome.set_result(done.result())
        except Exception as error:
            outcome.set_exception(error)
        gui_hooks.sync_did_finish()

    gui_hooks.sync_will_start()
    timer = QTimer(mw)
    qconnect(timer.timeout, lambda: on_normal_sync_timer(mw))
    timer.start(150)
    mw.taskman.with_progress(run, finish, label=tr.sync_checking(), immediate=True)


def _apply(output: SyncOutput) -> None:
    mw.col._load_scheduler()
    mw.col.models._clear_cache()
    mw.flags.require_refresh()
    mw.pm.set_host_number(output.host_number)
    if output.new_endpoint:
        mw.pm.set_current_sync_url(output.new_endpoint)
    if output.required == output.NO_CHANGES:
        mw.media_syncer.start_monitoring()
