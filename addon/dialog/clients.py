"""The Client setup tab: snippets to copy, one-click set-up and the Claude Desktop bundle."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from aqt.qt import (
    QApplication,
    QFileDialog,
    QFontDatabase,
    QHBoxLayout,
    QListWidget,
    QPlainTextEdit,
    QShowEvent,
    QVBoxLayout,
    qconnect,
)

from .widgets import Tab, button, plain_label, row

HELP = (
    '"Set up for me" has the client start Cardwright itself, so it needs no port. '
    "Or copy this to set it up yourself:"
)


class ClientsTab(Tab):
    title = "Client setup"

    def __init__(self, context: Tab.Context, address: Callable[[], object]) -> None:
        super().__init__(context)
        self._address = address
        self._clients: list[dict[str, Any]] = []
        self.names = QListWidget()
        qconnect(self.names.currentRowChanged, self._show_client)
        self.state = plain_label()
        self.snippet = QPlainTextEdit()
        self.snippet.setReadOnly(True)
        self.snippet.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.other = plain_label()
        self.copy = button("Copy", self._copy)
        self.set_up = button("Set up for me", self._set_up)
        export = button("Export for Claude Desktop…", self._export)

        details = QVBoxLayout()
        for widget in (self.state, plain_label(HELP), self.snippet):
            details.addWidget(widget)
        details.addLayout(row(self.set_up, self.copy, export))
        details.addWidget(self.other)
        layout = QHBoxLayout(self)
        layout.addWidget(self.names, 1)
        layout.addLayout(details, 3)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._load()

    def _load(self) -> None:
        address = self._address()  # as the fields stand, saved or not
        self.run(lambda: self.program.ask("locate", address), self._load_snippets)

    def _load_snippets(self, root: str) -> None:
        url = f"{root}/mcp"
        self.other.setText(f"Any other client: {url}, or {root}/sse for SSE")
        self.run(lambda: self.program.run("setup", "--json", "--url", url), self._show_clients)

    def _show_clients(self, listing: str) -> None:
        current = max(self.names.currentRow(), 0)
        self._clients = json.loads(listing)
        self.names.clear()
        self.names.addItems([client["name"] for client in self._clients])
        self.names.setCurrentRow(current)

    def _show_client(self, index: int) -> None:
        if index >= 0:
            client = self._clients[index]
            found = "Not set up yet" if client["installed"] else "Not found on this computer"
            state = "Set up" if client["configured"] else found
            self.state.setText(f"{state}. Its settings file: {client['file']}")
            self.snippet.setPlainText(client["snippet"])

    def _copy(self) -> None:
        if clipboard := QApplication.clipboard():
            clipboard.setText(self.snippet.toPlainText())
            self.say("Copied.")

    def _set_up(self) -> None:
        if self._clients:
            self._run_setup(self._clients[self.names.currentRow()]["id"], "--yes")

    def _export(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self, "Export", "cardwright.mcpb", "*.mcpb")
        if path:
            self._run_setup("--bundle", path)

    def _run_setup(self, *arguments: str) -> None:
        def finished(output: str) -> None:
            self.say(output.strip().rpartition("\n")[2])
            self._load()

        self.run(lambda: self.program.run("setup", *arguments), finished)
