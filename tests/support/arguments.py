"""Plausible arguments for any tool, made from its schema."""

import base64

PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
QUERIES = [
    "deck:*", "shared", "zzm*", "deck:Top*", "tag:zzm*", "tag:zzmar", "deck:Top::Secret", "re:zzm",
    "deck:Cram", "a) or (deck:*", "is:due or is:new", "rated:9", "deck:Cardwright*", "tag:leech",
]  # fmt: skip
DECKS = ["Top", "Top::Open", "Top::Secret", "top::secret::zzmar", "Cram", "Spare", "Fresh"]


class Arguments:
    def __init__(self, rng, ids, folder):
        self.rng, self.ids, self.folder = rng, ids, folder
        self.handed_out = []

    def id(self, kind):
        if kind == "cards" and self.handed_out and self.rng.random() < 0.5:
            return self.rng.choice(self.handed_out)
        return self.rng.choice(self.ids[self.rng.choice(["visible", "visible", "hidden"])][kind])

    def make(self, name, schema):
        rng, kind, name = self.rng, schema.get("type"), name.lower().replace("_", "")
        if "enum" in schema:
            return rng.choice(schema["enum"])
        if kind == "array":
            return [self.make(name.removesuffix("s"), schema["items"])]
        if kind == "object" and "properties" in schema:
            required = schema.get("required", [])
            chance = rng.choice([0.15, 0.4])
            return {
                key: self.make(key, value)
                for key, value in schema["properties"].items()
                if key in required or rng.random() < chance
            }
        if kind == "object":
            return {"Front": f"shared question {rng.randrange(60)}"}
        if kind == "boolean":
            return rng.random() < 0.5
        if kind in ("integer", "number"):
            if name.endswith(("noteid", "cardid")):
                return self.id("notes" if "note" in name else "cards")
            return min(schema.get("minimum", 1) + rng.randrange(4), schema.get("maximum", 9))
        return str(rng.choice(self.texts(name)))

    def texts(self, name):
        for part, choices in [
            ("query", QUERIES),
            ("deck", DECKS),
            ("tag", ["topic", "leech", "zzmar", "added"]),
            ("model", ["Basic"]),
            ("notetype", ["Basic"]),
            ("field", ["Front", "Back"]),
            ("qfmt", ["{{Front}}{{Back}}"]),
            ("data", [base64.b64encode(PICTURE).decode()]),
            ("path", [self.folder / "in.csv"] * 3 + [self.folder / f"{self.rng.random()}.apkg"]),
            ("name", [f"new{self.rng.random()}", "open.png", "Cram", "Basic"]),
            ("by", ["2999-01-01"]),
            ("date", ["2999-01-01"]),
        ]:
            if part in name:
                return choices
        return ["shared question 1", "shared", "topic", "zzmar"]
