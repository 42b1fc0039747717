// The result, and helpers for building elements. Text only ever enters the page as text nodes.
// The scripts are joined into one, in one scope, since browsers refuse modules opened from disk.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const { images, patterns } = report;

images.forEach((image, index) => Object.assign(image, { number: index + 1, instances: [] }));
patterns.forEach((pattern, index) => {
  pattern.name = `Pattern ${index + 1}`;
  pattern.index = index;
  pattern.number = index + 1;
  for (const part of pattern.parts ?? []) patterns[part].head = pattern; // that it is listed under
  pattern.copies = new Map(); // how many instances each of its images holds
  pattern.instances.forEach((instance, position) => {
    const image = images[instance.image];
    const copy = (pattern.copies.get(image) ?? 0) + 1;
    pattern.copies.set(image, copy);
    image.instances.push(Object.assign(instance, { pattern, position, image, copy }));
  });
});

/** Gives `element` its attributes (functions become listeners) and children, less absent ones. */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const numeral = (number) => number.toLocaleString("en");

const count = (number, noun, plural = `${noun}s`) =>
  `${numeral(number)} ${number === 1 ? noun : plural}`;

const percent = (share) => (share < 0.005 ? "under 1%" : `${Math.round(100 * share)}%`);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const neighbour = (list, item, by) => list.at((list.indexOf(item) + by) % list.length);

/** Replaces the children of `element`, less absent ones. */
function fill(element, ...children) {
  element.replaceChildren();
  return build(element, {}, children);
}

const badge = (text, kind = text) => html("span", { class: `badge ${kind}` }, text);

const swatch = (pattern) =>
  html("span", { class: "swatch", style: `background:${pattern.colour}` });

const setName = (image) => image.set && `set ${image.set.toUpperCase()}`;

/** An instance in words, told apart from any others of its pattern in the same image. */
function describe(instance) {
  const { image, pattern } = instance;
  const copy = pattern.copies.get(image) > 1 && `copy ${instance.copy}`;
  return [image.name, copy, setName(image), ...instance.flags].filter(Boolean).join(", ");
}

/** What there is to say of a pattern in one line. */
function facts({ instances, copies, score, kind, hosts }) {
  const extent = `${count(instances.length, "instance")} in ${count(copies.size, "image")}`;
  return [kind !== "object" && kind, extent, `score ${score}`, hosts].filter(Boolean).join(" · ");
}

function whereabouts({ box: [x, y, width, height] }) {
  return `${width} × ${height} px at (${x}, ${y})`;
}

function checkbox(label, checked, change) {
  const input = html("input", { type: "checkbox", checked, change: () => change(input.checked) });
  return html("label", {}, input, label);
}

/** Marks the one button of a group whose `data-<key>` is `value`. */
function press(group, key, value) {
  for (const button of group.children) {
    button.setAttribute("aria-pressed", button.dataset[key] === value);
  }
}
