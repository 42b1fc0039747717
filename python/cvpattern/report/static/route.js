// The address says what the page shows, as in #kind=object&pattern=3&view=blink&a=1&b=2.
// Everything that changes the view goes through it, so links, reloads and Back all work.
"use strict";

const NO_VIEW = { pattern: "", view: "", a: "", b: "", image: "", print: "" };

const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Changes some of the address; an empty value removes its key. */
function go(changes, { replace = false } = {}) {
  const pairs = Object.entries({ ...route(), ...changes }).filter(([, value]) => value !== "");
  const hash = `#${new URLSearchParams(pairs)}`;
  if (hash !== (location.hash || "#")) {
    history[replace ? "replaceState" : "pushState"](null, "", hash);
  }
  follow();
}

const closeView = () => go(NO_VIEW);

const openPattern = (pattern, view = "") => go({ ...NO_VIEW, pattern: pattern.number, view });

const openImage = (image) => go({ ...NO_VIEW, image: image.number });

function openInstance({ pattern, position }, view = "image", partner = null) {
  const [a, b] = [position + 1, partner ? partner.position + 1 : ""];
  go({ ...NO_VIEW, pattern: pattern.number, view, a, b });
}

/** The attributes of a link to a view. Clicked plainly, it keeps the filters. */
function linkTo(view) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ ...NO_VIEW, ...view });
  };
  return { href: `#${new URLSearchParams(view)}`, click };
}

function follow() {
  const wanted = route();
  followSheets(wanted);
  followFilters(wanted);
  followViewer(wanted);
}
