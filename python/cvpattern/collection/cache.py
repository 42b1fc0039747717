"""Work that can be done again, stored so that it need not be."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from .. import _core
from .._util.warnings import warn
from .database import Arrays, Database, Writer, pack

_PAUSE_SECONDS = 2.0  # between commits: the most work that a killed run loses


@cache
def _build() -> str:
    """Names this very code: another release, or an edited one, would do the work otherwise."""
    package = Path(__file__).parents[1]
    content = hashlib.sha256(f"{cv2.__version__} {np.__version__}".encode())
    for file in (*sorted(package.rglob("*.py")), Path(_core.__file__)):
        content.update(file.read_bytes())
    return content.hexdigest()[:12]


class WorkCache:
    """The table ``work``, for one run. Failing to save to it costs time later, and nothing else.

    Each kind of work has a section, whose label is in the column ``shelf``.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writer: Writer | None = Writer(database, _PAUSE_SECONDS)
        self._used: dict[str, set[bytes]] = {}
        self._held: dict[str, dict[bytes, bytes]] = {}

    def __enter__(self) -> WorkCache:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with self.saving():
            if self._writer and kind is not KeyboardInterrupt:
                self._writer.flush()

    def get(self, section: str, key: bytes) -> Arrays | None:
        packed = self._section(section).get(key)
        self._used[section].add(key)
        return None if packed is None else self._database.unpack(packed)

    def put(self, section: str, key: bytes, arrays: Arrays) -> None:
        """For later runs. This one has the arrays, and no second copy is held for it."""
        self._section(section).pop(key, None)
        self._write("REPLACE INTO work VALUES (?, ?, ?)", [(_label(section), key, pack(arrays))])

    def recall(
        self, section: str, keys: Sequence[bytes], make: Callable[[list[int]], Iterable[Arrays]]
    ) -> list[Arrays]:
        """The arrays of each key. ``make`` is given the indices of the keys that have none yet."""
        found = [self.get(section, key) for key in keys]
        if absent := [index for index, arrays in enumerate(found) if arrays is None]:
            for index, arrays in zip(absent, make(absent), strict=True):
                found[index] = arrays
                self.put(section, keys[index], arrays)
        return [arrays for arrays in found if arrays is not None]

    def forget(self, *sections: str) -> None:
        """Empty these sections, all in one transaction."""
        for section in sections:
            self._held[section], self._used[section] = {}, set()
        self._write(
            "DELETE FROM work WHERE shelf = ?", [(_label(section),) for section in sections]
        )

    def sweep(self) -> None:
        """Delete what this run had no use for in its sections, and the work of other builds."""
        unused = [
            (_label(section), key)
            for section, held in self._held.items()
            for key in held.keys() - self._used[section]
        ]
        self._write("DELETE FROM work WHERE shelf = ? AND key = ?", unused)
        with self._database.reading() as db:
            labels = db.execute("SELECT DISTINCT shelf FROM work").fetchall()
        foreign = [row for row in labels if not row[0].startswith(_label(""))]
        self._write("DELETE FROM work WHERE shelf = ?", foreign)

    def _section(self, section: str) -> dict[bytes, bytes]:
        if section not in self._held:
            with self._database.reading() as db:
                rows = db.execute(
                    "SELECT key, arrays FROM work WHERE shelf = ?", (_label(section),)
                )
                self._held[section], self._used[section] = dict(rows), set()
        return self._held[section]

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self.saving():
            if rows and self._writer:
                self._writer.write(partial(_execute, statement, rows))

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Within it, a write that fails is only a warning, and the last that is tried."""
        try:
            yield
        except OSError as error:
            if self._writer:
                warn(f"this run's work is not kept for the next: {error}")
            self._writer = None


def touching(database: Database, sections: Iterable[str], end: bytes) -> list[Arrays]:
    """The work whose key has these 8 bytes as its first or its second 8."""
    query = """SELECT key, arrays FROM work WHERE shelf = :shelf AND key BETWEEN :end AND :last
        UNION SELECT key, arrays FROM work WHERE shelf = :shelf AND substr(key, 9, 8) = :end"""
    keys = {"end": end, "last": end + b"\xff" * 32}
    with database.reading() as db:
        return [
            database.unpack(packed)
            for section in sections
            for _, packed in sorted(db.execute(query, {"shelf": _label(section), **keys}))
        ]


def _label(section: str) -> str:
    return f"{_build()} {section}"


def _execute(statement: str, rows: Sequence[Sequence[object]], db: sqlite3.Connection) -> None:
    db.executemany(statement, rows)
