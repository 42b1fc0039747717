// All the instances of a pattern at once, as large as the stage allows.
"use strict";

const TILES_AT_ONCE = 100;
// In pixels. A tile wider than `small` shows the full crop.
const TILE = { least: 120, gap: 12, caption: 24, small: 400 };

function gallery({ pattern }) {
  // What is new, or passes the name filter, comes first, so that it is never folded away.
  const weight = (instance) => 2 * isNew(instance) + isWanted(instance.image);
  const instances = pattern.instances.toSorted((a, b) => weight(b) - weight(a));
  const { clientWidth, clientHeight } = byId("stage");
  const shape = shapeOf(pattern.instances[0]);
  const [number, room] = [Math.min(instances.length, TILES_AT_ONCE), [clientWidth, clientHeight]];
  const best = bestGrid(number, shape, room.map((side) => side - 20), [TILE.gap, TILE.caption]);
  const width = Math.floor(Math.max(best.width, TILE.least * Math.max(1, Math.sqrt(shape))));
  const style = `--width:${width}px;--common:${shape}`;
  const figure = html("div", { class: "gallery", style });
  const more = html("button", { class: "more", click: () => extend()[0].focus() });
  let drawn = 0;

  function extend() {
    const tiles = instances.slice(drawn, drawn + TILES_AT_ONCE).map((instance) => {
      const source = width * devicePixelRatio > TILE.small ? instance.crop : instance.tile;
      const click = () => openInstance(instance);
      const button = tile(instance, nameCaption(instance.image), click, source);
      button.classList.toggle("hit", isWanted(instance.image));
      return button;
    });
    drawn += tiles.length;
    more.textContent = `${numeral(instances.length - drawn)} more`;
    more.remove();
    build(figure, {}, [tiles, drawn < instances.length && more]);
    return tiles;
  }

  extend();
  const names = ["the first", "The second"];
  const pose = instances.length === 2 && howItLies(instances[0], instances[1], names);
  return { figure, caption: [pose, "Select one to see it in its image."] };
}
