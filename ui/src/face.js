// One side of a card, in a frame where nothing of the card's can run, load or navigate.

import { make, show } from "./dom.js";
import { callTool, isDark } from "./host.js";
import { drawMasks } from "./occlusion.js";

/** @typedef {{name: string, ordinal: number, question: string, answer: string, css: string}} Face */

const MOST_PICTURES = 20;
const ACTIVE = ["script", "meta", "link", "base", "iframe", "frame", "object", "embed"];
const ACTIVE_TAG = new RegExp(`<(?=(${ACTIVE.join("|")})[\\s/>])`, "gi");
const BASE_STYLE = `
  body { display: flow-root; margin: 0; padding: 20px; min-height: 120px; overflow-wrap: anywhere }
  img { max-width: 100% }
  hr { border: 0; border-top: 1px solid #8886 }
  body.nightMode { background-color: #2c2c2c; color: #fcfcfc }`;

/** @type {Map<string, Promise<string | undefined>>} */
const pictures = new Map();

/** The only script that runs in the frame. */
function insideFrame() {
  const report = () => parent.postMessage(document.body.offsetHeight, "*");
  report();
  new ResizeObserver(report).observe(document.body);
  addEventListener("message", ({ data: dark }) => {
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    for (const name of ["nightMode", "night_mode"]) document.body.classList.toggle(name, dark);
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link) return;
    event.preventDefault();
    if (link.matches(".hint") && link.nextElementSibling instanceof HTMLElement) {
      link.nextElementSibling.style.display = "block";
      link.remove();
    }
  });
}

/**
 * Pictures come through the tool, so that its permissions apply.
 * @param {string} name
 */
async function fetchPicture(name) {
  const blocks = await callTool("get_media", { name, any_kind: true }).catch(() => []);
  const picture = blocks.find((block) => block.type === "image");
  return picture && `data:${picture.mimeType};base64,${picture.data}`;
}

/** @param {HTMLImageElement} image */
async function embed(image) {
  const name = image.getAttribute("src") ?? "";
  if (name.startsWith("data:")) return;
  const isLocal = !/^(https?:)?\/\//i.test(name);
  if (isLocal && !pictures.has(name)) pictures.set(name, fetchPicture(name));
  const address = await pictures.get(name);
  if (address) image.src = address;
  else image.replaceWith(`[picture: ${name}]`);
}

/**
 * @param {Face} face
 * @param {"question" | "answer"} side
 */
async function frameFor(face, side) {
  // As in Anki, a note type's styling can close its element and bring markup of its own.
  const html = `<!doctype html><body><style>${face.css}</style>${face[side]}`;
  const card = new DOMParser().parseFromString(html, "text/html");
  for (const active of card.querySelectorAll(ACTIVE.join())) active.remove();
  await Promise.all([...card.images].slice(0, MOST_PICTURES).map(embed));
  drawMasks(card);
  card.body.className = `card card${face.ordinal + 1}${isDark() ? " nightMode night_mode" : ""}`;
  // What was text to this parser can be a tag to the frame's.
  const body = card.body.outerHTML.replace(ACTIVE_TAG, "&lt;");

  // The policy comes first, so it holds however the rest is parsed.
  const nonce = crypto.getRandomValues(new Uint32Array(4)).join("");
  const policy = make("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'unsafe-inline';
    img-src data:; font-src data:; form-action 'none'`;
  const script = make("script", "", `addEventListener("load", ${insideFrame})`);
  script.setAttribute("nonce", nonce);
  const head = make("head", "", policy, script, make("style", "", BASE_STYLE));
  const scheme = isDark() ? "dark" : "light";

  const frame = make("iframe");
  frame.title = side;
  frame.setAttribute("sandbox", "allow-scripts");
  frame.srcdoc = `<!doctype html><html style="color-scheme: ${scheme}">${head.outerHTML}${body}`;
  return frame;
}

/**
 * The controls appear once the card has its height, so that none moves from under a finger.
 * @param {HTMLElement} heading
 * @param {Face} face
 * @param {"question" | "answer"} side
 * @param {HTMLElement[]} controls
 */
export async function showSide(heading, face, side, controls) {
  const frame = await frameFor(face, side);
  frame.style.height = document.querySelector("iframe")?.style.height ?? "";
  const row = make("div", "buttons", ...controls);
  row.style.visibility = "hidden";
  frame.addEventListener("sized", () => row.style.removeProperty("visibility"));
  show(heading, frame, row);
}

addEventListener("message", ({ source, data: height }) => {
  const frame = document.querySelector("iframe");
  if (!frame || source !== frame.contentWindow) return;
  frame.style.height = `${Number(height)}px`;
  frame.dispatchEvent(new Event("sized"));
});

addEventListener("theme", () => {
  document.querySelector("iframe")?.contentWindow?.postMessage(isDark(), "*");
});
