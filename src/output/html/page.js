// Draws the data of mod.rs. Every name goes into the page as a text node, and never as markup.
const { texts, clusters } = JSON.parse(document.getElementById("plan").textContent);
const [picker, search, matches, columns, details] = ["cluster", "search", "matches", "columns", "details"].map(
  (id) => document.getElementById(id),
);

let cluster;
let chosen = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function pathOf({ namespace, name }) {
  return texts[namespace] ? `${texts[namespace]}/${texts[name]}` : texts[name];
}

// Turns the places by which objects name each other into the objects, and adds the ways back.
function linked(data) {
  const objects = data.objects.map((own) => ({ ...own, children: [], dependents: [], checkers: [], findings: [] }));
  const resolved = (waits) => waits.map(([place, reason]) => ({ other: objects[place], reason: texts[reason] }));
  for (const object of objects) {
    object.parents = object.parents.map((place) => objects[place]);
    object.dependsOn = resolved(object.dependsOn);
    object.checks = resolved(object.checks);
    for (const parent of object.parents) parent.children.push(object);
    for (const { other, reason } of object.dependsOn) other.dependents.push({ other: object, reason });
    for (const { other, reason } of object.checks) other.checkers.push({ other: object, reason });
  }
  for (const object of objects) object.applies = object.children.filter((own) => own.kind === "Kustomization").length;
  for (const finding of data.findings) objects[finding.object]?.findings.push(finding);
  return { ...data, objects, chain: data.chain.map((place) => objects[place]) };
}

// Each object starts, and then turns ready. Gives those with an event that the steps lead to.
function reached(object, event, steps) {
  const seen = { start: new Set(), ready: new Set() };
  const pending = [[event, object]];
  while (pending.length) {
    const [next, own] = pending.pop();
    if (!seen[next].has(own)) {
      seen[next].add(own);
      for (const step of steps[next](own)) pending.push(step);
    }
  }
  return new Set([...seen.start, ...seen.ready]);
}

const at = (event, waits) => waits.map((wait) => [event, wait.other ?? wait]);

function awaitedBy(object) {
  return reached(object, "ready", {
    start: (own) => [...at("ready", own.dependsOn), ...at("start", own.parents)],
    ready: (own) => [["start", own], ...at("ready", own.checks)],
  });
}

function blockedBy(object) {
  return reached(object, "ready", {
    start: (own) => [["ready", own], ...at("start", own.children)],
    ready: (own) => [...at("start", own.dependents), ...at("ready", own.checkers)],
  });
}

function sign(className, symbol, meaning) {
  const made = element("span", `sign ${className}`, symbol);
  made.setAttribute("role", "img");
  made.ariaLabel = made.title = meaning;
  return made;
}

function buttonFor(object, isInChain, isNamesake) {
  const name = element("span", "name", texts[object.name]);
  if (isNamesake) name.append(element("small", "", texts[object.namespace]));
  if (object.applies) name.append(element("small", "", `applies ${object.applies}`));
  const button = element("button", "object", sign(object.kind, object.kind[0], object.kind), name);
  if (isInChain) button.append(sign("chain", "◆", "in the longest chain"));
  if (object.findings.length) button.append(sign("finding", "!", "has a finding"));
  if (object.needs.some(([, , isOpen]) => isOpen)) button.append(sign("need", "?", "has an unordered need"));
  if (object.changes.length) button.append(sign("change", "Δ", "changed"));
  button.title = `${object.kind} ${pathOf(object)}`;
  button.onclick = () => (object === chosen ? choose(null) : goTo(object));
  return button;
}

// A release lies in the card of its Kustomization, which goes on in a later column if it has to.
// Those that apply other Kustomizations come first.
function columnOf(depth, objects) {
  const ownerOf = (object) => (object.kind === "HelmRelease" && object.parents[0]) || object;
  const inOrder = ([a], [b]) => b.applies - a.applies || texts[a.name].localeCompare(texts[b.name]);
  const cards = [...Map.groupBy(objects, ownerOf)].sort(inOrder).map(([owner, members]) => {
    const head = members.includes(owner) ? owner.button : element("div", "continued", `in ${texts[owner.name]}`);
    return element("div", "card", head, ...members.filter((own) => own !== owner).map((own) => own.button));
  });
  const heading = element("h2", "", `Depth ${depth}`, element("small", "", objects.length));
  return element("section", "column", heading, element("div", "cards", ...cards));
}

function draw(data) {
  cluster = linked(data);
  const chain = new Set(cluster.chain);
  const keyOf = (object) => `${object.kind} ${object.name}`;
  const namesakes = Map.groupBy(cluster.objects, keyOf);
  for (const object of cluster.objects) {
    object.button = buttonFor(object, chain.has(object), namesakes.get(keyOf(object)).length > 1);
  }
  const byDepth = [...Map.groupBy(cluster.objects, (object) => object.depth)].sort(([a], [b]) => a - b);
  columns.replaceChildren(...byDepth.map(([depth, objects]) => columnOf(depth, objects)));
  choose(null);
}

function light(roleOf) {
  for (const object of cluster.objects) {
    const role = roleOf(object);
    if (object.button.dataset.role !== role) object.button.dataset.role = role;
  }
  // What is lit moves to the top of its column.
  for (const cards of columns.querySelectorAll(".cards")) cards.scrollTop = 0;
}

function link(object) {
  const button = element("button", "", `${object.kind} ${pathOf(object)}`);
  button.onclick = () => goTo(object);
  return button;
}

const row = (title, note) => element("li", "", title, element("small", "", note ?? ""));
const waitRows = (waits) => waits.map(({ other, reason }) => row(link(other), reason));

function section(title, rows) {
  return rows.length ? [element("h3", "", title), element("ul", "", ...rows)] : [];
}

function findingRow({ severity, code, message, help, object }) {
  const [headline, ...notes] = texts[message].split("\n");
  const title = element("span", "", element("b", "", `${severity}[${code}] `), headline);
  const made = row(title, [...notes, `help: ${texts[help]}`].join("\n"));
  if (!chosen && object !== null) made.append(link(cluster.objects[object]));
  return made;
}

function overview() {
  return [
    element("h2", "", texts[cluster.name]),
    element("p", "", texts[cluster.summary]),
    element("p", "", "Choose an object to see what it waits for, and what its failure blocks."),
    ...section("The change takes away", cluster.removed.map((line) => row(texts[line]))),
    ...section("Changed", cluster.objects.filter((own) => own.changes.length).map((own) => row(link(own)))),
    ...section("The longest chain", cluster.chain.map((own) => row(link(own)))),
    ...section("Findings", cluster.findings.map(findingRow)),
  ];
}

function description(object) {
  const parents = object.parents.map((other) => ({ other, reason: "applies it" }));
  const needRow = ([need, provider, isOpen]) => row(`${isOpen ? "? " : ""}${texts[need]}`, texts[provider]);
  return [
    element("h2", "", `${object.kind} ${pathOf(object)}`),
    element("p", "", texts[object.place], element("small", "", texts[object.site])),
    element("p", "", texts[object.failure]),
    ...section("Changed", object.changes.map((line) => row(texts[line]))),
    ...section("Findings", object.findings.map(findingRow)),
    ...section("It starts after", waitRows([...parents, ...object.dependsOn])),
    ...section("It is ready after", waitRows(object.checks)),
    ...section("It also waits for", object.notShown.map(([name, reason]) => row(texts[name], texts[reason]))),
    ...section("It needs", object.needs.map(needRow)),
    ...section("It applies", object.children.map((own) => row(link(own)))),
    ...section("It is waited for by", waitRows([...object.dependents, ...object.checkers])),
  ];
}

function choose(object) {
  chosen = object;
  matches.value = "";
  details.replaceChildren(...(object ? description(object) : overview()));
  details.scrollTop = 0;
  if (!object) return light(() => "");
  const [awaited, blocked] = [awaitedBy(object), blockedBy(object)];
  light((own) => {
    if (own === object) return "chosen";
    if (blocked.has(own)) return "blocked";
    return awaited.has(own) ? "awaited" : "idle";
  });
}

function goTo(object) {
  choose(object);
  object.button.focus();
  object.button.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// One with just that name comes first.
function found() {
  const words = search.value.trim().toLowerCase();
  const all = cluster.objects.filter((own) => words && `${own.kind} ${pathOf(own)}`.toLowerCase().includes(words));
  return all.sort((a, b) => (texts[b.name] === words) - (texts[a.name] === words));
}

search.oninput = () => {
  choose(null);
  if (!search.value.trim()) return;
  const all = new Set(found());
  matches.value = `${all.size} found${all.size ? "; Enter chooses the first" : ""}`;
  light((own) => (all.has(own) ? "match" : "idle"));
  [...all][0]?.button.scrollIntoView({ block: "nearest", inline: "nearest" });
};

document.onkeydown = (event) => {
  if (event.key === "Escape") {
    search.value = "";
    choose(null);
  } else if (event.target === search && event.key === "Enter" && found().length) {
    event.preventDefault();
    goTo(found()[0]);
  } else if (event.target !== search && event.key === "/") {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.target !== search && event.key === "d" && !event.ctrlKey && !event.metaKey) {
    details.focus();
  }
};

picker.append(...clusters.map((own) => element("option", "", texts[own.name])));
picker.hidden = clusters.length < 2;
picker.onchange = () => draw(clusters[picker.selectedIndex]);
if (clusters.length) draw(clusters[0]);
