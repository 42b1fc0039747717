// Images with outlines and matches, as SVG in the image's own coordinates.
// A box is [x, y, width, height] in whole pixels, whose centres are at whole numbers.
"use strict";

const MOSTLY_VISIBLE = 0.6; // an instance that shows less of its pattern says how much

const wholeImage = (image) => [0, 0, image.width, image.height];

function placed([x, y, width, height]) {
  return { x: x - 0.5, y: y - 0.5, width, height };
}

const viewBox = (box) => Object.values(placed(box)).join(" ");

/** An instance's box with some of its surroundings. */
function surroundings({ box: [x, y, width, height], image }) {
  const margin = 0.15 * Math.max(width, height);
  const [left, top] = [Math.max(0, x - margin), Math.max(0, y - margin)];
  const right = Math.min(image.width, x + width + margin);
  const bottom = Math.min(image.height, y + height + margin);
  return [left, top, right - left, bottom - top];
}

/** The picture at `href` stretched over `box`, or a blank if there is none. */
function picture(href, box) {
  if (!href) return svg("rect", { ...placed(box), class: "blank" });
  return svg("image", { ...placed(box), href, preserveAspectRatio: "none" });
}

function outline(instance, attributes = {}) {
  const points = instance.polygon.join(" ");
  return svg(
    "g",
    { class: "outline", color: instance.pattern.colour, ...attributes },
    svg("title", {}, `${instance.pattern.name}: ${describe(instance)}`),
    svg("polygon", { points, class: "halo" }),
    svg("polygon", { points }),
  );
}

/** Outlines that cannot be selected, as one path for each colour: quick in a long list. */
function plainOutlines(instances) {
  const paths = {};
  for (const { pattern, polygon } of instances) {
    paths[pattern.colour] = `${paths[pattern.colour] ?? ""}M${polygon.join(" ")}z`;
  }
  return Object.entries(paths).map(([color, d]) => svg("path", { class: "outline", color, d }));
}

/** The part `box` of an image, under `layers`. It scales to fit its parent. */
function scene(image, href, box, layers) {
  return svg(
    "svg",
    { viewBox: viewBox(box), class: "scene", role: "img", "aria-label": image.name },
    clipped(box, placed(box), picture(href, wholeImage(image)), layers),
  );
}

function clipped(box, place, ...layers) {
  return svg("svg", { viewBox: viewBox(box), ...place }, ...layers);
}

/** Darkens an image everywhere but inside `instances`. A page has room for one of these. */
function spotlight(image, instances) {
  const whole = placed(wholeImage(image));
  const holes = instances.map(({ polygon }) => svg("polygon", { points: polygon.join(" ") }));
  const mask = svg("mask", { id: "spotlight" }, svg("rect", { ...whole, fill: "#fff" }), holes);
  return svg("g", {}, mask, svg("rect", { ...whole, class: "shade", mask: "url(#spotlight)" }));
}

/** For an instance that fills little of its frame, fades the rest: it is no part of the match. */
function veil({ part, frame, pattern }) {
  if (!part) return [];
  const { x, y, width, height } = placed(frame);
  const d = `M${part.join(" ")}z`;
  return [
    svg("path", { d: `M${x} ${y}h${width}v${height}H${x}z${d}`, class: "veil" }),
    svg("path", { d, class: "outline", color: pattern.colour }),
  ];
}

/** Two instances in their surroundings, with a line for each pair [x1, y1, x2, y2]. */
function matchFigure(instances, pairs, stacked) {
  const [side, gap] = [1000, 30];
  let end = -gap;
  const panels = instances.map((instance) => {
    const box = surroundings(instance);
    const scale = side / box[stacked ? 2 : 3];
    const [x, y] = stacked ? [0, end + gap] : [end + gap, 0];
    const place = { x, y, width: box[2] * scale, height: box[3] * scale };
    end += gap + (stacked ? place.height : place.width);
    const { image } = instance;
    return {
      element: clipped(box, place, picture(image.preview, wholeImage(image)), outline(instance)),
      locate: (u, v) => [x + (u + 0.5 - box[0]) * scale, y + (v + 0.5 - box[1]) * scale],
    };
  });
  const lines = pairs.map((pair) => {
    const [[x1, y1], [x2, y2]] = panels.map(({ locate }, i) => locate(...pair.slice(2 * i)));
    return svg(
      "g",
      { class: "match" },
      svg("line", { x1, y1, x2, y2 }),
      svg("path", { d: `M${x1} ${y1}h0M${x2} ${y2}h0` }),
    );
  });
  const size = stacked ? [side, end] : [end, side];
  return svg(
    "svg",
    { viewBox: `0 0 ${size.join(" ")}`, class: "scene", role: "img", "aria-label": "Matches" },
    panels.map((panel) => panel.element),
    lines,
  );
}

/** An instance's crop or, without its pixels, where it lies. It fills its parent. */
function thumbnail(instance, source = instance.tile, loading = "lazy") {
  const { image, frame } = instance;
  if (!source) return [scene(image, null, wholeImage(image), [outline(instance)])];
  return [
    html("img", { loading, decoding: "async", alt: "", src: source }),
    instance.part && svg("svg", { viewBox: viewBox(frame), class: "scene" }, veil(instance)),
  ];
}

function shapeOf({ crop, frame, image }) {
  return clamp(crop ? frame[2] / frame[3] : image.width / image.height, 0.4, 6);
}

/** A button that shows an instance. */
function tile(instance, caption, click, source = instance.tile) {
  const { image } = instance;
  const badges = [
    isNew(instance) && badge("new"),
    image.set && badge(setName(image), `set-${image.set}`),
    ...instance.flags.map((flag) => badge(flag)),
    instance.visible < MOSTLY_VISIBLE && badge(`${percent(instance.visible)} visible`, "plain"),
    !source && badge("no picture", "plain"),
  ];
  const label = `${instance.pattern.name}: ${describe(instance)}`;
  const marks = html("span", { class: "badges" }, badges);
  const style = `--shape:${shapeOf(instance).toFixed(3)}`;
  return html(
    "button",
    { class: "tile", style, title: label, "aria-label": label, click },
    html("span", { class: "frame" }, thumbnail(instance, source), marks),
    caption,
  );
}

/** The columns in which `number` pictures of one shape come out widest in a box, and that width. */
function bestGrid(number, shape, [width, height], [gap, caption]) {
  let best = { columns: 1, width: 0 };
  for (let columns = 1; columns <= number; columns++) {
    const tall = height / Math.ceil(number / columns) - gap - caption;
    const wide = Math.min(width / columns - gap, tall * shape);
    if (wide > best.width) best = { columns, width: wide };
  }
  return best;
}

/** A file name that is cut at its start when it is too long, since names differ at the end. */
const nameCaption = (image) => html("span", { class: "caption" }, html("bdi", {}, image.name));
