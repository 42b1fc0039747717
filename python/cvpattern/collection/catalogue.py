"""The images that a collection lists, and where their files are now."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .._util.places import as_given, parsed, places_from, way_from
from ..reading import Size, Source, kinds, source_for
from ..reading.digests import file_digest

Key = tuple[Path | str, int | None]  # a path or, for an image in memory, a name; and a page

# How a row's file was read. Version 0.1 left it empty: it resolved links, kept the pixels under
# masks, and misread some files of these kinds. A row that is remade from its pixels is _UPGRADED.
READING = 2
_UPGRADED = 1
_READ_OTHERWISE = {"TIFF", "JPEG2000", "PDF", "AVIF"}

_COLUMNS = "id, name, page, absolute, relative, stamp, origin, mask, digest, reason"
_ORIGIN, _DIGEST = map(_COLUMNS.split(", ").index, ("origin", "digest"))
_LATER_COLUMNS = "depth", "reading"  # version 0.1 ignores them, and its files lack them


@dataclass(frozen=True)
class Record:
    """A row of the table ``images``: an image or, with a ``reason``, a file that was skipped."""

    id: int | None
    name: str  # as it was given
    page: int | None
    places: tuple[Path, ...]  # where the file may be; last, where it was. Empty if in memory
    stamp: str | None  # the file's size and times, which spare reading it again
    origin: bytes | None = None  # a hash of the file
    mask: bytes | None = None  # a hash of its mask
    digest: bytes | None = None  # of the working image: the key of its features and pixels
    reason: str | None = None
    depth: int | None = None  # as ImageInfo.depth
    reading: int | None = READING

    @cached_property
    def path(self) -> Path | None:
        """Where the file is or, if it is missing, was. At a new place, only its content will do."""
        if len(self.places) < 2:
            return next(iter(self.places), None)
        beside, before = self.places
        if self.origin is None:
            return before if stamp_of(before) or not stamp_of(beside) else beside
        holds = self._is_at(beside)
        # One that cannot be opened may well be it.
        found = holds or (holds is None and _is_gone(before))
        return beside if found else before

    @property
    def key(self) -> Key:
        """What makes it the same image as an input."""
        return self.path or self.name, self.page

    @property
    def untouched(self) -> bool:
        """Whether one look shows it to be neither missing nor outdated."""
        return self.path is None or (self.stamp is not None and stamp_of(self.path) == self.stamp)

    @property
    def missing(self) -> bool:
        """Whether the file is known to be gone, and not merely out of reach."""
        return self.path is not None and _is_gone(self.path)

    @property
    def outdated(self) -> bool:
        """Whether the file holds something else than when it was indexed."""
        return self.path is not None and not self.missing and self._is_at(self.path) is False

    @property
    def misread(self) -> bool:
        """Whether an earlier version read the file, and may have seen another picture in it."""
        return self.reading != READING and _was_misread(self.path)

    @property
    def shown(self) -> str:
        """The name as it was given, while that leads to the file; else the file's path."""
        path = self.path
        if path is None or os.path.join(os.getcwd(), self.name) == str(path):  # noqa: PTH109, PTH118
            return self.name
        if stamp_of(path) is None or is_same_file(self.name, path):
            return self.name
        if parsed(self.name).name != path.name:  # a name of the user's own, from a mapping
            return self.name
        near = not parsed(self.name).root and path.is_relative_to(Path.cwd())
        return str(path.relative_to(Path.cwd()) if near else path)

    def source(self, size: Size) -> Source | None:
        if self.path is None:
            return None
        digest = self.origin.hex() if self.origin else None
        return source_for(
            self.path, self.page, name=self.shown, size=size, digest=digest, depth=self.depth
        )

    def is_of(self, source: Source) -> bool:
        """Whether it is the row of that very path and page."""
        if source.path is None or source.page != self.page:
            return False
        resolved = self.reading != READING and self.path == Path(os.path.realpath(source.path))
        return resolved or self.path == as_given(source.path)

    def _is_at(self, place: Path) -> bool | None:
        """Whether the file there has its content. None if that cannot be told."""
        stamp = stamp_of(place)
        if stamp is None:
            return False if _is_gone(place) else None
        if stamp == self.stamp:
            return True
        try:
            return _same_size(stamp, self.stamp) and file_digest(place) == self.origin
        except OSError:
            return None


def _was_misread(path: Path | None) -> bool:
    """Whether the file is of a kind in which version 0.1 may have seen another picture."""
    if path is not None:
        with suppress(OSError), path.open("rb") as file:
            return kinds.kind_of(file.read(kinds.HEADER_BYTES)) in _READ_OTHERWISE
    return False


def record_of(source: Source) -> Record:
    if source.path is None:
        return Record(None, source.name, None, (), None)
    path = as_given(source.path)
    return Record(None, source.name, source.page, (path,), stamp_of(path), depth=source.depth)


class Catalogue:
    """The rows, in the order in which a fresh run would list them. ``folder`` holds the collection.

    A record is made only when it is asked for, and looks for its file anew.
    """

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        later = ", ".join(_LATER_COLUMNS) if _has_later_columns(db) else "NULL, NULL"
        query = f"SELECT {_COLUMNS}, {later} FROM images ORDER BY coalesce(position, id), id"
        self._rows, self._folder = db.execute(query).fetchall(), folder
        self.digests: list[bytes | None] = [row[_DIGEST] for row in self._rows]

    def __getitem__(self, number: int) -> Record:
        id, name, page, absolute, relative, *rest = self._rows[number]
        return Record(id, os.fsdecode(name), page, _places(self._folder, absolute, relative), *rest)

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self._rows)))

    def with_origin(self, origin: bytes) -> Iterator[Record]:
        return (self[number] for number, row in enumerate(self._rows) if row[_ORIGIN] == origin)


def read_records(db: sqlite3.Connection, folder: Path) -> list[Record]:
    return list(Catalogue(db, folder))


def _has_later_columns(db: sqlite3.Connection) -> bool:
    return any(name in _LATER_COLUMNS for _, name, *_ in db.execute("PRAGMA table_info(images)"))


def _add_later_columns(db: sqlite3.Connection) -> None:
    if not _has_later_columns(db):
        for column in _LATER_COLUMNS:
            db.execute(f"ALTER TABLE images ADD COLUMN {column} INTEGER")


def _places(folder: Path, absolute: bytes | None, relative: bytes | None) -> tuple[Path, ...]:
    places = places_from(folder, (os.fsdecode(each) for each in (relative, absolute) if each))
    # They are one place if a link leads to both the collection and its images.
    one = len(places) == 2 and is_same_file(places[0].parent, places[1].parent)
    return places[1:] if one else places


def _way_to(path: Path, folder: Path) -> str:
    """From the collection's real folder, without a detour through a link that leads to both."""
    for parent in path.parents:
        if folder.is_relative_to(real := os.path.realpath(parent)):
            return way_from(folder, real / path.relative_to(parent))
    return way_from(folder, path)


def write_record(db: sqlite3.Connection, record: Record, folder: Path) -> Record:
    """Insert or replace it, along with any row that another process has made for its file."""
    path, name = record.path, os.fsencode(record.name)
    absolute = os.fsencode(path) if path else None
    relative = os.fsencode(_way_to(path, folder)) if path else None
    _add_later_columns(db)
    same = "absolute = ?" if path else "name = ? AND absolute IS NULL"
    db.execute(
        f"DELETE FROM images WHERE {same} AND page IS ? AND relative IS ? AND id IS NOT ?",
        (absolute or name, record.page, relative, record.id),
    )
    hashes = record.origin, record.mask, record.digest
    row = record.id, name, record.page, absolute, relative, record.stamp, *hashes, record.reason
    made = db.execute(
        f"REPLACE INTO images (position, {_COLUMNS}, depth, reading) "
        f"VALUES ((SELECT position FROM images WHERE id = ?), {'?, ' * len(row)}?, ?)",
        (record.id, *row, record.depth, record.reading),
    )
    note_change(db)
    return replace(record, id=made.lastrowid)


def digests_with_hidden_pixels(db: sqlite3.Connection) -> set[bytes]:
    old = "AND reading IS NULL" if _has_later_columns(db) else ""
    query = f"SELECT digest FROM images WHERE mask NOTNULL AND digest NOTNULL {old}"
    return {digest for (digest,) in db.execute(query)}


def note_upgraded(db: sqlite3.Connection, old: bytes, new: bytes) -> None:
    _add_later_columns(db)
    db.execute("UPDATE images SET digest = ?, reading = ? WHERE digest = ?", (new, _UPGRADED, old))
    if old != new:
        db.execute("DELETE FROM features WHERE digest = ?", (old,))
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


def _is_gone(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _same_size(stamp: str | None, other: str | None) -> bool:
    return (stamp or "?").split()[0] == (other or "!").split()[0]


def is_same_file(name: str | Path, path: Path) -> bool:
    try:
        return path.samefile(name)
    except OSError, ValueError:
        return False
