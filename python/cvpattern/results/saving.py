"""Writing a result as JSON."""

import json
import math
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
from msgspec import UNSET, Struct, structs
from numpy.typing import ArrayLike

from .._util.arrays import Doubles
from .._util.files import PathLike, atomic_write, is_stream
from .._util.places import way_from
from . import records
from .documents import spare_verdicts
from .model import ImageInfo, Instance, Link, Pattern, Result


def to_json(result: Result) -> str:
    """``result`` as JSON text, in ASCII, with one line for each image, pattern and link."""
    return "".join(_lines(result, None))


def save(result: Result, path: PathLike) -> None:
    """Write ``result`` to ``path`` as JSON, atomically, and never over one of its images."""
    spare_verdicts(path)
    with atomic_write(path, result._inputs) as file:
        folder = None if is_stream(Path(path)) else Path(path).resolve().parent
        file.writelines(line.encode("ascii") for line in _lines(result, folder))


def _lines(result: Result, folder: Path | None) -> Iterator[str]:
    # Not msgspec's encoder, which refuses the file names that are not UTF-8.
    encode = json.JSONEncoder(
        separators=(",", ":"), allow_nan=False, check_circular=False, default=_as_json
    ).encode
    head = {
        "format": records.FORMAT,
        "version": records.VERSION,
        "method": result.method,
        "options": {name: _plain(value) for name, value in sorted(result.options.items())},
    }
    ways = cache(lambda parent: way_from(folder, parent.resolve()) if folder else "")
    sections: dict[str, Iterable[Struct]] = {
        "images": (_image(image, folder, ways) for image in result.images),
        "skipped": (records.SkippedRecord(lost.path, lost.reason) for lost in result.skipped),
        "patterns": map(_pattern, result.patterns),
        "links": map(_link, result.links),
    }
    if any(image.group is not None for image in result.images):
        sections["duplicates"] = (
            records.DuplicatesRecord(tuple(map(int, each.images)), int(each.keep))
            for each in result.duplicates
        )
    if result.unplaced:
        sections["unplaced"] = result.unplaced
    yield encode(head).removesuffix("}")
    for name, section in sections.items():
        yield f',\n"{name}":['
        for number, record in enumerate(section):
            yield (",\n" if number else "\n") + encode(record)
        yield "]"
    yield "}\n"


def _as_json(record: Struct | records.Rows | bytes) -> object:
    if isinstance(record, bytes):
        return b64encode(record).decode()
    if isinstance(record, records.Rows):
        return record.array.tolist()
    return {name: value for name, value in structs.asdict(record).items() if value is not UNSET}


def _plain(value: object) -> object:
    """An option's value in JSON's types, which lack NumPy's numbers and infinity."""
    if isinstance(value, np.generic):
        value = value.item()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _rounded(coordinates: ArrayLike) -> Doubles:
    return np.asarray(coordinates, np.float64).round(2) + 0.0  # + 0.0 drops -0.0


def _image(
    image: ImageInfo, folder: Path | None, ways: Callable[[Path], str]
) -> records.ImageRecord:
    """``ways`` gives the path to store for an image's folder."""
    record = records.ImageRecord(
        path=image.path,
        width=int(image.width),
        height=int(image.height),
        features=int(image.features),
        matchable=bool(image.matchable),
        unseen=image.unseen or UNSET,
        page=int(image.page) if image.page else UNSET,
        set=image.set or UNSET,
        digest=image.digest or UNSET,
        depth=UNSET if image.depth is None else int(image.depth),
        mask=image.mask or UNSET,
    )
    if image.group is not None:
        record.group, record.match = int(image.group), None
    if match := image.match:
        overlap, changes = float(match.overlap), match.changes or UNSET
        record.match = records.MatchRecord(int(match.image), match.relation, overlap, changes)
    file = image.source.path if image.source else None
    if folder and file and file != folder / image.path:
        record.file = PurePosixPath(ways(file.parent), file.name).as_posix()
    return record


def _pattern(pattern: Pattern) -> records.PatternRecord:
    return records.PatternRecord(
        score=round(float(pattern.score), 4),
        kind=pattern.kind,
        inside=tuple(map(int, pattern.inside)),
        verdict=pattern.verdict or UNSET,
        note=pattern.note or UNSET,
        rank=UNSET if pattern.rank is None else int(pattern.rank),
        absent=pattern.absent or UNSET,
        instances=[_instance(instance) for instance in pattern.instances],
    )


def _instance(instance: Instance) -> records.InstanceRecord:
    transform = None
    if instance.transform is not None:  # significant digits: perspective terms are tiny
        rows = [[float(f"{v:.9g}") + 0.0 for v in row] for row in instance.transform.tolist()]
        transform = records.Matrix(np.array(rows))
    return records.InstanceRecord(
        image=int(instance.image),
        polygon=records.Points(_rounded(instance.polygon)),
        points=records.Points(_rounded(instance.points)),
        mirrored=bool(instance.mirrored),
        inverted=bool(instance.inverted),
        transform=transform,
        visible=round(float(instance.visible), 3),
        new=bool(instance.new) or UNSET,
    )


def _link(link: Link) -> records.LinkRecord:
    return records.LinkRecord(
        pattern=int(link.pattern),
        instances=(int(link.instances[0]), int(link.instances[1])),
        matches=int(link.matches),
        score=round(float(link.score), 4),
        covered=(round(float(link.covered[0]), 6), round(float(link.covered[1]), 6)),
        model=link.model,
        pairs=None if link.pairs is None else records.Pairs(_rounded(link.pairs)),
    )
