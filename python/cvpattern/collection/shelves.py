"""Work that can be done again, stored so that it need not be."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from .. import _core
from .._warnings import warn
from .database import Arrays, Database, Writer, pack

_PAUSE_SECONDS = 2.0  # between commits: the most work that a killed run loses


@cache
def _build() -> str:
    """Names this very code: another release, or an edited one, would do the work otherwise."""
    package = Path(__file__).parents[1]
    files = [*package.glob("verified/*.py"), *package.glob("collection/*.py")]
    content = hashlib.sha256()
    for file in (*sorted(files), package / "neighbours.py", Path(_core.__file__)):
        content.update(file.read_bytes())
    return content.hexdigest()[:12]


class Shelves:
    """The table ``work``, for one run. Failing to save to it costs time later, and nothing else."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._writer: Writer | None = Writer(database, _PAUSE_SECONDS)
        self._used: dict[str, set[bytes]] = {}
        self._held: dict[str, dict[bytes, bytes]] = {}

    def __enter__(self) -> "Shelves":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with self._saving():
            if self._writer and kind is not KeyboardInterrupt:
                self._writer.flush()

    def get(self, shelf: str, key: bytes) -> Arrays | None:
        packed = self._shelf(shelf).get(key)
        self._used[shelf].add(key)
        return None if packed is None else self._database.unpack(packed)

    def put(self, shelf: str, key: bytes, arrays: Arrays) -> None:
        self._shelf(shelf)[key] = packed = pack(arrays)
        self._used[shelf].add(key)
        self._write("REPLACE INTO work VALUES (?, ?, ?)", [(_label(shelf), key, packed)])

    def recall(
        self, shelf: str, keys: Sequence[bytes], make: Callable[[list[int]], Iterable[Arrays]]
    ) -> list[Arrays]:
        """The arrays of each key. ``make`` is given the indices of the keys that have none yet."""
        found = [self.get(shelf, key) for key in keys]
        if absent := [index for index, arrays in enumerate(found) if arrays is None]:
            for index, arrays in zip(absent, make(absent), strict=True):
                found[index] = arrays
                self.put(shelf, keys[index], arrays)
        return [arrays for arrays in found if arrays is not None]

    def everything(self, shelf: str) -> Iterator[Arrays]:
        return map(self._database.unpack, self._shelf(shelf).values())

    def forget(self, *shelves: str) -> None:
        """Empty these shelves, all in one transaction."""
        for shelf in shelves:
            self._held[shelf], self._used[shelf] = {}, set()
        self._write("DELETE FROM work WHERE shelf = ?", [(_label(shelf),) for shelf in shelves])

    def sweep(self) -> None:
        """Delete what this run had no use for on its shelves, and the work of other builds."""
        unused = [
            (_label(shelf), key)
            for shelf, held in self._held.items()
            for key in held.keys() - self._used[shelf]
        ]
        self._write("DELETE FROM work WHERE shelf = ? AND key = ?", unused)
        with self._database.reading() as db:
            labels = db.execute("SELECT DISTINCT shelf FROM work").fetchall()
        foreign = [row for row in labels if not row[0].startswith(_label(""))]
        self._write("DELETE FROM work WHERE shelf = ?", foreign)

    def _shelf(self, shelf: str) -> dict[bytes, bytes]:
        if shelf not in self._held:
            with self._database.reading() as db:
                rows = db.execute("SELECT key, arrays FROM work WHERE shelf = ?", (_label(shelf),))
                self._held[shelf], self._used[shelf] = dict(rows), set()
        return self._held[shelf]

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._saving():
            if rows and self._writer:
                self._writer.write(partial(_execute, statement, rows))

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._writer = None
            warn(f"this run's work is not kept for the next: {error}")


def _label(shelf: str) -> str:
    return f"{_build()} {shelf}"


def _execute(statement: str, rows: Sequence[Sequence[object]], db: sqlite3.Connection) -> None:
    db.executemany(statement, rows)
