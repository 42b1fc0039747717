// The overview of the patterns, and the lists of images and files. All grow as they are scrolled.
"use strict";

const BATCH = 66;
const SIGNS = { confirmed: "✓", dismissed: "✕" };
// `items` have a card in the list itself, and `order` has each followed by its `parts`. `groups`
// are as they were when the list was made, so that a verdict does not move the cards about.
const list = { items: [], drawn: 0, order: [], parts: new Map(), groups: new Map(), focused: null };
const cards = new Map(); // of the patterns that are drawn
const unfolded = new Set();

function patternCard(pattern) {
  const shown = pattern.instances.find(({ image }) => isWanted(image)) ?? pattern.instances[0];
  const focus = () => (list.focused = pattern);
  const card = html(
    "a",
    { class: "pattern", focus, ...linkTo({ pattern: pattern.number }) },
    html("span", { class: "frame" }, thumbnail(shown), html("span", { class: "marks" })),
    html(
      "span",
      { class: "label" },
      html("span", { class: "number" }, `${pattern.number}`),
      html("b", { class: "count" }, `×${numeral(pattern.instances.length)}`),
    ),
  );
  cards.set(pattern, Object.assign(card, { pattern }));
  markCard(card);
  return card;
}

function markCard(card) {
  const decision = decisionOf(card.pattern);
  if (card.decision === decision) return;
  card.decision = decision;
  const { verdict, note, fresh } = decision;
  const news = fresh.length > 0 && `${numeral(fresh.length)} new`;
  const about = [`${card.pattern.name}: ${facts(card.pattern)}`, verdict, news, note];
  card.title = card.ariaLabel = about.filter(Boolean).join("\n");
  card.dataset.verdict = verdict ?? "";
  fill(
    card.querySelector(".marks"),
    verdict && badge(SIGNS[verdict], verdict),
    note && badge("note", "plain"),
    news && badge(news, "new"),
  );
}

/** A pattern's cell in the grid and, if it has parts, the row that they unfold in. */
function family(head) {
  const cell = html("div", { class: "cell" }, patternCard(head));
  const parts = list.parts.get(head);
  if (!parts) return [cell];
  const row = html("div", { class: "parts grid" });
  const click = () => cell.unfold(row.hidden);
  const toggle = html("button", { click }, count(parts.length, "part"));
  cell.unfold = (open) => {
    const heading = html("h3", {}, `Parts of ${head.name} that are also seen elsewhere`);
    if (open && !row.firstChild) row.append(heading, ...parts.map(patternCard));
    row.hidden = !open;
    toggle.ariaExpanded = open;
    unfolded[open ? "add" : "delete"](head);
  };
  cell.unfold(unfolded.has(head));
  return [build(cell, {}, [toggle]), row];
}

/** The grid of a group, which is made when its first card is. */
function gridOf(group) {
  const id = `group-${group}`;
  if (byId(id)) return byId(id);
  const members = list.order.filter((pattern) => list.groups.get(pattern) === group);
  const click = () => dismissAll(members);
  const sweep = html("button", { class: "link", click }, "Dismiss the rest");
  const title = html("h2", {}, GROUPS[group], " ", html("small", {}, numeral(members.length)));
  const grid = html("div", { id, class: "grid" });
  const header = html("header", {}, title, group !== "dismissed" && sweep);
  byId("list").append(html("section", {}, header, grid));
  return grid;
}

function finding(image) {
  const { length } = shownInstances(image);
  if (length) return count(length, "instance");
  if (image.instances.length) return `${count(image.instances.length, "instance")} not shown`;
  if (image.match) return `${image.match.relation}: ${images[image.match.image].name}`;
  if (image.unseen) return `nothing found; ${count(image.unseen, "panel")} too plain to match`;
  return image.status === "unmatchable" ? "too little detail to match" : "nothing found";
}

function imageCard(image) {
  const outlines = plainOutlines(shownInstances(image));
  return cardOf(image, outlines, [image.status && badge(image.status)], finding(image));
}

/** A link to an image: its thumbnail under `layers`, and a line about it. */
function cardOf(image, layers, labels, line) {
  const badges = [
    image.set && badge(setName(image), `set-${image.set}`),
    ...labels,
    !image.thumbnail && badge("no picture", "plain"),
  ];
  return html(
    "a",
    { class: "image", title: image.name, ...linkTo({ image: image.number }) },
    html(
      "span",
      { class: "frame" },
      scene(image, image.thumbnail, wholeImage(image), layers),
      html("span", { class: "badges" }, badges),
    ),
    nameCaption(image),
    html("small", {}, line),
  );
}

function drawMore(number = BATCH) {
  const batch = list.items.slice(list.drawn, list.drawn + number);
  for (const item of batch) {
    if (filters.tab === "images") byId("list").append(imageCard(item));
    else if (filters.tab in FILE_LISTS) byId("list").append(FILE_LISTS[filters.tab].row(item));
    else gridOf(list.groups.get(item)).append(...family(item));
  }
  list.drawn += batch.length;
  byId("more").hidden = list.drawn === list.items.length;
  // Observing afresh reports the button again if it is still in sight.
  nearEnd.disconnect();
  nearEnd.observe(byId("more"));
}

function showList(number = BATCH) {
  const passing = passingPatterns();
  const standing = new Set(passing.filter((pattern) => !isDismissed(pattern)));
  const isFolded = (pattern) => standing.has(pattern) && standing.has(pattern.head);
  const heads = passing.filter((pattern) => !isFolded(pattern));
  list.parts = Map.groupBy(passing.filter(isFolded), ({ head }) => head);
  list.order = heads.flatMap((head) => [head, ...(list.parts.get(head) ?? [])]);
  list.groups = new Map(passing.map((pattern) => [pattern, groupOf(pattern)]));
  const ofPatterns = filters.tab === "patterns";
  const files = FILE_LISTS[filters.tab];
  const rows = files?.all.filter(({ members }) => members.some(isLocated));
  Object.assign(list, { items: ofPatterns ? heads : (rows ?? passingImages()), drawn: 0 });

  const [all, shown] = ofPatterns ? [patterns, passing] : [files?.all ?? images, list.items];
  const total = count(all.length, ofPatterns ? "pattern" : (files?.noun ?? "image"));
  const part = shown.length < all.length ? `${numeral(shown.length)} of ` : "";
  byId("shown").textContent = part + total;
  byId("no-match").hidden = shown.length > 0 || all.length === 0;
  byId("nothing")?.toggleAttribute("hidden", !ofPatterns);
  byId("list").className = filters.tab;
  byId("list").replaceChildren();
  cards.clear();
  drawMore(number);
}

const redrawList = () => showList(Math.max(list.drawn, BATCH));

/** Moves the focus to a pattern's card, if it is listed, drawing and unfolding what that needs. */
function focusCard(pattern) {
  if (filters.tab !== "patterns" || !list.groups.has(pattern)) return;
  const head = list.items.includes(pattern) ? pattern : pattern.head;
  while (!cards.has(head)) drawMore();
  if (head !== pattern) cards.get(head).parentNode.unfold(true);
  cards.get(pattern).focus();
}

/** The card that lies next to `card` on the screen, in the direction [x, y]. */
function cardBeside(card, [x, y]) {
  const from = card.getBoundingClientRect();
  let [best, least] = [card, Infinity];
  for (const other of cards.values()) {
    const to = other.getBoundingClientRect();
    const [right, down] = [to.left - from.left, Math.round(to.top - from.top)];
    // Sideways is the order of reading, so the end of a row leads to the start of the next.
    const distance = y ? 1e4 * y * down + Math.abs(right) : x * (1e4 * down + right);
    const ahead = y ? y * down > 0 : distance > 0;
    if (to.width && ahead && distance < least) [best, least] = [other, distance];
  }
  return best;
}

const nearEnd = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && drawMore(), {
  rootMargin: "300px",
});
byId("more").addEventListener("click", () => drawMore());
