// Judging: verdicts, notes and undo, and moving from pattern to pattern.
"use strict";

let noteRun = {}; // what is typed in one go is undone in one go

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
byId("earlier").addEventListener("click", () => stepPattern(-1));
byId("later").addEventListener("click", () => stepPattern(1));
for (const button of both("undo")) button.addEventListener("click", undo);
