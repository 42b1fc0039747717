// The ways to look at two instances. Each returns { figure, controls, caption, stop }.
// A caption is a list of sentences.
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
  const [first, second] = link.covered.map(percent);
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
  const others = image.instances.filter((other) => other !== a && !isDismissed(other.pattern));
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
  const closer = checkbox("Zoom to the outline", settings.zoom, (checked) => {
    settings.zoom = checked;
    draw();
    attachZoom(figure);
  });
  const whole = html("button", { click: () => openImage(image) }, "All in this image");
  const place = `${whereabouts(a)}, ${count(a.points, "matched point")}.`;
  return { figure, controls: [closer, whole], caption: [place, whyNoPicture(image)] };
}

const whyNoPicture = (image) => (image.problem ? `No picture: ${image.problem}.` : "");

const tag = (instance, number) =>
  html("span", { class: "tag" }, html("b", {}, `${number} `), html("bdi", {}, describe(instance)));

/** The part `box` of the common view, which `layers` draw in. */
function common(box, layers, label = {}) {
  const attributes = { viewBox: viewBox(box), class: "scene", ...label };
  return svg("svg", attributes, clipped(box, placed(box), layers));
}

/** An instance's crop, placed within `box` of the common view. */
function layer(instance, box, filter = null) {
  const crop = build(picture(instance.crop, instance.frame), { filter }, []);
  const label = { role: "img", "aria-label": describe(instance) };
  return common(box, filter ? [crop] : [crop, ...veil(instance)], label);
}

const framed = (...layers) => html("div", { class: "pile" }, layers);

/** What every comparison of crops says of the two. */
function account(a, b) {
  const least = Math.min(...[a, b].map(({ resolution }) => resolution ?? 1));
  const reduced = least < 0.95 && `Reduced to ${percent(least)}, to keep the report small.`;
  return [howItLies(a, b), evidence(a, b), reduced];
}

function sideBySide(a, b) {
  // In one box, the two sides show the same point of the pattern at any zoom.
  const shared = !obstacle(a, b) && span(a, b, Math.min, Math.max);
  const panels = [a, b].map((instance, index) =>
    framed(layer(instance, shared || instance.frame), tag(instance, index + 1)),
  );
  const figure = html("div", { class: fitsStacked(a.frame) ? "panels stacked" : "panels" }, panels);
  const unaligned = a.aligned && b.aligned ? "" : "There is no transform to align them.";
  const missing = whyNoPicture(a.image) || whyNoPicture(b.image);
  return { figure, caption: [...account(a, b), unaligned, missing] };
}

/** Why two instances cannot be laid over each other, or nothing if they can. */
function obstacle(a, b) {
  if (!a.crop || !b.crop) return whyNoPicture(a.image) || whyNoPicture(b.image);
  if (!a.aligned || !b.aligned) return "There is no transform to lay one of these over the other.";
  const [, , width, height] = overlap(a, b);
  if (width <= 0 || height <= 0) return "These two show different parts of the pattern.";
  return "";
}

/** The box from the `near` one of two frames' starts to the `far` one of their ends. */
function span({ frame: a }, { frame: b }, near, far) {
  const [x, y] = [near(a[0], b[0]), near(a[1], b[1])];
  const end = (axis) => far(a[axis] + a[axis + 2], b[axis] + b[axis + 2]);
  return [x, y, end(0) - x, end(1) - y];
}

const overlap = (a, b) => span(a, b, Math.max, Math.min);

/** Both crops in the part of the view that they share, `b` on top. */
function pile(a, b) {
  const [bottom, top] = [a, b].map((instance) => layer(instance, overlap(a, b)));
  return { figure: framed(bottom, top), top };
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
  return { figure, controls, caption: account(a, b), stop: () => clearInterval(timer) };
}

function slider(a, b) {
  const { figure } = pile(a, b);
  const range = html("input", { type: "range", value: settings.split, "aria-label": "Divider" });
  const move = (position) => {
    range.value = position;
    settings.split = range.valueAsNumber;
    figure.style.setProperty("--split", `${settings.split}%`);
  };
  // Once zoomed in, a drag pans, unless it starts on the divider.
  const divider = html("div", { class: "divider" });
  const drag = (event) => {
    if (!event.buttons || (zoom.scale > 1 && event.target !== divider)) return;
    const { left, width } = figure.getBoundingClientRect();
    move((100 * (event.clientX - left)) / width);
  };
  const grab = (event) => {
    event.stopPropagation();
    divider.setPointerCapture(event.pointerId);
  };
  build(divider, { pointerdown: grab }, []);
  build(range, { input: () => move(range.value) }, []);
  const marks = [tag(a, 1), tag(b, 2), divider];
  build(figure, { class: "pile split", pointerdown: drag, pointermove: drag }, marks);
  move(settings.split);
  return { figure, controls: [range], caption: account(a, b) };
}

/** The gain and offset that give `b` the brightness, contrast and polarity of `a`. */
function exposure(a, b) {
  const sign = oppositeInTone(a, b) ? -1 : 1;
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

/** Turns a picture grey, and puts that in the red, green and blue `channels` that are 1. */
function greyMatrix([gain, offset], channels) {
  const row = [0.299 * gain, 0.587 * gain, 0.114 * gain, 0, offset];
  return [...channels.flatMap((on) => row.map((value) => on * value)), 0, 0, 0, 1, 0].join(" ");
}

/** The two in grey, each in its `channels`, and mixed as the style sheet says for `name`. */
function blend(a, b, name, channels, legend) {
  const box = overlap(a, b);
  const matrices = channels.map(() => svg("feColorMatrix"));
  const expose = () =>
    [[1, 0], exposure(a, b)].forEach((levels, index) =>
      matrices[index].setAttribute("values", greyMatrix(levels, channels[index])),
    );
  expose();
  const layers = [a, b].map((instance, index) => {
    const filter = { id: `grey-${index}`, "color-interpolation-filters": "sRGB" };
    const drawn = layer(instance, box, `url(#${filter.id})`);
    return build(drawn, {}, [svg("filter", filter, matrices[index])]);
  });
  const mixed = html("div", { class: `blend ${name}` }, layers);
  const figure = framed(mixed, common(box, [a, b].flatMap(veil)), tag(a, 1), tag(b, 2));
  const even = checkbox("Even out brightness and contrast", settings.even, (checked) => {
    settings.even = checked;
    expose();
  });
  const controls = `${a.frame}` === `${b.frame}` ? [even] : [];
  return { figure, controls, caption: [...account(a, b), legend] };
}

const [GREY, MAGENTA, GREEN] = [[1, 1, 1], [1, 0, 1], [0, 1, 0]];

const difference = (a, b) =>
  blend(a, b, "difference", [GREY, GREY], "Black where they agree in grey.");

function falseColour(a, b) {
  const legend = "Grey where they agree, magenta where 1 is lighter, and green where 2 is.";
  return blend(a, b, "false-colour", [MAGENTA, GREEN], legend);
}

function matches(a, b) {
  const link = linkBetween(a, b);
  const pairs = link?.pairs ?? [];
  const drawn = link && pairs.length < link.matches ? ` ${pairs.length || "None"} drawn.` : "";
  const figure = matchFigure([a, b], pairs, fitsStacked(surroundings(a)));
  return { figure, caption: [howItLies(a, b), evidence(a, b) + drawn] };
}

const overlaid = (show) => (a, b) => {
  const why = obstacle(a, b);
  return why ? { figure: html("p", {}, why), caption: [evidence(a, b)] } : show(a, b);
};
