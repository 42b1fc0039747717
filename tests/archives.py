"""Small folders of generated images, for the tests of collections and clusters."""

import sqlite3
from contextlib import closing

from PIL import Image

from cvpattern.results.saving import to_json
from scenes import clutter, grid, ornament, page_with, scenes_with

ART = clutter(900, 100, 84)


def write_scenes(folder, count, seed=0, art=ART):
    """PNG files that each show ``art`` once. Returns its corners in each, by path."""
    folder.mkdir(parents=True, exist_ok=True)
    scenes, corners = scenes_with(art, count, seed, (240, 200))
    paths = [folder / f"{seed}-{number:02}.png" for number in range(count)]
    for path, scene in zip(paths, scenes, strict=True):
        Image.fromarray(scene).save(path)
    return dict(zip(paths, corners, strict=True))


def write_figures(folder):
    """Two figures and a page. Returns the image and the corners of each copy of one panel."""
    folder.mkdir(parents=True, exist_ok=True)
    (one, here), (other, there) = (
        grid([clutter(seed, 160, 140) for seed in seeds], 3)
        for seeds in ((1, 2, 3, 4, 5, 1), (6, 1, 7))
    )
    for number, image in enumerate([one, other, page_with(ornament(1, 120), 0, (300, 300))[0]]):
        Image.fromarray(image).save(folder / f"{number}.png")
    return [(0, here[0]), (0, here[5]), (1, there[1])]


def same(result, other):
    return to_json(result) == to_json(other)


def sizes(result):
    return [len(pattern.instances) for pattern in result.patterns]


def stored(collection):
    """The features, the pixels and the colours in a collection's file."""
    with closing(sqlite3.connect(collection)) as db:
        return [
            sorted(db.execute(f"SELECT * FROM {table}"))
            for table in ("features", "pixels", "swatches")
        ]


def as_first_release(collection):
    """Gives a collection of photographs the columns and the versions that 0.1 wrote."""
    with closing(sqlite3.connect(collection)) as db:
        db.executescript("ALTER TABLE images DROP depth; ALTER TABLE images DROP reading")
        for table in ("pictures", "looks", "swatches", "centres", "segments", "postings"):
            db.executescript(f"DROP TABLE {table}")
        db.executescript("DROP INDEX work_by_partner")
        db.executescript("UPDATE settings SET value = 1 WHERE name = 'extraction'")
        db.executescript("PRAGMA user_version = 1")


class Stages(dict):
    """A ``progress`` callback that adds up the tasks of each stage."""

    def __call__(self, stage, done, total):
        if done == 0:
            self[stage] = self.get(stage, 0) + total
