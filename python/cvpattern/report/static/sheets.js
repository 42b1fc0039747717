// The confirmed findings for printing, one to a page.
"use strict";

const SHEET = { room: [186, 210], spacing: [4, 15] }; // in millimetres, as sheets.css has them
const LINED_UP = "The crops are turned, flipped and scaled so that they line up.";
const PICTURES_ON_A_SHEET = 20;
const WITH_THEIR_IMAGES = 6; // up to so many instances are also shown in their images

const inset = (shape, content) =>
  html("div", { class: "frame", style: `--shape:${shape}` }, content);

function sheetFigure(instance, number, located) {
  const { image, pattern } = instance;
  const whole = located && scene(image, image.preview, wholeImage(image), [outline(instance)]);
  const source = located ? instance.crop : instance.tile;
  const about = [`${whereabouts(instance)}.`, whyNoPicture(image)];
  about.push(isNew(instance) && "Found after the verdict.");
  about.push(howItLies(pattern.instances[0], instance, [1, number]));
  return html(
    "figure",
    {},
    inset(shapeOf(instance), thumbnail(instance, source, "eager")),
    whole && inset(image.width / image.height, whole),
    html(
      "figcaption",
      {},
      html("b", {}, `${number} `, html("bdi", {}, image.name)),
      image.set && ` (${setName(image)})`,
      html("br"),
      about.filter(Boolean).join(" "),
    ),
  );
}

function sheet(pattern, index, all) {
  const shown = pattern.instances.slice(0, PICTURES_ON_A_SHEET);
  const rest = pattern.instances.slice(PICTURES_ON_A_SHEET).map(describe);
  const located = shown.length <= WITH_THEIR_IMAGES;
  const shape = shapeOf(shown[0]);
  // With its image under it, a crop takes about twice the height.
  const cell = located ? 1 / (1 / shape + 1) : shape;
  const grid = bestGrid(shown.length, cell, SHEET.room, SHEET.spacing);
  const style = `--columns:${clamp(grid.columns, 2, 5)}`;
  const figures = shown.map((instance, position) => sheetFigure(instance, position + 1, located));
  const { note } = decisionOf(pattern);
  const place = [report.subject, `confirmed finding ${index + 1} of ${numeral(all.length)}`];
  return html(
    "article",
    { class: "sheet" },
    html("p", { class: "running" }, ["cvpattern", ...place].filter(Boolean).join(" · ")),
    html("h2", {}, pattern.name, " ", html("small", {}, facts(pattern))),
    note && html("p", { class: "note", dir: "auto" }, note),
    html("div", { class: "figures", style }, figures),
    shown.some(({ aligned }) => aligned) && html("p", { class: "rest" }, LINED_UP),
    rest.length > 0 && html("p", { class: "rest" }, `Also in: ${rest.join("; ")}.`),
  );
}

function drawSheets() {
  const confirmed = patterns.filter(VERDICT_FILTERS.confirmed);
  fill(byId("sheets"), confirmed.map(sheet));
  byId("no-sheets").hidden = confirmed.length > 0;
  byId("print").disabled = confirmed.length === 0;
}

function followSheets({ print }) {
  if (Boolean(print) !== byId("printable").hidden) return;
  byId("printable").hidden = !print;
  if (print) drawSheets();
  else fill(byId("sheets"));
  scrollTo(0, 0);
}

build(byId("to-sheets"), linkTo({ print: "confirmed" }), []);
byId("from-sheets").addEventListener("click", closeView);
byId("print").addEventListener("click", () => print());
