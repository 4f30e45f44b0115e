from support.collection import add_note, shared_deck

FLAWED = {
    "blank_back": ("Lonely front", "<br>"),
    "broken_cloze": ("Capital?", "{{c1::Lima}}"),
    "text_lost_as_html": ("What is Vec<String>?", "A list"),
    "unrendered_markdown": ("Half?", r"It is $\frac{1}{2}$"),
    "missing_media": ("Listen", "[sound:gone.mp3]"),
    "exact_duplicate": ("Capital of Peru?", "<i>Lima</i>"),
    "same_question": ("Capital of Peru?", "Cusco"),
    "answer_given_away": ("Which canal did Panama open in 1914?", "Panama"),
    "long_answer": ("Explain", "word " * 60),
    "list_answer": ("Tastes", "<ul><li>sweet<li>sour<li>salty<li>bitter</ul>"),
    "two_questions": ("What is ATP and where is it made?", "Fuel; mitochondria"),
    "yes_no": ("Is Lima in Peru?", "Yes."),
    "depends_on_source": ("According to the passage, who won?", "Rome"),
    "multiple_choice": ("Largest?<br>a) Mars<br>b) Venus<br>c) Jupiter", "c"),
}
SOUND = [
    ("Capital of Peru?", "Lima"),
    ("le restaurant", "restaurant"),
    ("Is a whale a fish or a mammal?", "mammal"),
    ("<code>2**3 * `a`</code> costs $5 or $8", "<pre>" + "code " * 60 + "</pre>"),
    ("<img src='is%20here.png'>", "<img src='https://example.com/a.png'>"),
]


def defects(report):
    return {item["defect"]: [note["id"] for note in item["notes"]] for item in report}


def test_each_defect_is_found_and_sound_cards_pass(client, collection):
    (collection.media_folder / "is here.png").touch()
    with collection.open() as col:
        for fields in SOUND:
            add_note(col, *fields)
        expected = {defect: [add_note(col, *fields).id] for defect, fields in FLAWED.items()}
        expected["leech"] = [add_note(col, "Hard", "one", tags=["leech"]).id]

        def cloze(text):
            return add_note(col, text, notetype="Cloze")

        cloze(r"{{c1::\(x^{2} \)}} and {{c2::up::up or down}}")
        expected["broken_cloze"].append(cloze(r"{{c1::\(\frac{a}{b^{2}}\)}}").id)
        expected["oversized_cloze"] = [cloze("It {{c1::" + "word " * 20 + "}}").id]
        expected["too_many_deletions"] = [
            cloze("".join(f"{{{{c{n}::x}}}}" for n in range(1, 9))).id
        ]
        emptied, blanked = cloze("{{c1::a}} {{c2::b}}"), add_note(col, "front", "back")
        emptied.fields[0], blanked.fields[0] = "{{c1::a}} b", "&nbsp;"
        col.update_notes([emptied, blanked])
        expected |= {"empty_card": [emptied.id], "blank_front": [blanked.id]}
    result = client.call("check_notes")
    assert defects(result["broken"] + result["weak"]) == expected
    assert "long_answer" in defects(result["weak"]) and "blank_back" in defects(result["broken"])
    only = client.call("check_notes", note_ids=expected["missing_media"])
    assert (only["notes_checked"], only["broken"][0]["notes"][0]["culprit"]) == (1, "gone.mp3")


def test_a_large_deck_gives_a_short_answer_and_pages(client, collection):
    with collection.open() as col:
        ids = [add_note(col, f"Question {number}").id for number in range(150)]
    summary = client.call("check_notes", query="deck:Default")
    assert summary["broken"][0]["count"] == 150 and len(str(summary)) < 600
    first = client.call("check_notes", defect="blank_back")
    rest = client.call("check_notes", defect="blank_back", offset=first["next_offset"])
    assert [note["id"] for note in first["notes"] + rest["notes"]] == ids


def test_real_decks_raise_no_false_alarm(client, collection):
    for name in ["anking-note-types", "french-vocab", "ml-glossary-en", "stock-types-occlusion"]:
        collection.import_package(shared_deck(f"{name}.apkg"))
    result = client.call("check_notes")
    assert result["notes_checked"] == 2_031
    assert {item["defect"] for item in result["broken"]} <= {"exact_duplicate"}


def test_exact_duplicates_are_those_of_find_duplicates(client, collection):
    for notetype in ["Basic", "Basic (type in the answer)", "Basic"]:
        copy = collection.add_note("manger", "to eat", notetype=notetype)
    listed = client.call("check_notes", defect="exact_duplicate")["notes"]
    assert [note["id"] for note in listed] == client.call("find_duplicates")["removable"] == [copy]
