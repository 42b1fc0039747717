"""Bringing a collection up to date with some images."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from pathlib import Path

from .._util.text import count
from ..corpus.intake import attempts
from ..options import DETAILS
from ..reading import Source, UnreadableImageError
from ..reading.masks import Masks
from ..results.model import Skipped
from ..runtime import Runner
from . import catalogue
from .catalogue import READING, Key, Record, record_of
from .contents import EXTRACTION, Content, extract_content, write_content
from .database import Database, Writer, settings_in
from .forgetting import forget
from .store import Store

_Recipe = tuple[bytes | None, int | None, bytes | None]  # origin, page and mask


@dataclass(frozen=True, kw_only=True, repr=False)
class Changes:
    """What :meth:`Collection.add` did. Images are listed by name, once for each page.

    Attributes
    ----------
    added, unchanged : tuple of str
    changed : tuple of str
        The file, its mask or the picture that is read from it was another than before.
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
    settings = settings_in(db)
    if absent := {"detail", "extraction", "revision"} - settings.keys():
        raise database.damaged(f"its table of settings lacks {', '.join(sorted(absent))}")
    if (own := settings["detail"]) not in DETAILS:
        raise database.damaged(f"its table of settings has the unknown detail {own!r}")
    if asked not in (None, own):
        raise ValueError(
            f"{database.name} was indexed with detail={own!r}, not {asked!r}: leave detail out, "
            "or index into a new collection"
        )
    return own


class Update:
    """One call of ``add``. Each image is committed as it is done, so a later call resumes."""

    def __init__(self, store: Store, detail: str | None, masks: Masks | None) -> None:
        self._store, self._masks = store, masks or Masks(None)
        self._database = database = store.database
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
        # Of two rows for one file, that of this version counts.
        self._known = {
            _recipe(record): record
            for record in sorted(records, key=lambda record: record.reading or 0)
            if record.digest
        }
        self._missing: dict[tuple[bytes | None, int | None], list[Record]] = defaultdict(list)
        for record in records:
            if record.missing:
                self._missing[record.origin, record.page].append(record)
        self._ids: dict[Key, int | None] = {}  # of the inputs' rows, in the inputs' order
        self._taken: set[Path | str] = set()  # the files that were read
        self._lists: dict[str, list[object]] = defaultdict(list)  # the fields of Changes

    def run(
        self, entries: Sequence[Source | UnreadableImageError], strict: bool, runner: Runner
    ) -> Changes:
        mask_hash = cache(Source.content_digest)
        tasks: list[tuple[Source | UnreadableImageError, Source | None]] = []
        wanted: list[Record] = []
        records = [_record(entry) for entry in entries]
        self._follow_links(records)
        with Writer(self._database) as writer:
            for entry, new in zip(entries, records, strict=True):
                mask = self._masks.of(entry) if isinstance(entry, Source) else None
                new = replace(new, mask=mask_hash(mask) if mask else None)
                if (key := new.key) in self._ids:
                    continue
                old = self._records.get(key)
                self._ids[key] = old.id if old else None
                if old and old.name == new.name and (old.depth or 0) > (new.depth or 0):
                    new = replace(new, depth=old.depth)  # its folder was named before
                if old and _is_current(old, new):
                    self._lists["unchanged"].append(new.name)
                else:
                    tasks.append((entry, mask))
                    wanted.append(new)
            current = {
                recipe for recipe, record in self._known.items() if record.reading == READING
            }
            read = partial(_read, current, self._detail)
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

    def _follow_links(self, inputs: list[Record]) -> None:
        """Version 0.1 listed files by real path. The first input that leads there takes over."""
        paths = dict.fromkeys(new.path for new in inputs if new.path)
        old: dict[Path, list[Record]] = defaultdict(list)
        for record in self._records.values():
            if record.reading != READING and record.path and record.path not in paths:
                old[record.path].append(record)
        for path in paths if old else ():
            for record in old.pop(Path(os.path.realpath(path)), []):
                self._records[path, record.page] = self._records.pop(record.key)

    def _take(self, new: Record, origin: bytes, content: Content | None, writer: Writer) -> None:
        new = replace(new, origin=origin)
        self._taken.add(new.key[0])
        new = replace(new, digest=content.digest if content else self._known[_recipe(new)].digest)
        old = self._records.get(new.key)
        if old and old.digest:
            same = _recipe(old) == _recipe(new) and old.digest == new.digest
            self._lists["unchanged" if same else "changed"].append(new.name)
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

        def is_outlived(file: Path | str, old: Record) -> bool:
            if old.reason:
                return old.missing or file in files
            return file in files and (
                old.outdated or (old.reading != READING and file in self._taken)
            )

        outlived = [
            old
            for key, old in self._records.items()
            if key not in self._ids and is_outlived(key[0], old)
        ]
        forget(self._store, db, outlived)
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
        entry = replace(entry, name=f"{unnamed[1]} {entry.content_digest().hex()[:12]}")
    return record_of(entry)


def _read(
    known: set[_Recipe], detail: str, source: Source, mask: Source | None
) -> tuple[bytes, Content | None]:
    """The hash of the file and, unless the collection has seen it before, its content."""
    source = source.pinned()
    origin = bytes.fromhex(source.digest or "")
    recipe = origin, source.page, mask.content_digest() if mask else None
    if recipe in known:
        return origin, None
    return origin, extract_content(source, mask, detail)
