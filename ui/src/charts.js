// The charts view, for get_insights and get_weak_spots.

import { count, make, show } from "./dom.js";
import { connect } from "./host.js";

/**
 * @typedef {object} Recall
 * @property {number} [retention]
 * @property {number} reviews
 * @property {{retention?: number, reviews: number}} previous
 */
/**
 * @typedef {object} Insights
 * @property {number} dueCount
 * @property {number} overdueCount
 * @property {number} newCount
 * @property {number} streakDays
 * @property {Record<"all" | "young" | "mature", Recall>} trueRetention
 * @property {{days: number, minutes: number, reviewsByDay: number[]}} period
 * @property {number[]} forecast
 */
/**
 * @typedef {object} WeakSpots
 * @property {number} days
 * @property {Recall} overall
 * @property {(Recall & {name: string})[]} decks
 * @property {(Recall & {name: string})[]} tags
 * @property {number} leech_count
 * @property {{question: string, answer: string, deck: string, lapses: number}[]} leeches
 */

/**
 * @param {number} amount
 * @param {string} label
 */
function tile(amount, label) {
  return make("div", "", make("strong", "", amount.toLocaleString()), make("small", "", label));
}

/**
 * @param {string} title
 * @param {string} colour
 * @param {number[]} values
 * @param {(index: number) => string} dayName
 */
function columns(title, colour, values, dayName) {
  const most = Math.max(...values);
  const bars = values.map((value, index) => {
    const bar = make("div");
    bar.style.height = `${(100 * value) / (most || 1)}%`;
    bar.title = `${dayName(index)}: ${value}`;
    return bar;
  });
  const chart = make("div", `columns ${colour}`, ...bars);
  chart.role = "img";
  chart.ariaLabel = `${title}: ${values.join(", ")}`;
  const ends = [0, values.length - 1].map((index) => make("small", "", dayName(index)));
  return make(
    "section",
    "",
    make("div", "row spread", make("h2", "", title), make("small", "", `at most ${most} a day`)),
    chart,
    make("div", "row spread", ...ends),
  );
}

/** @param {number} offset */
function relativeDay(offset) {
  return new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(offset, "day");
}

/**
 * A bar for retention now, and a tick for the period before.
 * @param {string} name
 * @param {Recall} recall
 * @param {string} colour
 */
function meter(name, { retention, reviews, previous }, colour) {
  const bar = make("div");
  bar.style.width = `${retention ?? 0}%`;
  const tick = make("span");
  tick.style.left = `${previous.retention}%`;
  const hadReviews = previous.retention !== undefined;
  const now = retention === undefined ? "no reviews" : `${retention}% of ${reviews}`;
  const figures = make("span", "faint", now, hadReviews && `, was ${previous.retention}%`);
  return make(
    "div",
    "",
    make("div", "row spread", make("span", "", name), figures),
    make("div", `meter ${colour}`, bar, hadReviews && tick),
  );
}

/** @param {Insights} insights */
function drawInsights({ period, trueRetention, forecast, ...totals }) {
  show(
    make(
      "div",
      "tiles",
      tile(totals.dueCount, `due, ${totals.overdueCount.toLocaleString()} overdue`),
      tile(totals.newCount, "new"),
      tile(totals.streakDays, "day streak"),
      tile(Math.round(period.minutes), `minutes in ${count(period.days, "day")}`),
    ),
    make(
      "section",
      "",
      make("h2", "", `Retention over ${count(period.days, "day")}, against the period before`),
      meter("All cards", trueRetention.all, "review"),
      meter("Young", trueRetention.young, "review"),
      meter("Mature", trueRetention.mature, "review"),
    ),
    columns("Reviews done", "review", period.reviewsByDay, (index) =>
      relativeDay(index + 1 - period.reviewsByDay.length),
    ),
    columns("Coming due", "new", forecast, relativeDay),
  );
}

/** @param {WeakSpots} spots */
function drawWeakSpots({ days, overall, decks, tags, leeches, leech_count }) {
  const groups = Object.entries({ "Weak decks": decks, "Weak tags": tags }).map(
    ([title, spots]) =>
      spots.length > 0 &&
      make("section", "", make("h2", "", title), ...spots.map((it) => meter(it.name, it, "again"))),
  );
  const lines = leeches.map(({ question, answer, deck, lapses }) => {
    const origin = make("small", "", `${deck}, ${count(lapses, "lapse")}`);
    return make("li", "", origin, question, make("p", "faint", answer));
  });
  show(
    meter(`Retention over ${count(days, "day")}`, overall, "review"),
    ...groups,
    !groups.some(Boolean) && make("p", "faint", "No deck or tag stands out."),
    lines.length > 0 &&
      make("section", "", make("h2", "", `Leeches: ${leech_count}`), make("ul", "list", ...lines)),
  );
}

connect(([result]) => ("forecast" in result ? drawInsights(result) : drawWeakSpots(result)));
