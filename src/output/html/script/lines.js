// Draws arrows between objects. They run in the gaps between columns and above the cards, and so cross none.

import { part } from "./dom.js";

/** @typedef {{from: HTMLElement, to: HTMLElement, className: string}} Line */

const sheet = part("lines", SVGSVGElement);
const viewport = part("picture", HTMLElement);
/** How far from the column that it leads to a line turns, by its class. No two sorts then overlap. */
const TURNS = new Map([
  ["awaited", 12],
  ["blocked", 18],
  ["install", 23],
]);

/** @type {Line[]} */
let shownLines = [];
let frame = 0;

/** @param {Line[]} lines */
export function showLines(lines) {
  shownLines = lines;
  drawLines();
}

/** @param {Element} end */
const columnAround = (end) => (end.closest(".column") ?? end).getBoundingClientRect();

// To measure an object has its column laid out, so only the lines near the screen are drawn.
function drawLines() {
  const { left, right } = viewport.getBoundingClientRect();
  const origin = sheet.getBoundingClientRect();
  const inView = shownLines.filter((line) => {
    const [from, to] = [line.from, line.to].map(columnAround);
    return Math.max(from.right, to.right) > left && Math.min(from.left, to.left) < right;
  });
  sheet.replaceChildren(...inView.flatMap((line) => arrow(line, origin)));
}

/**
 * @param {Line} line
 * @param {DOMRect} origin
 */
function arrow({ from, to, className }, origin) {
  const [source, target] = [from, to].map(columnAround);
  const [startY, endY] = [from, to].map((end) => end.getBoundingClientRect().top + 11);
  const turn = TURNS.get(className) ?? 15;
  const leaves = target.left > source.left ? 1 : -1;
  const enters = target.left < source.left ? -1 : 1;
  const startX = leaves > 0 ? source.right : source.left;
  const endX = enters > 0 ? target.left : target.right;
  const turnX = endX - enters * turn;
  const laneY = source.top + (from.closest(".column")?.firstElementChild?.clientHeight ?? 0) + turn / 2;
  const skipsAColumn = Math.abs(endX - startX) > source.width;
  const corners = skipsAColumn ? `H${startX + leaves * (32 - turn)} V${laneY} H${turnX}` : `H${turnX}`;
  const tipX = endX - enters * 6;
  return [
    [className, `M${startX} ${startY} ${corners} V${endY} H${tipX}`],
    [`${className} tip`, `M${tipX} ${endY - 3} l${enters * 5} 3 l${-enters * 5} 3 Z`],
  ].map(([classes, way]) => {
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute("class", classes);
    path.setAttribute("d", way);
    path.setAttribute("transform", `translate(${-origin.left} ${-origin.top})`);
    return path;
  });
}

function redrawLines() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(drawLines);
}

viewport.addEventListener("scroll", redrawLines);
new ResizeObserver(redrawLines).observe(viewport);
