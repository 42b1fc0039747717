"""A result, less its dismissed patterns, in the formats of other tools. See docs/report.md."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from xml.etree import ElementTree

import numpy as np

from .._util.files import atomic_write
from .._util.text import printable
from .documents import spare_verdicts
from .labels import image_name, pattern_name
from .model import Destination, ImageInfo, Link, Result
from .polygons import area

_INSTANCE_COLUMNS = (
    "pattern instance name kind score image path page set x y width height area points "
    "mirrored inverted polygon visible inside verdict note new"
)
_LINK_COLUMNS = (
    "pattern name matches score model "
    "instance_1 image_1 path_1 page_1 set_1 covered_1 "
    "instance_2 image_2 path_2 page_2 set_2 covered_2"
)
_FILE_COLUMNS = (
    "image path page set width height partner partner_path partner_page partner_set "
    "relation overlap group keep original"
)
# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_TEXT = re.compile(r"\s*[=+\-@]|[\d\s.,:/eE+%\-]+$")
_GRAPHML_TYPES = {bool: "boolean", int: "int", float: "double", str: "string"}


def export(result: Result, encode: Callable[[Result], bytes], path: Destination) -> None:
    spare_verdicts(path)
    with atomic_write(path, result._inputs) as file:
        file.write(encode(result))


def coco(result: Result) -> bytes:
    images = [
        {"id": index + 1, "file_name": image.path, "width": image.width, "height": image.height}
        | _present(page=image.page, set=image.set)
        for index, image in enumerate(result.images)
    ]
    categories = [
        {"id": index + 1, "name": pattern_name(index), "supercategory": pattern.kind}
        | _present(verdict=pattern.verdict, note=pattern.note or None)
        for index, pattern in result._standing.items()
    ]
    annotations: list[dict[str, object]] = []
    for index, pattern in result._standing.items():
        for instance in pattern.instances:
            outline = instance.polygon + 0.5  # COCO puts pixel corners at whole numbers
            if len(outline) < 3:  # pycocotools would take four numbers for a box
                outline = np.resize(outline, (3, 2))
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": int(instance.image) + 1,
                    "category_id": index + 1,
                    "segmentation": [outline.round(2).ravel().tolist()],
                    "area": round(abs(area(outline)), 2),
                    "bbox": instance.bbox,
                    "iscrowd": 0,
                    "score": float(pattern.score),
                    "mirrored": bool(instance.mirrored),
                    "inverted": bool(instance.inverted),
                    "visible": round(float(instance.visible), 3),
                }
            )
    document = {
        "info": {"description": f"Patterns found by cvpattern with the method {result.method}"},
        "licenses": [],
        "images": images,
        "categories": categories,
        "annotations": annotations,
    }
    return json.dumps(document).encode()


def instances_csv(result: Result) -> bytes:
    standing = result._standing
    rows = (
        [
            *(p, i, pattern_name(p), pattern.kind, round(float(pattern.score), 3)),
            *_image_cells(result, instance.image),
            *instance.bbox,
            *(round(abs(area(instance.polygon)), 1), len(instance.points)),
            *(int(instance.mirrored), int(instance.inverted)),
            json.dumps(instance.polygon.round(2).tolist()),
            round(float(instance.visible), 3),
            json.dumps([int(host) for host in pattern.inside if host in standing]),
            pattern.verdict,
            _as_text("\n".join(map(printable, pattern.note.splitlines()))),
            int(instance.new),
        ]
        for p, pattern in standing.items()
        for i, instance in enumerate(pattern.instances)
    )
    return _table(_INSTANCE_COLUMNS, rows)


def links_csv(result: Result) -> bytes:
    rows = []
    for link in _standing_links(result):
        score = round(float(link.score), 3)
        row = [link.pattern, pattern_name(link.pattern), link.matches, score, link.model]
        ends = zip(link.instances, _linked_images(result, link), link.covered, strict=True)
        for instance, image, covered in ends:
            row += [instance, *_image_cells(result, image), round(float(covered), 4)]
        rows.append(row)
    return _table(_LINK_COLUMNS, rows)


def files_csv(result: Result) -> bytes:
    originals = {n: each.keep for each in result.duplicates for n in each.images if n != each.keep}
    rows = []
    for index, image in enumerate(result.images):
        row: list[object] = [*_image_cells(result, index), image.width, image.height]
        if match := image.match:
            row += [*_image_cells(result, match.image), match.relation, float(match.overlap)]
        else:
            row += [None] * 6
        original = _image_cells(result, originals[index])[1] if index in originals else None
        rows.append([*row, image.group, int(original is None), original])
    return _table(_FILE_COLUMNS, rows)


def graphml(result: Result) -> bytes:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", edgedefault="undirected")
    declared = set()

    def add(tag: str, identity: dict[str, str], values: dict[str, object]) -> None:
        element = ElementTree.SubElement(graph, tag, identity)
        for name, value in values.items():
            if name not in declared:
                declared.add(name)
                key = {"attr.name": name, "attr.type": _GRAPHML_TYPES[type(value)]}
                ElementTree.SubElement(root, "key", {"id": name, "for": tag, **key})
            text = printable(value) if isinstance(value, str) else json.dumps(value)
            ElementTree.SubElement(element, "data", key=name).text = text

    status = result.status
    for index, image in enumerate(result.images):
        add("node", {"id": str(index)}, _node(image) | _present(status=status.get(index)))
    between = defaultdict(list)
    for link in _standing_links(result):
        between[tuple(sorted(_linked_images(result, link)))].append(link)
    for (first, second), links in sorted(between.items()):
        add("edge", {"source": str(first), "target": str(second)}, _edge(result, links))
    root.append(graph)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _node(image: ImageInfo) -> dict[str, object]:
    return _present(
        label=image_name(image),
        path=image.path,
        page=image.page,
        width=int(image.width),
        height=int(image.height),
        matchable=bool(image.matchable),
        set=image.set,
    )


def _edge(result: Result, links: Sequence[Link]) -> dict[str, object]:
    covered = np.max(
        [
            np.take(link.covered, np.argsort(_linked_images(result, link), kind="stable"))
            for link in links
        ],
        axis=0,
    )
    return {
        "links": len(links),
        "matches": int(sum(link.matches for link in links)),
        "score": float(max(link.score for link in links)),
        "patterns": " ".join(map(str, sorted({link.pattern for link in links}))),
        "covered_1": float(covered[0]),
        "covered_2": float(covered[1]),
    }


def _standing_links(result: Result) -> list[Link]:
    standing = result._standing
    return [link for link in result.links if link.pattern in standing]


def _linked_images(result: Result, link: Link) -> list[int]:
    return [result.patterns[link.pattern].instances[end].image for end in link.instances]


def _present(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def _image_cells(result: Result, index: int) -> list[int | str | None]:
    image = result.images[index]
    return [index, _as_text(printable(image.path)), image.page, image.set]


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def _table(columns: str, rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([columns.split(), *rows])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
