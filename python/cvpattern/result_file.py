"""Results as JSON. docs/result-format.md describes the format."""

import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ._arrays import Doubles, coordinates, numeric_rows
from ._checks import check_choice, check_flag, check_integer, check_number
from ._files import PathLike, atomic_write, is_stream
from .reading import source_for
from .result import ImageInfo, Instance, Kind, Link, Pattern, Result, Skipped

FORMAT = "cvpattern-result"
VERSION = 1

Record = dict[str, Any]


def to_json(result: Result) -> str:
    """``result`` as JSON text, in ASCII, with one line for each image, pattern and link."""
    return "".join(_lines(result, None))


def save(result: Result, path: PathLike) -> None:
    """Write ``result`` to ``path`` as JSON, atomically, and never over one of its images."""
    inputs = [image.source.path for image in result.images if image.source]
    with atomic_write(path, [*inputs, *(lost.path for lost in result.skipped)]) as file:
        folder = None if is_stream(Path(path)) else Path(path).resolve().parent
        file.writelines(line.encode("ascii") for line in _lines(result, folder))


def load(path: PathLike) -> Result:
    """Read a result that :meth:`Result.save` or ``cvpattern discover --json`` wrote.

    The images are looked for relative to the file, so that crops and reports work from any
    directory, and after the file has been moved together with its images.

    Parameters
    ----------
    path : str or path
        The JSON file.

    Returns
    -------
    Result

    Raises
    ------
    ValueError
        If the file is damaged, is not a result, or comes from a newer version of cvpattern.
    """
    try:
        document = json.loads(Path(path).read_bytes(), object_hook=_packed)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not a cvpattern result, or is damaged: invalid JSON ({error})"
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{path} is not a cvpattern result: its "format" is not "{FORMAT}"')
    version = document.get("version")
    if isinstance(version, int | float) and version > VERSION:
        raise ValueError(
            f"{path} was written by a newer cvpattern: it has format version {version} and this "
            f"one reads version {VERSION}; upgrade cvpattern"
        )
    try:
        _whole("version", version, 1)
        return _read_result(document, Path(path).resolve().parent)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: the field {error} is missing") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


# Writing


def _lines(result: Result, folder: Path | None) -> Iterator[str]:
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
    options = {name: _plain(value) for name, value in sorted(result.options.items())}
    head = {"format": FORMAT, "version": VERSION, "method": result.method, "options": options}
    sections = {
        "images": (_image_record(image, folder) for image in result.images),
        "skipped": ({"path": lost.path, "reason": lost.reason} for lost in result.skipped),
        "patterns": map(_pattern_record, result.patterns),
        "links": map(_link_record, result.links),
    }
    yield encode(head).removesuffix("}")
    for name, records in sections.items():
        yield f',\n"{name}":['
        for number, record in enumerate(records):
            yield (",\n" if number else "\n") + encode(record)
        yield "]"
    yield "}\n"


def _plain(value: object) -> object:
    """An option's value in JSON's types, which lack NumPy's numbers and infinity."""
    if isinstance(value, np.generic):
        value = value.item()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _rounded(values: Any, decimals: int) -> Any:
    return (np.asarray(values, np.float64).round(decimals) + 0.0).tolist()  # + 0.0 drops -0.0


def _image_record(image: ImageInfo, folder: Path | None) -> Record:
    record: Record = {
        "path": image.path,
        "width": int(image.width),
        "height": int(image.height),
        "features": int(image.features),
        "matchable": bool(image.matchable),
    }
    if image.page is not None:
        record["page"] = int(image.page)
    if image.set is not None:
        record["set"] = image.set
    file = image.source.path if image.source else None
    if folder and file and file != folder / image.path:
        file = file.parent.resolve() / file.name
        same_drive = file.drive == folder.drive
        record["file"] = Path(os.path.relpath(file, folder) if same_drive else file).as_posix()
    return record


def _pattern_record(pattern: Pattern) -> Record:
    return {
        "score": round(float(pattern.score), 4),
        "kind": pattern.kind,
        "instances": [_instance_record(instance) for instance in pattern.instances],
    }


def _instance_record(instance: Instance) -> Record:
    transform = None
    if instance.transform is not None:  # significant digits: perspective terms are tiny
        transform = [[float(f"{v:.9g}") + 0.0 for v in row] for row in instance.transform.tolist()]
    return {
        "image": int(instance.image),
        "polygon": _rounded(instance.polygon, 2),
        "points": _rounded(instance.points, 2),
        "mirrored": bool(instance.mirrored),
        "inverted": bool(instance.inverted),
        "transform": transform,
    }


def _link_record(link: Link) -> Record:
    return {
        "pattern": int(link.pattern),
        "instances": [int(index) for index in link.instances],
        "matches": int(link.matches),
        "score": round(float(link.score), 4),
        "covered": [round(float(share), 6) for share in link.covered],
        "model": link.model,
        "pairs": None if link.pairs is None else _rounded(link.pairs, 2),
    }


# Reading


def _packed(record: Record) -> Record:
    """Points become arrays as they are parsed: millions of live lists would slow the collector."""
    for name in record.keys() & ("polygon", "points", "pairs"):
        if isinstance(record[name], list):
            with suppress(ValueError):  # ragged; refused later, with the other checks
                record[name] = np.asarray(record[name])
    return record


def _read_result(document: Record, folder: Path) -> Result:
    records = _records(document, "images")
    files = _locate(records, folder)
    images = tuple(_read_image(*pair) for pair in zip(records, files, strict=True))
    patterns = tuple(_read_pattern(r, len(images)) for r in _records(document, "patterns"))
    document = {"skipped": [], "links": [], "method": "verified", "options": {}} | document
    return Result(
        images=images,
        patterns=patterns,
        links=tuple(_read_link(record, patterns) for record in _records(document, "links")),
        skipped=tuple(
            Skipped(path=_field(record, "path", str), reason=_field(record, "reason", str))
            for record in _records(document, "skipped")
        ),
        method=_field(document, "method", str),
        options=_field(document, "options", dict),
    )


def _field(record: Record, name: str, kind: type) -> Any:
    if not isinstance(record[name], kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {record[name]!r:.40}")
    return record[name]


def _records(record: Record, name: str) -> list[Record]:
    records: list[Record] = _field(record, name, list)
    if not all(isinstance(item, dict) for item in records):
        raise TypeError(f"{name} must be a list of objects")
    return records


def _whole(name: str, value: Any, low: int, high: int = 2**31 - 1) -> int:
    """JSON has one type of number, and some tools write 1 as 1.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    check_integer(name, value, low, high)
    return int(value)


def _integer(record: Record, name: str, low: int, high: int = 2**31 - 1) -> int:
    return _whole(name, record[name], low, high)


def _score(record: Record) -> float:
    check_number("score", record["score"], -sys.float_info.max, sys.float_info.max)
    return float(record["score"])


def _flag(record: Record, name: str, default: bool) -> bool:
    check_flag(name, record.get(name, default))
    return bool(record.get(name, default))


def _choice(record: Record, name: str, choices: tuple[str, ...]) -> Any:
    if record.get(name) is not None:
        check_choice(name, record[name], choices)
    return record.get(name)


def _locate(records: list[Record], folder: Path) -> list[Path | None]:
    """Where each image is now, for a result file that lies in ``folder``."""
    paths = [Path(_field(record, "path", str)) for record in records]
    moved = _follow_move([path for path in paths if path.is_absolute()], folder)
    files = []
    for record, path in zip(records, paths, strict=True):
        hint = _field(record, "file", str) if "file" in record else path
        places = (folder / hint, path.absolute(), moved.get(path, folder / path))
        files.append(next(filter(os.path.isfile, places), None))
    return files


def _follow_move(paths: list[Path], folder: Path) -> dict[Path, Path]:
    """New places for absolute ``paths`` whose folder has moved along with the result file."""
    if not paths or any(map(os.path.isfile, paths)):
        return {}
    common = Path(os.path.commonpath([path.parent for path in paths]))
    for old in [*reversed(common.parents), common]:  # the longest matching tail wins
        for new in (folder, folder.parent):
            places = {path: new / path.relative_to(old) for path in paths}
            if any(map(os.path.isfile, places.values())):
                return places
    return {}


def _read_image(record: Record, file: Path | None) -> ImageInfo:
    size = _integer(record, "width", 1), _integer(record, "height", 1)
    page = None if record.get("page") is None else _integer(record, "page", 1)
    return ImageInfo(
        path=record["path"],
        width=size[0],
        height=size[1],
        features=_integer(record, "features", 0),
        page=page,
        matchable=_flag(record, "matchable", True),
        set=_choice(record, "set", ("a", "b")),
        source=source_for(file, page, name=record["path"], size=size) if file else None,
    )


def _read_pattern(record: Record, images: int) -> Pattern:
    instances = tuple(_read_instance(item, images) for item in _records(record, "instances"))
    if not instances:
        raise ValueError("a pattern has no instances")
    kind: Kind = _choice(record, "kind", get_args(Kind)) or "object"
    return Pattern(score=_score(record), instances=instances, kind=kind)


def _read_instance(record: Record, images: int) -> Instance:
    transform: Doubles | None = None
    if record.get("transform") is not None:
        transform = numeric_rows("transform", record["transform"], 3).astype(np.float64)
        if len(transform) != 3:
            raise ValueError(f"transform must have shape (3, 3), not {transform.shape}")
    return Instance(
        image=_integer(record, "image", 0, images - 1),
        polygon=coordinates("polygon", record["polygon"], 2),
        points=coordinates("points", record.get("points", []), 2),
        mirrored=_flag(record, "mirrored", False),
        inverted=_flag(record, "inverted", False),
        transform=transform,
    )


def _read_link(record: Record, patterns: tuple[Pattern, ...]) -> Link:
    pattern = _integer(record, "pattern", 0, len(patterns) - 1)
    ends, covered = _field(record, "instances", list), _field(record, "covered", list)
    if len(ends) != 2 or len(covered) != 2:
        raise ValueError("a link's instances and covered must have two entries each")
    last = len(patterns[pattern].instances) - 1
    first, second = (_whole("a link's instance", end, 0, last) for end in ends)
    for share in covered:
        check_number("covered", share, 0, 1e300)
    pairs = record.get("pairs")
    return Link(
        pattern=pattern,
        instances=(first, second),
        matches=_integer(record, "matches", 0),
        score=_score(record),
        covered=(float(covered[0]), float(covered[1])),
        model=_choice(record, "model", ("affine", "homography", "fundamental")),
        pairs=None if pairs is None else coordinates("pairs", pairs, 4),
    )
