// The cluster picker, the tabs, and the line that says what is compared.

/** @import { View } from "./address.js" */
import { addressOf, currentView } from "./address.js";
import { clusters, isComparison, keyOf, labelOf, page, texts, titleOf } from "./data.js";
import { element, link, part } from "./dom.js";

const picker = part("cluster", HTMLSelectElement);
const ALL_CLUSTERS = "all";

export function setUpHeader() {
  if (isComparison) picker.add(new Option("All clusters", ALL_CLUSTERS));
  picker.append(...clusters.map((cluster, place) => new Option(labelOf(cluster), String(place))));
  picker.hidden = clusters.length < 2;
  picker.onchange = () => {
    location.hash = addressOf(pickedView(currentView()));
  };
  if (page.comparedWith === null) return;
  const comparison = part("comparison", HTMLElement);
  comparison.append("Compared with ", element("b", "", texts[page.comparedWith]), ".");
  if (page.caveat !== null) comparison.append(`\nNote: ${texts[page.caveat]}.`);
  comparison.hidden = false;
}

/**
 * The same view of the cluster that was picked, as far as that has one.
 * @param {View} view
 * @returns {View}
 */
function pickedView(view) {
  if (picker.value === ALL_CLUSTERS) return { tab: "changes", cluster: view.cluster };
  const [cluster, key] = [clusters[Number(picker.value)], view.item && keyOf(view.item)];
  const item = cluster.items.find((own) => keyOf(own) === key);
  return { tab: view.tab === "rebuild" ? "rebuild" : "order", cluster, item };
}

/** @param {View} view */
export function showHeader({ tab, cluster, item }) {
  picker.value = tab === "changes" ? ALL_CLUSTERS : String(clusters.indexOf(cluster));
  const changes = clusters.reduce((sum, own) => sum + own.data.review.changes.length, 0);
  /** @type {[View["tab"], string, boolean][]} */
  const tabs = [
    ["changes", `Changes (${changes})`, isComparison],
    ["order", "Order", true],
    ["rebuild", "Rebuild", cluster.data.rebuild.length > 0],
  ];
  const links = tabs
    .filter(([, , exists]) => exists)
    .map(([own, title]) => {
      const made = link(addressOf({ tab: own, cluster }), title);
      if (own === tab) made.ariaCurrent = "page";
      return made;
    });
  part("tabs", HTMLElement).replaceChildren(...links);
  const subject =
    tab === "changes" ? ["Changes"] : [item && titleOf(item), tab === "rebuild" && "Rebuild", cluster.name];
  document.title = [...subject, "syncwaves plan"].filter(Boolean).join(" · ");
}
