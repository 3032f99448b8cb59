// The signs on objects, and the legend that explains and counts them.

/** @import { Cluster, Item } from "./data.js" */
import { element, part } from "./dom.js";

/**
 * @typedef {"" | "chain" | "chosen" | "awaited" | "blocked" | "install" | "match" | "idle"} Role
 * @typedef {{name: string, symbol: string, meaning: string}} Sign
 */

/** @type {(Sign & {fits: (item: Item) => unknown})[]} */
const SIGNS = [
  { name: "Kustomization", symbol: "K", meaning: "Kustomization", fits: (item) => item.kind === "Kustomization" },
  { name: "HelmRelease", symbol: "H", meaning: "HelmRelease", fits: (item) => item.kind === "HelmRelease" },
  { name: "chain", symbol: "◆", meaning: "on the longest chain", fits: (item) => item.isInChain },
  { name: "finding", symbol: "!", meaning: "has a finding", fits: (item) => item.findings.length },
  { name: "absent", symbol: "∅", meaning: "waits for something that is not found", fits: (item) => item.namesNothing },
  {
    name: "need",
    symbol: "?",
    meaning: "needs something that nothing puts first",
    fits: (item) => item.why?.needs.some(([, , isOpen]) => isOpen),
  },
  { name: "added", symbol: "+", meaning: "added", fits: (item) => item.change?.fate === "added" },
  { name: "changed", symbol: "Δ", meaning: "changed", fits: (item) => item.change?.fate === "changed" },
  { name: "removed", symbol: "−", meaning: "removed", fits: (item) => item.change?.fate === "removed" },
];

/** The style sheet puts these on the objects that have the role of that name. */
const ROLE_SIGNS = [
  { name: "awaited", symbol: "←", meaning: "it waits for" },
  { name: "blocked", symbol: "→", meaning: "blocked if it fails" },
  { name: "install", symbol: "⇢", meaning: "blocked in a new cluster only" },
];

/** @param {Sign} sign */
function drawn({ name, symbol, meaning }) {
  const made = element("span", `sign ${name}`, symbol);
  made.role = "img";
  made.ariaLabel = made.title = meaning;
  return made;
}

/**
 * The sign of its kind is first.
 * @param {Item} item
 */
export const signsOf = (item) => SIGNS.filter((sign) => sign.fits(item)).map(drawn);

/** @param {string} name */
export const signsNamed = (name) => SIGNS.filter((sign) => sign.name === name).map(drawn);

/**
 * @param {Cluster} cluster
 * @param {Role[]} roles
 */
export function showLegend({ items }, roles) {
  const counted = [
    ...ROLE_SIGNS.map((sign) => ({ sign, total: roles.filter((role) => role === sign.name).length })),
    ...SIGNS.map((sign) => ({ sign, total: items.filter(sign.fits).length })),
  ];
  const inUse = counted.filter(({ total }) => total);
  const entries = inUse.map(({ sign, total }) => element("li", "", drawn(sign), ` ${sign.meaning} (${total})`));
  if (items.some((item) => item.why?.blocks))
    entries.push(element("li", "", "“blocks 2”: its failure holds up 2 objects"));
  part("legend", HTMLElement).replaceChildren(...entries);
}
