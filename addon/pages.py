"""Keeps a redraw that is under way from spoiling the screen to which the person moves.

Anki draws its deck list and overview in the background, and does not look whether they are still
wanted. Alone it seldom matters, but our writes start redraws at any moment and our leases delay
them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from aqt import mw
from aqt.qt import QTimer
from aqt.webview import AnkiWebView

from .patching import surround

LOADING_TIMEOUT_MS = 3000


def guard_pages() -> None:
    surround(mw.deckBrowser, "_DeckBrowser__renderPage", partial(_only_in, "deckBrowser"))
    for method in ("_renderPage", "_renderBottom"):
        surround(mw.overview, method, partial(_only_in, "overview"))
    for view in (mw.web, mw.bottomWeb):
        surround(view, "setHtml", partial(_set_html, view))
    surround(mw.web, "load_sveltekit_page", _drop_waiting_page)


def _only_in(state: str, *arguments: Any, _old: Callable[..., None]) -> None:
    if mw.state == state:
        _old(*arguments)


def _set_html(view: AnkiWebView, html: str, context: Any = None, *, _old: Any) -> None:
    """A page that is still loading will report that it is ready. Anki would take that for the
    next page, and could send a card to the wrong one. So the next page waits its turn."""
    if view._domDone or context is None:
        return _old(html, context)
    view._pendingActions = [("setHtml", (html, context))]
    waiting = view._pendingActions

    def give_up_waiting() -> None:
        if view._pendingActions is waiting and waiting and waiting[0][0] == "setHtml":
            view._domDone = True
            view._maybeRunActions()

    QTimer.singleShot(LOADING_TIMEOUT_MS, give_up_waiting)


def _drop_waiting_page(*arguments: Any, _old: Callable[..., None], **options: Any) -> None:
    mw.web._pendingActions = []
    _old(*arguments, **options)
