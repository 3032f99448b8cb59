// Finds objects in all clusters, the removed ones too.

/** @import { Cluster, Item } from "./data.js" */
import { linkTo } from "./address.js";
import { clusters, labelOf } from "./data.js";
import { count, element } from "./dom.js";
import { paragraph, row, section } from "./lists.js";

const KINDS = new Map([
  ["helmrelease", "HelmRelease"],
  ["hr", "HelmRelease"],
  ["kustomization", "Kustomization"],
  ["ks", "Kustomization"],
]);

/**
 * Those with just that name come first, and among equals those of the cluster in view.
 * @param {string} query Part of `namespace/name`, after a kind if there is one.
 * @param {Cluster} current
 */
export function matchesOf(query, current) {
  const words = query
    .trim()
    .toLowerCase()
    .split(/[\s/]+/);
  const kind = words.length > 1 ? KINDS.get(words[0]) : undefined;
  const wanted = words.slice(kind ? 1 : 0).join("/");
  /** @param {Item} item */
  const isExact = (item) => [item.name, item.path].some((own) => own.toLowerCase() === wanted);
  /** @param {Item} item */
  const fits = (item) => (!kind || item.kind === kind) && item.path.toLowerCase().includes(wanted);
  const inOrder = [current, ...clusters.filter((cluster) => cluster !== current)];
  const all = inOrder.flatMap((cluster) => cluster.items.filter(fits));
  const exact = all.filter(isExact);
  // With its kind, a whole name means that object and no longer one.
  return kind && exact.length ? exact : [...exact, ...all.filter((item) => !isExact(item))];
}

/** @param {Item[]} matches */
export function resultsOf(matches) {
  /** @param {Item} item */
  const resultRow = (item) => row(linkTo(item), item.change?.fate);
  return [
    element("h2", "", `${count(matches.length, "object")} found`),
    paragraph(matches.length ? "Enter chooses the first, and ↓ goes to the list." : "Try a part of the name."),
    ...[...Map.groupBy(matches, (item) => item.cluster)].flatMap(([cluster, items]) =>
      section(labelOf(cluster), items, resultRow),
    ),
  ];
}
