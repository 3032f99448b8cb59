// The sections and rows that the details and the reports are made of.

/** @import { Cluster, Finding, Item } from "./data.js" */
/** @import { Child } from "./dom.js" */
import { linkTo } from "./address.js";
import { texts } from "./data.js";
import { element } from "./dom.js";
import { signsNamed } from "./signs.js";

/** A longer list starts closed, and is filled when it is opened. */
const MOST_ROWS_OPEN = 100;

/** @param {Child[]} children */
export const paragraph = (...children) => element("p", "", ...children);

/** @param {Child} title */
export const row = (title, note = "") => element("li", "", title, element("small", "", note));

/** @param {Item} item */
export const itemRow = (item) => row(linkTo(item));

/**
 * Gives nothing if there is nothing to show.
 * @template Entry
 * @param {string} title
 * @param {Entry[]} entries
 * @param {(entry: Entry) => HTMLElement} rowOf
 * @param {string[]} sentences
 */
export function section(title, entries, rowOf, sentences = []) {
  if (!entries.length && !sentences.length) return [];
  const list = element("ul", "");
  const summary = element("summary", "", entries.length ? `${title} (${entries.length})` : title);
  const made = element("details", "", summary, ...sentences.map((sentence) => paragraph(sentence)), list);
  const fill = () => list.childElementCount || list.append(...entries.map(rowOf));
  made.open = entries.length <= MOST_ROWS_OPEN;
  if (made.open) fill();
  else made.ontoggle = fill;
  return [made];
}

/** @param {Finding} finding */
export function findingRow({ severity, code, message, help, site }) {
  const [headline, ...notes] = texts[message].split("\n");
  const title = element("span", "", element("b", "", `${severity}[${code}] `), headline);
  return row(title, [...notes, ...(site === null ? [] : [`at ${texts[site]}`]), `help: ${texts[help]}`].join("\n"));
}

/**
 * Each leads to its object.
 * @param {Cluster} cluster
 * @param {Finding[]} findings
 */
export function findingsSection(cluster, findings) {
  return section("Findings", findings, (finding) => {
    const made = findingRow(finding);
    if (finding.object !== null) made.append(linkTo(cluster.items[finding.object]));
    return made;
  });
}

/** @param {Item} item */
export function changeRow(item) {
  const title = element("span", "", ...signsNamed(item.change?.fate ?? ""), " ", linkTo(item));
  return row(title, item.change?.text);
}
