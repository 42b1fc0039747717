"""Placing an outline's sides to a fraction of a working pixel."""

from math import inf

import cv2
import numpy as np

from .._arrays import Bytes, Doubles, Flags

_ALONG = np.linspace(0.1, 0.9, 10)[:, None, None]  # where each side is probed
_ACROSS = np.linspace(-1, 1, 25)[:, None]
_MIN_STEP = 6  # grey levels across an edge
_MAX_GROWTH = 0.08  # of the area


def snapped(polygon: Doubles, pixels: Bytes, reach: float) -> Doubles:
    """With each side moved onto the straight edge that runs within ``reach`` pixels of it, if any.

    Reducing an image keeps the place of a long edge to a fraction of a pixel, so this recovers
    about the precision of the full-size image without reading it again. A shape that is nearly a
    quadrilateral with straight edges becomes one: plain corners give no evidence of their own.
    """
    if (quad := _quadrilateral(polygon)) is not None:
        quad, straight = _snap(_snap(quad, pixels, 2.5 * reach)[0], pixels, reach)
        if straight.sum() == 3:  # chance edges nearby may have drawn the fourth side well out
            far, found = _snap(quad, pixels, 10 * reach, ~straight)
            quad = _snap(far, pixels, reach)[0] if found.any() else quad
        if straight.sum() >= 3:
            return quad
    return _snap(polygon, pixels, reach)[0]


def _snap(
    polygon: Doubles, pixels: Bytes, reach: float, movable: Flags | bool = True
) -> tuple[Doubles, Flags]:
    """Also returns which sides found an edge."""
    sides = np.roll(polygon, -1, axis=0) - polygon
    lengths = np.hypot(*sides.T)
    normals = sides[:, ::-1] * (1, -1) / np.maximum(lengths, 1e-9)[:, None]
    # (side, along, across, xy)
    probes = (
        polygon[:, None, None]
        + sides[:, None, None] * _ALONG
        + normals[:, None, None] * (reach + 0.75) * _ACROSS
    )
    grey = cv2.remap(
        pixels,
        probes.reshape(-1, len(_ACROSS), 2).astype(np.float32),
        None,
        cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    ).reshape(probes.shape[:3])
    pitch = 2 * (reach + 0.75) / (len(_ACROSS) - 1)
    span = max(1, round(1.5 / pitch))
    steps = np.abs(grey[..., span:].astype(np.int16) - grey[..., :-span])
    offsets = (steps.argmax(axis=2) - (steps.shape[2] - 1) / 2) * pitch

    # A line through the medians of the two halves, if most probes lie on it.
    half = len(_ALONG) // 2
    first, second = np.sort(offsets.reshape(-1, 2, half))[..., half // 2].T
    along = _ALONG.ravel()
    slope = (second - first) / (along[half + half // 2] - along[half // 2])
    start = first - slope * along[half // 2]
    on_line = np.abs(start[:, None] + slope[:, None] * along - offsets) < pitch + 0.45
    straight = (on_line & (steps.max(axis=2) > _MIN_STEP)).mean(axis=1) >= 0.7
    weights = straight & (lengths > 4 * reach) & movable

    # A corner follows the two sides that meet in it, by least squares, and else stays.
    system = np.broadcast_to(0.02 * np.eye(2), (len(polygon), 2, 2)).copy()
    wanted = np.zeros_like(polygon)
    for turn, offset in ((0, start), (1, start + slope)):
        normal = np.roll(normals * weights[:, None], turn, axis=0)
        system += normal[:, :, None] * normal[:, None]
        wanted += normal * np.roll(offset, turn)[:, None]
    moves = np.linalg.solve(system, wanted[..., None])[..., 0]
    return np.asarray(polygon + moves.clip(-reach, reach)), weights


def _quadrilateral(polygon: Doubles) -> Doubles | None:
    """Drops the sides whose neighbours meet soonest, unless that adds much area."""
    points = polygon.astype(np.float32)
    hull = cv2.convexHull(points)
    corners = [complex(x, y) for x, y in hull[:, 0].tolist()]
    allowance = (1 + _MAX_GROWTH) * cv2.contourArea(points) - cv2.contourArea(hull)

    def dropping(side: int) -> tuple[float, int, complex]:
        """The area added, and where the neighbours meet."""
        before, start, end, after = (corners[side - step] for step in (3, 2, 1, 0))
        ahead, back = start - before, end - after
        turn = _cross(ahead, back)
        growth = _cross(end - start, back) / turn if turn else -1
        meeting = start + growth * ahead
        return abs(_cross(meeting - start, end - start)) / 2 if growth >= 0 else inf, side, meeting

    while len(corners) > 4 and allowance > 0:
        added, side, meeting = min(map(dropping, range(len(corners))))
        allowance -= added
        corners[side - 2] = meeting
        del corners[side - 1]
    return _as_array(corners) if allowance > 0 and len(corners) == 4 else None


def _cross(first: complex, second: complex) -> float:
    return (first.conjugate() * second).imag


def _as_array(corners: list[complex]) -> Doubles:
    return np.array([(corner.real, corner.imag) for corner in corners])
