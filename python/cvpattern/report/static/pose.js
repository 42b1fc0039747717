// How one instance lies on another, in words.
"use strict";

const LEAST = { degrees: 1, scale: 1.03, stretch: 1.05 }; // less than these is not worth a word

/** The matrix [a, b, c, d], by rows, that takes a step in one's image to a step in the other's. */
function stepBetween({ axes: [a, b, c, d] }, { axes: [e, f, g, h] }) {
  const product = [e * d - f * c, f * a - e * b, g * d - h * c, h * a - g * b];
  return product.map((value) => value / (a * d - b * c));
}

/** A matrix as a mirroring, then a clockwise turn, then two scales along and across `direction`. */
function decomposed([a, b, c, d]) {
  const mirrored = a * d < b * c;
  if (mirrored) [a, c] = [-a, -c];
  const turn = Math.atan2(c - b, a + d);
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  const [xx, xy, yy] = [a * cos - b * sin, a * sin + b * cos, c * sin + d * cos];
  const [mean, spread] = [(xx + yy) / 2, Math.hypot((xx - yy) / 2, xy)];
  const degrees = (radians) => Math.round((180 * radians) / Math.PI);
  const direction = degrees(Math.atan2(2 * xy, xx - yy) / 2);
  return { mirrored, turn: degrees(turn), along: mean + spread, across: mean - spread, direction };
}

function turning({ mirrored, turn }) {
  const upsideDown = mirrored && Math.abs(turn) > 135;
  const rest = upsideDown ? turn - 180 * Math.sign(turn) : turn;
  const way = Math.abs(rest) === 180 ? "" : rest > 0 ? " clockwise" : " anticlockwise";
  return [
    mirrored && (upsideDown ? "flipped top to bottom" : "mirrored left to right"),
    Math.abs(rest) >= LEAST.degrees && `turned ${Math.abs(rest)}°${way}`,
  ];
}

function sizing({ along, across, direction }) {
  const times = (factor) => `${Number(factor.toFixed(factor < 1.2 ? 2 : 1))} times`;
  const resized = (scale) =>
    scale >= LEAST.scale
      ? `enlarged ${times(scale)}`
      : scale <= 1 / LEAST.scale && `reduced to ${percent(scale)}`;
  const way = (tilt) => (tilt < 20 ? "horizontally" : tilt > 70 ? "vertically" : "diagonally");
  if (along / across < LEAST.stretch) return [resized(Math.sqrt(along * across))];
  // The side that changed less gives the size.
  const tilt = Math.abs(direction);
  return along * across >= 1
    ? [resized(across), `stretched ${times(along / across)} ${way(tilt)}`]
    : [resized(along), `squeezed to ${percent(across / along)} ${way(90 - tilt)}`];
}

const oppositeInTone = (a, b) => a.flags.includes("inverted") !== b.flags.includes("inverted");

/** What was done to `a` to make `b`, as their images show them; nothing without transforms. */
function howItLies(a, b, [first, second] = [1, 2]) {
  const step = stepBetween(a, b);
  if (a === b || !a.aligned || !b.aligned || !step.every(Number.isFinite)) return "";
  const pose = decomposed(step);
  const changes = [...turning(pose), ...sizing(pose), oppositeInTone(a, b) && "inverted"];
  const words = changes.filter(Boolean).join(", ") || "at the same size and angle";
  return `${second} is ${first} ${words}.`;
}
