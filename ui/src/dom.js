// Building the page. Strings always become text, never markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
function present(children) {
  return children.flatMap((child) => (child ? [child] : []));
}

/** @param {Child[]} children */
export function show(...children) {
  document.querySelector("main")?.replaceChildren(...present(children));
}

/**
 * A button whose work cannot be started twice, and whose failure is shown.
 * @param {string} className
 * @param {() => unknown} work
 * @param {Child[]} label
 */
export function button(className, work, ...label) {
  const element = make("button", className, ...label);
  element.onclick = async () => {
    const enabled = [...document.querySelectorAll("button")].filter((it) => !it.disabled);
    for (const it of enabled) it.disabled = true;
    await attempt(work);
    for (const it of enabled) it.disabled = false;
  };
  return element;
}

/** @param {() => unknown} work */
export async function attempt(work) {
  document.querySelector("[role=alert]")?.remove();
  try {
    await work();
  } catch (error) {
    const alert = make("p", "error", error instanceof Error ? error.message : String(error));
    alert.role = "alert";
    document.querySelector("main")?.append(alert);
  }
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function count(amount, noun) {
  return `${amount.toLocaleString()} ${noun}${amount === 1 ? "" : "s"}`;
}
