// The dialog that shows one image, one instance, or two instances compared.
"use strict";

const viewer = byId("viewer");
const MODE_NAMES = Object.keys(MODES);
const OUTLINES_LISTED = 200;
// `step` moves to the previous or next thing; `stop` ends whatever the stage is running.
const current = { first: null, second: null, mode: MODE_NAMES[0], step: null, stop: null };

const neighbour = (list, item, by) => list[(list.indexOf(item) + by + list.length) % list.length];

function present({ figure, controls = [], caption, stop }) {
  current.stop?.();
  current.stop = stop;
  byId("stage").replaceChildren(figure);
  byId("controls").replaceChildren(...controls);
  byId("caption").textContent = caption;
  if (!viewer.contains(document.activeElement)) byId("close").focus();
}

function openViewer(title, isInstance) {
  byId("title").replaceChildren(...title);
  byId("modes").hidden = byId("pair").hidden = !isInstance;
  if (viewer.open) return;
  viewer.showModal();
  byId("close").focus();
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

function openInstance(instance, mode = MODE_NAMES[0], partner = bestPartner(instance)) {
  const { pattern } = instance;
  if (current.first?.pattern !== pattern) {
    const names = pattern.instances.map(describe);
    for (const id of ["first", "second"]) {
      byId(id).replaceChildren();
      build(byId(id), {}, names.map((name) => new Option(name)));
    }
  }
  const alone = mode === MODE_NAMES[0];
  // Alone, the arrows walk through the instances; in a comparison, the first stays put.
  const step = (by) => {
    if (alone) return openInstance(neighbour(pattern.instances, instance, by));
    const others = pattern.instances.filter((other) => other !== instance);
    return openInstance(instance, mode, neighbour(others, partner, by) ?? instance);
  };
  Object.assign(current, { first: instance, second: partner, mode, step });
  byId("first").selectedIndex = instance.position;
  byId("second").selectedIndex = partner.position;
  byId("second").parentElement.hidden = alone;
  press(byId("modes"), "mode", mode);
  const place = `${instance.position + 1} of ${pattern.instances.length.toLocaleString("en")}`;
  openViewer([swatch(pattern), pattern.name, html("small", {}, place)], true);
  present(MODES[mode](instance, partner));
}

/** Shows an image with all of its instances. The arrows move through `among`. */
function openImage(image, among = images) {
  current.mode = null;
  current.step = (by) => openImage(neighbour(among, image, by), among);
  const outlines = image.instances.map((instance) =>
    outline(instance, { click: () => openInstance(instance) }),
  );
  const tiles = image.instances.slice(0, OUTLINES_LISTED).map((instance) => {
    const { pattern } = instance;
    const caption = html("span", { class: "label" }, swatch(pattern), `${pattern.number}`);
    return tile(instance, caption, () => openInstance(instance));
  });
  const shade = outlines.length > 0 && spotlight(image, image.instances);
  const facts = [`${image.width} × ${image.height} px`, count(image.features, "feature")];
  facts.push(setName(image), finding(image));
  openViewer([html("bdi", {}, image.name)], false);
  present({
    figure: scene(image, image.preview, wholeImage(image), [shade, ...outlines]),
    controls: tiles.length ? [html("div", { class: "strip" }, tiles)] : [],
    caption: `${facts.filter(Boolean).join(" · ")}. ${whyNoPicture(image)}`,
  });
}

function finding({ instances, status }) {
  if (instances.length) return count(instances.length, "instance");
  return status === "unmatchable" ? "too little detail to match" : "nothing found";
}

const switchMode = (mode) => openInstance(current.first, mode, current.second);

MODE_NAMES.forEach((mode, index) => {
  const click = () => switchMode(mode);
  const title = `Key ${index + 1}`;
  byId("modes").append(html("button", { "data-mode": mode, title, click }, mode));
});
for (const id of ["first", "second"]) {
  byId(id).addEventListener("change", () => {
    const { instances } = current.first.pattern;
    const [first, second] = ["first", "second"].map((each) => instances[byId(each).selectedIndex]);
    const keep = current.mode !== MODE_NAMES[0] && first !== second;
    openInstance(first, current.mode, keep || id === "second" ? second : bestPartner(first));
  });
}
byId("previous").addEventListener("click", () => current.step(-1));
byId("next").addEventListener("click", () => current.step(1));
byId("close").addEventListener("click", () => viewer.close());
viewer.addEventListener("close", () => viewer.open || current.stop?.());
viewer.addEventListener("click", (event) => event.target === viewer && viewer.close());
viewer.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (modified || event.target.matches("select")) return;
  const by = event.target.type !== "range" && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const mode = current.mode && MODE_NAMES[Number(event.key) - 1];
  if (by) current.step(by);
  else if (mode) switchMode(mode);
  else return;
  event.preventDefault();
});
