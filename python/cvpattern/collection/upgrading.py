"""From a collection of version 0.1, which kept what masks hide and took pages for photographs."""

import sqlite3
from dataclasses import replace
from functools import partial

from .._util.warnings import warn
from ..features.pictures import PixelCache
from ..layout.cutting import cut_working
from ..layout.cuttings import Role
from ..reading.hiding import smoothed_over, untouched
from ..runtime import Runner
from . import catalogue
from .contents import EXTRACTION, Content, StoredPixels, content_of, read_picture, write_content
from .database import VERSION, Database, Writer, settings_in

_FIRST_EXTRACTION = "1"


def upgrade(database: Database, detail: str) -> None:
    """It needs no image files. Each image is committed as it is done, so a later call resumes."""
    with database.reading() as db:
        if settings_in(db).get("extraction") != _FIRST_EXTRACTION:
            return
        masked = catalogue.digests_with_hidden_pixels(db)
        digests = [digest for (digest,) in db.execute("SELECT digest FROM features")]
    try:
        with database.writing() as db:
            db.execute(f"PRAGMA user_version = {VERSION}")
        with Writer(database) as writer:
            remake = partial(_remade, database, detail, masked)
            remade = Runner().map("Upgrading", remake, digests, len(digests))
            for digest, content in zip(digests, remade, strict=True):
                if content:
                    writer.write(partial(_exchange, digest, content))
            writer.write(_finish)
    except OSError as error:
        still = "still holds the pixels under its masks" if masked else "cannot be upgraded"
        warn(f"{database.name} {still}, and its pages are searched as photographs: {error}")


def _remade(database: Database, detail: str, masked: set[bytes], digest: bytes) -> Content | None:
    """None if it is as it should be."""
    pixels = StoredPixels(database, PixelCache(), digest)
    with database.reading() as db:
        if read_picture(db, pixels).placing.role is not Role.PHOTO:
            return None
    image = pixels.working()
    # A masked image may share the picture of one that has no mask.
    if digest in masked and image.allowed is not None:
        allowed = untouched(image.allowed, image.full_size, image.size)
        image = replace(image, pixels=smoothed_over(image.pixels, allowed), allowed=allowed)
    cuttings = cut_working(image, detail)
    # Descriptors reach across a mask's edge, so those are made anew too.
    changed = digest in masked or cuttings[0].placing.role is not Role.PHOTO
    return content_of(cuttings) if changed else None


def _exchange(old: bytes, content: Content, db: sqlite3.Connection) -> None:
    # The digest leaves out what is hidden, so it may be the same.
    db.execute(
        "UPDATE features SET arrays = ? WHERE digest = ?", (content.features, content.digest)
    )
    db.execute("DELETE FROM pixels WHERE digest = ?", (content.digest,))
    write_content(db, content)
    catalogue.note_upgraded(db, old, content.digest)
    db.execute("DELETE FROM work")  # it was done on the old features


def _finish(db: sqlite3.Connection) -> None:
    db.execute("REPLACE INTO settings VALUES ('extraction', ?)", (EXTRACTION,))
