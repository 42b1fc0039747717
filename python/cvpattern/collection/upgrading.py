"""From version 0.1, which kept what masks hide, took pages for photographs and had no index."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .._util.warnings import warn
from ..layout.cutting import cut_working
from ..layout.cuttings import Role
from ..reading.hiding import smoothed_over, untouched
from ..runtime import Runner
from . import catalogue
from .contents import (
    EXTRACTION,
    Content,
    content_of,
    summarised,
    working_of,
    write_content,
    write_summaries,
)
from .database import SINCE_VERSION_1, Database, Writer, is_current, settings_in
from .stored import StoredCorpus
from .summaries import summary_of

_FIRST_EXTRACTION = "1"


def upgrade(corpus: StoredCorpus, detail: str) -> None:
    """It needs no image files. Each image is committed as it is done, so a later call resumes."""
    database = corpus.database
    with database.reading() as db:
        if settings_in(db).get("extraction") != _FIRST_EXTRACTION:
            return
        masked = catalogue.digests_with_hidden_pixels(db)
        done = "WHERE digest NOT IN (SELECT digest FROM looks)" if is_current(db) else ""
        digests = [digest for (digest,) in db.execute(f"SELECT digest FROM features {done}")]
    try:
        with database.writing() as db:
            for statement in () if is_current(db) else ("DELETE FROM work", *SINCE_VERSION_1):
                db.execute(statement)
            db.execute("DELETE FROM centres")  # an index of features that may yet change
        with Writer(database) as writer:
            remake = partial(_upgraded, database, detail, masked)
            for change in Runner().map("Upgrading", remake, digests, len(digests)):
                writer.write(change)
        corpus.update_index(Runner())
        with database.writing() as db:
            db.execute("REPLACE INTO settings VALUES ('extraction', ?)", (EXTRACTION,))
    except OSError as error:
        still = "still holds the pixels under its masks" if masked else "cannot be upgraded"
        warn(f"{database.name} {still}, and its pages are searched as photographs: {error}")


def _upgraded(
    database: Database, detail: str, masked: set[bytes], digest: bytes
) -> Callable[[sqlite3.Connection], None]:
    query = (
        "SELECT f.arrays, p.arrays FROM features f JOIN pixels p USING (digest) WHERE digest = ?"
    )
    with database.reading() as db:
        row = db.execute(query, (digest,)).fetchone()
    if row is None:  # another process was first
        return lambda db: None
    with database.decoding():
        stored = summarised(digest, *row)
    if summary_of(stored.summaries[0]).placing.role is not Role.PHOTO:
        return partial(write_summaries, content=stored)
    image = working_of(stored.pixels, 0)
    # A masked image may share the picture of one that has no mask.
    if digest in masked and image.allowed is not None:
        allowed = untouched(image.allowed, image.full_size, image.size)
        image = replace(image, pixels=smoothed_over(image.pixels, allowed), allowed=allowed)
    return partial(_exchange, digest, content_of(cut_working(image, detail)))


def _exchange(old: bytes, content: Content, db: sqlite3.Connection) -> None:
    # The digest leaves out what is hidden, so it may be the same.
    db.execute(
        "UPDATE features SET arrays = ? WHERE digest = ?", (content.features, content.digest)
    )
    for rows in ("pixels WHERE digest", "looks WHERE digest", "pictures WHERE image"):
        db.execute(f"DELETE FROM {rows} = ?", (content.digest,))
    write_content(db, content)
    catalogue.note_upgraded(db, old, content.digest)
