// A host page for the tests, on the official bridge. `callServer` is supplied by the test.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// What the MCP Apps specification lets a view do when it declares no outside origins.
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; media-src 'self' data:; connect-src 'none'; frame-src 'none'";

window.openView = async ({ html, input, result, hostContext }) => {
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts");
  frame.style.cssText = "display: block; width: 100%; border: 0";
  document.body.style.margin = "0";
  document.body.replaceChildren(frame);

  const capabilities = { serverTools: {}, updateModelContext: { text: {} } };
  const bridge = new AppBridge(null, { name: "test host", version: "1" }, capabilities, {
    hostContext,
  });
  window.bridge = bridge;
  window.toldModel = [];
  bridge.oncalltool = (params) => window.callServer(params.name, params.arguments);
  bridge.onupdatemodelcontext = async ({ content }) => {
    window.toldModel.push(content[0].text);
    return {};
  };
  bridge.onsizechange = ({ height }) => {
    frame.style.height = `${height}px`;
  };
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: input });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  const policy = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`;
  frame.srcdoc = html.replace("<head>", `<head>${policy}`);
};
