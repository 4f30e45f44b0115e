import math
from collections import Counter

from support.collection import add_note, shared_deck


def found(client, **arguments):
    return [note["id"] for note in client.call("find_similar", **arguments)["notes"]]


def test_notes_are_ranked_against_a_text_texts_or_a_note(client, collection):
    with collection.open() as col:
        cell = add_note(col, "{{c1::Mitochondria}} make the cell's ATP", notetype="Cloze").id
        again = add_note(
            col, "Which organelle makes ATP?", "The <b>mito</b>chondrion", deck="Bio"
        ).id
        cat = add_note(col, "猫が好きです", "I like cats").id
    assert set(found(client, text="mitochondrial ATP production")) == {cell, again}
    assert found(client, text="ATP", query="deck:Bio") == [again]
    assert found(client, note_id=cell) == [again]
    results = client.call("find_similar", texts=["猫", "organelles", "zzz"])["results"]
    assert [[note["id"] for note in result["notes"]] for result in results] == [[cat], [again], []]
    assert "Boi" in client.error("find_similar", text="ATP", query="deck:Boi")


def test_the_ranking_follows_edits_deletions_and_rules(client, collection):
    note_id = collection.add_note("Capital of Peru", "Lima")
    hidden = collection.add_note("Capital of Peru", "Lima", deck="Secret")
    assert found(client, text="Peru") == [note_id, hidden]
    collection.configure(deck_denylist=["Secret"])
    assert found(client, text="Peru", limit=1) == [note_id]
    assert client.call("find_duplicates")["groups"] == []
    client.call("update_note", note_id=note_id, fields={"Front": "Capital of Chile"})
    assert (found(client, text="Peru"), found(client, text="Chile")) == ([], [note_id])
    client.call("delete_note", note_id=note_id)
    assert found(client, text="Chile") == []


def tf_idf(texts):
    """Ranks `texts` by the cosine of TF-IDF over the character 3- to 5-grams within words."""

    def grams(text):
        words = [f" {word} " for word in text.lower().split()]
        return Counter(
            w[i : i + n] for w in words for n in (3, 4, 5) for i in range(len(w) - n + 1)
        )

    spread = Counter(gram for text in texts for gram in grams(text))
    rarity = {gram: 1 + math.log((1 + len(texts)) / (1 + n)) for gram, n in spread.items()}
    vectors = {text: {g: n * rarity[g] for g, n in grams(text).items()} for text in texts}

    def likeness(a, b):
        return sum(weight * b.get(gram, 0) for gram, weight in a.items()) / math.hypot(*b.values())

    return lambda query: sorted(texts, key=lambda text: -likeness(vectors[query], vectors[text]))


def test_paraphrases_are_found_at_least_as_well_as_by_tf_idf(client, collection):
    lines = shared_deck("question-pairs.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    texts = sorted({text for row in rows for text in row[1:]})
    pairs = [pair for score, a, b in rows if int(score) >= 4 for pair in ((a, b), (b, a))]
    with collection.open() as col:
        text_of = {add_note(col, text).id: text for text in texts}

    def mean_reciprocal_rank(rank):
        rankings = [([t for t in rank(query) if t != query][:9], wanted) for query, wanted in pairs]
        return sum(1 / (r.index(wanted) + 1) for r, wanted in rankings if wanted in r) / len(pairs)

    ours = mean_reciprocal_rank(lambda text: [text_of[id] for id in found(client, text=text)])
    baseline = mean_reciprocal_rank(tf_idf(texts))
    print(f"{len(pairs)} queries over {len(texts)} notes: {ours:.3f}, TF-IDF {baseline:.3f}")
    assert ours >= baseline > 0.9


def test_duplicates_are_grouped_and_the_studied_copy_is_kept(client, collection):
    nerve = "Which nerve supplies the muscles of the {} of the upper arm?"
    with collection.open() as col:
        first = add_note(col, "Café?", "coffee", tags=["drink"]).id
        studied = add_note(col, "<b>Café?</b>", " coffee<br>", deck="French")
        card = studied.cards()[0]
        card.type, card.queue, card.reps, card.ivl = 2, 2, 7, 40
        col.update_card(card)
        near = [
            add_note(col, f"{start} nerve supplies the diaphragm?", "Phrenic").id
            for start in ("Which", "What")
        ]
        same_front = [add_note(col, "一日", reading).id for reading in ("ついたち", "one day")]
        add_note(col, nerve.format("front"), "Musculocutaneous")
        add_note(col, nerve.format("back"), "Radial")
        add_note(col, "false positive", "The model wrongly predicts the positive class")
        add_note(col, "false negative", "The model wrongly predicts the negative class")
        add_note(col, "<img src=a.png>", "Lion")
        add_note(col, "<img src=b.png>", "Tiger")
        add_note(col, "{{c1::Oslo}} is in Norway", notetype="Cloze")
        add_note(col, "Oslo is in {{c1::Norway}}", notetype="Cloze")
    result = client.call("find_duplicates")
    groups = [
        (group["kind"], [note["id"] for note in group["notes"]]) for group in result["groups"]
    ]
    assert groups == [("exact", [studied.id, first]), ("near", near), ("same_front", same_front)]
    assert (result["groups"][0]["keep"], result["removable"]) == (studied.id, [first])
    assert result["groups"][0]["tags_to_merge"] == ["drink"]

    page = client.call("find_duplicates", limit=1, offset=1)
    assert (page["groups"], page["next_offset"]) == (result["groups"][1:2], 2)
    client.call("delete_notes", note_ids=result["removable"])
    assert client.call("find_duplicates", kind="exact")["groups"] == []


def test_a_note_that_shares_only_a_common_word_is_left_out(client, collection):
    wanted = collection.add_note("The treatment of atrial fibrillation", "Anticoagulation")
    collection.add_note("Name a mountain range of southern Europe", "Pyrenees")
    found = client.call("find_similar", text="treatment of atrial fibrillation")["notes"]
    assert [note["id"] for note in found] == [wanted]
