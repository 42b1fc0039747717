"""The stored pictures, whose features and pixels are read only when they are called for."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .._util.arrays import Bytes, Floats
from ..corpus import OutdatedError
from ..features.pictures import Described, Picture, PixelCache
from ..reading.working import WorkingImage
from ..runtime import OutOfReachError, Stored
from .contents import unpacked_swatch, working_of
from .database import BadCollectionError, Database, is_current, stretches_of
from .summaries import Look, Summary, look_of, packed_look, packed_summaries, summary_of

_CACHE_BYTES = 64 * 2**20  # reading again takes a hundredth of the time that decoding does
_KEYPOINT, _DESCRIPTOR, _ISOLATION = 16, 128, 4  # bytes of a feature
_PER_TRANSACTION = 512  # small reads, during which a writer has to wait


class Store:
    """Sent to a worker, it becomes that worker's own view of the file, which cannot write."""

    def __init__(self, database: Database) -> None:
        self.database, self.cache = database, PixelCache(_CACHE_BYTES)

    def __reduce__(self) -> tuple[Any, ...]:
        return _store_of_worker, (self.database.path, self.database.timeout)

    def pictures(self, db: sqlite3.Connection, digests: Iterable[bytes]) -> dict[bytes, Picture]:
        """The images of those digests, with their parts."""
        known: dict[bytes, list[bytes]] = defaultdict(list)
        query = "SELECT image, summary FROM pictures ORDER BY image, number"
        for image, summary in db.execute(query) if is_current(db) else ():
            known[image].append(summary)
        with self.database.decoding():
            return {
                each: self._picture(each, known[each] or self._made(db, each)) for each in digests
            }

    def _made(self, db: sqlite3.Connection, digest: bytes) -> list[bytes]:
        """The summaries that an upgrade has not been able to write."""
        row = db.execute("SELECT arrays FROM features WHERE digest = ?", (digest,)).fetchone()
        if row is None:
            raise ValueError("an image has no features")
        return list(packed_summaries(digest, row[0]))

    def _picture(self, image: bytes, summaries: list[bytes], number: int = 0) -> Picture:
        own = summary_of(summaries[number])
        others = () if number else range(1, len(summaries))
        return Picture(
            own.features,
            StoredFeatures(self, image, own),
            own.size,
            own.full_size,
            own.digest,
            StoredPixels(self, image, number),
            own.placing,
            tuple([self._picture(image, summaries, other) for other in others]),
        )

    def looks(self, images: Sequence[Picture]) -> Iterator[Look]:
        for start in range(0, len(images), _PER_TRANSACTION):
            chosen = images[start : start + _PER_TRANSACTION]
            query = f"SELECT * FROM looks WHERE digest IN ({', '.join('?' * len(chosen))})"
            with self.reading() as db:
                rows = db.execute(query, [each.digest for each in chosen]) if is_current(db) else ()
                known = dict(rows)
            packed = [known.get(e.digest) or packed_look(self.working(e.digest)) for e in chosen]
            with self.database.decoding():
                looks = [look_of(p, e.full_size) for p, e in zip(packed, chosen, strict=True)]
            yield from looks

    def working(self, image: bytes, number: int = 0) -> WorkingImage:
        with self.reading() as db:
            [packed] = self._row(db, "arrays FROM pixels", image)
            with self.database.decoding():
                return working_of(packed, number)

    def swatch(self, image: bytes) -> Bytes | None:
        """None for an image of version 0.1, until its file is added again."""
        with self.reading() as db:
            query = "SELECT arrays FROM swatches WHERE digest = ?"
            row = db.execute(query, (image,)).fetchone() if is_current(db) else None
            with self.database.decoding():
                return unpacked_swatch(row[0]) if row else None

    def keypoints(self, pictures: Sequence[Picture]) -> Iterator[Floats]:
        """Of its own pictures, without reading their descriptors."""
        for start in range(0, len(pictures), _PER_TRANSACTION):
            with self.reading() as db:
                chosen = pictures[start : start + _PER_TRANSACTION]
                found = [features_of(each).keypoints(db) for each in chosen]
            yield from found

    def features(
        self, db: sqlite3.Connection, image: bytes, start: int, size: int, crc: int
    ) -> bytes:
        """Those bytes of an image's packed features."""
        [row] = self._row(db, "rowid FROM features", image)
        with db.blobopen("features", "arrays", row, readonly=True) as blob:
            [data] = stretches_of(blob, [(start, start + size)])
        if len(data) != size or zlib.crc32(data) != crc:
            raise self.database.damaged("a checksum is wrong")
        return data

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self.database.reading() as db:
            yield db

    def _row(self, db: sqlite3.Connection, what: str, image: bytes) -> Any:
        if row := db.execute(f"SELECT {what} WHERE digest = ?", (image,)).fetchone():
            return row
        raise OutdatedError(f"an image was removed from {self.database.name} meanwhile")


class _WorkersStore(Store):
    """Whatever fails here, the client may still be able to read, and will report if it is not."""

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with super().reading() as db:
                yield db
        except (OSError, BadCollectionError) as error:
            raise OutOfReachError(f"a worker cannot read {self.database.name}: {error}") from None


@lru_cache(2)  # for both sides of `against`
def _store_of_worker(path: Path, timeout: float) -> Store:
    return _WorkersStore(Database.view(path, timeout))


class StoredFeatures(Stored[Described]):
    __slots__ = "_image", "_summary", "store"

    def __init__(self, store: Store, image: bytes, summary: Summary) -> None:
        self.store, self._image, self._summary = store, image, summary

    def __call__(self) -> Described:
        key = self._image + self._summary.features_crc.to_bytes(4) + self._summary.start.to_bytes(4)
        return self.store.cache.get(key, self._fetch)

    def _fetch(self) -> Described:
        with self.store.reading() as db:
            return self.read(db)

    def read(self, db: sqlite3.Connection) -> Described:
        count = self._summary.features
        data = self._bytes(db, _KEYPOINT + _DESCRIPTOR + _ISOLATION, self._summary.features_crc)
        return Described(
            np.ndarray((count, 4), "<f4", data),
            np.ndarray((count, _DESCRIPTOR), np.uint8, data, count * _KEYPOINT),
            np.ndarray(count, "<i4", data, count * (_KEYPOINT + _DESCRIPTOR)),
        )

    def keypoints(self, db: sqlite3.Connection) -> Floats:
        data = self._bytes(db, _KEYPOINT, self._summary.keypoints_crc)
        return np.ndarray((self._summary.features, 4), "<f4", data)

    def _bytes(self, db: sqlite3.Connection, each: int, crc: int) -> bytes:
        own = self._summary
        return self.store.features(db, self._image, own.start, each * own.features, crc)


def features_of(picture: Picture) -> StoredFeatures:
    assert isinstance(picture.described, StoredFeatures)
    return picture.described


class StoredPixels(Stored[Bytes]):
    __slots__ = "_image", "_number", "_store"

    def __init__(self, store: Store, image: bytes, number: int) -> None:
        self._store, self._image, self._number = store, image, number

    def __call__(self) -> Bytes:
        return self._store.cache.get(
            self._image + self._number.to_bytes(4),
            lambda: self._store.working(self._image, self._number).for_core(),
        )
