// The words beside the picture: on a cluster, or on one object.

/** @import { Cluster, Item, Text, Wait, Why } from "./data.js" */
/** @import { Relations } from "./relations.js" */
import { addressOf, linkTo } from "./address.js";
import { findingsOf, labelOf, texts, titleOf } from "./data.js";
import { element, link } from "./dom.js";
import { changeRow, findingRow, findingsSection, itemRow, paragraph, row, section } from "./lists.js";
import { signsNamed } from "./signs.js";

const MOST_NAMES_IN_LEAD = 8;

/** @param {(Text | null)[]} places */
const sentencesAt = (places) => places.flatMap((place) => (place === null ? [] : [texts[place]]));

/**
 * The lines above the picture.
 * @param {Cluster} cluster
 */
export function leadOf({ items, chain, isRemoved }) {
  if (isRemoved) return [paragraph("The change removes this cluster, with all its objects.")];
  if (!chain.length && items.every(({ why }) => !why || why.depth === 1)) {
    return [paragraph("No object here has a dependency to wait for, so Flux starts them all at once.")];
  }
  const direction = paragraph("Flux works from left to right. An arrow leads from an object to one that waits for it.");
  if (!chain.length) return [direction];
  return [direction, paragraph(...signsNamed("chain"), element("b", "", " The longest chain: "), ...inOneLine(chain))];
}

/** @param {Item[]} chain */
function inOneLine(chain) {
  // A Kustomization mostly has the name of its release.
  const distinct = chain.filter((item, position) => item.name !== chain[position - 1]?.name);
  const links = distinct.map((item) => linkTo(item, item.name));
  const isLong = links.length > MOST_NAMES_IN_LEAD;
  const shown = isLong ? [...links.slice(0, MOST_NAMES_IN_LEAD - 2), "…", ...links.slice(-1)] : links;
  return shown.flatMap((name) => [" → ", name]).slice(1);
}

/** @param {Cluster} cluster */
export function overviewOf(cluster) {
  const changed = cluster.items.filter((item) => item.change);
  /** @param {Item} item */
  const stepRow = (item) => row(linkTo(item), `starts at depth ${item.why?.depth}`);
  return [
    element("h2", "", labelOf(cluster)),
    ...sentencesAt([cluster.data.summary]).map((sentence) => paragraph(sentence)),
    paragraph("Choose an object to see what it waits for, and what its failure blocks."),
    ...section("Changes", changed, changeRow),
    ...section("The longest chain", cluster.chain, stepRow),
    ...findingsSection(cluster, findingsOf(cluster)),
  ];
}

/**
 * @param {Item} item
 * @param {Relations} relations
 */
export function descriptionOf(item, relations) {
  const { cluster, why, change } = item;
  const namesakes = cluster.items.filter((other) => other !== item && other.name === item.name);
  return [
    link(addressOf({ tab: "order", cluster }), "← Back to the overview"),
    element("h2", "", titleOf(item)),
    ...(why ? [paragraph(texts[why.place], element("small", "", texts[why.site])), paragraph(texts[why.failure])] : []),
    ...(change
      ? [paragraph(...signsNamed(change.fate), element("b", "", ` It is ${change.fate}.`), `\n${change.text}`)]
      : []),
    ...section("Findings", item.findings, findingRow),
    ...(why ? [...before(cluster, why), ...after(why, relations)] : []),
    ...section("Others of this name", namesakes, itemRow),
  ];
}

/**
 * @param {Cluster} cluster
 * @param {Why} why
 */
function before({ items }, why) {
  /** @param {Wait | number} wait A number is a parent. */
  const waitRow = (wait) => {
    if (typeof wait === "number") return row(linkTo(items[wait]), "applies it");
    const [target, reason] = wait;
    if (typeof target === "number") return row(linkTo(items[target]), texts[reason]);
    const signs = target.isAbsent ? [...signsNamed("absent"), " "] : [];
    return row(element("span", "", ...signs, texts[target.name]), texts[reason]);
  };
  /** @param {Why["needs"][number]} need */
  const needRow = ([need, provider, isOpen]) =>
    row(element("span", "", ...(isOpen ? [...signsNamed("need"), " "] : []), texts[need]), texts[provider]);
  const waits = [...why.parents, ...why.startsAfter];
  return [
    ...(waits.length ? [] : [paragraph("It starts after nothing.")]),
    ...section("It starts after", waits, waitRow, sentencesAt(why.skippedWaves)),
    ...section("It needs", why.needs, needRow, sentencesAt(why.earliestWaves)),
    ...section("It is ready after", why.readyAfter, waitRow, sentencesAt([why.timeout])),
  ];
}

/**
 * @param {Why} why
 * @param {Relations} relations
 */
function after(why, { blocked, blockedAtInstall, waiting, children }) {
  /** @type {(title: string, shown: Set<Item>, total: number) => HTMLElement[]} */
  const outage = (title, shown, total) => {
    const rest = total > shown.size ? [`This page leaves out ${total - shown.size} more.`] : [];
    return section(title, [...shown], itemRow, rest);
  };
  return [
    ...outage("Its failure blocks in a running cluster", blocked, why.blocks),
    ...outage("In a new cluster it also blocks", blockedAtInstall, (why.blocksAtInstall ?? 0) - why.blocks),
    ...section("It is waited for by", waiting, ({ other, reason }) => row(linkTo(other), reason)),
    ...section("It applies", children, itemRow),
  ];
}
