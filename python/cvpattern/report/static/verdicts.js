// Verdicts files: their text, and which patterns their entries are about.
// The placing follows results/verdicts.py step by step, and a test holds the two together.
"use strict";

const ROWS = 64;

/** The entries of a verdicts file. Throws an error whose message follows the file's name. */
function parseVerdicts(text) {
  const { format, version } = report.rules;
  const foreign = "is not a cvpattern verdicts file";
  let file;
  try {
    if (text.includes("\ufffd")) throw new Error("it is not UTF-8 text");
    file = JSON.parse(text);
  } catch (error) {
    throw new Error(`${foreign}, or is damaged: ${error.message}`);
  }
  if (file?.format !== format) throw new Error(`${foreign}: its "format" is not "${format}"`);
  if (file.version > version) {
    throw new Error(`was written by a newer cvpattern: it has format version ${file.version}`);
  }
  demand(Number(file.version) === version, "version", version);
  demand(Array.isArray(file.verdicts), "verdicts", "a list");
  return file.verdicts.map((entry, index) => checkedEntry(entry, `verdicts[${index}]`));
}

function demand(holds, path, what) {
  if (!holds) throw new Error(`is damaged: ${path} must be ${what}`);
}

const isFilled = (list) => Array.isArray(list) && list.length > 0;

function checkedEntry(entry, path) {
  const [verdict, note, sites] = [entry?.verdict, entry?.note ?? "", entry?.instances];
  const known = ["confirmed", "dismissed", null].includes(verdict);
  demand(known, `${path}.verdict`, '"confirmed", "dismissed" or null');
  demand(typeof note === "string", `${path}.note`, "text");
  demand(isFilled(sites), `${path}.instances`, "a list that is not empty");
  const instances = sites.map((site, index) => checkedSite(site, `${path}.instances[${index}]`));
  return { verdict, note, instances };
}

/** Some tools write numbers as text. */
const toNumber = (value) => (typeof value === "string" && value.trim() ? Number(value) : value);

function checkedSite(site, path) {
  const { digest, name = "" } = site ?? {};
  const [page, polygon] = [toNumber(site?.page), site?.polygon?.map?.((xy) => xy?.map?.(toNumber))];
  const isCoordinate = (value) => typeof value === "number" && Math.abs(value) <= 1e9;
  const isPoint = (point) => isFilled(point) && point.length === 2 && point.every(isCoordinate);
  const isDigest = typeof digest === "string" && /^[0-9a-f]{64}$/i.test(digest);
  demand(isDigest, `${path}.digest`, "a SHA-256 in hex");
  demand(Number.isInteger(page ?? 1) && (page ?? 1) > 0, `${path}.page`, "a number from 1");
  demand(typeof name === "string", `${path}.name`, "text");
  demand(isFilled(polygon) && polygon.every(isPoint), `${path}.polygon`, "a list of [x, y]");
  return { digest, page: page ?? undefined, name, polygon };
}

function verdictsText(entries) {
  const { format, version } = report.rules;
  // Spelt out, the replacement character cannot be taken for a sign of another encoding.
  const lines = entries.map((entry) => JSON.stringify(entry).replaceAll("\ufffd", "\\ufffd"));
  return `{"format":"${format}","version":${version},"verdicts":[\n${lines.join(",\n")}\n]}\n`;
}

const siteOf = ({ image: { digest, page, file }, polygon }) =>
  checkedSite({ digest, page, name: file, polygon });

/** Intersection over union, measured along some rows. */
function outlineOverlap(first, second) {
  const extent = (polygon, axis) =>
    [Math.min, Math.max].map((end) => end(...polygon.map((point) => point[axis])));
  const [a, b] = [first, second].map((polygon) => [...extent(polygon, 0), ...extent(polygon, 1)]);
  if (a[0] > b[1] + 1 || b[0] > a[1] + 1 || a[2] > b[3] + 1 || b[2] > a[3] + 1) return 0;
  const [top, bottom] = [Math.min(a[2], b[2]), Math.max(a[3], b[3])];
  const crossings = (polygon, y) =>
    polygon.flatMap(([x1, y1], index) => {
      const [x2, y2] = polygon[(index + 1) % polygon.length];
      return y1 <= y === y2 <= y ? [] : [x1 + ((y - y1) / (y2 - y1)) * (x2 - x1)];
    });
  const length = (xs) => xs.sort((u, v) => u - v).reduce((sum, x, i) => sum + (i % 2 ? x : -x), 0);
  let [both, eitherAlone] = [0, 0];
  for (let row = 0; row < ROWS; row++) {
    const y = top + ((row + 0.5) / ROWS) * (bottom - top);
    const [one, other] = [crossings(first, y), crossings(second, y)];
    both += length(one) + length(other);
    eitherAlone += length([...one, ...other]);
  }
  if (both < 1e-6) return Number(a.every((end, index) => Math.abs(end - b[index]) <= 1));
  return (both - eitherAlone) / (both + eitherAlone);
}

const contentKey = ({ digest, page }) => `${digest.toLowerCase()} ${page ?? 1}`;
const hundredths = (value) => Math.round(100 * value) / 100;

/** The patterns that an entry is about, each with its instances by the index of their site. */
function fitsOf(entry, number, imagesByContent) {
  const pairs = new Map();
  let present = 0;
  entry.instances.forEach((site, s) => {
    const copies = imagesByContent.get(contentKey(site));
    if (copies) present++;
    const shares = new Map(); // identical files have the same outlines, many times over
    for (const { pattern, position, polygon, image } of copies?.flatMap((e) => e.instances) ?? []) {
      const key = copies.length > 1 ? `${polygon}` : polygon;
      if (!shares.has(key)) shares.set(key, outlineOverlap(site.polygon, polygon));
      const share = hundredths(shares.get(key));
      if (share < report.rules.minOverlap) continue;
      if (!pairs.has(pattern)) pairs.set(pattern, []);
      pairs.get(pattern).push({ share, renamed: site.name !== image.file, s, i: position });
    }
  });
  const taken = new Set();
  const better = (a, b) => b.share - a.share || a.renamed - b.renamed || a.s - b.s || a.i - b.i;
  const fit = (pattern) => {
    const [instances, paired] = [new Map(), new Set()];
    let quality = 0;
    for (const { share, s, i } of pairs.get(pattern).sort(better)) {
      if (taken.has(s) || instances.has(s) || paired.has(i)) continue;
      instances.set(s, i);
      paired.add(i);
      quality += share;
    }
    return { entry, number, pattern, instances, quality: hundredths(quality) };
  };
  const ranked = [...pairs.keys()].map(fit);
  ranked.sort((a, b) => b.quality - a.quality || a.pattern.index - b.pattern.index);
  return ranked.flatMap(({ pattern }) => {
    const found = fit(pattern);
    const half = Math.min(present, pattern.instances.length) / 2;
    if (found.instances.size < Math.max(Math.min(2, entry.instances.length), half)) return [];
    for (const s of found.instances.keys()) taken.add(s);
    return [found];
  });
}

/** Of the fits to one pattern, the best and those that add instances. None if they disagree. */
function deciding(fits) {
  const covered = new Set();
  fits.sort((a, b) => b.quality - a.quality || b.number - a.number);
  const chosen = fits.filter(({ instances }) => {
    const before = covered.size;
    for (const i of instances.values()) covered.add(i);
    return covered.size > before;
  });
  const verdicts = new Set(chosen.map(({ entry }) => entry.verdict).filter(Boolean));
  return verdicts.size > 1 ? [] : chosen;
}

/** For each pattern its decision, or null if no entry is about it; and the entries left over. */
function placeVerdicts(entries) {
  const imagesByContent = Map.groupBy(images, contentKey);
  const fits = entries.flatMap((entry, number) => fitsOf(entry, number, imagesByContent));
  const byPattern = Map.groupBy(fits, ({ pattern }) => pattern);
  const chosen = patterns.map((pattern) => deciding(byPattern.get(pattern) ?? []));
  const left = entries.map(({ instances }) => new Map(instances.entries()));
  for (const { number, instances } of chosen.flat()) {
    for (const s of instances.keys()) left[number].delete(s);
  }
  const unplaced = entries.filter(({ instances }, index) => left[index].size === instances.length);
  const decisions = chosen.map((own, index) => {
    if (!own.length) return null;
    const absent = own.flatMap(({ number }) => [...left[number].values()]);
    for (const { number } of own) left[number].clear();
    const judging = own.filter(({ entry }) => entry.verdict);
    const seen = new Set(judging.flatMap(({ instances }) => [...instances.values()]));
    const unseen = [...patterns[index].instances.keys()].filter((i) => !seen.has(i));
    const note = [...new Set(own.map(({ entry }) => entry.note))].filter(Boolean).join("\n");
    const verdict = judging[0]?.entry.verdict ?? null;
    return { verdict, note, fresh: verdict ? unseen : [], absent };
  });
  return { decisions, unplaced };
}
