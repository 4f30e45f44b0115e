// The card view: a review session for get_due_cards, and a note's cards for preview_note.

import { button, count, make, show } from "./dom.js";
import { showSide } from "./face.js";
import { callTool, connect, tellModel } from "./host.js";

/** @import { Face } from "./face.js" */
/** @typedef {{cardId: number, deckName: string, next: Record<string, string>}} DueCard */
/** @typedef {{new: number, learning: number, review: number, note?: string}} Remaining */

const RATINGS = ["Again", "Hard", "Good", "Easy"];

class Review {
  /** @type {number[]} The change that each rating made. */
  changes = [];

  /** @param {Record<string, unknown>} input */
  constructor(input) {
    this.input = input;
  }

  async next() {
    const input = { ...this.input, limit: 1, question_only: true };
    const [cards, remaining] = await callTool("get_due_cards", input);
    await this.ask(cards[0], remaining);
  }

  /**
   * @param {DueCard | undefined} card
   * @param {Remaining} remaining
   */
  async ask(card, remaining) {
    if (!card) {
      const done = this.changes.length > 0 && `${count(this.changes.length, "answer")} given.`;
      show(
        make("h1", "", "Nothing more is due now"),
        make("p", "faint", [done, remaining.note].filter(Boolean).join(" ")),
        make(
          "div",
          "row",
          button("", () => this.next(), "Check again"),
          this.undoButton(),
        ),
      );
      return;
    }
    /** @type {{faces: Face[]}[]} */
    const [{ faces }] = await callTool("get_card", { card_id: card.cardId, html: true });
    const counts = /** @type {const} */ (["new", "learning", "review"]).map((kind) =>
      make("span", kind, `${remaining[kind]} ${kind}`),
    );
    const heading = make(
      "div",
      "row spread",
      make("h1", "", card.deckName),
      make("div", "row", ...counts, this.undoButton()),
    );
    const shownAt = performance.now();
    const reveal = async () => {
      const ratings = RATINGS.map((name, index) => {
        const rate = () => this.rate(card, index + 1, (performance.now() - shownAt) / 1000);
        const key = name.toLowerCase();
        return button("", rate, make("b", key, name), make("small", "", card.next[key]));
      });
      await showSide(heading, faces[0], "answer", ratings);
    };
    await showSide(heading, faces[0], "question", [button("primary", reveal, "Show answer")]);
  }

  /**
   * @param {DueCard} card
   * @param {number} ease
   * @param {number} seconds
   */
  async rate({ cardId }, ease, seconds) {
    try {
      let [outcome] = await callTool("submit_answer", { cardId, ease, seconds });
      // Where the settings make every write wait, the click was the person's consent.
      if (outcome.token) [outcome] = await callTool("apply_change", { token: outcome.token });
      this.changes.push(outcome.change_id);
      this.report();
    } finally {
      // A card that was answered elsewhere meanwhile must not hold up the session.
      await this.next();
    }
  }

  undoButton() {
    const undo = async () => {
      const [outcome] = await callTool("undo_change", { change_id: this.changes.at(-1) });
      if (outcome.token) await callTool("apply_change", { token: outcome.token });
      this.changes.pop();
      this.report();
      await this.next();
    };
    return this.changes.length > 0 && button("", undo, "Undo");
  }

  report() {
    const answers = count(this.changes.length, "answer");
    tellModel(`The person gave ${answers} in the card view. Do not rate those cards again.`);
  }
}

/**
 * @param {Face[]} faces
 * @param {Face} face
 * @param {"question" | "answer"} side
 */
async function preview(faces, face, side) {
  const tabs = faces.map((it) => {
    const tab = button("", () => preview(faces, it, "question"), it.name);
    tab.ariaPressed = String(it === face);
    return tab;
  });
  const other = side === "question" ? "answer" : "question";
  const flip = button("primary", () => preview(faces, face, other), `Show ${other}`);
  const heading = faces.length > 1 ? make("div", "row", ...tabs) : make("h1", "", face.name);
  await showSide(heading, face, side, [flip]);
}

connect(async ([result, remaining], input) => {
  if (Array.isArray(result)) return new Review(input).ask(result[0], remaining);
  const [{ faces }] = await callTool("preview_note", { ...input, html: true });
  if (faces.length === 0) return show(make("p", "notice", "This note makes no cards."));
  return preview(faces, faces[0], "question");
});
