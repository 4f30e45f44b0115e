// The change view: what a waiting change would do, with a button to apply it.

import { button, make, show } from "./dom.js";
import { callTool, connect, tellModel } from "./host.js";

/**
 * @typedef {object} Preview
 * @property {string} summary
 * @property {Record<string, number>} [counts]
 * @property {{note_id?: number, change: string}[]} [sample]
 * @property {string[]} [notices]
 */
/** @typedef {{preview: Preview, token: string, expires_at: string, confirmation?: string}} Held */

/**
 * Turns `[-removed-]` and `{+added+}` into marked text.
 * @param {string} change
 */
function marked(change) {
  return change.split(/(\[-.*?-\]|\{\+.*?\+\})/s).map((part, index) => {
    if (index % 2 === 0) return part;
    return make(part.startsWith("[") ? "del" : "ins", "", part.slice(2, -2));
  });
}

/** @param {Preview} preview */
function details({ summary, counts = {}, sample = [], notices = [] }) {
  const tiles = Object.entries(counts).map(([name, amount]) => {
    const noun = amount === 1 ? name.replace(/s$/, "") : name;
    const label = make("small", "", noun.replaceAll("_", " "));
    return make("div", "", make("strong", "", amount.toLocaleString()), label);
  });
  const lines = sample.map(({ note_id, change }) => {
    const origin = note_id !== undefined && make("small", "", `Note ${note_id}`);
    return make("li", "", origin, ...marked(change));
  });
  return [
    make("h1", "", summary),
    tiles.length > 0 && make("div", "tiles", ...tiles),
    lines.length > 0 && make("ul", "list", ...lines),
    ...notices.map((notice) => make("p", "notice", notice)),
  ];
}

/** @param {Held} held */
function offer({ preview, token, expires_at, confirmation }) {
  const typed = make("input");
  const apply = button(
    "primary",
    async () => {
      const input = confirmation ? { token, confirmation: typed.value } : { token };
      const [{ change_id }] = await callTool("apply_change", input);
      tellModel(`The person applied "${preview.summary}" as change ${change_id}.`);
      // What needs typing cannot be taken back.
      show(...details(preview), done(confirmation ? undefined : change_id));
    },
    "Apply",
  );
  const until = new Date(expires_at).toLocaleTimeString([], { timeStyle: "short" });
  show(
    ...details(preview),
    confirmation && make("label", "row", `Type “${confirmation}” to confirm`, typed),
    make(
      "div",
      "row",
      apply,
      make("span", "faint", `Nothing has changed yet. Open until ${until}.`),
    ),
  );
}

/** @param {number | undefined} changeId */
function done(changeId) {
  const row = make("div", "row", make("b", "good", "Applied"));
  const undo = async () => {
    const [outcome] = await callTool("undo_change", { change_id: changeId });
    if (outcome.token) return offer(outcome);
    tellModel(`The person undid change ${changeId}.`);
    row.replaceChildren(make("b", "", "Undone"));
  };
  if (changeId !== undefined) row.append(button("", undo, "Undo"));
  return row;
}

connect(([result]) => {
  if (result.token) offer(result);
  else if (result.change_id) show(done(result.change_id));
  else show(make("p", "faint", "Nothing was changed."));
});
