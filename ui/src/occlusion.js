// The masks of an image occlusion card, which Anki draws with a script of its own.

const FULL_TURN = 10000;

/** @param {Document} card */
export function drawMasks(card) {
  const container = card.getElementById("image-occlusion-container");
  if (!container) return;
  container.querySelector("canvas")?.remove();
  container.style.cssText = "position: relative; display: inline-block; line-height: 0";
  for (const shape of card.querySelectorAll("div[data-shape]")) {
    if (!(shape instanceof HTMLElement)) continue;
    const isText = shape.dataset.shape === "text";
    const isUncovered =
      shape.className === "cloze-inactive" && shape.dataset.occludeinactive !== "1";
    if (isText || !isUncovered) container.append(isText ? label(shape) : mask(shape));
  }
}

/** @param {string | number | undefined} fraction */
function share(fraction) {
  return `${Number(fraction ?? 0) * 100}%`;
}

/** @param {HTMLElement} shape */
function placed({ dataset: { left, top, angle } }) {
  const box = document.createElement("div");
  box.style.cssText = `position: absolute; left: ${share(left)}; top: ${share(top)};
    box-sizing: border-box; transform-origin: 0 0; rotate: ${Number(angle ?? 0) / FULL_TURN}turn`;
  return box;
}

/** @param {HTMLElement} shape */
function label(shape) {
  const box = placed(shape);
  box.style.cssText += "background: white; color: black; font-size: 14px; line-height: 1.2";
  box.textContent = shape.dataset.text ?? "";
  return box;
}

/** @param {HTMLElement} shape */
function mask(shape) {
  const { shape: kind, left, top, width, height, rx, ry, points = "" } = shape.dataset;
  const box = placed(shape);
  const { style } = box;
  const isRevealed = shape.className === "cloze-highlight";
  box.className = `mask-${shape.className}`;
  /** @type {Record<string, string>} */
  const colours = { cloze: "#ff8e8e", "cloze-inactive": shape.dataset.fill ?? "#ffeba2" };
  style.backgroundColor = colours[shape.className] ?? "transparent";
  if (kind === "polygon") {
    // The points keep the place where they were drawn; `left` and `top` say where they are now.
    const corners = points.split(" ").map((point) => point.split(",").map(Number));
    const [dx, dy] = [left, top].map(
      (edge, axis) => Number(edge) - Math.min(...corners.map((corner) => corner[axis])),
    );
    const path = corners.map(([x, y]) => `${share(x + dx)} ${share(y + dy)}`);
    style.cssText += `inset: 0; clip-path: polygon(${path})`;
    if (isRevealed) style.background = "#ff8e8e40";
    return box;
  }
  const isEllipse = kind === "ellipse";
  style.width = share(isEllipse ? 2 * Number(rx) : width);
  style.height = share(isEllipse ? 2 * Number(ry) : height);
  style.borderRadius = isEllipse ? "50%" : "0";
  style.border = isRevealed ? "2px solid #ff8e8e" : "1px solid #212121";
  return box;
}
