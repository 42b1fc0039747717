// The result, and helpers for building elements. Text only ever enters the page as text nodes.
// These are classic scripts that share one scope, since browsers refuse modules opened from disk.
"use strict";

const byId = (id) => document.getElementById(id);
const { images, patterns } = JSON.parse(byId("data").textContent);

for (const image of images) image.instances = [];
patterns.forEach((pattern, index) => {
  pattern.name = `Pattern ${index + 1}`;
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

const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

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
