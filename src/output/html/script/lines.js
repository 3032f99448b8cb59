// Draws arrows between objects. They run in the gaps between columns and above the cards, and so cross none.

import { part } from "./dom.js";

/**
 * @typedef {keyof typeof TRACKS} Sort
 * @typedef {{from: HTMLElement, to: HTMLElement, sort: Sort}} Line
 */

const sheet = part("lines", SVGSVGElement);
const viewport = part("picture", HTMLElement);
/** The gap between columns, as in the style sheet. */
const GAP = 32;
/** How far from a column each sort turns, and how far down it meets an object. None then hides another. */
const TRACKS = {
  chain: { turn: 15, drop: 11 },
  awaited: { turn: 11, drop: 7 },
  blocked: { turn: 16, drop: 15 },
  install: { turn: 24, drop: 15 },
};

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
function arrow({ from, to, sort }, origin) {
  const { turn, drop } = TRACKS[sort];
  const [source, target] = [from, to].map(columnAround);
  const [startY, endY] = [from, to].map((end) => end.getBoundingClientRect().top + drop);
  const leaves = target.left > source.left ? 1 : -1;
  const enters = target.left < source.left ? -1 : 1;
  const startX = leaves > 0 ? source.right : source.left;
  const endX = enters > 0 ? target.left : target.right;
  const turnX = endX - enters * turn;
  const laneY = source.top + (from.closest(".column")?.firstElementChild?.clientHeight ?? 0) + turn / 2;
  const skipsAColumn = Math.abs(endX - startX) > source.width;
  const corners = skipsAColumn ? `H${startX + leaves * (GAP - turn)} V${laneY} H${turnX}` : `H${turnX}`;
  const tipX = endX - enters * 6;
  return [
    [sort, `M${startX} ${startY} ${corners} V${endY} H${tipX}`],
    [`${sort} tip`, `M${tipX} ${endY - 3} l${enters * 5} 3 l${-enters * 5} 3 Z`],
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
