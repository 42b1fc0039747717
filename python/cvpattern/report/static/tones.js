// Brightness, contrast, gamma and inversion of whatever the stage shows, as one SVG filter.
"use strict";

function applyTones() {
  const [brightness, contrast, gamma] = ["brightness", "contrast", "gamma"].map(
    (id) => byId(id).valueAsNumber,
  );
  const inverted = byId("invert").checked;
  // Contrast turns about mid-grey, but a difference is read against black.
  const pivot = byId("stage").querySelector(".difference") ? 0 : 0.5;
  const slope = 2 ** contrast;
  const intercept = pivot + slope * (brightness - pivot);
  const transfer = (curve) =>
    svg("feComponentTransfer", {}, [..."RGB"].map((channel) => svg(`feFunc${channel}`, curve)));
  fill(
    byId("tone-filter"),
    transfer({ type: "gamma", exponent: 2 ** -gamma }),
    transfer({ type: "linear", slope, intercept }),
    inverted && transfer({ type: "table", tableValues: "1 0" }),
  );
  const toned = Boolean(brightness || contrast || gamma || inverted);
  byId("stage").classList.toggle("toned", toned);
  byId("plain").disabled = !toned;
  byId("brightness-value").textContent = brightness.toFixed(2);
  byId("contrast-value").textContent = slope.toFixed(2);
  byId("gamma-value").textContent = (2 ** gamma).toFixed(2);
}

byId("tones").addEventListener("input", applyTones);
byId("plain").addEventListener("click", () => {
  byId("tones").reset();
  applyTones();
});
