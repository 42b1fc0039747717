"""Bringing a collection up to date with some images."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from pathlib import Path

from .._util.text import count
from ..corpus.intake import attempts
from ..reading import Source, UnreadableImageError
from ..reading.masks import Masks
from ..results.model import Skipped
from ..runtime import Runner
from . import catalogue
from .catalogue import Key, Record, origin_of, record_of
from .contents import EXTRACTION, Content, extract_content, write_content
from .database import Database, Writer, settings_in

_Recipe = tuple[bytes | None, int | None, bytes | None]  # origin, page and mask


@dataclass(frozen=True, kw_only=True, repr=False)
class Changes:
    """What :meth:`Collection.add` did. Images are listed by name, once for each page.

    Attributes
    ----------
    added, unchanged : tuple of str
    changed : tuple of str
        The file or its mask was another than before, so it was read again.
    moved : tuple of (str, str)
        The old and the new name of a file that was recognised by its content.
    missing : tuple of str
        Images anywhere in the collection whose files are gone. They stay until they are removed.
    skipped : tuple of Skipped
        Files that could not be read.
    """

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    moved: tuple[tuple[str, str], ...] = ()
    unchanged: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    def __str__(self) -> str:
        counts = {field.name: len(getattr(self, field.name)) for field in fields(self)}
        return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name == "added")

    def __repr__(self) -> str:
        return f"<Changes: {self}>"


def check_detail(database: Database, db: sqlite3.Connection, asked: str | None) -> str:
    """The detail of the collection's features or, if it has none, the one asked for."""
    if db.execute("SELECT 1 FROM features").fetchone() is None:
        return asked or "default"
    own = settings_in(db)["detail"]
    if asked not in (None, own):
        raise ValueError(
            f"{database.name} was indexed with detail={own!r}, not {asked!r}: leave detail out, "
            "or index into a new collection"
        )
    return own


class Update:
    """One call of ``add``. Each image is committed as it is done, so a later call resumes."""

    def __init__(self, database: Database, detail: str | None, masks: Masks | None) -> None:
        self._database, self._masks = database, masks or Masks(None)
        database.check()
        with database.reading() as db:
            self._detail = check_detail(database, db, detail)
            records = catalogue.read_records(db, database.path.parent)
            if settings_in(db).get("extraction", EXTRACTION) != EXTRACTION:
                raise ValueError(
                    f"{database.name} holds the features of another version of cvpattern: it can "
                    "be searched, but new images need a new collection"
                )
        if masks is None and (masked := sum(record.mask is not None for record in records)):
            raise ValueError(
                f"{database.name} has masks on {count(masked, 'image')}: give the masks again, or "
                "say that these images have none with masks={} (--no-masks)"
            )
        self._records = {record.key: record for record in records}
        self._digests = {_recipe(record): record.digest for record in records if record.digest}
        self._missing: dict[tuple[bytes | None, int | None], list[Record]] = defaultdict(list)
        for record in records:
            if record.missing:
                self._missing[record.origin, record.page].append(record)
        self._ids: dict[Key, int | None] = {}  # of the inputs' rows, in the inputs' order
        self._lists: dict[str, list[object]] = defaultdict(list)  # the fields of Changes

    def run(
        self, entries: Sequence[Source | UnreadableImageError], strict: bool, runner: Runner
    ) -> Changes:
        mask_hash = cache(origin_of)
        tasks: list[tuple[Source | UnreadableImageError, Source | None]] = []
        wanted: list[Record] = []
        with Writer(self._database) as writer:
            for entry in entries:
                mask = self._masks.of(entry) if isinstance(entry, Source) else None
                new = replace(_record(entry), mask=mask_hash(mask) if mask else None)
                if (key := new.key) in self._ids:
                    continue
                old = self._records.get(key)
                self._ids[key] = old.id if old else None
                if old and _is_current(old, new):
                    self._lists["unchanged"].append(new.name)
                else:
                    tasks.append((entry, mask))
                    wanted.append(new)
            read = partial(_read, frozenset(self._digests), self._detail)
            for new, answer in zip(wanted, attempts(read, tasks, runner), strict=True):
                if not isinstance(answer, UnreadableImageError):
                    self._take(new, *answer, writer)
                elif strict:
                    raise answer
                else:
                    self._skip(new, answer, writer)
        with self._database.writing() as db:
            self._tidy(db)
        lost = [old for olds in self._missing.values() for old in olds if old.digest]
        self._lists["missing"] = [old.name for old in lost]
        return Changes(**{name: tuple(each) for name, each in self._lists.items()})  # type: ignore[arg-type]

    def _take(self, new: Record, origin: bytes, content: Content | None, writer: Writer) -> None:
        new = replace(new, origin=origin)
        new = replace(new, digest=content.digest if content else self._digests[_recipe(new)])
        old = self._records.get(new.key)
        if old and old.digest:
            self._lists["unchanged" if _recipe(old) == _recipe(new) else "changed"].append(new.name)
        elif gone := self._missing.get((origin, new.page)):
            old = min(gone, key=lambda old: Path(old.name).name != Path(new.name).name)
            gone.remove(old)
            self._lists["moved"].append((old.name, new.name))
        else:
            self._lists["added"].append(new.name)
        writer.write(partial(self._write, replace(new, id=old.id if old else None), content))

    def _skip(self, new: Record, error: UnreadableImageError, writer: Writer) -> None:
        self._lists["skipped"].append(Skipped(path=error.path, reason=error.reason))
        old = self._records.get(new.key)
        if not (old and old.digest) or old.outdated:  # else it is only out of reach for now
            lost = replace(new, id=old.id if old else None, mask=None, reason=error.reason)
            writer.write(partial(self._write, lost, None))

    def _write(self, record: Record, content: Content | None, db: sqlite3.Connection) -> None:
        if content:
            check_detail(self._database, db, self._detail)  # another process may have been first
            settings = {"detail": self._detail, "extraction": EXTRACTION}
            db.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())
            write_content(db, content)
        self._ids[record.key] = catalogue.write_record(db, record, self._database.path.parent).id

    def _tidy(self, db: sqlite3.Connection) -> None:
        """Drop what the inputs have outlived, and give them the order of a fresh run."""
        files = {key[0] for key in self._ids}
        outlived = [
            old
            for key, old in self._records.items()
            if key not in self._ids
            and (
                (old.missing or key[0] in files) if old.reason else key[0] in files and old.outdated
            )
        ]
        catalogue.delete_records(db, outlived)
        positions = dict(db.execute("SELECT id, coalesce(position, id) FROM images"))
        ids = [id for id in self._ids.values() if id in positions]
        ordered = zip(sorted(positions[id] for id in ids), ids, strict=True)
        if moves := [(position, id) for position, id in ordered if positions[id] != position]:
            db.executemany("UPDATE images SET position = ? WHERE id = ?", moves)
            catalogue.note_change(db)


def _is_current(old: Record, new: Record) -> bool:
    """Whether the row says all there is to say of a file, so that it need not even be read."""
    return bool(old.digest and new.stamp) and new == replace(old, id=None, origin=None, digest=None)


def _recipe(record: Record) -> _Recipe:
    return record.origin, record.page, record.mask


def _record(entry: Source | UnreadableImageError) -> Record:
    if isinstance(entry, UnreadableImageError):
        return record_of(Source(entry.path, Path(entry.path)))
    if entry.path is None and (unnamed := re.fullmatch(r"(array|image) \d+", entry.name)):
        # Its place in this call's list would name another image in the next call.
        entry = replace(entry, name=f"{unnamed[1]} {origin_of(entry).hex()[:12]}")
    return record_of(entry)


def _read(
    known: frozenset[_Recipe], detail: str, source: Source, mask: Source | None
) -> tuple[bytes, Content | None]:
    """The hash of the file and, unless the collection has seen it before, its content."""
    origin = origin_of(source)
    if (origin, source.page, origin_of(mask) if mask else None) in known:
        return origin, None
    return origin, extract_content(source, mask, detail)
