// Decisions on their way in and out: files, earlier reports and other tabs.
"use strict";

const FILE_STEM = `${report.limited ? "confirmed" : "review"} ${report.subject}`.trim();
const FILE_NAME = `${FILE_STEM.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.json`;
let recallTimer;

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
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) loadFile(target.files[0]);
  target.value = "";
});
byId("load").addEventListener("click", () => byId("file").click());
for (const button of both("save")) button.addEventListener("click", saveFile);
