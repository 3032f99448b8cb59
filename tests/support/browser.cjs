// Opens a page in a headless browser, takes the steps on stdin, and prints what each gives.
// usage: node browser.cjs chromium|firefox PAGE < STEPS
//
// A step is {ACTION: ARGUMENT}, for one of `actionsOn`. The output is {answers, requests, errors},
// with one answer for each `ask`, and the requests for anything but the page.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const [program, file] = process.argv.slice(2);
const address = pathToFileURL(file).href;
const report = { answers: [], requests: [], errors: [] };

// Neither browser may look up a host for its own services.
const options = {
  chromium: {
    browser: "chrome",
    pipe: true,
    // The sandbox does not start as root, nor on some hosted runners.
    args: [
      "--host-resolver-rules=MAP * ~NOTFOUND",
      ...(process.getuid() === 0 || process.env.CI ? ["--no-sandbox"] : []),
    ],
  },
  firefox: { browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } },
};

function actionsOn(page) {
  const travel = (steps) =>
    page.evaluate(`new Promise((done) => {
      addEventListener("hashchange", () => done(), { once: true });
      history.go(${steps});
    })`);
  return {
    ask: async (expression) => report.answers.push((await page.evaluate(expression)) ?? null),
    click: (selector) => page.click(selector),
    // The page has time to answer the first click, as it has under a hand.
    async doubleClick(selector) {
      await page.hover(selector);
      for (const clickCount of [1, 2]) {
        await page.mouse.down({ clickCount });
        await page.mouse.up({ clickCount });
        await painted(page);
      }
    },
    pick: async (label) => {
      const labelled = (all, text) => all.find((option) => option.text === text).value;
      await page.select("select", await page.$$eval("option", labelled, label));
    },
    press: (key) => page.keyboard.press(key),
    type: (text) => page.keyboard.type(text),
    history: travel,
    reload: () => page.reload(),
    // As a link that someone has sent.
    async open(fragment) {
      await page.goto("about:blank");
      await page.goto(address + fragment);
    },
    window: ([width, height]) => page.setViewport({ width, height }),
    scheme: (value) => page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]),
    screenshot: (path) => page.screenshot({ path }),
  };
}

function painted(page) {
  return page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
}

async function main() {
  const browser = await puppeteer.launch({
    ...options[program],
    executablePath: execFileSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).trim(),
    defaultViewport: { width: 1440, height: 900 },
    timeout: 120_000,
  });
  try {
    const page = await browser.newPage();
    page.on("pageerror", (error) => report.errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && report.errors.push(message.text()));
    // Firefox has a font of its own at a `data:` address.
    const isLocal = (url) => url.startsWith(address) || url.startsWith("data:font/");
    page.on("request", (request) => isLocal(request.url()) || report.requests.push(request.url()));
    await page.goto(address);
    const actions = actionsOn(page);
    for (const step of JSON.parse(fs.readFileSync(0, "utf8"))) {
      const [[action, argument]] = Object.entries(step);
      await actions[action](argument);
      if (action !== "ask") await painted(page);
    }
    console.log(JSON.stringify(report));
  } finally {
    await browser.close();
  }
}

main();
