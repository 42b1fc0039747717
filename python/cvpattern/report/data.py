"""The result as the report's scripts read it."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from .._util.arrays import Doubles
from ..results import files, judgements
from ..results.labels import families, file_name, hosts, image_name, pattern_colour, unseen_panels
from ..results.model import ImageInfo, Instance, Link, Pattern, Result
from ..results.polygons import area, project
from ..results.rectifying import rectification_of
from ..results.verdicts import MIN_OVERLAP, identity
from .names import Names
from .pictures import Pictures

_MATCHES_IN_ALL = 100_000  # sample matches are thinned to about this many
_MATCHES_PER_LINK = (8, 80)
_PARTIAL = 0.55  # an instance that fills less of its frame is marked out in it


def page_data(result: Result, pictures: list[Pictures], names: Names) -> dict[str, Any]:
    images, patterns = _images(result, pictures, names), _patterns(result, pictures)
    unplaced = msgspec.to_builtins(result.unplaced)
    # A browser keeps decisions under this id, so it changes with what they refer to or start from.
    judged = [
        [(image["digest"], image["page"]) for image in images],
        [[(each["image"], each["polygon"]) for each in p["instances"]] for p in patterns],
        [pattern["decision"] for pattern in patterns],
        unplaced,
    ]
    return {
        "id": hashlib.sha256(json.dumps(judged).encode()).hexdigest()[:16],
        "subject": names.subject,
        "searched": "query" in result.options,
        "limited": "only" in result.options,
        "rules": {
            "format": judgements.FORMAT,
            "version": judgements.VERSION,
            "minOverlap": MIN_OVERLAP,
        },
        "images": images,
        "patterns": patterns,
        "unplaced": unplaced,
        "duplicates": [
            {"images": list(map(int, each.images)), "keep": int(each.keep)}
            for each in files.own_duplicates(result)
        ],
        "leaks": _leaks(result),
    }


def _leaks(result: Result) -> list[int]:
    """Two images that are each other's match are listed once."""
    pairs: dict[frozenset[int], int] = {}
    for index in files.leaks(result):
        if match := result.images[index].match:
            pairs.setdefault(frozenset((index, match.image)), index)
    return list(pairs.values())


def _match(image: ImageInfo) -> dict[str, object] | None:
    return asdict(image.match) if image.match else None


def _images(result: Result, pictures: list[Pictures], names: Names) -> list[dict[str, Any]]:
    status = result.status
    return [
        {
            "name": image_name(image, names.images[index]),
            "file": file_name(image),
            "digest": identity(image),
            "page": image.page and int(image.page),
            "width": int(image.width),
            "height": int(image.height),
            "features": int(image.features),
            "set": image.set,
            "status": status.get(index, None if image.matchable else "unmatchable"),
            "unseen": len(unseen_panels(image)),
            "match": _match(image),
            "thumbnail": drawn.thumbnail,
            "preview": drawn.preview,
            "problem": drawn.problem and names.discreet(drawn.problem),
        }
        for index, (image, drawn) in enumerate(zip(result.images, pictures, strict=True))
    ]


def _patterns(result: Result, pictures: list[Pictures]) -> list[dict[str, Any]]:
    sample = int(np.clip(_MATCHES_IN_ALL / max(len(result.links), 1), *_MATCHES_PER_LINK))
    links: list[list[dict[str, object]]] = [[] for _ in result.patterns]
    for link in result.links:
        links[link.pattern].append(_link(link, sample))
    listed = families(result._standing)
    return [
        {
            "score": _score(pattern.score),
            "kind": pattern.kind,
            "hosts": hosts(pattern),
            "parts": listed.get(index),
            "size": _size(pattern),
            "decision": {
                "verdict": pattern.verdict,
                "note": pattern.note,
                "fresh": [i for i, each in enumerate(pattern.instances) if each.new],
                "absent": msgspec.to_builtins(pattern.absent),
            },
            "colour": pattern_colour(index),
            "instances": [_instance(each, pictures[each.image]) for each in pattern.instances],
            "links": links[index],
        }
        for index, pattern in enumerate(result.patterns)
    ]


def _size(pattern: Pattern) -> float:
    """The share of its image that a typical instance covers."""
    shares = [abs(area(e.polygon)) / e._image.width / e._image.height for e in pattern.instances]
    return round(float(np.median(shares)), 5)


def _axes(plane_from_image: Doubles, centre: Doubles) -> list[float]:
    """The 2 × 2 matrix, by rows, that takes a step in the common view to one in the image."""
    origin, *steps = project(plane_from_image, centre + np.array([[0, 0], [1, 0], [0, 1]]))
    axes = np.linalg.pinv(np.nan_to_num(np.transpose(np.subtract(steps, origin))))
    return [round(float(value), 4) for value in axes.ravel()]


def _instance(instance: Instance, pictures: Pictures) -> dict[str, object]:
    crop, rectification = pictures.crops.get(instance), rectification_of(instance)
    outline = project(rectification.plane_from_image, instance.polygon)
    partial = abs(area(outline)) < _PARTIAL * rectification.frame[2] * rectification.frame[3]
    return {
        "image": int(instance.image),
        "polygon": _rounded(instance.polygon),
        "box": instance.bbox,
        "points": len(instance.points),
        "flags": instance._flags,
        "visible": round(float(instance.visible), 2),
        "frame": rectification.frame,
        "part": _rounded(outline) if partial else None,
        "aligned": rectification.aligned,
        "axes": _axes(rectification.plane_from_image, instance.polygon.mean(axis=0)),
        "tile": crop and crop.tile,
        "crop": crop and crop.address,
        "resolution": crop and round(crop.resolution, 2),
        "tones": crop and crop.tones,
    }


def _link(link: Link, sample: int) -> dict[str, object]:
    return {
        "ends": [int(end) for end in link.instances],
        "matches": int(link.matches),
        "score": _score(link.score),
        "covered": [round(float(share), 3) for share in link.covered],
        "model": link.model,
        "pairs": _rounded(link._sample(sample)),
    }


def _score(score: float) -> float:
    return round(float(np.nan_to_num(score)), 1)


def _rounded(points: Doubles) -> object:
    return points.astype(np.float64).round(1).tolist()
