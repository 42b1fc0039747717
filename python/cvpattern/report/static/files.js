// The lists about whole files: the groups of duplicates, and the leaks.
"use strict";

const COPIES_SHOWN = 24; // of one group, until the rest are asked for

const duplicates = report.duplicates.map((group) => ({
  keep: images[group.keep],
  members: group.images.map((index) => images[index]),
}));
const leaks = report.leaks.map((index) => {
  const { image: partner, ...match } = images[index].match;
  return { ...match, members: [images[index], images[partner]] };
});

function fileCard(image, badges, boxes = []) {
  const marks = boxes.map((box) => svg("rect", { ...placed(box), class: "change" }));
  return cardOf(image, marks, badges, `${image.width} × ${image.height} px`);
}

function fileRow(title, cards) {
  return html("article", {}, html("h2", {}, title), html("div", { class: "row" }, cards));
}

function duplicatesRow({ keep, members }) {
  const card = (image) =>
    fileCard(image, [badge(image.digest === keep.digest ? "same bytes" : "copy", "plain")]);
  const spare = members.filter((image) => image !== keep);
  const rest = spare.slice(COPIES_SHOWN);
  const click = () => more.replaceWith(...rest.map(card));
  const more = rest.length > 0 && html("button", { class: "more", click }, `${numeral(rest.length)} more`);
  const best = fileCard(keep, [badge("keep", "matched")]);
  return fileRow(count(members.length, "file"), [best, ...spare.slice(0, COPIES_SHOWN).map(card), more]);
}

function leakRow({ members: [image, partner], relation, overlap, changes }) {
  const back = partner.match && images[partner.match.image] === image ? partner.match.changes : [];
  const extent = html("small", {}, `${percent(overlap)} of the first shows in the second`);
  return fileRow([relation, " ", extent], [fileCard(image, [], changes), fileCard(partner, [], back)]);
}

const FILE_LISTS = {
  duplicates: { all: duplicates, noun: "group", row: duplicatesRow },
  leaks: { all: leaks, noun: "pair", row: leakRow },
};
