// What has been decided: now, when it was last saved to a file, and before each step.
//
// There is a slot for each pattern, which holds { verdict, note, fresh, absent }: `fresh` has the
// positions of the instances that the verdict did not see, and `absent` its sites that are not in
// this report. One more slot holds the entries that fit no pattern. Values are never changed.
"use strict";

const UNDECIDED = { verdict: null, note: "", fresh: [], absent: [] };
const UNPLACED = patterns.length;
const written = [
  ...patterns.map(({ decision: { verdict, note, fresh, absent } }) => {
    return { verdict, note, fresh, absent: absent.map(checkedSite) };
  }),
  report.unplaced.map(checkedEntry),
];
const slots = { now: [...written], saved: [...written], steps: [], unkept: false };

const decisionOf = (pattern) => slots.now[pattern.index];
const isNew = ({ pattern, position }) => decisionOf(pattern).fresh.includes(position);
const isDismissed = (pattern) => decisionOf(pattern).verdict === "dismissed";
const hasGrown = (pattern) => decisionOf(pattern).fresh.length > 0;
const isOpen = (pattern) => !decisionOf(pattern).verdict;

const alike = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
const isUnsaved = (slot) => !alike(slots.now[slot], slots.saved[slot]);
const everySlot = () => [...written.keys()];

/** A slot as entries of a verdicts file. New instances stay out until they have been judged. */
function entriesOf(slot) {
  if (slot === UNPLACED) return slots.now[slot];
  const { verdict, note, absent } = slots.now[slot];
  if (!verdict && !note) return [];
  const seen = patterns[slot].instances.filter((instance) => !isNew(instance));
  return [{ verdict, note, instances: [...seen.map(siteOf), ...absent] }];
}

/** The unplaced come first, since of two entries that fit equally well the later counts. */
const allEntries = () => [UNPLACED, ...patterns.keys()].flatMap(entriesOf);

// Pages opened from disk share one store, so a key names the report and its place. An item for
// each slot keeps two tabs from undoing each other's work.
const STORE = "cvpattern";
const keyOf = (slot) => JSON.stringify([STORE, report.id, location.pathname, slot]);

function storedItems() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`["${STORE}",`));
  return keys.map((key) => {
    const [, id, path, slot] = JSON.parse(key);
    const [same, here] = [id === report.id, path === location.pathname];
    return { key, same, here, slot, ...JSON.parse(localStorage.getItem(key)) };
  });
}

/** Runs `work` on the store, which a browser may forbid or have no more room in. */
function withStore(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    slots.unkept = true;
    return undefined;
  }
}

function keep(changed) {
  withStore(() => {
    for (const slot of changed) {
      const [now, saved] = [slots.now[slot], slots.saved[slot]];
      // With its entries, an unsaved decision can outlive this report.
      const item = { now, saved, entries: isUnsaved(slot) ? entriesOf(slot) : [] };
      if (alike(now, written[slot]) && !isUnsaved(slot)) localStorage.removeItem(keyOf(slot));
      else localStorage.setItem(keyOf(slot), JSON.stringify(item));
    }
  });
  document.dispatchEvent(new Event("decided"));
}

function recall() {
  Object.assign(slots, { now: [...written], saved: [...written] });
  for (const { same, here, slot, now, saved } of withStore(storedItems) ?? []) {
    if (same && here) [slots.now[slot], slots.saved[slot]] = [now, saved];
  }
}

/** What is unsaved of an earlier report here or, until this one is begun, of it elsewhere. */
function strandedItems() {
  const items = withStore(storedItems) ?? [];
  const begun = items.some(({ same, here }) => same && here);
  return items.filter(
    ({ same, here, entries }) => entries.length && (here ? !same : same && !begun),
  );
}

function forget(items) {
  for (const { key, here } of items) if (here) localStorage.removeItem(key);
}

/** Sets each [slot, value] in one step. Steps in a row with one `run` are undone as one. */
function decide(values, label, run = null) {
  const changed = values.filter(([slot, value]) => !alike(slots.now[slot], value));
  if (!changed.length) return;
  if (!run || slots.steps.at(-1)?.run !== run) {
    slots.steps.push({ label, run, before: changed.map(([slot]) => [slot, slots.now[slot]]) });
  }
  assign(changed);
}

function assign(values) {
  for (const [slot, value] of values) slots.now[slot] = value;
  keep(values.map(([slot]) => slot));
}

/** Takes back the last step, and returns it. One that loaded a file has the `saved` of before. */
function undoStep() {
  const step = slots.steps.pop();
  if (step) assign(step.before);
  if (step?.saved) markSaved(step.saved);
  return step;
}

/** Records that a file holds these values, one for each slot. */
function markSaved(values) {
  const changed = everySlot().filter((slot) => !alike(slots.saved[slot], values[slot]));
  slots.saved = [...values];
  keep(changed);
}

/** Adds entries to what has been decided, over the decisions on the same patterns. */
function adopt(entries, label) {
  const { decisions, unplaced } = placeVerdicts(entries);
  const values = [...decisions.entries()].filter(([, decision]) => decision);
  const differs = (a, b) => (a.verdict && a.verdict !== b.verdict) || (a.note && a.note !== b.note);
  const replaced = values.filter(([slot, value]) => differs(slots.now[slot], value)).length;
  const kept = new Map([...slots.now[UNPLACED], ...unplaced].map((e) => [JSON.stringify(e), e]));
  decide([...values, [UNPLACED, [...kept.values()]]], label);
  const alone = [...decisions.map((decision) => decision ?? UNDECIDED), unplaced];
  return { placed: values.length, unplaced: unplaced.length, replaced, alone };
}
