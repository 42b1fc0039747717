"""The SQLite file of a collection: its format, its transactions and its errors.

It keeps SQLite's rollback journal rather than a write-ahead log, so that a collection at rest is
one file, and can be read from a read-only or shared disk.
"""

import json
import math
import os
import sqlite3
import struct
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from .._core.routing import POSTING_BYTES, are_intact
from .._util.files import PathLike
from ..corpus import OutdatedError
from ..reading.locks import ForkSafeLock
from ..runtime import Runner

VERSION = 2
_APPLICATION_ID = b"CVPT"
_SQLITE = b"SQLite format 3\0"
_POLL_SECONDS = 0.2  # SQLite's own waiting is deaf to Ctrl-C
_CHECKED_WHOLE = 32 * 2**20  # bytes: a larger file is checked as it is read

_LAYOUT = ("PRAGMA page_size = 16384", "PRAGMA auto_vacuum = FULL")  # removed images leave the file
_WRITING = ("PRAGMA foreign_keys = ON", "PRAGMA secure_delete = ON", "BEGIN EXCLUSIVE")
# docs/collections.md describes the tables.
SINCE_VERSION_1 = (
    """CREATE TABLE pictures (
        image BLOB REFERENCES features ON DELETE CASCADE, number INTEGER, summary BLOB NOT NULL,
        PRIMARY KEY (image, number))""",
    """CREATE TABLE looks (
        digest BLOB PRIMARY KEY REFERENCES features ON DELETE CASCADE, arrays BLOB NOT NULL)""",
    """CREATE TABLE swatches (
        digest BLOB PRIMARY KEY REFERENCES features ON DELETE CASCADE, arrays BLOB NOT NULL)""",
    "CREATE TABLE centres (id INTEGER PRIMARY KEY, arrays BLOB NOT NULL)",
    "CREATE TABLE segments (id INTEGER PRIMARY KEY, arrays BLOB NOT NULL)",
    """CREATE TABLE postings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, segment INTEGER NOT NULL, number INTEGER NOT NULL,
        bytes BLOB NOT NULL, UNIQUE (segment, number))""",
    "CREATE INDEX work_by_partner ON work (shelf, substr(key, 9, 8))",
    f"PRAGMA user_version = {VERSION}",
)
_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE features (digest BLOB PRIMARY KEY, arrays BLOB NOT NULL)",
    """CREATE TABLE pixels (
        digest BLOB PRIMARY KEY REFERENCES features ON DELETE CASCADE, arrays BLOB NOT NULL)""",
    """CREATE TABLE images (
        id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER, name BLOB NOT NULL, page INTEGER,
        absolute BLOB, relative BLOB, stamp TEXT, origin BLOB, mask BLOB,
        digest BLOB REFERENCES features, reason TEXT, depth INTEGER, reading INTEGER)""",
    "CREATE INDEX images_by_digest ON images (digest)",
    "CREATE INDEX images_by_name ON images (name)",
    "CREATE INDEX images_by_path ON images (absolute)",
    """CREATE TABLE work (
        shelf TEXT NOT NULL, key BLOB NOT NULL, arrays BLOB NOT NULL, PRIMARY KEY (shelf, key))""",
    *SINCE_VERSION_1,
)

Arrays = Sequence[NDArray[Any]]


class BadCollectionError(ValueError):
    """A file is no collection, is damaged, or comes from a newer version."""


def is_collection(path: PathLike, alone: bool) -> bool:
    """Whether an input is meant as a collection: by its name or, if ``alone``, its first bytes."""
    if Path(path).suffix.lower() == ".cvp":
        return not os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises without permission)
    readable = alone and os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113
    return readable and _header(Path(path).resolve())[68:72] == _APPLICATION_ID


_lock = ForkSafeLock()
_transactions: Counter[Path] = Counter()  # those under way in this process
_headers: dict[Path, bytes] = {}


def _header(path: Path) -> bytes:
    """On POSIX, closing a file drops the locks of all threads: so not while any holds one."""
    with _lock():
        if not _transactions[path]:
            with path.open("rb") as file:
                _headers[path] = file.read(100)
        return _headers[path]


def uri_of(path: PurePath, mode: str = "rw") -> str:
    """Opens without creating. SQLite refuses a host, so a network share's is part of the path."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if text.startswith('/') else '/'}{text}?mode={mode}"


@contextmanager
def _connection(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    with _lock():
        _transactions[path] += 1
    try:
        opened = sqlite3.connect(
            uri_of(path, mode), timeout=_POLL_SECONDS, isolation_level=None, uri=True
        )
        with closing(opened) as db:
            yield db
    finally:
        with _lock():
            _transactions[path] -= 1


class Database:
    """Each transaction has a connection of its own, so any thread may start one."""

    def __init__(self, path: PathLike, create: bool, timeout: float) -> None:
        self.name, self.path = os.fsdecode(path), Path(os.path.realpath(path))
        self.timeout, self._sound, self._mode = timeout, False, "rw"
        if create and not self.path.exists():
            self.path.touch()
        if self.path.exists() and not self.path.is_file():
            raise BadCollectionError(f"{self.name} is not a cvpattern collection: it is not a file")
        if header := _header(self.path):  # judged before SQLite may touch the file
            self._check_format(header)
        with self.reading() as db:  # also undoes a write that was cut short
            [(pages, size)] = db.execute("SELECT * FROM pragma_page_count, pragma_page_size")
            if self.path.stat().st_size < pages * size:
                raise self.damaged("it is truncated")
            empty = db.execute("SELECT 1 FROM sqlite_master").fetchone() is None
        if empty and not create:
            raise BadCollectionError(f"{self.name} is not a cvpattern collection: it is empty")
        if empty:
            self._create()

    @classmethod
    def view(cls, path: Path, timeout: float) -> Database:
        """For another machine. It never writes, even to undo a write that seems cut short."""
        view = cls.__new__(cls)
        view.name, view.path, view.timeout, view._mode = str(path), path, timeout, "ro"
        return view

    def _check_format(self, header: bytes) -> None:
        if not header.startswith(_SQLITE) or header[68:72] != _APPLICATION_ID:
            raise BadCollectionError(f"{self.name} is not a cvpattern collection, or is damaged")
        if (version := int.from_bytes(header[60:64])) > VERSION:
            raise BadCollectionError(
                f"{self.name} was written by a newer cvpattern: it has format version {version} "
                f"and this one reads version {VERSION}; upgrade cvpattern"
            )

    def _create(self) -> None:
        with self._transaction(*_LAYOUT, "BEGIN EXCLUSIVE") as db:
            if db.execute("PRAGMA user_version").fetchone() == (0,):  # or another was quicker
                for statement in _SCHEMA:
                    db.execute(statement)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN", "PRAGMA schema_version") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        self.check()
        with self._transaction(*_WRITING) as db:
            yield db

    def check(self, whole: bool = False) -> None:
        """So that a damaged file is not written to. Once, and only the catalogue of a large one."""
        if self._sound and not whole:
            return
        whole = whole or self.path.stat().st_size <= _CHECKED_WHOLE

        def first_fault(scope: str) -> str:
            with self.reading() as db:
                return str(db.execute(f"PRAGMA quick_check({scope})").fetchone()[0])

        # Before 3.33, SQLite checks no single table.
        tables = ["images", "settings"] * (sqlite3.sqlite_version_info >= (3, 33))
        scopes = ["1"] if whole else tables
        for fault in Runner(1).map(None, first_fault, scopes, 0):  # on a thread, for Ctrl-C
            if fault != "ok":
                raise self.damaged(fault.splitlines()[-1])
        if whole:
            with self.reading() as db:
                if not _checksums_hold(db):
                    raise self.damaged("a checksum is wrong")
        self._sound = True

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[sqlite3.Connection]:
        try:
            with _connection(self.path, self._mode) as db:
                for statement in opening:
                    self._patiently(db, statement)
                yield db
                db.commit()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _patiently(self, db: sqlite3.Connection, statement: str) -> None:
        deadline = time.monotonic() + self.timeout
        while True:
            try:
                db.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        match _code(error):
            case sqlite3.SQLITE_BUSY:
                return TimeoutError(
                    f"{self.name} is still locked by another process after {self.timeout:g} s"
                )
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return OSError(
                    f"cannot use {self.name}: the disk is full or failing ({error}); "
                    "what was stored before is intact"
                )
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return PermissionError(
                    f"cannot write {self.name}: it or its folder is read-only or gone ({error})"
                )
            case sqlite3.SQLITE_CONSTRAINT:
                return OutdatedError(f"another process changed {self.name} meanwhile; try again")
        return self.damaged(error)

    def damaged(self, cause: object) -> BadCollectionError:
        return BadCollectionError(
            f"{self.name} is damaged ({cause}); restore a backup, or index into a new file"
        )

    def unpack(self, packed: bytes) -> list[NDArray[Any]]:
        """The arrays that :func:`pack` was given, as read-only views of ``packed``."""
        with self.decoding():
            return unpack(packed)

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Within it, a value that makes no sense is damage."""
        try:
            yield
        except (ValueError, TypeError, struct.error) as error:
            raise self.damaged(error) from None


def stretches_of(blob: sqlite3.Blob, spans: Iterable[Sequence[int]]) -> list[bytes]:
    """From each start to its stop, without reading the pages between them."""
    sliced: Any = blob  # the stubs know of single bytes only
    return [sliced[start:stop] for start, stop in spans]


def is_current(db: sqlite3.Connection) -> bool:
    """Whether it has the tables of this version. One that cannot be upgraded lacks some."""
    return bool(db.execute("PRAGMA user_version").fetchone() == (VERSION,))


def _checksums_hold(db: sqlite3.Connection) -> bool:
    def values(column: str, *tables: str) -> Iterator[Any]:
        return (row[0] for table in tables for row in db.execute(f"SELECT {column} FROM {table}"))

    def are_postings(row: object) -> bool:
        return isinstance(row, bytes) and not len(row) % POSTING_BYTES and are_intact([row])

    checks = [map(_is_intact, values("arrays", "features", "pixels", "work"))]
    if is_current(db):
        checks += [
            map(_is_intact, values("arrays", "looks", "swatches", "centres", "segments")),
            map(_is_intact, values("summary", "pictures")),
            map(are_postings, values("bytes", "postings")),
        ]
    return all(map(all, checks))


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def pack(arrays: Arrays) -> bytes:
    """A CRC-32, a line of JSON with the dtypes and shapes, and the data, each aligned to 8 bytes.

    SQLite checks the structure of its pages but not their content. NumPy's .npz has checksums too,
    but takes twenty times as long to open, and a collection holds several records for each image.
    """
    layout = json.dumps([[array.dtype.str, array.shape] for array in arrays]).encode()
    parts = [layout + b" " * (-(len(layout) + 5) % 8) + b"\n"]
    parts += [array.tobytes() + bytes(-array.nbytes % 8) for array in arrays]
    return sealed(b"".join(parts))


def sealed(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4) + body


def opened(packed: bytes) -> memoryview:
    """What :func:`sealed` was given."""
    if not _is_intact(packed):
        raise ValueError("a checksum is wrong")
    return memoryview(packed)[4:]


def _is_intact(packed: object) -> bool:
    return (
        isinstance(packed, bytes) and zlib.crc32(memoryview(packed)[4:]).to_bytes(4) == packed[:4]
    )


def unpack(packed: bytes) -> list[NDArray[Any]]:
    opened(packed)
    layout = packed[4 : packed.index(b"\n", 4) + 1]
    return [np.frombuffer(packed, *place).reshape(shape) for shape, place in _places(layout)]


@lru_cache(64)  # many small records have one layout
def _places(layout: bytes) -> list[tuple[list[int], tuple[np.dtype[Any], int, int]]]:
    """The shape of each array; and its dtype, size and start."""
    start, places = 4 + len(layout), []
    for name, shape in json.loads(layout):
        dtype, size = np.dtype(name), math.prod(shape)
        places.append((shape, (dtype, size, start)))
        start += size * dtype.itemsize + -size * dtype.itemsize % 8
    return places


def settings_in(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, value FROM settings"))


class Writer:
    """Commits each change at once, unless commits would then keep readers out most of the time."""

    def __init__(self, database: Database, pause: float = 0) -> None:
        """``pause`` is the least time between commits, in seconds."""
        self._database, self._pause = database, pause
        self._waiting: list[Callable[[sqlite3.Connection], object]] = []
        self._due = time.monotonic() + pause

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def write(self, change: Callable[[sqlite3.Connection], object]) -> None:
        self._waiting.append(change)
        if time.monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        changes, self._waiting = self._waiting, []
        if changes:
            with self._database.writing() as db:
                start = time.monotonic()
                for change in changes:
                    change(db)
            end = time.monotonic()
            self._due = end + max(self._pause, min(2 * (end - start), 0.5))
