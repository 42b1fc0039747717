"""Removing images, so that nothing of them stays in the file."""

import sqlite3

from . import segments
from .catalogue import Record, note_change
from .store import Store

_UNUSED = "FROM features WHERE digest NOT IN (SELECT digest FROM images WHERE digest NOTNULL)"


def forget(store: Store, db: sqlite3.Connection, records: list[Record]) -> None:
    """Delete them, and the features, pixels and postings that no image has any longer."""
    db.executemany("DELETE FROM images WHERE id = ?", [(record.id,) for record in records])
    if unused := {digest for (digest,) in db.execute(f"SELECT digest {_UNUSED}")}:
        every = [digest for (digest,) in db.execute("SELECT digest FROM features")]
        images = store.pictures(db, every)
        gone = [*images.pop(digest).with_parts for digest in unused]
        # A picture may be a part of other images too.
        kept = {segments.name_of(each) for image in images.values() for each in image.with_parts}
        segments.erase(store.database, db, [e for e in gone if segments.name_of(e) not in kept])
        db.execute(f"DELETE {_UNUSED}")
    if records or unused:
        note_change(db)
