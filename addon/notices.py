"""Messages to the person. None of them blocks Anki."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from aqt import mw
from aqt.qt import QMessageBox, Qt, QWidget, qconnect

Button = QMessageBox.StandardButton


def tell(text: str, parent: QWidget = mw, if_yes: Callable[[], object] | None = None) -> None:
    """With `if_yes`, the text is a question."""
    box = QMessageBox(parent)
    box.setWindowTitle("Cardwright")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setModal(False)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.silentlyClose = True  # type: ignore[attr-defined]
    if if_yes:
        box.setStandardButtons(Button.Yes | Button.No)
        qconnect(box.finished, lambda answer: answer == Button.Yes and if_yes())
    box.show()


def warn_not_serving(problem: str) -> None:
    tell(
        f"{problem}\n\nThe port is set in Tools > Cardwright. Assistants that start Cardwright "
        "themselves need none."
    )


def announce_adoption(adopted: dict[str, Any]) -> None:
    def disable() -> None:
        for package in adopted["enabled"]:
            mw.addonManager.toggleEnabled(package, enable=False)
        tell("It is disabled. Restart Anki to hand its port to Cardwright.")

    if not adopted["enabled"]:
        return tell(adopted["message"])
    question = "The older add-on is still enabled, and both cannot use one port. Disable it?"
    tell(f"{adopted['message']}\n\n{question}", if_yes=disable)
