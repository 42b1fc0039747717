"""Placing an outline's sides to a fraction of a working pixel."""

import cv2
import numpy as np

from .._arrays import Bytes, Doubles, Flags

_ALONG = np.linspace(0.1, 0.9, 10)[:, None, None]  # where each side is probed
_ACROSS = np.linspace(-1, 1, 25)[:, None]
_MIN_STEP = 6  # grey levels across an edge
_MAX_GROWTH = 0.4


def snapped(polygon: Doubles, pixels: Bytes, reach: float) -> Doubles:
    """With each side moved onto the straight edge that runs within ``reach`` pixels of it, if any.

    Reducing an image keeps the place of a long edge to a fraction of a pixel, so this recovers
    about the precision of the full-size image without reading it again.
    """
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
        None,  # type: ignore[arg-type]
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
    on_line = np.abs(start[:, None] + slope[:, None] * along - offsets) < 0.25 * reach + 0.2
    straight = (on_line & (steps.max(axis=2) > _MIN_STEP)).mean(axis=1) >= 0.7
    weights = straight * (lengths > 4 * reach)

    # A corner follows the two sides that meet in it, by least squares, and else stays.
    system = np.broadcast_to(0.02 * np.eye(2), (len(polygon), 2, 2)).copy()
    wanted = np.zeros_like(polygon)
    for turn, offset in ((0, start), (1, start + slope)):
        normal = np.roll(normals * weights[:, None], turn, axis=0)
        system += normal[:, :, None] * normal[:, None]
        wanted += normal * np.roll(offset, turn)[:, None]
    moves = np.linalg.solve(system, wanted[..., None])[..., 0]
    return _sharpened(polygon + moves.clip(-reach, reach), weights)


def _sharpened(polygon: Doubles, straight: Flags) -> Doubles:
    """Two straight sides at about a right angle meet, though a plain corner shows no evidence."""
    sides = np.flatnonzero(straight).tolist()
    corners = [complex(x, y) for x, y in polygon.tolist()]
    count, kept = len(corners), dict(enumerate(corners))
    for side, following in zip(sides, sides[1:] + sides[:1], strict=True):
        between = [(side + 1 + step) % count for step in range((following - side) % count)]
        if not 2 <= len(between) <= 4:
            continue
        end, start = corners[between[0]], corners[between[-1]]
        ahead, back = end - corners[side], start - corners[(following + 1) % count]
        cross = (ahead.conjugate() * back).imag
        if abs(cross) <= 0.8 * abs(ahead) * abs(back):
            continue
        # How far each side must grow, as a share of its length.
        first, second = (((start - end).conjugate() * way).imag / cross for way in (back, ahead))
        if 0 <= first < _MAX_GROWTH and 0 <= second < _MAX_GROWTH:
            for corner in between:
                del kept[corner]
            kept[between[0]] = end + first * ahead
    return np.array([(kept[corner].real, kept[corner].imag) for corner in sorted(kept)])
