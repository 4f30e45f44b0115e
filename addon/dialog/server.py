"""The Server tab: status, host and port."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aqt.qt import QFormLayout, QLineEdit, QSpinBox, QTimer, QVBoxLayout, qconnect

from .widgets import Tab, button, plain_label, row

HELP = (
    "Assistants on this computer connect at this address while Anki is open. With a host other "
    "than 127.0.0.1, other computers can reach it too, so every client must then send the token "
    "that Cardwright keeps in the file named token in its data folder."
)


class ServerTab(Tab):
    title = "Server"

    def __init__(self, context: Tab.Context, save: Callable[[bool], None]) -> None:
        super().__init__(context)
        self._defaults: dict[str, Any] = {}
        self.status = plain_label()
        self.host = QLineEdit()
        self.port = QSpinBox()
        self.port.setRange(1, 65535)
        self.restart = button("Save and restart", lambda: save(True))
        self.restore = button("Restore defaults", lambda: self._fill(self._defaults))

        form = QFormLayout()
        form.setVerticalSpacing(12)
        form.addRow("Status", self.status)
        form.addRow("Host", row(self.host))
        form.addRow("Port", row(self.port))
        form.addRow("", row(self.restart, self.restore))
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addStretch()
        layout.addWidget(plain_label(HELP))

        timer = QTimer(self)
        qconnect(timer.timeout, self._show_status)
        timer.start(250)
        self._show_status()

    def show_address(self, address: dict[str, Any], defaults: dict[str, Any]) -> None:
        self._defaults = defaults
        self._fill(address)

    def address(self) -> dict[str, Any]:
        return {"host": self.host.text().strip(), "port": self.port.value()}

    def _fill(self, address: dict[str, Any]) -> None:
        if address:
            self.host.setText(address["host"])
            self.port.setValue(address["port"])

    def _show_status(self) -> None:
        url, problem = self.server.url, self.server.problem
        waiting = f"Not running. {problem}" if problem else "Starting…"
        self.status.setText(f"Running at {url}" if url else waiting)
