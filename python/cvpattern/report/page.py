"""The report's page, and the data that its scripts show."""

from collections import Counter
from functools import cache
from importlib.resources import files

import jinja2
import numpy as np

from .. import __version__
from .._util.arrays import Doubles
from .._util.text import count
from ..results.labels import families, hosts, image_name, pattern_colour
from ..results.model import Instance, Link, Result
from ..results.polygons import area, project
from ..results.rectifying import rectification_of
from .folder import Folder
from .names import Names
from .pictures import Pictures

_SCRIPTS = ("common.js", "figures.js", "compare.js", "viewer.js", "lists.js")  # in running order
_MATCHES_IN_ALL = 100_000  # sample matches are thinned to about this many
_MATCHES_PER_LINK = (8, 80)
_PARTIAL = 0.55  # an instance that fills less of its frame is marked out in it


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cvpattern.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["counted"] = count
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(name)


def render(result: Result, pictures: list[Pictures], folder: Folder) -> str:
    names = Names(result)
    images = _images(result, pictures, names)
    static = files(__package__) / "static"

    def asset(name: str) -> str:
        return folder.add(name, (static / name).read_bytes())

    return template("index.html").render(
        result=result,
        version=__version__,
        subject=names.subject,
        instances=sum(len(pattern.instances) for pattern in result.patterns),
        parts=len(result.patterns) - len(families(dict(enumerate(result.patterns)))),
        status=Counter(result.status.values()),
        unmatchable=[image for image in images if image["status"] == "unmatchable"],
        unshown=[image for image in images if image["problem"]],
        skipped=[
            {"name": name, "reason": names.discreet(each.reason)}
            for name, each in zip(names.skipped, result.skipped, strict=True)
        ],
        options={name: names.discreet(str(value)) for name, value in result.options.items()},
        data={"images": images, "patterns": _patterns(result, pictures)},
        stylesheet=asset("report.css"),
        scripts=[asset(name) for name in _SCRIPTS],
    )


def _images(result: Result, pictures: list[Pictures], names: Names) -> list[dict[str, object]]:
    status = result.status
    return [
        {
            "name": image_name(image, names.images[index]),
            "width": int(image.width),
            "height": int(image.height),
            "features": int(image.features),
            "set": image.set,
            "status": status.get(index, None if image.matchable else "unmatchable"),
            "thumbnail": drawn.thumbnail,
            "preview": drawn.preview,
            "problem": drawn.problem and names.discreet(drawn.problem),
        }
        for index, (image, drawn) in enumerate(zip(result.images, pictures, strict=True))
    ]


def _patterns(result: Result, pictures: list[Pictures]) -> list[dict[str, object]]:
    sample = int(np.clip(_MATCHES_IN_ALL / max(len(result.links), 1), *_MATCHES_PER_LINK))
    links: list[list[dict[str, object]]] = [[] for _ in result.patterns]
    for link in result.links:
        links[link.pattern].append(_link(link, sample))
    listed = families(dict(enumerate(result.patterns)))
    return [
        {
            "score": _score(pattern.score),
            "kind": pattern.kind,
            "hosts": hosts(pattern),
            "parts": listed.get(index),
            "colour": pattern_colour(index),
            "instances": [_instance(each, pictures[each.image]) for each in pattern.instances],
            "links": links[index],
        }
        for index, pattern in enumerate(result.patterns)
    ]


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
        "crop": crop and crop.address,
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
