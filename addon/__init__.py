"""Cardwright's add-on: lends Anki's open collection to the Cardwright program, and runs it."""

from aqt import mw
from aqt.qt import qconnect

from .dialog import show_dialog
from .lifecycle import Lifecycle

lifecycle = Lifecycle()


def open_settings() -> None:
    show_dialog(lifecycle.program, lifecycle.server)


mw.addonManager.setConfigAction(__name__, open_settings)
if menu_item := mw.form.menuTools.addAction("Cardwright…"):
    qconnect(menu_item.triggered, open_settings)
