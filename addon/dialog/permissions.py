"""The Permissions tab: decks, switches, tags and note types."""

from __future__ import annotations

from typing import Any

from aqt import mw
from aqt.qt import (
    QCheckBox,
    QGroupBox,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
    qconnect,
)
from aqt.utils import openFolder

from .widgets import Tab, button, plain_label, row

ACCESS = {"editable": "Editable", "read_only": "Read-only", "hidden": "Hidden"}
SWITCHES = {
    ("global_permissions", "read"): "Read",
    ("global_permissions", "write"): "Add and change",
    ("global_permissions", "delete"): "Delete (to the trash deck)",
    ("note_type_permissions", "allow_create"): "Create note types",
    ("note_type_permissions", "allow_modify"): "Change note types",
}
TAG_LISTS = ("protected_tags", "readonly_tags")


class PermissionsTab(Tab):
    title = "Permissions"

    def __init__(self, context: Tab.Context) -> None:
        super().__init__(context)
        self.setEnabled(False)
        self._settings: dict[str, Any] = {}
        self.decks = [(str(deck.id), deck.name) for deck in mw.col.decks.all_names_and_ids()]
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.tree = self._deck_tree()
        self.access_buttons = {
            access: button(label, lambda access=access: self._set_access(access))  # type: ignore[misc]
            for access, label in ACCESS.items()
        }
        self.only_chosen = QCheckBox("Hide new top-level decks until I allow them")
        qconnect(self.only_chosen.clicked, lambda on: self._edit({"only_chosen": on}))
        self.switches = {key: QCheckBox(label) for key, label in SWITCHES.items()}
        self.always_confirm = QCheckBox("Change only after a preview")
        self.tags = QLineEdit()
        self.tags.setPlaceholderText("Separated by spaces")
        self.note_types: dict[str, QCheckBox] = {}
        self._note_type_list = QListWidget()
        folder = self.server.collection.with_suffix(".cardwright")

        choose = QWidget()
        choose.setLayout(row(*self.access_buttons.values()))
        decks = _group(
            "Decks",
            plain_label("A rule covers sub-decks too. Read-only decks can still be studied."),
            self.tree,
            choose,
            self.only_chosen,
        )
        side = QVBoxLayout()
        side.addWidget(_group("Assistants may", *self.switches.values(), self.always_confirm))
        side.addWidget(_group("Read-only tags", self.tags))
        side.addWidget(_group("Types for new notes (none ticked: any)", self._note_type_list), 1)
        side.addWidget(button("Show config.json", lambda: openFolder(str(folder))))
        layout = QHBoxLayout(self)
        layout.addWidget(decks, 3)
        layout.addLayout(side, 2)

    def show_settings(self, view: dict[str, Any]) -> None:
        self._show_decks(view)
        settings = self._settings
        for (group, key), box in self.switches.items():
            box.setChecked(settings[group][key])
        self.always_confirm.setChecked(settings["confirm"] == "always")
        self.tags.setText(" ".join(tag for key in TAG_LISTS for tag in settings[key]))
        allowed = settings["note_type_permissions"]["allowed_types"]
        existing = [note_type.name for note_type in mw.col.models.all_names_and_ids()]
        for name in dict.fromkeys(existing + allowed):
            # A list's own tick boxes cannot be seen in Anki's dark theme.
            box = self.note_types[name] = QCheckBox(name.replace("&", "&&"))
            box.setChecked(name in allowed)
            item = QListWidgetItem(self._note_type_list)
            item.setSizeHint(box.sizeHint())
            self._note_type_list.setItemWidget(item, box)

    def settings(self) -> dict[str, Any]:
        groups: dict[str, dict[str, Any]] = {group: {} for group, _ in SWITCHES}
        for (group, key), box in self.switches.items():
            groups[group][key] = box.isChecked()
        ticked = [name for name, box in self.note_types.items() if box.isChecked()]
        groups["note_type_permissions"]["allowed_types"] = ticked
        # The two tag lists mean the same, so a tag stays in whichever it came from.
        tags, second = self.tags.text().split(), self._settings["readonly_tags"]
        return {
            **self._settings,
            **groups,
            "protected_tags": [tag for tag in tags if tag not in second],
            "readonly_tags": [tag for tag in second if tag in tags],
            "confirm": "always" if self.always_confirm.isChecked() else "when_needed",
        }

    def _deck_tree(self) -> QTreeWidget:
        tree = QTreeWidget()
        tree.setHeaderLabels(["Deck", "Access"])
        tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        if header := tree.header():
            header.setStretchLastSection(False)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for _, name in self.decks:  # Anki lists a parent before its children
            parent, _, leaf = name.rpartition("::")
            self.rows[name] = QTreeWidgetItem(self.rows.get(parent, tree), [leaf])
        tree.expandToDepth(0)
        return tree

    def _set_access(self, access: str) -> None:
        chosen = [name for name, item in self.rows.items() if item.isSelected()]
        if not chosen:
            return self.say("Select one or more decks first.")
        self._edit({"access": {"decks": chosen, "to": access}})

    def _edit(self, change: dict[str, Any]) -> None:
        self.setEnabled(False)
        request = {"settings": self._settings, "decks": self.decks, "change": change}
        self.run(lambda: self.program.ask("edit", request), self._show_decks)

    def on_failure(self, problem: str) -> None:
        super().on_failure(problem)
        self.setEnabled(bool(self._settings))

    def _show_decks(self, view: dict[str, Any]) -> None:
        self._settings = view["settings"]
        self.only_chosen.setChecked(view["only_chosen"])
        for item, access in zip(self.rows.values(), view["access"]):
            font = item.font(1)
            font.setBold(access != "editable")
            item.setFont(1, font)
            item.setText(1, ACCESS[access])
        self.say(view["remark"])
        self.setEnabled(True)


def _group(title: str, *widgets: QWidget) -> QGroupBox:
    group = QGroupBox(title)
    layout = QVBoxLayout(group)
    for widget in widgets:
        layout.addWidget(widget)
    return group
