"""What the tabs share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from aqt.qt import QHBoxLayout, QLabel, QPushButton, Qt, QWidget, qconnect, sip

from ..program import Program, in_background
from ..server import Server


class Tab(QWidget):
    class Context(NamedTuple):
        program: Program
        server: Server
        say: Callable[[str], None]

    title: str

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.program, self.server, self.say = context

    def run(self, task: Callable[[], Any], success: Callable[[Any], object]) -> None:
        """Run the program without blocking; a failure is shown at the foot of the dialog."""
        in_background(
            task,
            lambda result: sip.isdeleted(self) or success(result),
            lambda problem: None if sip.isdeleted(self) else self.on_failure(problem),
        )

    def on_failure(self, problem: str) -> None:
        self.say(problem)


def plain_label(text: str = "") -> QLabel:
    """Names of decks and clients end up here, and must not be read as HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setWordWrap(True)
    return label


def button(text: str, action: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    qconnect(made.clicked, lambda: action())
    return made


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    layout.addStretch()
    return layout
