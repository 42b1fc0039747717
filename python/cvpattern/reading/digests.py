"""The SHA-256 of files and arrays, by which an image is recognised."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Version(NamedTuple):
    """A file as it is at one moment: the key under which facts about it may be cached."""

    path: Path
    status: tuple[int, ...]


def version_of(path: Path) -> Version:
    status = path.stat()
    return Version(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def file_digest(path: Path) -> bytes:
    """A file is hashed once, however many pages it has and however often it is checked."""
    return _hashed(version_of(path))


@lru_cache(maxsize=1 << 14)
def _hashed(version: Version) -> bytes:
    with version.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def array_digest(array: NDArray[Any]) -> bytes:
    """Of its dtype, its shape and its values in row-major order."""
    content = hashlib.sha256(f"{array.dtype}{array.shape}".encode())
    for part in [array] if array.flags.c_contiguous else map(np.ascontiguousarray, array):
        content.update(part.view(np.uint8).data)
    return content.digest()
