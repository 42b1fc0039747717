// Zooming and panning the stage. All its scenes show the same part of their own boxes.
"use strict";

const MAX_ZOOM = 64;
const ZOOM_STEP = 1.5;
const DRAG_PIXELS = 4; // less is a click
// The centre is in shares of a box. `boxes` has each scene's whole view box.
const zoom = { scale: 1, centre: [0.5, 0.5], boxes: new Map(), subject: null };
const pointers = new Map();

/** Takes over the scenes of a figure. The zoom stays while the same `subject` is shown alike. */
function attachZoom(figure, subject = null) {
  const scenes = figure.matches(".gallery") ? [] : figure.parentNode.querySelectorAll(".scene");
  const box = (each) => each.getAttribute("viewBox").split(" ").map(Number);
  zoom.boxes = new Map([...scenes].map((each) => [each, box(each)]));
  const shown = `${subject} ${zoom.boxes.values().next().value}`;
  if (shown !== zoom.subject) zoom.scale = 1;
  zoom.subject = shown;
  byId("stage").classList.toggle("zoomable", zoom.boxes.size > 0);
  byId("zooming").hidden = zoom.boxes.size === 0;
  setZoom(zoom.scale, zoom.centre);
}

function setZoom(scale, centre = zoom.centre) {
  zoom.scale = scale;
  zoom.centre = centre.map((share) => clamp(share, 0.5 / scale, 1 - 0.5 / scale));
  const [left, top] = zoom.centre.map((share) => share - 0.5 / scale);
  for (const [each, [x, y, width, height]] of zoom.boxes) {
    const box = [x + left * width, y + top * height, width / scale, height / scale];
    each.setAttribute("viewBox", box.join(" "));
  }
  byId("magnification").textContent = `${Number(scale.toFixed(1))}×`;
  byId("stage").classList.toggle("zoomed", scale > 1);
}

/** Zooms by `factor` and keeps the point `fixed` where it is. */
function zoomBy(factor, fixed = zoom.centre) {
  const scale = clamp(zoom.scale * factor, 1, MAX_ZOOM);
  const moved = (share, axis) => fixed[axis] + ((share - fixed[axis]) * zoom.scale) / scale;
  setZoom(scale, zoom.centre.map(moved));
}

const panBy = (shares) => setZoom(zoom.scale, zoom.centre.map((at, axis) => at + shares[axis]));

const sceneUnder = ({ target }) =>
  [...zoom.boxes.keys()].find((each) => each.contains(target)) ?? zoom.boxes.keys().next().value;

/** A point of the screen in shares of a scene's box. */
function sharesAt(scene, { clientX, clientY }) {
  const point = new DOMPoint(clientX, clientY).matrixTransform(scene.getScreenCTM().inverse());
  const [x, y, width, height] = zoom.boxes.get(scene);
  return [(point.x - x) / width, (point.y - y) / height];
}

const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

function dragStage(event) {
  const held = pointers.get(event.pointerId);
  if (!held || !zoom.boxes.has(held.scene)) return;
  if (!held.dragging && apart(held.at, event) < DRAG_PIXELS) return;
  const other = [...pointers.values()].find((each) => each !== held);
  if (other) {
    const factor = apart(event, other.at) / (apart(held.at, other.at) || 1);
    zoomBy(factor, sharesAt(held.scene, other.at));
  } else if (zoom.scale > 1) {
    byId("stage").setPointerCapture(event.pointerId); // so that the drag ends in no click
    const [from, to] = [held.at, event].map((point) => sharesAt(held.scene, point));
    panBy([from[0] - to[0], from[1] - to[1]]);
  }
  Object.assign(held, { at: event, dragging: true });
}

function wheelStage(event) {
  if (!zoom.boxes.size) return;
  event.preventDefault();
  // A pinch on a touchpad comes as small turns of the wheel, with Ctrl.
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
  zoomBy(2 ** clamp(-pixels / 300, -1, 1), sharesAt(sceneUnder(event), event));
}

byId("stage").addEventListener("wheel", wheelStage, { passive: false });
byId("stage").addEventListener("pointerdown", (event) => {
  if (!event.button) pointers.set(event.pointerId, { at: event, scene: sceneUnder(event) });
});
byId("stage").addEventListener("pointermove", dragStage);
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => pointers.delete(event.pointerId));
}
byId("zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
byId("fit").addEventListener("click", () => setZoom(1));
