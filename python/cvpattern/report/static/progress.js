// What the page says of the review: messages, counts, and the decision on the pattern in view.
"use strict";

const READING = { first: 2000, character: 70 }; // milliseconds for which a message stays
let messageTimer;

/** The toolbar and the dialog each have these. */
const both = (name) => document.querySelectorAll(`[data-review=${name}]`);

/** Shows a message for as long as it takes to read. One of failure stays until the next. */
function say(text, failed = false) {
  const attributes = { class: failed ? "message failed" : "message" };
  for (const each of both("message")) fill(each, text && html("span", attributes, text));
  clearTimeout(messageTimer);
  if (!text || failed) return;
  messageTimer = setTimeout(say, READING.first + READING.character * text.length);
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
  const counts = Object.entries(words).map(([key, word]) => `${numeral(number(key))} ${word}`);
  const unsaved = everySlot().filter(isUnsaved).length;
  const risk = slots.unkept ? ", and this browser cannot keep them" : "";
  const last = slots.steps.at(-1);
  for (const each of both("progress")) each.textContent = counts.join(" · ");
  for (const each of both("left")) each.textContent = `${numeral(number("open"))} left`;
  for (const each of both("unsaved")) {
    each.textContent = unsaved ? `${count(unsaved, "change")} not saved to a file${risk}` : "";
  }
  for (const each of both("undo")) each.disabled = !last;
}

function showUnplaced() {
  const [notice, entries] = [byId("unplaced"), slots.now[UNPLACED]];
  if (notice.entries === entries) return;
  Object.assign(notice, { entries, hidden: entries.length === 0 });
  const subject = count(entries.length, "verdict fits", "verdicts fit");
  fill(notice.firstChild, `${subject} no pattern here, and will be saved with the others`);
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
