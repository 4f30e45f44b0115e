"""Adds rows to the browser for whatever has come to match its search.

Anki's own search would reload the editor, scroll the table and cut a large selection down.
Inserting rows touches none of them. Rows that no longer match stay, as after Anki's own edits.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from aqt import gui_hooks
from aqt.browser import Browser
from aqt.browser.table import SearchContext
from aqt.operations import QueryOp
from aqt.qt import QModelIndex

from .screen import open_browser

# Each row number with the items that go before it, from the bottom up.
Insertions = list[tuple[int, list[Any]]]
# Each place costs time in proportion to the table. Past this many, the rest share the last.
MOST_PLACES = 50


def add_new_rows(browser: Browser) -> None:
    model = browser.table._model
    state, shown, search = model._state, model._items, getattr(browser, "_lastSearchTxt", None)
    if search is None:  # its first search is yet to come
        return
    order = model.columns.get(state.sort_column, model.columns["noteCrt"])
    context = SearchContext(search, browser, order, state.sort_backwards)
    context.addon_metadata = {}
    gui_hooks.browser_will_search(context)

    def find(_: object) -> None:
        if context.ids is None:
            context.ids = state.find_items(context.search, context.order, context.reverse)

    def show(_: None) -> None:
        if open_browser() is browser and model._items is shown:  # else it has searched since
            gui_hooks.browser_did_search(context)
            _insert(browser, _insertions(shown, context.ids or []))

    # The search may be one that the browser has already called invalid.
    QueryOp(parent=browser, op=find, success=show).failure(lambda _: None).run_in_background()


def _insertions(shown: Sequence[Any], found: Sequence[Any]) -> Insertions:
    """A new item goes after the shown one that precedes it in `found`."""
    rows = dict(zip(shown, range(1, len(shown) + 1)))
    places: dict[int, list[Any]] = {}
    row = 0
    for is_shown, items in groupby(found, rows.__contains__):
        if not is_shown:
            places.setdefault(row, []).extend(items)
        elif len(places) < MOST_PLACES:
            *_, last = items
            row = rows[last]
    return sorted(places.items(), reverse=True)


def _insert(browser: Browser, insertions: Insertions) -> None:
    if not insertions:
        return
    table, model = browser.table, browser.table._model
    assert table._view and (scroll_bar := table._view.verticalScrollBar())
    top_row = table._view.rowAt(0)
    model._items = shown = list(model._items)
    for row, items in insertions:
        model.beginInsertRows(QModelIndex(), row, row + len(items) - 1)
        shown[row:row] = items
        model.endInsertRows()
    table._selected_rows = None
    if scroll_bar.value():
        top_row += sum(len(items) for row, items in insertions if row <= top_row)
        table._view.scrollTo(model.index(top_row, 0), table._view.ScrollHint.PositionAtTop)
    browser.updateTitle()
    browser._update_row_actions()
    browser._update_current_actions()
