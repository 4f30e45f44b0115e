"""The settings dialog. It only draws: the program reads, checks and saves."""

from __future__ import annotations

from typing import Any

import aqt
from aqt import mw
from aqt.qt import QDialog, QDialogButtonBox, QTabWidget, QVBoxLayout, qconnect

from ..notices import tell
from ..program import Program
from ..server import Server
from .activity import ActivityTab
from .clients import ClientsTab
from .permissions import PermissionsTab
from .server import ServerTab
from .widgets import Tab, plain_label

NAME = "Cardwright"
Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    def __init__(self, program: Program, server: Server) -> None:
        super().__init__(mw)
        self.setWindowTitle(NAME)
        self.resize(820, 600)
        self.message = plain_label()
        context = Tab.Context(program, server, self.message.setText)
        self.server_tab = ServerTab(context, self.save)
        self.permissions_tab = PermissionsTab(context)
        self.clients_tab = ClientsTab(context, self.server_tab.address)
        self.activity_tab = ActivityTab(context)
        self.tabs = QTabWidget()
        for tab in (self.server_tab, self.permissions_tab, self.clients_tab, self.activity_tab):
            self.tabs.addTab(tab, tab.title)
        qconnect(self.tabs.currentChanged, lambda _: self.message.clear())

        buttons = QDialogButtonBox(Button.Save | Button.Close)
        qconnect(buttons.accepted, self.save)
        qconnect(buttons.rejected, self.reject)
        layout = QVBoxLayout(self)
        for part in (self.tabs, self.message, buttons):
            layout.addWidget(part)

        self._saved: dict[str, Any] | None = None
        self._load()
        self.show()

    def save(self, restart: bool = False) -> None:
        if self._saved is None:  # the file could not be read, and saving would drop its rules
            return self._load()
        settings, tab = self._settings(), self.server_tab
        moved = any(settings[key] != self._saved[key] for key in ("host", "port"))

        def saved(_: object) -> None:
            self._saved = settings
            self.message.setText("Saved. Permissions apply from the next request.")
            if restart or moved:
                tab.server.restart()

        request = {"collection": tab.server.collection, "settings": settings}
        tab.run(lambda: tab.program.ask("save", request), saved)

    def reject(self) -> None:
        if self._saved is not None and self._settings() != self._saved:
            return tell("Close without saving your changes?", self, if_yes=self._close)
        self._close()

    def closeWithCallback(self, callback: Any) -> None:
        self._close()
        callback()

    def _close(self) -> None:
        aqt.dialogs.markClosed(NAME)
        super().reject()
        self.deleteLater()

    def _load(self) -> None:
        def loaded(view: dict[str, Any]) -> None:
            self.server_tab.show_address(view["address"], view["default_address"])
            self.permissions_tab.show_settings(view)
            self._saved = self._settings()

        tab = self.permissions_tab
        request = {"collection": tab.server.collection, "decks": tab.decks}
        tab.run(lambda: tab.program.ask("load", request), loaded)

    def _settings(self) -> dict[str, Any]:
        return {**self.permissions_tab.settings(), **self.server_tab.address()}


def show_dialog(program: Program, server: Server | None) -> None:
    if server:
        aqt.dialogs.open(NAME, program, server)
    else:
        tell("Cardwright could not attach to this profile. Check that its folder is writable.")


aqt.dialogs.register_dialog(NAME, Dialog)
