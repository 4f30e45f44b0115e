"""The Activity tab: recent changes, each of which can be undone."""

from __future__ import annotations

from datetime import datetime
from functools import partial
from typing import Any

from aqt.qt import QHeaderView, QShowEvent, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from ..notices import tell
from .widgets import Tab, button, row

SHOWN = 50
CHANGE_COLUMN, UNDO_COLUMN = 2, 3


class ActivityTab(Tab):
    title = "Activity"

    def __init__(self, context: Tab.Context) -> None:
        super().__init__(context)
        self.table = QTreeWidget()
        self.table.setHeaderLabels(["When", "Who", "Change", ""])
        self.table.setRootIsDecorated(False)
        if header := self.table.header():
            header.setStretchLastSection(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            header.setSectionResizeMode(CHANGE_COLUMN, QHeaderView.ResizeMode.Stretch)
        layout = QVBoxLayout(self)
        layout.addWidget(self.table)
        layout.addLayout(row(button("Refresh", self._load)))

    def showEvent(self, event: QShowEvent | None) -> None:
        self._load()

    def _call(self, tool: str, then: Any, **arguments: object) -> None:
        self.run(lambda: self.program.call(self.server.collection, tool, **arguments), then)

    def _load(self) -> None:
        self._call("list_changes", self._show, limit=SHOWN)

    def _show(self, history: dict[str, Any]) -> None:
        self.table.clear()
        for change in history["changes"]:
            at = datetime.fromisoformat(change["at"].replace("Z", "+00:00")).astimezone()
            cells = [f"{at:%Y-%m-%d %H:%M}", change["client"], change["summary"]]
            undone = "undone_by" in change
            undo = button("Undone" if undone else "Undo", partial(self._undo, change["change_id"]))
            undo.setEnabled(not undone)
            self.table.setItemWidget(QTreeWidgetItem(self.table, cells), UNDO_COLUMN, undo)
        if not history["changes"]:
            self.say("No assistant has changed anything yet.")

    def _undo(self, change_id: int) -> None:
        self._call("undo_change", self._on_answer, change_id=change_id)

    def _on_answer(self, answer: dict[str, Any]) -> None:
        if "token" in answer:  # a large change waits to be confirmed
            apply = partial(self._call, "apply_change", self._on_answer, token=answer["token"])
            return tell(f"{answer['preview']['summary']}\n\nGo ahead?", self, if_yes=apply)
        self.say("Undone.")
        self._load()
