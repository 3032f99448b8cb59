// Looks up how the objects of a cluster stand to one of them. Rust has worked out what blocks what.

/** @import { Item, Runs, Wait } from "./data.js" */
import { texts } from "./data.js";

/**
 * @typedef {{other: Item, reason: string}} Neighbour
 * @typedef {ReturnType<typeof relationsOf>} Relations
 */

/**
 * @param {Runs | undefined} failing
 * @param {Runs | undefined} other
 */
function blocks(failing, other) {
  return !!failing && !!other && failing[1].some(([start, end]) => start <= other[0] && other[0] < end);
}

/** @param {Item} item */
export const parentsOf = (item) => item.why?.parents.map((place) => item.cluster.items[place]) ?? [];

/**
 * @param {Item} item
 * @returns {Wait[]}
 */
export const waitsOf = ({ why }) => (why ? [...why.startsAfter, ...why.readyAfter] : []);

/**
 * Those that are on the page.
 * @param {Item} item
 * @param {Wait[]} waits
 */
export const targetsOf = ({ cluster }, waits) =>
  waits.flatMap(([target]) => (typeof target === "number" ? [cluster.items[target]] : []));

/** @param {Item} item */
export function relationsOf(item) {
  const { items } = item.cluster;
  const others = items.filter((other) => other !== item);
  const blocked = new Set(others.filter((other) => blocks(item.why?.outage, other.why?.outage)));
  const behind = others.filter((other) => blocks(item.why?.outageAtInstall, other.why?.outageAtInstall));
  // It also waits for the Kustomizations that apply any of these to start.
  const awaited = new Set(items.filter((other) => blocks(other.why?.outageAtInstall, item.why?.outageAtInstall)));
  for (const other of awaited) for (const parent of parentsOf(other)) awaited.add(parent);
  /** @type {Neighbour[]} */
  const waiting = [];
  for (const other of items) {
    for (const [target, reason] of waitsOf(other)) {
      if (target === item.place) waiting.push({ other, reason: texts[reason] });
    }
  }
  return {
    blocked,
    /** Those that it blocks in a new cluster only. */
    blockedAtInstall: new Set(item.why?.blocksAtInstall ? behind.filter((other) => !blocked.has(other)) : []),
    awaited,
    waiting,
    children: others.filter((other) => other.why?.parents.includes(item.place)),
  };
}
