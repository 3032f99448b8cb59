// The two views that are text: the changes of all clusters, and the report on rebuilding one.

/** @import { Cluster } from "./data.js" */
import { addressOf, linkTo } from "./address.js";
import { clusters, labelOf, texts } from "./data.js";
import { element, link } from "./dom.js";
import { changeRow, findingsSection, paragraph, row, section } from "./lists.js";

const FATES = { removed: "Removed", added: "Added", changed: "Changed" };

/** @param {Cluster} cluster */
function changesOf(cluster) {
  const { items, data } = cluster;
  const byFate = Map.groupBy(items, (item) => String(item.change?.fate));
  return [
    ...findingsSection(cluster, data.review.findings),
    ...section("Pruned or handed over", data.review.handovers, (text) => row(texts[text])),
    ...Object.entries(FATES).flatMap(([fate, title]) => section(title, byFate.get(fate) ?? [], changeRow)),
    ...section("A failure now blocks more", data.review.blockers, ([place, text]) =>
      row(linkTo(items[place]), texts[text]),
    ),
  ];
}

export function changesReport() {
  const all = clusters.map((cluster) => ({ cluster, sections: changesOf(cluster) }));
  const changed = all.filter(({ sections }) => sections.length);
  const unchanged = all.filter(({ sections }) => !sections.length).map(({ cluster }) => cluster.name);
  if (!changed.length) return [element("h2", "", "The plan is unchanged")];
  return [
    ...changed.flatMap(({ cluster, sections }) => [
      element("h2", "", link(addressOf({ tab: "order", cluster }), labelOf(cluster))),
      ...sections,
    ]),
    ...(unchanged.length ? [element("h2", "", "Unchanged"), paragraph(unchanged.join("\n"))] : []),
  ];
}

/** @param {Cluster} cluster */
export function rebuildReport({ name, data }) {
  return [
    element("h2", "", `Rebuilding ${name}`),
    paragraph("This is what a new, empty cluster has to be given, and how it then comes up."),
    ...data.rebuild.flatMap(({ title, rows, sentences }) => {
      const words = sentences.map((sentence) => texts[sentence]);
      return section(title, rows, ([what, why]) => row(texts[what], texts[why]), words);
    }),
  ];
}
