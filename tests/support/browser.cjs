// Opens a page in headless Chromium, takes the steps on stdin, and prints what each gives.
// usage: node browser.cjs PAGE < STEPS
//
// A step is {type: TEXT}, {press: KEY}, {click: EXPRESSION}, {ask: EXPRESSION}, {scheme: light|dark}
// or {screenshot: FILE}. The output is {answers, requests, errors}, with one answer for each `ask`.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");

const flags = [
  "--headless",
  "--remote-debugging-pipe",
  "--user-data-dir=profile",
  // The sandbox does not start as root.
  "--no-sandbox",
  // Keeps the browser's own services from reaching any host.
  "--host-resolver-rules=MAP * ~NOTFOUND",
];
const chromium = spawn("chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
const report = { answers: [], requests: [], errors: [] };
const waiting = new Map();
let [lastId, unread, sessionId] = [0, "", undefined];

function send(method, params = {}) {
  chromium.stdio[3].write(`${JSON.stringify({ id: ++lastId, sessionId, method, params })}\0`);
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

function receive({ id, method, params, result, error }) {
  if (error) report.errors.push(error.message);
  if (method === "Network.requestWillBeSent") report.requests.push(params.request.url);
  if (method === "Runtime.exceptionThrown") report.errors.push(params.exceptionDetails.exception.description);
  if (method === "Log.entryAdded") report.errors.push(params.entry.text);
  waiting.get(id ?? method)?.(result);
}

async function evaluate(expression) {
  const answer = await send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
  if (answer.exceptionDetails) report.errors.push(answer.result.description);
  return answer.result.value ?? null;
}

async function press(key) {
  const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
  const windowsVirtualKeyCode = { Tab: 9, Enter: 13, Escape: 27 }[key];
  for (const type of ["keyDown", "keyUp"]) {
    await send("Input.dispatchKeyEvent", { type, key, text, windowsVirtualKeyCode });
  }
}

const actions = {
  press,
  type: (text) => send("Input.insertText", { text }),
  ask: async (expression) => report.answers.push(await evaluate(expression)),
  scheme: (value) => send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value }] }),
  screenshot: async (file) => fs.writeFileSync(file, (await send("Page.captureScreenshot")).data, "base64"),
  async click(expression) {
    await evaluate(`(${expression}).scrollIntoView({ block: "nearest", inline: "nearest" })`);
    const { x, y } = await evaluate(`(${expression}).getBoundingClientRect().toJSON()`);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await send("Input.dispatchMouseEvent", { type, x: x + 4, y: y + 4, button: "left", clickCount: 1 });
    }
  },
};

async function main() {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  for (const domain of ["Page", "Network", "Runtime", "Log"]) await send(`${domain}.enable`);
  const [width, height] = (process.env.WINDOW ?? "1440x900").split("x").map(Number);
  await send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
  const loaded = new Promise((resolve) => waiting.set("Page.loadEventFired", resolve));
  await send("Page.navigate", { url: pathToFileURL(process.argv[2]).href });
  await loaded;
  for (const step of JSON.parse(fs.readFileSync(0, "utf8"))) {
    for (const [action, argument] of Object.entries(step)) await actions[action](argument);
  }
  console.log(JSON.stringify(report));
  sessionId = undefined;
  send("Browser.close");
}

chromium.stdio[4].setEncoding("utf8").on("data", (chunk) => {
  const messages = (unread + chunk).split("\0");
  unread = messages.pop();
  for (const message of messages) receive(JSON.parse(message));
});
main();
