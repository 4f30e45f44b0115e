"""Cardwright's add-on: lends Anki's open collection to the Cardwright program, and runs it."""

from aqt import mw
from aqt.qt import qconnect

from .lifecycle import Lifecycle


def open_settings() -> None:
    show_dialog(lifecycle.program, lifecycle.server)


# A second copy, such as AnkiWeb's beside one installed from a file, leaves the work to the first.
if not hasattr(mw.backend._backend, "amend_note_update"):
    from .dialog import show_dialog

    lifecycle: Lifecycle = Lifecycle()
    mw.addonManager.setConfigAction(__name__, open_settings)
    if menu_item := mw.form.menuTools.addAction("Cardwright…"):
        qconnect(menu_item.triggered, open_settings)
