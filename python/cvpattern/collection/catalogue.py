"""The images that a collection lists, and where their files are now."""

import hashlib
import os
import sqlite3
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from .._util.places import locate, places_from, way_from
from ..reading import Size, Source, source_for
from ..reading.errors import blaming

Key = tuple[Path | str, int | None]  # a file or, for an image in memory, a name; and a page

_COLUMNS = "id, name, page, absolute, relative, stamp, origin, mask, digest, reason"


@dataclass(frozen=True)
class Record:
    """A row of the table ``images``: an image or, with a ``reason``, a file that was skipped."""

    id: int | None
    name: str  # as it was given
    page: int | None
    places: tuple[Path, ...]  # where the file may be, likeliest first; none for an image in memory
    stamp: str | None  # the file's size and times, which spare reading it again
    origin: bytes | None = None  # a hash of the file
    mask: bytes | None = None  # a hash of its mask
    digest: bytes | None = None  # of the working image: the key of its features and pixels
    reason: str | None = None

    @property
    def path(self) -> Path | None:
        """Where the file is or, if it is missing, was."""
        if len(self.places) < 2:
            return next(iter(self.places), None)
        found = locate(self.places, lambda place: _same_size(stamp_of(place), self.stamp))
        return found or self.places[0]

    @property
    def key(self) -> Key:
        """What makes it the same image as an input."""
        path = self.path
        return Path(os.path.realpath(path)) if path else self.name, self.page

    @property
    def missing(self) -> bool:
        return self.path is not None and stamp_of(self.path) is None

    @property
    def outdated(self) -> bool:
        """Whether the file holds something else than when it was indexed."""
        path = self.path
        stamp = stamp_of(path) if path else None
        if path is None or stamp is None or stamp == self.stamp:
            return False
        if not _same_size(stamp, self.stamp):
            return True
        try:
            return _hash_file(path, stamp) != self.origin
        except OSError:
            return False

    @property
    def shown(self) -> str:
        """The name as it was given, while that leads to the file; else the file's path."""
        path = self.path
        if path is None or stamp_of(path) is None or is_same_file(self.name, path):
            return self.name
        if Path(self.name).name != path.name:  # a name of the user's own, from a mapping
            return self.name
        near = not Path(self.name).is_absolute() and path.is_relative_to(Path.cwd())
        return str(path.relative_to(Path.cwd()) if near else path)

    def source(self, size: Size) -> Source | None:
        path = self.path
        return source_for(path, self.page, name=self.shown, size=size) if path else None


def record_of(source: Source) -> Record:
    if source.path is None:
        return Record(None, source.name, None, (), None)
    path = Path(os.path.realpath(source.path))
    return Record(None, source.name, source.page, (path,), stamp_of(path))


def read_records(db: sqlite3.Connection, folder: Path) -> list[Record]:
    """In the order in which a fresh run would list them. ``folder`` holds the collection."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM images ORDER BY coalesce(position, id), id")
    return [
        Record(id, os.fsdecode(name), page, _places(folder, absolute, relative), *rest)
        for id, name, page, absolute, relative, *rest in rows
    ]


def _places(folder: Path, absolute: bytes | None, relative: bytes | None) -> tuple[Path, ...]:
    return places_from(folder, (os.fsdecode(each) for each in (relative, absolute) if each))


def write_record(db: sqlite3.Connection, record: Record, folder: Path) -> Record:
    """Insert or replace it, along with any row that another process has made for its file."""
    path, name = record.path, os.fsencode(record.name)
    absolute = os.fsencode(path) if path else None
    relative = os.fsencode(way_from(folder, path)) if path else None
    same = "absolute = ?1" if path else "name = ?1 AND absolute IS NULL"
    db.execute(
        f"DELETE FROM images WHERE {same} AND page IS ?2 AND relative IS ?3 AND id IS NOT ?4",
        (absolute or name, record.page, relative, record.id),
    )
    rest = record.stamp, record.origin, record.mask, record.digest, record.reason
    made = db.execute(
        f"REPLACE INTO images (position, {_COLUMNS}) "
        "VALUES ((SELECT position FROM images WHERE id = ?1), ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (record.id, name, record.page, absolute, relative, *rest),
    )
    note_change(db)
    return replace(record, id=made.lastrowid)


def delete_records(db: sqlite3.Connection, records: list[Record]) -> None:
    """Delete them, and the features and pixels that no image has any longer."""
    db.executemany("DELETE FROM images WHERE id = ?", [(record.id,) for record in records])
    db.execute(
        "DELETE FROM features WHERE digest NOT IN (SELECT digest FROM images WHERE digest NOTNULL)"
    )
    if records:
        note_change(db)


def note_change(db: sqlite3.Connection) -> None:
    """Tell open collections that what they hold in memory is out of date."""
    db.execute("REPLACE INTO settings VALUES ('revision', hex(randomblob(8)))")


def stamp_of(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _same_size(stamp: str | None, other: str | None) -> bool:
    return (stamp or "?").split()[0] == (other or "!").split()[0]


def is_same_file(name: str | Path, path: Path) -> bool:
    try:
        return path.samefile(name)
    except (OSError, ValueError):
        return False


def origin_of(source: Source) -> bytes:
    """A hash of what a source reads from."""
    if source.path is not None:
        with blaming(source.name):
            return _hash_file(source.path, stamp_of(source.path))
    array = source.content
    if not isinstance(array, np.ndarray):
        array = source.read_colour(lambda size: size).pixels
    return hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).digest()


@lru_cache(maxsize=64)  # for the pages of one file, and for a mask of all images
def _hash_file(path: Path, stamp: str | None) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
