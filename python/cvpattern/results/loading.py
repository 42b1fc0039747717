"""Reading a result from JSON."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from .._util.arrays import coordinates, numeric_rows
from .._util.checks import check_integer
from .._util.files import PathLike
from .._util.places import follow_move, locate, parsed, places_from
from ..reading import source_for
from ..reading.digests import file_digest
from ..reading.hiding import from_stencil
from . import records
from .documents import reading
from .model import Duplicates, ImageInfo, Instance, Link, Match, Pattern, Result, Skipped
from .records import FORMAT, VERSION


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
    with reading(path, "result", (FORMAT, VERSION), _packed) as document:
        # Not strict, as JSON has one type of number and some tools write 1 as 1.0.
        record = msgspec.convert(document, records.ResultRecord, strict=False, dec_hook=_rows)
        return _result(record, Path(path).resolve().parent)


def _packed(record: dict[str, Any]) -> dict[str, Any]:
    """Points become arrays as they are parsed: millions of live lists would slow the collector."""
    if "digest" in record:  # an image, or the site of a verdict
        return record
    for name in record.keys() & ("polygon", "points", "pairs"):
        if isinstance(record[name], list):
            with suppress(ValueError):  # ragged; refused later, with the other checks
                record[name] = np.asarray(record[name])
    return record


def _rows(kind: type[records.Rows], value: Any) -> records.Rows:
    check = numeric_rows if kind is records.Matrix else coordinates
    return kind(np.asarray(check("the array", value, kind.columns), np.float64))


def _result(record: records.ResultRecord, folder: Path) -> Result:
    files = _files(record.images, folder)
    patterns = tuple(_pattern(pattern, len(files)) for pattern in record.patterns)
    for host in (host for pattern in patterns for host in pattern.inside):
        check_integer("a host in a pattern's inside", host, 0, len(patterns) - 1)
    partners = [image.match.image for image in record.images if image.match]
    for index in (*partners, *(index for each in record.duplicates for index in each.images)):
        check_integer("the image of a match or of duplicates", index, 0, len(files) - 1)
    return Result(
        images=tuple(map(_image, record.images, files, strict=True)),
        patterns=patterns,
        links=tuple(_link(link, patterns) for link in record.links),
        skipped=tuple(Skipped(path=lost.path, reason=lost.reason) for lost in record.skipped),
        method=record.method,
        options=record.options,
        unplaced=record.unplaced,
        duplicates=tuple(Duplicates(images=e.images, keep=e.keep) for e in record.duplicates),
    )


def _files(images: list[records.ImageRecord], folder: Path) -> list[Path | None]:
    """Where each image is now, for a result file that lies in ``folder``."""
    paths = [parsed(image.path) for image in images]
    moved = follow_move([path for path in paths if path.root], folder)
    files = []
    for image, path in zip(images, paths, strict=True):
        # Literally first, as a backslash may be part of a name.
        spellings = [Path(each) for each in dict.fromkeys([image.path, path.as_posix()])]
        stored = [*([image.file] if image.file else spellings), *map(Path.absolute, spellings)]
        places = places_from(folder, [*stored, moved.get(path, stored[0])])
        files.append(locate(places, partial(_holds, image)))
    return files


def _holds(record: records.ImageRecord, file: Path) -> bool:
    with suppress(OSError):
        return not record.digest or file_digest(file).hex() == record.digest
    return False


def _image(record: records.ImageRecord, file: Path | None) -> ImageInfo:
    size, page, digest = (record.width, record.height), record.page or None, record.digest or None
    if record.mask:
        try:
            from_stencil(record.mask)
        except Exception:  # decoders raise errors of all types
            raise ValueError(f"the mask of {record.path} is not a whole PNG") from None
    return ImageInfo(
        path=record.path,
        width=record.width,
        height=record.height,
        features=record.features,
        page=page,
        matchable=record.matchable,
        unseen=record.unseen or (),
        set=record.set or None,
        digest=digest,
        depth=record.depth if isinstance(record.depth, int) else None,
        mask=record.mask or None,
        source=source_for(file, page, name=record.path, size=size, digest=digest) if file else None,
        match=_match(record.match) if record.match else None,
        group=record.group if isinstance(record.group, int) else None,
    )


def _match(record: records.MatchRecord) -> Match:
    changes = record.changes or ()
    return Match(
        image=record.image, relation=record.relation, overlap=record.overlap, changes=changes
    )


def _pattern(record: records.PatternRecord, images: int) -> Pattern:
    instances = tuple(_instance(instance, images) for instance in record.instances)
    return Pattern(
        score=record.score,
        instances=instances,
        kind=record.kind or "object",
        inside=record.inside,
        verdict=record.verdict or None,
        note=record.note or "",
        absent=record.absent or (),
        rank=record.rank if isinstance(record.rank, int) else None,
    )


def _instance(record: records.InstanceRecord, images: int) -> Instance:
    check_integer("an instance's image", record.image, 0, images - 1)
    return Instance(
        image=record.image,
        polygon=record.polygon.array,
        points=record.points.array if record.points else np.empty((0, 2)),
        mirrored=record.mirrored,
        inverted=record.inverted,
        transform=record.transform.array if record.transform else None,
        visible=record.visible,
        new=bool(record.new),
    )


def _link(record: records.LinkRecord, patterns: tuple[Pattern, ...]) -> Link:
    check_integer("a link's pattern", record.pattern, 0, len(patterns) - 1)
    for end in record.instances:
        check_integer("a link's instance", end, 0, len(patterns[record.pattern].instances) - 1)
    return Link(
        pattern=record.pattern,
        instances=record.instances,
        matches=record.matches,
        score=record.score,
        covered=record.covered,
        model=record.model,
        pairs=record.pairs.array if record.pairs else None,
    )
