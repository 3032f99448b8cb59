// Shows the view that the address names, and answers the keyboard and the mouse.

/** @import { View } from "./address.js" */
import { addressOf, addressOfItem, currentView } from "./address.js";
import { clusters } from "./data.js";
import { descriptionOf, leadOf, overviewOf } from "./details.js";
import { element, part } from "./dom.js";
import { ignoreSecondClicks } from "./double-click.js";
import { setUpHeader, showHeader } from "./header.js";
import { focusOn, lightChain, lightChoice, lightMatches } from "./picture.js";
import { relationsOf } from "./relations.js";
import { changesReport, rebuildReport } from "./reports.js";
import { matchesOf, resultsOf } from "./search.js";

const [order, report, details] = ["order", "report", "details"].map((id) => part(id, HTMLElement));
const search = part("search", HTMLInputElement);

/**
 * @param {HTMLElement} pane
 * @param {Node[]} content A pane without any is hidden.
 */
function fill(pane, content) {
  pane.hidden = !content.length;
  pane.replaceChildren(...content);
  pane.scrollTop = 0;
}

/** @param {View} view */
function show({ tab, cluster, item, unknown }) {
  const matches = search.value.trim() ? matchesOf(search.value, cluster) : undefined;
  order.hidden = tab !== "order";
  fill(report, tab === "order" ? [] : tab === "changes" ? changesReport() : rebuildReport(cluster));
  fill(part("lead", HTMLElement), leadOf(cluster));
  if (matches || tab !== "order") {
    fill(details, matches ? resultsOf(matches) : []);
    if (matches && tab === "order") lightMatches(cluster, matches);
  } else if (item) {
    const relations = relationsOf(item);
    fill(details, descriptionOf(item, relations));
    lightChoice(item, relations);
  } else {
    const notice = unknown ? [element("p", "notice", `This page has no ${unknown}.`)] : [];
    fill(details, [...notice, ...overviewOf(cluster)]);
    lightChain(cluster);
  }
}

function followAddress() {
  const view = currentView();
  const isPicking = document.activeElement instanceof HTMLSelectElement;
  search.value = "";
  showHeader(view);
  show(view);
  if (view.item && !isPicking) focusOn(view.item);
}

/** @param {string} address */
function goTo(address) {
  if (address !== location.hash) location.hash = address;
  else followAddress();
}

/** @param {KeyboardEvent} event */
function answerKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const view = currentView();
  const isSearching = event.target === search;
  if (event.key === "Escape") {
    if (search.value || !view.item) followAddress();
    else goTo(addressOf({ ...view, item: undefined }));
  } else if (isSearching && event.key === "Enter" && search.value.trim()) {
    const [first] = matchesOf(search.value, view.cluster);
    if (first) goTo(addressOfItem(first));
  } else if (isSearching && event.key === "ArrowDown") {
    details.querySelector("a")?.focus();
  } else if (!isSearching && event.key === "/") {
    search.focus();
    search.select();
  } else if (!isSearching && event.key === "d") {
    (details.hidden ? report : details).focus();
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * A link to the view that is open changes no address, and still ends a search.
 * @param {MouseEvent} event
 */
function answerClick({ target, defaultPrevented }) {
  const clicked = target instanceof Element ? target.closest("a") : null;
  if (!defaultPrevented && clicked?.hash === location.hash) followAddress();
}

if (clusters.length) {
  setUpHeader();
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", answerKey);
  addEventListener("click", answerClick);
  ignoreSecondClicks();
  search.oninput = () => show(currentView());
  followAddress();
} else {
  order.hidden = details.hidden = true;
  fill(report, [element("h2", "", "The input has no Kustomization and no HelmRelease")]);
}
