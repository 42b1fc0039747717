"""Removing from a collection of version 0.1 the pixels under its masks, which that one stored."""

import sqlite3
from dataclasses import replace
from functools import partial

from .._util.warnings import warn
from ..features.pictures import PixelCache
from ..reading.hiding import smoothed_over, untouched
from ..runtime import Runner
from . import catalogue
from .contents import Content, StoredPixels, content_of, write_content
from .database import Database, Writer


def remove_hidden_pixels(database: Database) -> None:
    """It needs no image files. Each picture is committed as it is done, so a later call resumes."""
    with database.reading() as db:
        digests = catalogue.digests_with_hidden_pixels(db)
    try:
        with Writer(database) as writer:
            cleaned = Runner().map("Upgrading", partial(_cleaned, database), digests, len(digests))
            for digest, content in zip(digests, cleaned, strict=True):
                writer.write(partial(_exchange, digest, content))
    except OSError as error:
        warn(f"{database.name} still holds the pixels under its masks: {error}")


def _cleaned(database: Database, digest: bytes) -> Content:
    """With new features too, as descriptors reach across a mask's edge."""
    old = StoredPixels(database, PixelCache(), digest).working()
    if old.allowed is None:  # it shares the picture of an image that has no mask
        return content_of(old)
    allowed = untouched(old.allowed, old.full_size, old.size)
    return content_of(replace(old, pixels=smoothed_over(old.pixels, allowed), allowed=allowed))


def _exchange(old: bytes, content: Content, db: sqlite3.Connection) -> None:
    # The digest leaves out what is hidden, so it may be the same.
    db.execute(
        "UPDATE features SET arrays = ? WHERE digest = ?", (content.features, content.digest)
    )
    db.execute("DELETE FROM pixels WHERE digest = ?", (content.digest,))
    write_content(db, content)
    catalogue.note_hidden_pixels_removed(db, old, content.digest)
    db.execute("DELETE FROM work")  # it was done on the old features
