// The lists of patterns and images, and their filters. Lists grow as they are scrolled.
"use strict";

const BATCH = { patterns: 24, images: 60 };
const FEW_TILES = 4; // a pattern with no more takes half a row
const FIRST_TILES = 16;
const MORE_TILES = 200;
const list = { tab: "patterns", items: [], drawn: 0 };

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
for (const image of images) image.key = folded(image.name);

const wantedName = () => folded(byId("name").value.trim());
const strongEnough = (pattern) => !(pattern.score < byId("score").valueAsNumber);

function patternCard(pattern) {
  // With a name filter, the instances that pass it come first, so that they are never folded away.
  const wanted = wantedName();
  const isHit = (instance) => wanted !== "" && instance.image.key.includes(wanted);
  const instances = [...pattern.instances].sort((a, b) => isHit(b) - isHit(a));
  const strip = html("div", { class: "strip" });
  const more = html("button", { class: "more", click: () => extend(MORE_TILES)[0].focus() });
  let drawn = 0;

  function extend(number) {
    const tiles = instances.slice(drawn, drawn + number).map((instance) => {
      const button = tile(instance, nameCaption(instance.image), () => openInstance(instance));
      button.classList.toggle("hit", isHit(instance));
      return button;
    });
    drawn += tiles.length;
    more.textContent = `${(instances.length - drawn).toLocaleString("en")} more`;
    more.remove();
    build(strip, {}, [tiles, drawn < instances.length && more]);
    return tiles;
  }

  extend(FIRST_TILES);
  const parts = (pattern.parts ?? []).map((index) => patterns[index]).filter(passes);
  const compare = () => openInstance(instances[0], "Side by side");
  return html(
    "article",
    { class: instances.length <= FEW_TILES ? "pattern few" : "pattern" },
    html(
      "header",
      {},
      html("h2", {}, swatch(pattern), pattern.name),
      pattern.kind !== "object" && badge(pattern.kind),
      html(
        "p",
        {},
        `${count(instances.length, "instance")} in ${count(pattern.copies.size, "image")}`,
        " · score ",
        html("b", {}, `${pattern.score}`),
        pattern.hosts && ` · ${pattern.hosts}`,
      ),
      html("button", { click: compare, "aria-label": `Compare in ${pattern.name}` }, "Compare"),
    ),
    strip,
    parts.length > 0 && partsOf(parts),
  );
}

/** The parts of a pattern, folded away and drawn when first opened. */
function partsOf(parts) {
  const cards = html("div", { class: "patterns" });
  const toggle = () => cards.firstChild ?? cards.append(...parts.map(patternCard));
  const summary = html("summary", {}, `${count(parts.length, "part")} also seen elsewhere`);
  return html("details", { class: "parts", toggle }, summary, cards);
}

function imageCard(image) {
  const instances = image.instances.filter((instance) => strongEnough(instance.pattern));
  const badges = [
    image.set && badge(setName(image), `set-${image.set}`),
    image.status && badge(image.status),
    !image.thumbnail && badge("no picture", "plain"),
  ];
  return html(
    "button",
    { class: "image", title: image.name, click: () => openImage(image, list.items) },
    html(
      "span",
      { class: "frame" },
      scene(image, image.thumbnail, wholeImage(image), plainOutlines(instances)),
      html("span", { class: "badges" }, badges),
    ),
    nameCaption(image),
    html("small", {}, finding(image)),
  );
}

function passes(pattern) {
  const wanted = wantedName();
  return strongEnough(pattern) && pattern.instances.some(({ image }) => image.key.includes(wanted));
}

function passingImages() {
  const [wanted, status] = [wantedName(), byId("status").value];
  const scored = byId("score").value !== "";
  return images.filter(({ key, instances, ...image }) => {
    const own = instances.length ? "with" : "without";
    const inGroup = image.set === "b" && status !== "unmatchable" ? [""] : ["", own, image.status];
    const strong = !scored || instances.some(({ pattern }) => strongEnough(pattern));
    return key.includes(wanted) && inGroup.includes(status) && strong;
  });
}

function drawMore() {
  const batch = list.items.slice(list.drawn, list.drawn + BATCH[list.tab]);
  const cards = batch.map(list.tab === "patterns" ? patternCard : imageCard);
  byId("list").append(...cards);
  list.drawn += batch.length;
  byId("more").hidden = list.drawn === list.items.length;
  // Observing afresh reports the button again if it is still in sight.
  nearEnd.disconnect();
  nearEnd.observe(byId("more"));
  return cards;
}

function showList(tab = list.tab) {
  const ofPatterns = tab === "patterns";
  const [all, passing] = ofPatterns ? [patterns, patterns.filter(passes)] : [images, passingImages()];
  // A part has a card of its own only if the filters hide the pattern that it is listed under.
  const items = passing.filter(({ head }) => !head || !passes(head));
  Object.assign(list, { tab, items, drawn: 0 });
  press(byId("tabs"), "tab", tab);
  const total = count(all.length, ofPatterns ? "pattern" : "image");
  const part = passing.length < all.length ? `${passing.length.toLocaleString("en")} of ` : "";
  byId("shown").textContent = part + total;
  byId("status").hidden = ofPatterns;
  byId("no-match").hidden = items.length > 0 || all.length === 0;
  byId("nothing")?.toggleAttribute("hidden", !ofPatterns);
  byId("list").className = tab;
  byId("list").replaceChildren();
  drawMore();
}

function resetFilters(tab, status = "") {
  byId("name").value = byId("score").value = "";
  byId("status").value = status;
  showList(tab);
}

const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && drawMore(), {
  rootMargin: "800px",
});

for (const button of byId("tabs").children) {
  button.addEventListener("click", () => showList(button.dataset.tab));
}
for (const button of document.querySelectorAll("[data-status]")) {
  button.addEventListener("click", () => resetFilters("images", button.dataset.status));
}
for (const id of ["name", "score", "status"]) byId(id).addEventListener("input", () => showList());
byId("clear").addEventListener("click", () => resetFilters(list.tab));
byId("more").addEventListener("click", () => {
  const [card] = drawMore();
  (card?.querySelector("button") ?? card)?.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || viewer.open || event.target.matches("input")) return;
  event.preventDefault();
  byId("name").focus();
});

byId("inert").remove();
showList();
