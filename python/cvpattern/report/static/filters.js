// Which patterns and images pass the toolbar's filters, and in what order.
"use strict";

const FILTERS = ["name", "folder", "kind", "verdict", "size", "score", "status", "sort"];
const TABS = [...byId("tabs").children].map((button) => button.dataset.tab);
const GROUPS = {
  object: "Objects",
  overlay: "Overlays",
  template: "Templates",
  text: "Text",
  dismissed: "Dismissed",
};
const VERDICT_FILTERS = {
  open: isOpen,
  confirmed: (pattern) => decisionOf(pattern).verdict === "confirmed",
  dismissed: isDismissed,
  standing: (pattern) => !isDismissed(pattern),
  grown: hasGrown,
  noted: (pattern) => decisionOf(pattern).note !== "",
};
const SORT_KEYS = {
  "": ({ score, index }) => (report.searched ? -index : score), // a query's own pattern is first
  count: ({ instances }) => instances.length,
  size: ({ size }) => size,
};
// The value of each filter, and `tab`. `key` is the name as images' keys spell it.
const filters = { state: null };

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
for (const image of images) image.key = folded(image.name);

const isLocated = ({ key, name }) => key.includes(filters.key) && name.startsWith(filters.folder);
const isWanted = (image) => Boolean(filters.key || filters.folder) && isLocated(image);
const groupOf = (pattern) => (isDismissed(pattern) ? "dismissed" : pattern.kind);

/** Whether a pattern passes the filters that are not about files. */
function qualifies(pattern) {
  const { kind, verdict, size, score } = filters;
  const [least, most] = size ? size.split("-").map((each) => each / 100) : [0, 1];
  return (
    (!kind || pattern.kind === kind) &&
    (!verdict || VERDICT_FILTERS[verdict](pattern)) &&
    pattern.size >= least &&
    (pattern.size < most || most === 1) &&
    (score === "" || pattern.score >= Number(score))
  );
}

const passes = (pattern) => qualifies(pattern) && [...pattern.copies.keys()].some(isLocated);

/** The instances to outline in an image: the dismissed only if they were asked for. */
function shownInstances({ instances }) {
  const shown = (pattern) => qualifies(pattern) && (filters.verdict || !isDismissed(pattern));
  return instances.filter(({ pattern }) => shown(pattern));
}

function passingPatterns() {
  const [groups, key] = [Object.keys(GROUPS), SORT_KEYS[filters.sort]];
  const place = (pattern) => groups.indexOf(groupOf(pattern));
  return patterns.filter(passes).sort((a, b) => place(a) - place(b) || key(b) - key(a));
}

function passingImages() {
  const { kind, verdict, size, score, status } = filters;
  return images.filter((image) => {
    const own = shownInstances(image).length ? "with" : "without";
    const inGroup = image.set === "b" && status !== "unmatchable" ? [""] : ["", own, image.status];
    const asked = kind || verdict || size || score;
    return isLocated(image) && inGroup.includes(status) && (!asked || own === "with");
  });
}

function followFilters(wanted) {
  const tab = TABS.includes(wanted.tab) ? wanted.tab : report.home;
  for (const id of FILTERS) {
    const control = byId(id);
    if (control.value !== (wanted[id] ?? "")) control.value = wanted[id] ?? "";
    if (control.selectedIndex < 0) control.value = "";
    filters[id] = control.value;
  }
  const state = JSON.stringify([tab, ...FILTERS.map((id) => filters[id])]);
  if (state === filters.state) return;
  Object.assign(filters, { tab, state, key: folded(filters.name.trim()) });
  press(byId("tabs"), "tab", tab);
  byId("status").hidden = tab !== "images";
  byId("sort").hidden = tab !== "patterns" || !patterns.length;
  document.body.classList.toggle("of-files", tab in FILE_LISTS);
  showList();
  scrollTo(0, Math.min(scrollY, document.querySelector("body > header").offsetHeight));
}

function resetFilters(changes = {}) {
  go({ ...Object.fromEntries(FILTERS.map((id) => [id, ""])), ...changes });
}

const folders = new Set(
  images.flatMap(({ name }) => [...name.matchAll(/\//g)].map((at) => name.slice(0, at.index + 1))),
);
build(byId("folder"), {}, [...folders].sort().map((folder) => new Option(folder, folder)));
byId("folder").hidden = folders.size === 0;
for (const [kind, label] of Object.entries(GROUPS)) {
  if (patterns.some((pattern) => pattern.kind === kind)) byId("kind").add(new Option(label, kind));
}
for (const id of FILTERS) {
  const replace = byId(id).matches("input"); // Back skips the single keystrokes
  byId(id).addEventListener("input", () => go({ [id]: byId(id).value }, { replace }));
}
for (const button of byId("tabs").children) {
  button.addEventListener("click", () => go({ tab: button.dataset.tab }));
}
for (const button of document.querySelectorAll("[data-status]")) {
  const { status } = button.dataset;
  button.addEventListener("click", () => resetFilters({ tab: "images", status }));
}
byId("clear").addEventListener("click", () => resetFilters());
