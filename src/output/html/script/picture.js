// The columns of cards: what starts first is on the left.

/** @import { Cluster, Item } from "./data.js" */
/** @import { Sort } from "./lines.js" */
/** @import { Relations } from "./relations.js" */
/** @import { Role } from "./signs.js" */
import { addressOfItem } from "./address.js";
import { titleOf } from "./data.js";
import { count, element, link, part } from "./dom.js";
import { showLines } from "./lines.js";
import { parentsOf, targetsOf, waitsOf } from "./relations.js";
import { showLegend, signsOf } from "./signs.js";

/**
 * @typedef {[Item, Item, Sort]} Arrow
 * @typedef {{node: HTMLElement, members: Item[]}} Card
 * @typedef {{cluster: Cluster, nodes: HTMLElement[], columns: {list: HTMLElement, cards: Card[]}[]}} Picture
 */

/** The column of the objects that a change removes, which have no depth. */
const REMOVED = 0;
/** @type {Role[]} */
const TOP_TO_BOTTOM = ["chosen", "match", "chain", "blocked", "awaited", "install", "", "idle"];

/** @type {Picture | undefined} */
let picture;

/**
 * @param {Item} item
 * @param {boolean} hasNamesake
 */
function nodeOf(item, hasNamesake) {
  const name = element("span", "name", item.name);
  const notes = [
    hasNamesake && item.namespace,
    item.applies && `applies ${item.applies}`,
    item.why?.blocks && `blocks ${item.why.blocks}`,
  ].filter(Boolean);
  if (notes.length) name.append(element("small", "", notes.join(", ")));
  const [kind, ...signs] = signsOf(item);
  const node = link(addressOfItem(item), kind, name, ...signs);
  node.className = "object";
  node.title = titleOf(item);
  return node;
}

/**
 * A release lies in the card of its Kustomization, which goes on in a later column if it has to.
 * Those that apply or block most come first.
 * @param {Item[]} items
 * @param {HTMLElement[]} nodes
 * @returns {Card[]}
 */
function cardsOf(items, nodes) {
  const byOwner = Map.groupBy(items, (item) => (item.kind === "HelmRelease" && parentsOf(item)[0]) || item);
  const cards = [...byOwner].map(([owner, members]) => {
    const head = members.includes(owner) ? nodes[owner.place] : element("div", "continued", `in ${owner.name}`);
    const rest = members.filter((own) => own !== owner).map((own) => nodes[own.place]);
    const weight = Math.max(...members.map(({ why, applies }) => applies + (why?.blocksAtInstall ?? why?.blocks ?? 0)));
    return { node: element("div", "card", head, ...rest), members, weight, name: owner.name };
  });
  return cards.sort((a, b) => b.weight - a.weight || (a.name < b.name ? -1 : 1));
}

/**
 * @param {number} depth
 * @param {number} total
 */
function headingOf(depth, total) {
  /** @type {(title: string, meaning: string) => HTMLElement} */
  const heading = (title, meaning) => element("h2", "", title, element("small", "", count(total, "object") + meaning));
  if (depth === REMOVED) return heading("Removed", " that the change takes away");
  if (depth === 1) return heading("Depth 1: starts first", " with no dependency to wait for");
  return heading(`Depth ${depth}`, `, once something at depth ${depth - 1} is ready`);
}

/**
 * @param {Cluster} cluster
 * @returns {Picture}
 */
function drawPicture(cluster) {
  const namesakes = Map.groupBy(cluster.items, (item) => `${item.kind} ${item.name}`);
  const nodes = cluster.items.map((item) => nodeOf(item, namesakes.get(`${item.kind} ${item.name}`)?.length !== 1));
  const byDepth = [...Map.groupBy(cluster.items, (item) => item.why?.depth ?? REMOVED)].sort(([a], [b]) => a - b);
  const columns = byDepth.map(([depth, items]) => {
    const list = element("div", "cards");
    return {
      node: element("section", "column", headingOf(depth, items.length), list),
      list,
      cards: cardsOf(items, nodes),
    };
  });
  part("columns", HTMLElement).replaceChildren(...columns.map((column) => column.node));
  return { cluster, nodes, columns };
}

/**
 * Gives each object its role, and moves those that matter to the top of their columns.
 * @param {Cluster} cluster
 * @param {(item: Item) => Role} roleOf
 * @param {Arrow[]} arrows
 * @param {Item} [centre]
 */
function light(cluster, roleOf, arrows, centre) {
  if (picture?.cluster !== cluster) picture = drawPicture(cluster);
  const { nodes, columns } = picture;
  const roles = cluster.items.map(roleOf);
  nodes.forEach((node, place) => {
    if (node.dataset.role !== roles[place]) node.dataset.role = roles[place];
  });
  const joined = new Set(arrows.flatMap((arrow) => arrow.slice(0, 2)));
  /** @param {Item} item */
  const rankOf = (item) => TOP_TO_BOTTOM.indexOf(roles[item.place]) + (joined.has(item) ? 0 : TOP_TO_BOTTOM.length);
  for (const { list, cards } of columns) {
    const ranked = cards.map(({ node, members }) => ({ node, rank: Math.min(...members.map(rankOf)) }));
    const inOrder = ranked.sort((a, b) => a.rank - b.rank).map(({ node }) => node);
    if (inOrder.some((node, position) => node !== list.children[position])) list.replaceChildren(...inOrder);
  }
  showLegend(cluster, roles);
  scrollPictureTo(centre && nodes[centre.place]);
  showLines(arrows.map(([from, to, sort]) => ({ from: nodes[from.place], to: nodes[to.place], sort })));
}

/** @param {HTMLElement} [node] */
function scrollPictureTo(node) {
  const view = part("picture", HTMLElement);
  view.scrollTo(node ? view.scrollLeft : 0, 0);
  const [inner, outer] = [node?.closest(".column"), view].map((own) => own?.getBoundingClientRect());
  if (inner && outer && (inner.left < outer.left || inner.right > outer.right)) {
    view.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
  node?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {Cluster} cluster */
export function lightChain(cluster) {
  /** @type {Arrow[]} */
  const arrows = cluster.chain.slice(1).map((item, position) => [cluster.chain[position], item, "chain"]);
  light(cluster, (item) => (item.isInChain ? "chain" : ""), arrows);
}

/**
 * @param {Item} chosen
 * @param {Relations} relations
 */
export function lightChoice(chosen, { blocked, blockedAtInstall, awaited, waiting }) {
  /** @type {(item: Item) => Role} */
  const roleOf = (item) => {
    if (item === chosen) return "chosen";
    if (blocked.has(item)) return "blocked";
    if (blockedAtInstall.has(item)) return "install";
    return awaited.has(item) ? "awaited" : "idle";
  };
  /** @type {Arrow[]} */
  const arrows = [];
  for (const other of new Set([...parentsOf(chosen), ...targetsOf(chosen, waitsOf(chosen))])) {
    arrows.push([other, chosen, "awaited"]);
  }
  // A release mostly waits through its Kustomization.
  for (const parent of parentsOf(chosen)) {
    for (const other of targetsOf(parent, parent.why?.startsAfter ?? [])) arrows.push([other, parent, "awaited"]);
  }
  for (const other of new Set(waiting.map((wait) => wait.other))) {
    arrows.push([chosen, other, blocked.has(other) ? "blocked" : "install"]);
  }
  const betweenTwo = arrows.filter(([from, to]) => from !== to);
  light(chosen.cluster, roleOf, betweenTwo, chosen);
}

/**
 * @param {Cluster} cluster
 * @param {Item[]} matches
 */
export function lightMatches(cluster, matches) {
  const found = new Set(matches);
  const first = matches.find((item) => item.cluster === cluster);
  light(cluster, (item) => (found.has(item) ? "match" : "idle"), [], first);
}

/** @param {Item} item */
export function focusOn(item) {
  picture?.nodes[item.place].focus({ preventScroll: true });
}
