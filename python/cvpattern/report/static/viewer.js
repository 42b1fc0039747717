// The dialog that shows one image, a pattern, one of its instances, or two of them compared.
"use strict";

const viewer = byId("viewer");
const OUTLINES_LISTED = 200;
// By their names in the address, and in the order of their keys from 0.
const VIEWS = new Map([
  ["", { label: "All", show: gallery, instances: 0 }],
  ["image", { label: "In image", show: inImage, instances: 1 }],
  ["sides", { label: "Side by side", show: sideBySide, instances: 2 }],
  ["blink", { label: "Blink", show: overlaid(blink), instances: 2 }],
  ["slider", { label: "Slider", show: overlaid(slider), instances: 2 }],
  ["difference", { label: "Difference", show: overlaid(difference), instances: 2 }],
  ["matches", { label: "Matches", show: matches, instances: 2 }],
  ["colour", { label: "False colour", show: overlaid(falseColour), instances: 2 }],
]);
// `step` moves to the previous or next instance or image; `stop` ends what the stage is running.
const current = { pattern: null, first: null, second: null, view: "", step: null, stop: null };

function followViewer({ pattern, view = "", a, b, image }) {
  const shown = patterns[pattern - 1];
  if (shown) {
    const { instances } = shown;
    const first = instances[a - 1] ?? instances.find(isNew) ?? instances[0];
    showPattern(first, instances[b - 1] ?? bestPartner(first), VIEWS.has(view) ? view : "");
  } else if (images[image - 1]) {
    showImage(images[image - 1]);
  } else if (current.step) {
    const last = current.pattern;
    current.stop?.();
    Object.assign(current, { pattern: null, step: null, stop: null });
    viewer.close();
    if (last) focusCard(last);
  }
}

/** Opens the dialog first, since figures are laid out for the size of its stage. */
function present(title, draw) {
  fill(byId("title"), title);
  for (const part of viewer.querySelectorAll(".of-pattern")) part.hidden = !current.pattern;
  const opening = !viewer.open;
  if (opening) viewer.showModal();
  current.stop?.();
  const { figure, controls = [], caption, stop } = draw();
  current.stop = stop;
  fill(byId("stage"), figure);
  fill(byId("controls"), controls);
  fill(byId("caption"), caption.filter(Boolean).map((sentence) => html("p", {}, sentence)));
  attachZoom(figure, current.pattern?.number ?? route().image);
  applyTones();
  if (opening || !viewer.contains(document.activeElement)) byId("stage").focus();
}

/** The instance with the strongest link to this one, from the other set if there are two. */
function bestPartner(instance) {
  const { instances, links } = instance.pattern;
  const linked = links
    .filter(({ ends }) => ends.includes(instance.position))
    .sort((a, b) => b.score - a.score)
    .map(({ ends }) => instances[ends[0] + ends[1] - instance.position]);
  const candidates = [...linked, neighbour(instances, instance, 1)];
  return candidates.find((other) => other.image.set !== instance.image.set) ?? candidates[0];
}

function showPattern(first, second, view) {
  const { pattern } = first;
  const { show, instances: needed } = VIEWS.get(view);
  if (current.pattern !== pattern) {
    const names = pattern.instances.map(describe);
    for (const id of ["first", "second"]) fill(byId(id), names.map((name) => new Option(name)));
  }
  // Alone, the arrows walk through the instances; in a comparison, the first stays put.
  const step = (by) => {
    if (needed === 0) return stepPattern(by);
    if (needed === 1) return openInstance(neighbour(pattern.instances, first, by));
    const others = pattern.instances.filter((other) => other !== first);
    return openInstance(first, view, neighbour(others, second, by));
  };
  Object.assign(current, { pattern, first, second, view, step });
  [first, second].forEach(({ position }, index) => {
    const select = byId(index ? "second" : "first");
    select.selectedIndex = position;
    select.parentElement.hidden = index >= needed;
  });
  press(byId("modes"), "view", view);
  byId("facts").textContent = facts(pattern);
  const place = needed > 0 && `${first.position + 1} of ${numeral(pattern.instances.length)}`;
  present([swatch(pattern), pattern.name, html("small", {}, place)], () => show(first, second));
  showDecision();
}

/** Shows an image with all of its instances. The arrows move through those that are listed. */
function showImage(image) {
  const among = list.items.includes(image) ? list.items : images;
  Object.assign(current, { pattern: null, step: (by) => openImage(neighbour(among, image, by)) });
  const instances = shownInstances(image);
  const outlines = instances.map((each) => outline(each, { click: () => openInstance(each) }));
  const tiles = instances.slice(0, OUTLINES_LISTED).map((instance) => {
    const { pattern } = instance;
    const caption = html("span", { class: "label" }, swatch(pattern), `${pattern.number}`);
    return tile(instance, caption, () => openInstance(instance));
  });
  const shade = outlines.length > 0 && spotlight(image, instances);
  const about = [`${image.width} × ${image.height} px`, count(image.features, "feature")];
  about.push(setName(image), finding(image));
  present(html("bdi", {}, image.name), () => ({
    figure: scene(image, image.preview, wholeImage(image), [shade, ...outlines]),
    controls: tiles.length ? [html("div", { class: "strip" }, tiles)] : [],
    caption: [`${about.filter(Boolean).join(" · ")}.`, whyNoPicture(image)],
  }));
}

function switchView(view) {
  if (view) openInstance(current.first, view, current.second);
  else openPattern(current.pattern);
}

[...VIEWS].forEach(([view, { label }], key) => {
  const attributes = { "data-view": view, title: `Key ${key}`, click: () => switchView(view) };
  byId("modes").append(html("button", attributes, label));
});
for (const id of ["first", "second"]) {
  byId(id).addEventListener("change", () => {
    const { instances } = current.pattern;
    const [first, second] = ["first", "second"].map((each) => instances[byId(each).selectedIndex]);
    const kept = id === "second" || (current.view !== "image" && first !== second);
    openInstance(first, current.view, kept ? second : null);
  });
}
byId("previous").addEventListener("click", () => current.step(-1));
byId("next").addEventListener("click", () => current.step(1));
byId("close").addEventListener("click", closeView);
viewer.addEventListener("close", () => !viewer.open && current.step && closeView());
