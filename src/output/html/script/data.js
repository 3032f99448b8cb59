// The data that Rust puts into the page, and the clusters and objects that are made of it.

/**
 * @typedef {number} Text A place in `texts`.
 * @typedef {number} Place A place in the objects of a cluster.
 * @typedef {[number, [number, number][]]} Runs An object's number, and the runs of numbers that it blocks.
 * @typedef {[Place | {name: Text, isAbsent: boolean}, Text]} Wait A target and a reason.
 * @typedef {"added" | "changed" | "removed"} Fate
 * @typedef {{severity: string, code: string, message: Text, help: Text, site: Text?, object: Place?}} Finding
 *
 * @typedef {object} Why
 * @property {number} depth
 * @property {Text} place
 * @property {Text} site
 * @property {Text} failure
 * @property {number} blocks
 * @property {number?} blocksAtInstall
 * @property {Runs} outage
 * @property {Runs} outageAtInstall
 * @property {Place[]} parents
 * @property {Wait[]} startsAfter
 * @property {Text[]} skippedWaves
 * @property {[Text, Text, boolean][]} needs
 * @property {Text[]} earliestWaves
 * @property {Wait[]} readyAfter
 * @property {Text?} timeout
 *
 * @typedef {object} ClusterData
 * @property {Text} name
 * @property {Text?} summary
 * @property {{kind: string, name: Text, namespace: Text, why: Why?}[]} objects
 * @property {Place[]} chain
 * @property {Finding[]} findings
 * @property {{title: string, sentences: Text[], rows: [Text, Text][]}[]} rebuild
 * @property {Review} review
 *
 * @typedef {{changes: [Place, Fate, Text][], blockers: [Place, Text][], handovers: Text[], findings: Finding[]}} Review
 */

/**
 * @typedef {object} Item A Kustomization or a HelmRelease.
 * @property {Cluster} cluster
 * @property {Place} place
 * @property {string} kind
 * @property {string} name
 * @property {string} namespace
 * @property {string} path
 * @property {Why?} why One that the change removes has none.
 * @property {boolean} isInChain
 * @property {boolean} namesNothing Whether it waits for something that is not found.
 * @property {number} applies How many Kustomizations it applies.
 * @property {Finding[]} findings
 * @property {{fate: Fate, text: string}} [change]
 *
 * @typedef {{name: string, isRemoved: boolean, items: Item[], chain: Item[], data: ClusterData}} Cluster
 */

/** @type {{texts: string[], clusters: ClusterData[], comparedWith: Text?, caveat: Text?}} */
export const page = JSON.parse(document.getElementById("plan")?.textContent ?? "");
export const texts = page.texts;
export const isComparison = page.comparedWith !== null;
export const clusters = page.clusters.map(clusterOf);

/** @param {ClusterData} data */
function clusterOf(data) {
  /** @type {Cluster} */
  const cluster = { name: texts[data.name], isRemoved: data.summary === null, items: [], chain: [], data };
  const chain = new Set(data.chain);
  cluster.items = data.objects.map(({ kind, why, ...object }, place) => {
    const [name, namespace] = [texts[object.name], texts[object.namespace]];
    const path = namespace ? `${namespace}/${name}` : name;
    const isInChain = chain.has(place);
    const namesNothing = !!why && [why.startsAfter, why.readyAfter].some((waits) => waits.some(isForNothing));
    return { cluster, place, kind, name, namespace, path, why, isInChain, namesNothing, applies: 0, findings: [] };
  });
  for (const { kind, why } of cluster.items) {
    if (kind === "Kustomization") for (const parent of why?.parents ?? []) cluster.items[parent].applies += 1;
  }
  cluster.chain = data.chain.map((place) => cluster.items[place]);
  for (const finding of findingsOf(cluster)) {
    if (finding.object !== null) cluster.items[finding.object].findings.push(finding);
  }
  for (const [place, fate, text] of data.review.changes) cluster.items[place].change = { fate, text: texts[text] };
  return cluster;
}

/** @param {Wait} wait */
function isForNothing([target]) {
  return typeof target !== "number" && target.isAbsent;
}

/** @param {Cluster} cluster */
export function findingsOf({ data }) {
  return [...data.review.findings, ...data.findings];
}

/** @param {Item} item */
export const keyOf = (item) => `${item.kind}/${item.path}`;

/** @param {Item} item */
export const titleOf = (item) => `${item.kind} ${item.path}`;

/** @param {Cluster} cluster */
export const labelOf = (cluster) => (cluster.isRemoved ? `${cluster.name} (removed)` : cluster.name);
