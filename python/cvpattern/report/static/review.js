// Judging: verdicts, notes and undo, saving and loading, and the counts that the page shows.
"use strict";

const FILE_STEM = `${report.limited ? "confirmed" : "review"} ${report.subject}`.trim();
const FILE_NAME = `${FILE_STEM.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.json`;
const READING = { first: 2000, character: 70 }; // milliseconds for which a message stays
let messageTimer, recallTimer;
let noteRun = {}; // what is typed in one go is undone in one go

/** The toolbar and the dialog each have these. */
const all = (name) => document.querySelectorAll(`[data-review=${name}]`);

/** Shows a message for as long as it takes to read. One of failure stays until the next. */
function say(text, failed = false) {
  const attributes = { class: failed ? "message failed" : "message" };
  for (const each of all("message")) fill(each, text && html("span", attributes, text));
  clearTimeout(messageTimer);
  if (text && !failed) messageTimer = setTimeout(say, READING.first + READING.character * text.length);
}

/** The pattern that keys act on. */
const patternAtHand = () => (viewer.open ? current.pattern : document.activeElement?.pattern);

function moveTo(pattern) {
  if (viewer.open) openPattern(pattern, current.pattern ? current.view : "");
  else focusCard(pattern);
}

function stepPattern(by) {
  const from = patternAtHand();
  const among = !from || list.groups.has(from) ? list.order : patterns;
  const start = among.includes(list.focused) ? list.focused : (among.find(isOpen) ?? among[0]);
  if (start) moveTo(from ? neighbour(among, from, by) : start);
}

const withVerdict = (pattern, verdict) => [
  pattern.index,
  { ...decisionOf(pattern), verdict, fresh: [] },
];

/** Gives a verdict, and moves on to the next pattern that needs one. Null takes a verdict away. */
function judge(pattern, verdict) {
  const at = list.order.indexOf(pattern);
  const others = [...list.order.slice(at + 1), ...list.order.slice(0, Math.max(at, 0))];
  const next = others.find(filters.verdict === "grown" ? hasGrown : isOpen);
  const label = `${pattern.name} ${verdict ?? "reopened"}`;
  decide([withVerdict(pattern, verdict)], label);
  const last = verdict && !next;
  say(`${label}.${last ? " That was the last to judge in this list." : ""}`);
  if (verdict && next) moveTo(next);
  else if (!viewer.open) focusCard(pattern);
}

function dismissAll(members) {
  const undecided = members.filter(isOpen);
  const label = `${count(undecided.length, "pattern")} dismissed`;
  decide(undecided.map((pattern) => withVerdict(pattern, "dismissed")), label);
  say(`${label}.`);
  redrawList();
}

function undo() {
  const step = undoStep();
  if (!step) return;
  say(`Undone: ${step.label}.`);
  const only = step.before.length === 1 && patterns[step.before[0][0]];
  if (!only || list.groups.get(only) !== groupOf(only)) redrawList();
  if (only && only !== patternAtHand()) moveTo(only);
}

function editNote(pattern) {
  if (!viewer.open) openPattern(pattern);
  byId("note").focus();
}

function saveFile() {
  const entries = allEntries();
  const href = URL.createObjectURL(new Blob([verdictsText(entries)], { type: "application/json" }));
  html("a", { href, download: FILE_NAME }).click();
  markSaved(slots.now);
  const saved = `${count(entries.length, "verdict")} went to your downloads as ${FILE_NAME}`;
  say(`${saved}. Give that file to the next run with --verdicts.`);
}

/** Adopts entries, says what became of them, and returns the slots as they alone would set them. */
function takeIn(entries, source) {
  const { placed, unplaced, replaced, alone } = adopt(entries, `taking in ${source}`);
  const outcome = [
    `From ${source}: verdicts or notes for ${count(placed, "pattern")}.`,
    replaced && `Of yours, ${numeral(replaced)} gave way; Undo brings them back.`,
    unplaced && `Fitting no pattern here, and kept unless you undo this: ${numeral(unplaced)}.`,
  ];
  say(outcome.filter(Boolean).join(" "), unplaced > 0 && !placed);
  redrawList();
  return alone;
}

function loadFile(file) {
  const reader = new FileReader(); // unlike file.text(), it heeds the mark of UTF-16
  reader.onerror = () => say(`${file.name} cannot be read: ${reader.error.message}`, true);
  reader.onload = () => {
    let entries;
    try {
      entries = parseVerdicts(reader.result);
    } catch (error) {
      return say(`${file.name} ${error.message}. Nothing was changed.`, true);
    }
    const before = slots.saved;
    const { length } = slots.steps;
    markSaved(takeIn(entries, file.name));
    if (slots.steps.length > length) slots.steps.at(-1).saved = before;
  };
  reader.readAsText(file);
}

function offerStranded() {
  const items = strandedItems();
  if (!items.length) return;
  const here = items.some((item) => item.here);
  const source = here ? "an earlier report in this folder" : "this report in another folder";
  const entries = items.flatMap((item) => item.entries);
  const choice = (label, act) => {
    const click = () => {
      act?.();
      if (!slots.unkept) forget(items);
      notice.remove();
    };
    return html("button", { class: "chip", click }, label);
  };
  const notice = html(
    "p",
    { class: "notice", id: "stranded" },
    `This browser holds ${count(entries.length, "unsaved decision")} from ${source}. `,
    choice("Take them over", () => takeIn(entries, source)),
    choice(here ? "Discard them" : "Leave them there"),
  );
  document.querySelector("body > header").append(notice);
}

/** Of the pattern in the dialog. */
function showDecision() {
  if (!current.pattern) return;
  const { verdict, note, fresh } = decisionOf(current.pattern);
  press(byId("judging"), "verdict", verdict);
  if (byId("note").value !== note) byId("note").value = note;
  byId("grown").hidden = fresh.length === 0;
  byId("grown").textContent =
    `${count(fresh.length, "instance is", "instances are")} new since it was ${verdict}. ` +
    "Give the verdict again to include all.";
}

function showProgress() {
  const number = (filter) => patterns.filter(VERDICT_FILTERS[filter]).length;
  const words = { open: "left to judge", confirmed: "confirmed", dismissed: "dismissed" };
  if (number("grown")) words.grown = "with new instances";
  const counts = Object.entries(words).map(([filter, word]) => `${numeral(number(filter))} ${word}`);
  const unsaved = everySlot().filter(isUnsaved).length;
  const risk = slots.unkept ? ", and this browser cannot keep them" : "";
  const last = slots.steps.at(-1);
  for (const each of all("progress")) each.textContent = counts.join(" · ");
  for (const each of all("left")) each.textContent = `${numeral(number("open"))} left`;
  for (const each of all("unsaved")) {
    each.textContent = unsaved ? `${count(unsaved, "change")} not saved to a file${risk}` : "";
  }
  for (const each of all("undo")) each.disabled = !last;
}

function showUnplaced() {
  const [notice, entries] = [byId("unplaced"), slots.now[UNPLACED]];
  if (notice.entries === entries) return;
  Object.assign(notice, { entries, hidden: entries.length === 0 });
  const subject = count(entries.length, "verdict fits", "verdicts fit");
  notice.querySelector("summary").textContent = `${subject} no pattern here, and will be saved with the others`;
  const lines = entries.map(({ verdict, note, instances }) => {
    const names = instances.map(({ name, digest, page }) =>
      [name || digest.slice(0, 8), page && `page ${page}`].filter(Boolean).join(", "),
    );
    const what = html("bdi", { class: "name" }, [verdict, note].filter(Boolean).join(": "));
    return html("li", {}, what, " ", html("span", {}, [...new Set(names)].join("; ")));
  });
  fill(notice.querySelector("ul"), lines);
}

function showReview() {
  for (const card of cards.values()) markCard(card);
  showDecision();
  showProgress();
  showUnplaced();
}

document.addEventListener("decided", () => {
  if (filters.verdict || filters.tab === "images") redrawList();
  if (!byId("printable").hidden) drawSheets();
  showReview();
});
// Another tab has decided something. One step there may come as many events.
addEventListener("storage", ({ key }) => {
  if (slots.unkept || !key?.includes(report.id)) return;
  clearTimeout(recallTimer);
  recallTimer = setTimeout(() => {
    recall();
    document.dispatchEvent(new Event("decided"));
  }, 50);
});
addEventListener("beforeunload", (event) => {
  if (slots.unkept && everySlot().some(isUnsaved)) event.preventDefault();
});
for (const button of byId("judging").children) {
  button.addEventListener("click", () => {
    const { pattern } = current;
    const again = button.ariaPressed === "true" && !hasGrown(pattern);
    judge(pattern, again ? null : button.dataset.verdict);
  });
}
byId("note").addEventListener("focus", () => (noteRun = {}));
byId("note").addEventListener("input", () => {
  const { pattern } = current;
  if (noteRun.pattern !== pattern) noteRun = { pattern };
  const decision = { ...decisionOf(pattern), note: byId("note").value };
  decide([[pattern.index, decision]], `the note on ${pattern.name}`, noteRun);
});
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) loadFile(target.files[0]);
  target.value = "";
});
byId("load").addEventListener("click", () => byId("file").click());
byId("earlier").addEventListener("click", () => stepPattern(-1));
byId("later").addEventListener("click", () => stepPattern(1));
for (const button of all("undo")) button.addEventListener("click", undo);
for (const button of all("save")) button.addEventListener("click", saveFile);
