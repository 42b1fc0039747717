"""The collection as its users hold it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._util.checks import check_choice, check_flag, check_number
from .._util.files import PathLike
from .._util.places import as_given
from .._util.settings import library_settings
from ..corpus import Corpus, FileCorpus, retrying
from ..corpus.intake import check_entries, nothing_usable, warn_of_skipped
from ..dispatch import discover_in
from ..options import DETAILS
from ..options.verified import VerifiedOptions
from ..reading import Extracted, ImageLike, Inputs, gather
from ..reading.masks import MaskInputs, Masks, single_image
from ..results.model import Result
from ..results.verdicts import judged, read_verdicts
from ..runtime import Progress, Runner, runner_for
from .adding import Changes, Update
from .catalogue import READING, Record, read_records
from .database import Database, is_collection
from .forgetting import forget
from .searching import search
from .stored import StoredCorpus
from .upgrading import upgrade

if TYPE_CHECKING:
    from distributed import Client


class Collection:
    """Images whose features, and the work done on them, are kept in one file.

    Several threads and processes may use one collection at once.

    Parameters
    ----------
    path : str or path
        The file, by convention ending in ``.cvp``.
    detail : {"fast", "default", "fine"}, optional
        As for :func:`discover`. The first image that is added fixes it.
    create : bool
        Make the file if there is none.
    timeout : float
        How many seconds to wait while another process has the file locked.

    Raises
    ------
    ValueError
        If the file is no collection, is damaged, comes from a newer version or has another detail.
    """

    def __init__(
        self, path: PathLike, *, detail: str | None = None, create: bool = True, timeout: float = 30
    ) -> None:
        check_flag("create", create)
        check_number("timeout", timeout, 0)
        if detail is not None:
            check_choice("detail", detail, DETAILS)
        self._held: StoredCorpus | None = StoredCorpus(Database(path, create, timeout), detail)
        self._name = os.fsdecode(path)
        with library_settings():
            upgrade(self._corpus, self._checked_detail(detail))

    def __enter__(self) -> Collection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory. Nothing is waiting to be written."""
        self._held = None

    def __len__(self) -> int:
        """How many images it holds."""
        return len(self._records())

    def __repr__(self) -> str:
        return f"<Collection {self._name!r}{'' if self._held else ', closed'}>"

    @property
    def path(self) -> Path:
        """The absolute path of the file."""
        return self._database.path

    @property
    def detail(self) -> str:
        """The detail that its features have, or will have."""
        return self._checked_detail(None)

    @property
    def images(self) -> list[str]:
        """The name of each image, as results give it. A file is named once for each page."""
        return [record.shown for record in self._records()]

    @property
    def missing(self) -> list[str]:
        """The names of the images whose files are gone."""
        return [record.name for record in self._records() if record.missing]

    def add(
        self,
        images: Inputs,
        *,
        detail: str | None = None,
        masks: MaskInputs = None,
        strict: bool = False,
        threads: int | None = None,
        progress: Progress | None = None,
        client: "Client | None" = None,  # noqa: UP037 (or `inspect.signature` would need Dask)
    ) -> Changes:
        """Index those of ``images`` that are new or have changed. Each is stored as it is done.

        Parameters
        ----------
        images
            As for :func:`discover`, but not :class:`Features`. An image in memory replaces an
            earlier one of the same name.
        masks : optional
            As for :func:`discover`. Once any image has a mask, every call must give masks, or
            ``{}`` for none.
        detail, strict, threads, progress, client
            As for :func:`discover`.

        Returns
        -------
        Changes
        """
        check_flag("strict", strict)
        runner = runner_for(threads, progress, client)
        with library_settings():
            given = None if masks is None else Masks(masks)
            update = Update(self._corpus.store, self._checked_detail(detail), given)
            gathered = gather(images)
            entries = [entry for entry in gathered if not isinstance(entry, Extracted)]
            if len(entries) < len(gathered):
                raise TypeError("a collection keeps pixels too, so it needs images, not Features")
            check_entries(entries, given or Masks(None), strict)
            changes = update.run(entries, strict, runner)
            self._corpus.update_index(runner)
        if not (changes.added or changes.changed or changes.moved or changes.unchanged):
            raise ValueError(nothing_usable(changes.skipped, "the inputs"))
        warn_of_skipped(changes.skipped)
        return changes

    def remove(self, images: PathLike | Iterable[PathLike]) -> list[str]:
        """Forget images. Their files are not touched, and need not exist.

        Parameters
        ----------
        images : path or list of paths
            Files, folders, or names as :attr:`images` has them.

        Returns
        -------
        list of str
            The names of the images that were forgotten.

        Raises
        ------
        ValueError
            If one of them matches nothing. Nothing is removed then.
        """
        given = [images] if isinstance(images, str | os.PathLike) else list(images)
        with self._database.writing() as db:
            named: dict[str, list[Record]] = {}
            placed: dict[Path, list[Record]] = {}
            for record in read_records(db, self.path.parent):
                named.setdefault(record.name, []).append(record)
                if isinstance(path := record.key[0], Path):
                    for place in (path, *path.parents):
                        placed.setdefault(place, []).append(record)
            chosen: dict[Record, None] = {}
            for name in map(os.fsdecode, given):
                real = placed.get(Path(os.path.realpath(name)), [])
                resolved = [record for record in real if record.reading != READING]
                found = name and (placed.get(as_given(name), []) + resolved or named.get(name))
                if not found:
                    raise ValueError(f"{self._name} has no image at {name!r}")
                chosen |= dict.fromkeys(found)
            forget(self._corpus.store, db, list(chosen))
        self._corpus.update_index(Runner())
        return [record.shown for record in chosen if record.digest]

    def prune(self) -> list[str]:
        """Forget the images whose files are gone, and return their names."""
        with self._database.writing() as db:
            gone = [record for record in read_records(db, self.path.parent) if record.missing]
            forget(self._corpus.store, db, gone)
        self._corpus.update_index(Runner())
        return [record.name for record in gone if record.digest]

    def discover(self, *, rebuild: bool = False, **options: Any) -> Result:
        """Find what repeats in the collection, reusing the work of earlier calls.

        Parameters
        ----------
        rebuild : bool
            Reuse only the features, and so give exactly what :func:`discover` gives for the files.
        **options
            As for :func:`discover`.

        Returns
        -------
        Result
        """
        judgements = read_verdicts(options.pop("verdicts", None))
        against = options.pop("against", None)
        other = None if against is None else open_corpus(against)
        return judged(discover_in(self._corpus, other, rebuild=rebuild, **options), judgements)

    def search(
        self,
        image: ImageLike,
        *,
        box: Sequence[float] | None = None,
        mirror: bool = True,
        negatives: bool = False,
        verdicts: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Find every occurrence of an image, or of a box in it.

        Parameters
        ----------
        image : path, array or PIL image
            The query. It may be one of the collection's own files.
        box : (x, y, width, height), optional
            In pixels of the full-size query.
        mirror, negatives, verdicts, threads, progress
            As for :func:`discover`.

        Returns
        -------
        Result
            Its images are the query and those with an occurrence. The first pattern has the query
            as its first instance, then the occurrences, best first; the links hold their
            scores. Any further pattern is another part of the query, or its layout.
        """
        options = VerifiedOptions(mirror=mirror, negatives=negatives, within_image=False)
        runner, query = Runner(threads, progress), single_image("the query", image)
        judgements = read_verdicts(verdicts)
        corpus = self._corpus
        with library_settings():
            found = retrying(
                lambda: search(corpus.snapshot(), corpus.galleries, query, box, options, runner)
            )
        return judged(found, judgements)

    @property
    def _corpus(self) -> StoredCorpus:
        if self._held is None:
            raise ValueError(f"the collection {self._name} is closed")
        return self._held

    @property
    def _database(self) -> Database:
        return self._corpus.database

    def _records(self) -> list[Record]:
        with self._database.reading() as db:
            return [record for record in read_records(db, self.path.parent) if record.digest]

    def _checked_detail(self, asked: str | None) -> str:
        if asked is not None:
            check_choice("detail", asked, DETAILS)
        return self._corpus.detail(asked)


def open_corpus(inputs: Inputs | Collection) -> Corpus:
    """The collection that the inputs are, or else their images."""
    items = inputs if isinstance(inputs, list | tuple) else [inputs]
    for item in items:
        if isinstance(item, Collection) or (
            isinstance(item, str | os.PathLike) and is_collection(item, len(items) == 1)
        ):
            if len(items) > 1:
                raise ValueError(
                    f"{item} is a collection, so it must be the only input: add the others to it, "
                    "or set them against it"
                )
            return (
                item if isinstance(item, Collection) else Collection(item, create=False)
            )._corpus
    assert not isinstance(inputs, Collection)
    return FileCorpus(inputs)
