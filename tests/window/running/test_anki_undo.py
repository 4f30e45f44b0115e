"""The journal stays right when the person uses Anki's own Edit > Undo."""

from support.window import MARKS

pytestmark = MARKS


def test_a_rating_that_anki_took_back_is_not_taken_off_the_counts_again(window, client):
    client.call("create_notes", notes=[{"deck": "Twice", "front": f"twice {n}"} for n in range(30)])
    card = client.call("get_due_cards", deck="Twice")[0]
    rating = client.call("submit_answer", cardId=card["cardId"], ease=4)
    window.run("mw.col.undo(); None")
    assert not client.call("undo_change", change_id=rating["change_id"])["undone"]
    assert client.call("get_deck_info", deck_name="Twice")["today"]["new"] == 20


def test_a_change_can_be_undone_again_once_anki_has_taken_its_undo_back(window, client):
    [id] = client.call("create_notes", notes=[{"deck": "Again", "front": "again"}])["created"]
    deletion = client.call("delete_note", note_id=id)
    client.call("undo_change", change_id=deletion["change_id"])
    window.run("mw.col.undo(); None")
    assert "not found" in client.error("get_note", note_id=id)
    client.call("undo_change", change_id=deletion["change_id"])
    assert client.call("get_note", note_id=id)["card_count"] == 1
