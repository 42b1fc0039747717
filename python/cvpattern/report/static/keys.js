// The keyboard. The template lists the keys for the reader.
"use strict";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const VERDICT_KEYS = { c: "confirmed", d: "dismissed", r: null };
const PAN_STEP = 0.2; // of what is in sight

/** What an arrow does in the dialog. */
function arrowAction([x, y], { shiftKey }) {
  if (shiftKey) return () => panBy([x, y].map((way) => (way * PAN_STEP) / zoom.scale));
  return x ? () => current.step(x) : current.pattern && (() => stepPattern(y));
}

function viewerAction(key, event) {
  if (key in ARROWS) return event.target.type !== "range" && arrowAction(ARROWS[key], event);
  if (/^\d$/.test(key) && key < VIEWS.size && current.pattern) {
    return () => switchView([...VIEWS.keys()][key]);
  }
  return {
    escape: closeView,
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    f: () => setZoom(1),
    i: () => byId("invert").click(),
  }[key];
}

function listAction(key, { target }) {
  if (key in ARROWS) return target.pattern && (() => cardBeside(target, ARROWS[key]).focus());
  return key === "/" && (() => byId("name").focus());
}

function reviewAction(key, event) {
  const pattern = patternAtHand();
  if (event.repeat && !"jku".includes(key)) return null; // it would judge what was not seen
  if (key in VERDICT_KEYS) return pattern && (() => judge(pattern, VERDICT_KEYS[key]));
  if (key === "n") return pattern && (() => editNote(pattern));
  if (key === "j" || key === "k") {
    return (!viewer.open || pattern) && (() => stepPattern(key === "j" ? 1 : -1));
  }
  return { u: undo, s: saveFile }[key];
}

function actionOf(event) {
  const [key, { target }] = [event.key.toLowerCase(), event];
  const typing = target.matches("textarea, select, [type=search], [type=number]");
  if (event.altKey || event.isComposing) return null;
  if (event.ctrlKey || event.metaKey) {
    return !event.shiftKey && { s: saveFile, z: !typing && undo }[key];
  }
  if (!byId("printable").hidden) return key === "escape" && closeView;
  if (target === byId("note")) {
    const done = key === "escape" || (key === "enter" && !event.shiftKey);
    return done && (() => byId("stage").focus());
  }
  if (typing) return key === "enter" && target.matches("input") && (() => stepPattern(1));
  return reviewAction(key, event) || (viewer.open ? viewerAction : listAction)(key, event);
}

document.addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
