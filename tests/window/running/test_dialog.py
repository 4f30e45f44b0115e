"""The settings dialog. Set SCREENSHOTS to a folder to keep pictures of every tab."""

import json
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.client import connect_to
from support.window import MARKS, free_port, is_listening

pytestmark = MARKS


def open_dialog(window):
    window.run("""
        next(a for a in mw.form.menuTools.actions() if a.text() == "Cardwright…").trigger()
        dialog = aqt.dialogs._dialogs["Cardwright"][1]
        server, permissions = dialog.server_tab, dialog.permissions_tab
        clients, activity = dialog.clients_tab, dialog.activity_tab
    """)
    window.until("permissions.isEnabled() or dialog.message.text()")


def set_access(window, deck, access):
    window.run("permissions.tree.setCurrentItem(permissions.rows[deck])", deck=deck)
    window.run("permissions.access_buttons[access].click()", access=access)
    window.until("permissions.isEnabled()")


def save(window):
    window.run("dialog.message.clear(); dialog.save()")
    return window.until("dialog.message.text()")


def test_permissions_apply_as_soon_as_they_are_saved(window, client, create):
    secret = create("dear diary", deck="Diary [old]::2026")
    kept = create("learned by heart", deck="Poems")
    open_dialog(window)
    set_access(window, "Diary [old]", "hidden")
    set_access(window, "Poems", "read_only")
    assert window.run("permissions.rows['Diary [old]::2026'].text(1)") == "Hidden"
    window.run("""
        permissions.switches["global_permissions", "delete"].click()
        permissions.tags.setText("keep shared::deck")
    """)
    assert client.call("get_note", note_id=secret)
    assert save(window).startswith("Saved")

    assert "not found" in client.error("get_note", note_id=secret)
    assert "protected" in client.error("update_note", note_id=kept, fields={"Back": "x"})
    rules = client.call("get_permissions")
    assert rules["global_permissions"] == {"read": True, "write": True, "delete": False}
    assert rules["protected_tags"] == ["keep", "shared::deck"]


def test_config_in_the_list_of_add_ons_opens_the_dialog(window):
    window.run("""
        addons = aqt.dialogs.open("AddonsDialog", mw.addonManager)
        row = [it.dir_name for it in addons.addons].index("cardwright")
        addons.form.addonList.setCurrentRow(row)
        addons.form.config.click()
    """)
    window.until("aqt.dialogs._dialogs['Cardwright'][1].permissions_tab.isEnabled()")


def test_settings_that_cannot_be_read_are_not_overwritten(window):
    file = window.collection.data_folder / "config.json"
    file.write_text('{"deck_denylist": ["Diary"],}')
    open_dialog(window)
    assert "config.json cannot be read" in save(window)
    assert file.read_text() == '{"deck_denylist": ["Diary"],}'


def test_the_port_changes_without_restarting_anki(window, connect):
    old_port, port = urlsplit(window.url()).port, free_port()
    open_dialog(window)
    window.run("server.restore.click()")
    assert window.run("server.address()") == {"host": "127.0.0.1", "port": 4473}

    with socket.create_server(("127.0.0.1", port)):
        window.run("server.port.setValue(port); server.restart.click()", port=port)
        window.until("f'Port {port} is in use' in server.status.text()")
        assert connect(window.collection).call("list_decks")
    url = f"http://127.0.0.1:{port}/mcp"
    window.until("server.status.text() == f'Running at {url}'", url=url)
    with connect_to(url) as client:
        assert client.call("list_decks")
    assert not is_listening(old_port)


def test_snippets_follow_the_port_and_one_click_sets_a_client_up(window):
    open_dialog(window)
    window.run("server.port.setValue(5555); dialog.tabs.setCurrentWidget(clients)")
    names = window.until("[clients.names.item(n).text() for n in range(clients.names.count())]")
    assert {"Claude Code", "Claude Desktop", "Codex", "Cursor", "VS Code"} <= set(names)
    window.run("clients.names.setCurrentRow(row); clients.copy.click()", row=names.index("Cursor"))
    assert "http://127.0.0.1:5555/mcp" in window.run("QApplication.clipboard().text()")

    window.run("clients.set_up.click()")
    window.until("clients.state.text().startswith('Set up.')")
    servers = json.loads((window.anki.base.parent / "home/.cursor/mcp.json").read_text())
    program = Path(servers["mcpServers"]["cardwright-anki"]["command"])
    assert os.access(program, os.X_OK)
    assert "addons21" not in program.parts


@pytest.mark.parametrize("count", [1, 150])
def test_a_change_is_undone_from_the_activity_tab(window, client, count):
    notes = [{"deck": "Regrets", "front": f"regret {count} {n}", "back": "b"} for n in range(count)]
    client.call("create_notes", notes=notes)
    open_dialog(window)
    window.run("dialog.tabs.setCurrentWidget(activity)")
    window.until("activity.table.topLevelItemCount()")
    window.run("activity.table.itemWidget(activity.table.topLevelItem(0), 3).click()")
    window.until("""
        for question in dialog.findChildren(QMessageBox):
            if question.isVisible():
                question.button(QMessageBox.StandardButton.Yes).click()
        dialog.message.text()
    """)
    assert window.run("dialog.message.text()") == "Undone."
    assert client.call("search_notes", query="regret") == []
    assert client.call("list_changes")["changes"][0]["client"] == "Activity tab"


@pytest.mark.parametrize("theme", ["DARK", "LIGHT"])
def test_every_tab_is_drawn_in_the_theme(window, create, theme, tmp_path):
    create(f"drawn {theme}")
    folder = os.environ.get("SCREENSHOTS", tmp_path)
    window.run(f"mw.set_theme(aqt.theme.Theme.{theme})")
    open_dialog(window)
    filled = ["server.port.value()", "permissions.rows", "clients.names.count()"]
    for index, condition in enumerate([*filled, "activity.table.topLevelItemCount()"]):
        window.run(f"dialog.tabs.setCurrentIndex({index})")
        window.until(f"bool({condition})")
        path = f"{folder}/{theme.lower()}-{index}.png"
        assert window.run("picture = dialog.grab().toImage(); picture.save(path)", path=path)
        assert (window.run("picture.pixelColor(4, 4).lightness()") < 128) == (theme == "DARK")
