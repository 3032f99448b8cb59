// The address holds all that is chosen, so that links, reload and Back give the same view.

/** @import { Cluster, Item } from "./data.js" */
import { clusters, isComparison, keyOf, titleOf } from "./data.js";
import { link } from "./dom.js";

/**
 * @typedef {object} View
 * @property {"order" | "rebuild" | "changes"} tab
 * @property {Cluster} cluster
 * @property {Item} [item]
 * @property {string} [unknown] What the address names and the page does not have.
 */

/** @returns {View} */
export function currentView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [name, key] = [fields.get("cluster"), fields.get("object")];
  if (isComparison && name === null && key === null) {
    return { tab: "changes", cluster: clusters.find((own) => own.data.review.changes.length) ?? clusters[0] };
  }
  const cluster = name === null ? clusters[0] : clusters.find((own) => own.name === name);
  if (!cluster) return { tab: "order", cluster: clusters[0], unknown: `cluster ${name}` };
  if (fields.get("view") === "rebuild" && cluster.data.rebuild.length) return { tab: "rebuild", cluster };
  const item = cluster.items.find((own) => keyOf(own) === key);
  return { tab: "order", cluster, item, unknown: key && !item ? `${key} in ${cluster.name}` : undefined };
}

/** @param {View} view */
export function addressOf({ tab, cluster, item }) {
  if (tab === "changes") return "#view=changes";
  /** @param {string} text */
  const encoded = (text) => encodeURIComponent(text).replaceAll("%2F", "/");
  const rest = item ? `&object=${encoded(keyOf(item))}` : tab === "rebuild" ? "&view=rebuild" : "";
  return `#cluster=${encoded(cluster.name)}${rest}`;
}

/** @param {Item} item */
export const addressOfItem = (item) => addressOf({ tab: "order", cluster: item.cluster, item });

/** @param {Item} item */
export const linkTo = (item, text = titleOf(item)) => link(addressOfItem(item), text);
