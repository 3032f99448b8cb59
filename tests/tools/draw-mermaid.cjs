// Draws the chart on stdin with the given mermaid.min.js, and prints the text of each box.
const fs = require("node:fs");
const { JSDOM } = require("jsdom");

const { window } = new JSDOM("", { runScripts: "dangerously" });
window.structuredClone = structuredClone;
// jsdom lays nothing out, and the sizes do not matter here.
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 10, height: 10 });
const script = window.document.createElement("script");
script.textContent = fs.readFileSync(process.argv[2], "utf8");
window.document.head.append(script);

window.mermaid.render("chart", fs.readFileSync(0, "utf8")).then(({ svg }) => {
  for (const box of JSDOM.fragment(svg).querySelectorAll(".node")) console.log(box.textContent);
});
