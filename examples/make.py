"""Make the example images: three prints laid on six different photographs.

Run ``python examples/make.py`` with scikit-image installed. README.md credits the photographs.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from skimage import data

WIDTH, HEIGHT = 800, 600
SUPERSAMPLING = 2


class Print(NamedTuple):
    """Where a picture lies in a scene."""

    picture: np.ndarray
    centre: tuple[int, int]
    width: int
    degrees: float = 0
    lean: tuple[float, float] = (0, 0)  # perspective, along x and y
    mirrored: bool = False
    light: float = 1


def tinted(grey: np.ndarray, dark: tuple[int, ...], light: tuple[int, ...]) -> np.ndarray:
    share = grey[..., None] / 255
    return ((1 - share) * dark + share * light).astype(np.uint8)


def backdrop(photo: np.ndarray) -> np.ndarray:
    """The middle of ``photo``, filling the scene."""
    width = min(photo.shape[1], photo.shape[0] * WIDTH // HEIGHT)
    height = width * HEIGHT // WIDTH
    left, top = (photo.shape[1] - width) // 2, (photo.shape[0] - height) // 2
    size = WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING
    crop = photo[top : top + height, left : left + width]
    return cv2.resize(crop, size, interpolation=cv2.INTER_CUBIC).astype(np.float32)


def lay(scene: np.ndarray, item: Print) -> np.ndarray:
    """``scene`` with the print on it, and the print's shadow."""
    height, width = item.picture.shape[:2]
    centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, width]])
    leant = np.array([[-1 if item.mirrored else 1, 0, 0], [0, 1, 0], [*item.lean, 1]])
    turned = np.vstack([cv2.getRotationMatrix2D((0, 0), item.degrees, item.width), [0, 0, 1]])
    turned[:2, 2] = item.centre
    placed = np.diag([SUPERSAMPLING, SUPERSAMPLING, 1]) @ turned @ leant @ centred

    size = scene.shape[1], scene.shape[0]
    picture = cv2.warpPerspective(item.picture, placed, size, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpPerspective(np.ones((height, width), np.float32), placed, size)
    shadow = cv2.GaussianBlur(np.roll(cover, (14, 10), axis=(0, 1)), (0, 0), 12)
    scene = scene * (1 - 0.6 * shadow[..., None])
    return scene + cover[..., None] * (picture * item.light - scene)


def main() -> None:
    astronaut, cat, coffee = data.astronaut(), data.chelsea(), data.coffee()
    scenes = {
        "gravel": (
            tinted(data.gravel()[:300, :400], (70, 58, 48), (226, 214, 196)),
            Print(astronaut, (225, 250), 320, 9),
            Print(coffee, (585, 390), 340, -12, (0, -0.2)),
        ),
        "lawn": (
            tinted(data.grass()[272:, :320], (22, 52, 18), (158, 196, 98)),
            Print(cat, (245, 195), 380, -7, (0.2, 0)),
            Print(astronaut, (595, 365), 255, 24, (0, -0.3), light=0.92),
        ),
        "launch": (
            cv2.GaussianBlur(data.rocket(), (0, 0), 2.5),  # in focus, its towers repeat
            Print(astronaut, (195, 270), 290, -5, (0.3, 0), mirrored=True),
            Print(cat, (620, 230), 300, 8),
        ),
        "galaxies": (
            data.hubble_deep_field(),
            Print(coffee, (400, 310), 450, 17, (-0.3, 0.1), light=0.95),
        ),
        "park": (
            tinted(data.camera()[20:404], (24, 20, 18), (244, 234, 216)),
            Print(coffee, (640, 440), 270, 6),
        ),
        "tissue": (
            data.immunohistochemistry(),
            Print(cat, (540, 380), 380, 28, (0, 0.25)),
            Print(astronaut, (190, 185), 240, -15),
        ),
    }
    for name, (photo, *prints) in scenes.items():
        scene = backdrop(photo)
        for item in prints:
            scene = lay(scene, item)
        pixels = cv2.resize(scene, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        path = Path(__file__).with_name(f"{name}.jpg")
        cv2.imwrite(str(path), pixels[..., ::-1].astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80])


if __name__ == "__main__":
    main()
