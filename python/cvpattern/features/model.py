"""The local features of one image."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Bytes, Floats, coordinates, numeric_rows
from .._util.checks import check_integer
from ..reading import Extracted


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Features(Extracted):
    """Keypoints and SIFT descriptors of one image, from :func:`extract` or a user's own.

    Parameters
    ----------
    keypoints : (n, 4) array
        x, y, scale and orientation. Positions are pixels of the full-size image, with pixel
        centres at whole numbers; the scale is a diameter in pixels; the orientation is in radians,
        from +x towards +y.
    descriptors : (n, 128) array
        Raw SIFT as OpenCV gives it: whole numbers from 0 to 255, of any numeric dtype.
    size : (width, height), optional
        Of the image. By default, the smallest that holds the keypoints.
    name : str, optional
        What results call the image.
    """

    keypoints: Floats
    descriptors: Bytes
    size: tuple[int, int]
    name: str | None

    def __init__(
        self,
        keypoints: ArrayLike,
        descriptors: ArrayLike,
        *,
        size: tuple[int, int] | None = None,
        name: str | None = None,
    ) -> None:
        if isinstance(keypoints, list | tuple) and keypoints and hasattr(keypoints[0], "pt"):
            raise TypeError(
                "keypoints must be an (n, 4) array; convert OpenCV's with "
                "[(*k.pt, k.size, np.deg2rad(k.angle)) for k in keypoints]"
            )
        points = coordinates("keypoints", keypoints, 4).astype(np.float32)
        if (points[:, 2] <= 0).any():
            raise ValueError("keypoints must have positive scales (their third column)")
        values = _as_bytes(() if descriptors is None else descriptors)  # OpenCV's word for none
        if len(points) != len(values):
            raise ValueError(f"there are {len(points)} keypoints but {len(values)} descriptors")
        if size is None:
            width, height = np.ceil(points[:, :2].max(axis=0, initial=0))
            size = int(width) + 1, int(height) + 1
        if np.shape(size) != (2,):
            raise ValueError(f"size must be (width, height), not {size!r}")
        for side in size:
            check_integer("size", side, 1)
        if name is not None and not isinstance(name, str):
            raise TypeError(f"name must be a string, not {name!r}")
        points.flags.writeable = values.flags.writeable = False
        vars(self).update(
            keypoints=points, descriptors=values, size=(int(size[0]), int(size[1])), name=name
        )

    def __len__(self) -> int:
        return len(self.keypoints)

    def __repr__(self) -> str:
        return f"<Features: {len(self)} in {self.size[0]}×{self.size[1]} px>"

    def _named(self, name: str) -> Self:
        return type(self)(self.keypoints, self.descriptors, size=self.size, name=name)

    @cached_property
    def digest(self) -> bytes:
        """A hash of the content. Methods sort images by it, so that input order never matters."""
        content = hashlib.sha256(repr(self.size).encode())
        content.update(self.keypoints.data)
        content.update(self.descriptors.data)
        return content.digest()


def _as_bytes(descriptors: ArrayLike) -> Bytes:
    array = numeric_rows("descriptors", descriptors, 128)
    if array.dtype != np.uint8 and (array != np.rint(array.astype(float).clip(0, 255))).any():
        raise ValueError(
            "descriptors must be whole numbers from 0 to 255, as OpenCV's SIFT gives them; "
            "convert unit-length ones with np.rint(512 * descriptors).clip(0, 255)"
        )
    return np.array(array, dtype=np.uint8, order="C")
