// The ways to look at two instances. Each returns { figure, controls, caption, stop }.
"use strict";

const BLINK_MILLISECONDS = 600;
const settings = {
  zoom: false,
  even: true,
  split: 50,
  blinking: !matchMedia("(prefers-reduced-motion: reduce)").matches,
};

/** The link between two instances, turned so that it runs from `a` to `b`, if there is one. */
function linkBetween(a, b) {
  const link = a.pattern.links.find(
    ({ ends }) => a !== b && ends.includes(a.position) && ends.includes(b.position),
  );
  if (!link || link.ends[0] === a.position) return link;
  const pairs = link.pairs.map(([x1, y1, x2, y2]) => [x2, y2, x1, y1]);
  return { ...link, pairs, covered: [link.covered[1], link.covered[0]] };
}

function evidence(a, b) {
  if (a === b) return "This is one instance twice: choose another.";
  const link = linkBetween(a, b);
  if (!link) return "No direct link: these two are related through other instances of the pattern.";
  const [first, second] = link.covered.map((share) =>
    share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`,
  );
  const matches = count(link.matches, "match", "matches");
  const model = link.model ? ` (${link.model})` : "";
  const covering = `covering ${first} and ${second} of their images`;
  return `Linked by ${matches}${model}, score ${link.score}, ${covering}.`;
}

/** Whether two boxes of this shape come out larger one above the other than side by side. */
function fitsStacked([, , width, height]) {
  const { clientWidth, clientHeight } = byId("stage");
  return width / height > clientWidth / clientHeight;
}

function inImage(a) {
  const { image } = a;
  const others = image.instances.filter((other) => other !== a);
  const figure = html("div", { class: "panels" });
  const draw = () => {
    const layers = [
      spotlight(image, [a]),
      ...others.map((other) =>
        outline(other, { class: "outline faint", click: () => openInstance(other) }),
      ),
      outline(a),
    ];
    const box = settings.zoom ? surroundings(a) : wholeImage(image);
    figure.replaceChildren(scene(image, image.preview, box, layers));
  };
  draw();
  const zoom = checkbox("Zoom to the outline", settings.zoom, (checked) => {
    settings.zoom = checked;
    draw();
  });
  const whole = html("button", { click: () => openImage(image) }, "All in this image");
  const [x, y, width, height] = a.box;
  const place = `${width} × ${height} px at (${x}, ${y}), ${count(a.points, "matched point")}.`;
  return { figure, controls: [zoom, whole], caption: `${place} ${whyNoPicture(image)}` };
}

const whyNoPicture = (image) => (image.problem ? `No picture: ${image.problem}.` : "");

const tag = (instance, number) =>
  html("span", { class: "tag" }, html("b", {}, `${number} `), html("bdi", {}, describe(instance)));

/** An instance's crop, placed within `box` of the common view. */
function layer(instance, box, filter = null) {
  const crop = build(picture(instance.crop, instance.frame), { filter }, []);
  const label = { role: "img", "aria-label": describe(instance) };
  return svg("svg", { viewBox: viewBox(box), class: "scene", ...label }, crop, veil(instance));
}

const framed = ([, , width, height], ...layers) =>
  html("div", { class: "pile", style: `--shape:${width / height}` }, layers);

function sideBySide(a, b) {
  const panels = [a, b].map((instance, index) =>
    framed(instance.frame, layer(instance, instance.frame), tag(instance, index + 1)),
  );
  const figure = html("div", { class: fitsStacked(a.frame) ? "panels stacked" : "panels" }, panels);
  const unaligned = a.aligned && b.aligned ? "" : "There is no transform to align them.";
  const notes = [evidence(a, b), unaligned, whyNoPicture(a.image) || whyNoPicture(b.image)];
  return { figure, caption: notes.join(" ") };
}

/** Why two instances cannot be laid over each other, or nothing if they can. */
function obstacle(a, b) {
  if (!a.crop || !b.crop) return whyNoPicture(a.image) || whyNoPicture(b.image);
  if (!a.aligned || !b.aligned) return "There is no transform to lay one of these over the other.";
  const [, , width, height] = overlap(a, b);
  if (width <= 0 || height <= 0) return "These two show different parts of the pattern.";
  return "";
}

function overlap({ frame: a }, { frame: b }) {
  const [x, y] = [Math.max(a[0], b[0]), Math.max(a[1], b[1])];
  const far = (axis) => Math.min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]);
  return [x, y, far(0) - x, far(1) - y];
}

/** Both crops in the part of the view that they share, `b` on top. */
function pile(a, b, filters = []) {
  const box = overlap(a, b);
  const [bottom, top] = [a, b].map((instance, index) => layer(instance, box, filters[index]));
  return { figure: framed(box, bottom, top), top };
}

function blink(a, b) {
  const { figure, top } = pile(a, b);
  const tags = [tag(a, 1), tag(b, 2)];
  figure.append(...tags);
  let showsSecond = true;
  const flip = () => {
    showsSecond = !showsSecond;
    top.style.visibility = showsSecond ? "visible" : "hidden";
    tags.forEach((each, index) => (each.hidden = index !== Number(showsSecond)));
  };
  flip();
  const timer = setInterval(() => settings.blinking && flip(), BLINK_MILLISECONDS);
  const automatic = checkbox("Keep blinking", settings.blinking, (on) => (settings.blinking = on));
  const controls = [automatic, html("button", { click: flip }, "Flip")];
  return { figure, controls, caption: evidence(a, b), stop: () => clearInterval(timer) };
}

function slider(a, b) {
  const { figure } = pile(a, b);
  const range = html("input", { type: "range", value: settings.split, "aria-label": "Divider" });
  const move = (percent) => {
    range.value = percent;
    settings.split = range.valueAsNumber;
    figure.style.setProperty("--split", `${settings.split}%`);
  };
  const drag = (event) => {
    const { left, width } = figure.getBoundingClientRect();
    if (event.buttons) move((100 * (event.clientX - left)) / width);
  };
  build(range, { input: () => move(range.value) }, []);
  const tags = [tag(a, 1), tag(b, 2)];
  build(figure, { class: "pile split", pointerdown: drag, pointermove: drag }, tags);
  move(settings.split);
  return { figure, controls: [range], caption: evidence(a, b) };
}

/** The gain and offset that give `b` the brightness, contrast and polarity of `a`. */
function exposure(a, b) {
  const sign = a.flags.includes("inverted") === b.flags.includes("inverted") ? 1 : -1;
  const cells = [...a.tones.keys()].filter((cell) => a.tones[cell] >= 0 && b.tones[cell] >= 0);
  if (!settings.even || `${a.frame}` !== `${b.frame}` || cells.length < 6) {
    return [sign, sign < 0 ? 1 : 0];
  }
  const average = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const [first, second] = [a, b].map(({ tones }) => {
    const values = cells.map((cell) => tones[cell] / 255);
    const mean = average(values);
    return { mean, spread: Math.sqrt(average(values.map((value) => (value - mean) ** 2))) + 0.01 };
  });
  const gain = (sign * first.spread) / second.spread;
  return [gain, first.mean - gain * second.mean];
}

function greyMatrix([gain, offset]) {
  const row = `${0.299 * gain} ${0.587 * gain} ${0.114 * gain} 0 ${offset} `;
  return `${row.repeat(3)}0 0 0 1 0`;
}

function difference(a, b) {
  const { figure } = pile(a, b, ["url(#grey-0)", "url(#grey-1)"]);
  const matrices = [[1, 0], exposure(a, b)].map((levels) =>
    svg("feColorMatrix", { values: greyMatrix(levels) }),
  );
  const filters = matrices.map((matrix, index) =>
    svg("filter", { id: `grey-${index}`, "color-interpolation-filters": "sRGB" }, matrix),
  );
  figure.firstChild.append(...filters);
  figure.classList.add("difference");
  const veils = [...figure.querySelectorAll(".veil, .outline")];
  figure.append(svg("svg", { viewBox: viewBox(overlap(a, b)), class: "scene" }, veils));
  const even = checkbox("Even out brightness and contrast", settings.even, (checked) => {
    settings.even = checked;
    matrices[1].setAttribute("values", greyMatrix(exposure(a, b)));
  });
  const controls = `${a.frame}` === `${b.frame}` ? [even] : [];
  return { figure, controls, caption: `Black where they agree in grey. ${evidence(a, b)}` };
}

function matches(a, b) {
  const link = linkBetween(a, b);
  const pairs = link?.pairs ?? [];
  const drawn = link && pairs.length < link.matches ? ` ${pairs.length || "None"} drawn.` : "";
  const figure = matchFigure([a, b], pairs, fitsStacked(surroundings(a)));
  return { figure, caption: evidence(a, b) + drawn };
}

const overlaid = (show) => (a, b) => {
  const why = obstacle(a, b);
  return why ? { figure: html("p", {}, why), caption: evidence(a, b) } : show(a, b);
};

const MODES = {
  "In image": inImage,
  "Side by side": sideBySide,
  Blink: overlaid(blink),
  Slider: overlaid(slider),
  Difference: overlaid(difference),
  Matches: matches,
};
