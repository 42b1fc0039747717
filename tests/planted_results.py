"""Results made by hand, over images in which a known design was planted."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from cvpattern import ImageInfo, Instance, Link, Pattern, Result
from cvpattern.reading import source_for

WIDTH, HEIGHT = 320, 240
DESIGN_CORNERS = np.array([[0, 0], [90, 0], [90, 120], [0, 120]]) - 0.5
# Where the design's corners land: tilted, upright, mirrored, and upright again at another size.
PLACES = np.array(
    [
        [[120, 20], [230, 60], [190, 200], [70, 160]],
        DESIGN_CORNERS + np.array([30, 50]),
        [[280, 40], [190, 42], [192, 162], [282, 160]],
        DESIGN_CORNERS * 1.5 + [100, 20],
    ]
)


def design():
    coarse = np.random.default_rng(0).integers(0, 256, (8, 6, 3), dtype=np.uint8)
    return cv2.resize(coarse, (90, 120), interpolation=cv2.INTER_CUBIC)


def homography(source, target):
    return cv2.getPerspectiveTransform(np.float32(source), np.float32(target))


def mapped(transform, points):
    return cv2.perspectiveTransform(np.array([points], dtype=float), transform)[0]


def saved(path, pixels, **fields):
    Image.fromarray(pixels).save(path, "PNG")
    height, width = pixels.shape[:2]
    source = source_for(path)
    return ImageInfo(
        path=str(path), width=width, height=height, features=99, source=source, **fields
    )


def planted(folder):
    """Five images. Four hold a strong pattern, linked in a row; two hold a weak overlay."""
    folder.mkdir()
    spots = np.random.default_rng(1).uniform(10, 80, (12, 2))
    images, found = [], []
    for index, place in enumerate(PLACES):
        planting = homography(DESIGN_CORNERS, place)
        pixels = cv2.warpPerspective(design(), planting, (WIDTH, HEIGHT), borderValue=(200,) * 3)
        images.append(saved(folder / f"photo{index}.png", pixels))
        found.append(
            Instance(
                image=index,
                polygon=place,
                points=mapped(planting, spots),
                mirrored=index == 2,
                transform=homography(PLACES[0], place),
            )
        )
    images.append(saved(folder / "other.png", np.full((HEIGHT, WIDTH, 3), 90, np.uint8)))
    links = [
        Link(
            pattern=0,
            instances=(index + 1, index),
            matches=12,
            score=30.0 + index,
            covered=(0.25, 0.5),
            model="homography",
            pairs=np.hstack([found[index + 1].points, found[index].points]),
        )
        for index in range(3)
    ]
    stamp = np.array([[5.0, 205], [60, 205], [60, 235]])
    stamps = tuple(Instance(image=image, polygon=stamp, points=stamp) for image in (0, 1))
    links.append(Link(pattern=1, instances=(0, 1), matches=3, score=5.0, covered=(0.01, 0.01)))
    patterns = (
        Pattern(score=40.0, instances=tuple(found)),
        Pattern(score=5.0, instances=stamps, kind="overlay"),
    )
    return Result(images=tuple(images), patterns=patterns, links=tuple(links))


def with_images(result, **columns):
    """The result with some fields of its images changed: a list of values for each field."""
    images = tuple(
        replace(image, **{name: values[index] for name, values in columns.items()})
        for index, image in enumerate(result.images)
    )
    return replace(result, images=images)
