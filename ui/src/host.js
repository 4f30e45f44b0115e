// The MCP Apps protocol: JSON-RPC with the page that embeds this one.

import { attempt } from "./dom.js";

/** @typedef {{type: string, text?: string, data?: string, mimeType?: string}} Block */
/** @typedef {{content?: Block[], isError?: boolean}} ToolResult */
/** @typedef {{theme?: string, styles?: {variables?: Record<string, string>}}} HostContext */
/** @typedef {(blocks: any[], input: Record<string, unknown>) => unknown} Draw */

/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const awaited = new Map();
let lastRequestId = 0;

/** @param {object} message */
function send(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
function request(method, params) {
  const id = ++lastRequestId;
  send({ id, method, params });
  return new Promise((resolve, reject) => awaited.set(id, { resolve, reject }));
}

/**
 * A result's blocks, with those of text parsed as JSON.
 * @param {ToolResult} result
 * @returns {any[]}
 */
function blocksOf({ content = [], isError }) {
  if (isError) throw new Error(content.map((block) => block.text).join(" "));
  return content.map((block) => (block.text === undefined ? block : JSON.parse(block.text)));
}

/**
 * @param {string} name
 * @param {object} input
 */
export async function callTool(name, input) {
  return blocksOf(await request("tools/call", { name, arguments: input }));
}

/**
 * Tells the model what the person did here, if the host passes that on.
 * @param {string} text
 */
export function tellModel(text) {
  request("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
}

export function isDark() {
  return document.documentElement.style.colorScheme === "dark";
}

/** @param {HostContext} context */
function adopt({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    style.setProperty(name, value);
  }
  dispatchEvent(new Event("theme"));
}

/**
 * Greets the host, and has `draw` show each tool result that it sends.
 * @param {Draw} draw
 */
export async function connect(draw) {
  let input = {};
  addEventListener("message", ({ source, data }) => {
    // The frame that shows a card can post messages here too.
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      if (error) awaited.get(id)?.reject(new Error(error.message));
      else awaited.get(id)?.resolve(result);
      awaited.delete(id);
    } else if (method === "ui/notifications/tool-input") {
      input = params.arguments ?? {};
    } else if (method === "ui/notifications/tool-result") {
      attempt(() => draw(blocksOf(params), input));
    } else if (method === "ui/notifications/host-context-changed") {
      adopt(params);
    } else if (method === "ping" || method === "ui/resource-teardown") {
      send({ id, result: {} });
    } else if (id !== undefined) {
      send({ id, error: { code: -32601, message: `Method not found: ${method}` } });
    }
  });

  const { hostContext } = await request("ui/initialize", {
    protocolVersion: "2026-01-26",
    appInfo: { name: "Cardwright", version: "1" },
    appCapabilities: {},
  });
  adopt(hostContext ?? {});
  send({ method: "ui/notifications/initialized" });
  new ResizeObserver(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    send({ method: "ui/notifications/size-changed", params: { height } });
  }).observe(document.body);
}
