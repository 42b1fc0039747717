"""Reading the images of a call, and keeping account of which were usable."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from .._util.places import as_given
from .._util.text import count, first_few
from .._util.warnings import warn
from ..features import Features
from ..features.extraction import features_in
from ..features.pictures import MIN_FEATURES, Picture, PixelCache
from ..reading import SkippedImageWarning, Source, UnreadableImageError
from ..reading.masks import Masks
from ..relations.subjects import Glimpse, Subject
from ..results.model import ImageInfo, SetName, Skipped
from ..runtime import Runner
from .copies import Task, first_copies, is_gone
from .protocol import Entry, Indexed
from .seeing import (
    See,
    Seen,
    full_size_of,
    see_features,
    see_glimpse,
    see_picture,
    working_pixels,
)

_COMPARED_BYTES = 64 * 2**20  # of pixels that "whole-image" keeps: it needs few images at a time
_GLIMPSES_PER_TASK = 16  # of small files, each of which takes about as long as handing out a task
_WHERE = {None: "the inputs", "a": "the inputs", "b": "against"}


class Intake:
    """One set of images, or two to set against each other."""

    def __init__(
        self, sets: Sequence[list[Entry]], detail: str, masks: Masks, strict: bool, runner: Runner
    ) -> None:
        self._sets = {None: sets[0]} if len(sets) == 1 else _two_sets(*sets)
        self.detail, self._masks, self._strict, self._runner = detail, masks, strict, runner
        self.images: list[ImageInfo] = []
        self.skipped: list[Skipped] = []
        self.subjects: list[Subject] = []  # one for each image
        self._read_here: set[Subject] = set()  # the others come from a collection
        self._cache = PixelCache()
        self._entries = [*each for each in self._sets.values()]
        check_entries(self._entries, masks, strict)

    def pictures(self) -> list[Picture]:
        for entry in self._entries:
            if isinstance(entry, Features):
                _check_inside(entry)
        describe = partial(see_picture, detail=self.detail, cache=self._cache)
        return self._read(describe, lambda entries: (entry.picture for entry in entries))

    def features(self) -> list[Features]:
        def again(entries: list[Indexed]) -> Iterator[Features]:
            """A collection keeps RootSIFT, and the papers' methods want raw SIFT."""
            return self._runner.local.map(
                "Reading", lambda e: features_in(e.working(), e.name), entries, len(entries)
            )

        return self._read(partial(see_features, detail=self.detail), again)

    def glimpses(self) -> list[Glimpse]:
        if any(isinstance(entry, Features) for entry in self._entries):
            raise ValueError('method="whole-image" compares pixels, which Features do not have')
        self._cache = PixelCache(_COMPARED_BYTES)
        describe = partial(see_glimpse, detail=self.detail)
        return self._read(
            describe, lambda entries: (e.glimpse for e in entries), _GLIMPSES_PER_TASK
        )

    def surviving[T: (Picture, Features, Glimpse), R](
        self, seen: list[T], work: Callable[[list[T]], R]
    ) -> R:
        """``work`` on what was read, and again without the images that it could not read anew."""
        while True:
            try:
                return work(seen)
            except UnreadableImageError as error:  # its pixels had dropped out of the cache
                seen = self._without_lost(seen, error)

    def _without_lost[T: (Picture, Features, Glimpse)](
        self, seen: list[T], error: UnreadableImageError
    ) -> list[T]:
        """After ``error`` in reading an image again: skip it, and any other that has gone too."""
        kept, lost, gone = [], [], set()
        for n, image in enumerate(self.images):
            cause = _loss_of(image) if self.subjects[n] in self._read_here else None
            if cause := cause or (error if image.path == error.path else None):
                lost.append(Skipped(path=image.path, reason=cause.reason))
                gone.add(id(seen[n]))
            else:
                kept.append(n)
        if self._strict or not lost:
            raise error
        for n in kept:  # an exact copy of a lost file was to be read from that
            old, source = self.subjects[n], self.images[n].source
            if id(seen[n]) in gone and old in self._read_here and source:
                again = self._describe(source, self._masks.of(source))
                seen[n], self.subjects[n] = again.seen, self._subject(source, again)
        lost = list(dict.fromkeys(lost))  # once for all the pages of a file
        self.images = [self.images[n] for n in kept]
        self.subjects = [self.subjects[n] for n in kept]
        self.skipped += lost
        for name in self._sets:
            if not any(image.set == name for image in self.images):
                raise ValueError(nothing_usable(lost, _WHERE[name]))
        warn_of_skipped(lost)
        return [seen[n] for n in kept]

    def _read[T: (Picture, Features, Glimpse)](
        self, describe: See, recall: Callable[[list[Indexed]], Iterator[T]], block: int = 1
    ) -> list[T]:
        self._describe: See = describe
        tasks = [
            (entry, self._masks.of(entry) if isinstance(entry, Source) else None)
            for entry in self._entries
            if not isinstance(entry, Indexed)
        ]
        answers = self._once_each(describe, tasks, block)
        stored = [entry for entry in self._entries if isinstance(entry, Indexed)]
        recalled, described = recall(stored), list[T]()
        for name, entries in self._sets.items():
            usable, lost = len(described), len(self.skipped)
            for entry in entries:
                if isinstance(entry, Indexed):
                    answer: Seen | UnreadableImageError = Seen(
                        next(recalled), entry.digest, None, entry.glimpse
                    )
                else:
                    answer = next(answers)
                if not isinstance(answer, UnreadableImageError):
                    assert not isinstance(entry, UnreadableImageError)
                    if isinstance(entry, Source):
                        entry = replace(entry, digest=answer.digest, size=full_size_of(answer.seen))
                    info = image_info(entry, answer.seen, len(described), name, answer.stencil)
                    self.images.append(info)
                    self.subjects.append(
                        self._subject(entry if isinstance(entry, Indexed) else info.source, answer)
                    )
                    described.append(answer.seen)
                elif self._strict:
                    raise answer
                else:
                    self.skipped.append(Skipped(path=answer.path, reason=answer.reason))
            if len(described) == usable:
                raise ValueError(nothing_usable(self.skipped[lost:], _WHERE[name]))
        deque(answers, maxlen=0)  # lets the runner finish
        warn_of_skipped(self.skipped)
        return described

    def _once_each[R](
        self, describe: Callable[[Any, Source | None], R], tasks: Sequence[Task], block: int
    ) -> Iterator[R | UnreadableImageError]:
        """As :func:`attempts`, but an exact copy gets the answer of the first file like it."""
        firsts = first_copies(tasks, self._runner.local)
        distinct = [task for n, task in enumerate(tasks) if firsts[n] == n]
        fresh = attempts(describe, distinct, self._runner, block)
        copied: dict[int, R | UnreadableImageError] = {}
        awaited = {first for n, first in enumerate(firsts) if first != n}
        for n, first in enumerate(firsts):
            answer = next(fresh) if first == n else copied[first]
            if n in awaited:
                copied[n] = answer
            # An error names its own file.
            failed = first != n and (isinstance(answer, UnreadableImageError) or is_gone(tasks[n]))
            yield _attempt(describe, tasks[n]) if failed else answer
        deque(fresh, maxlen=0)

    def _subject(self, origin: Source | Indexed | None, answer: Seen) -> Subject:
        seen, size = answer.seen, full_size_of(answer.seen)
        if origin is None:
            return Subject(size, seen.digest, None, None, None)
        source = origin.source if isinstance(origin, Indexed) else origin
        key = f"{answer.digest} {source and source.page}".encode()
        typeset = isinstance(seen, Picture) and seen.placing.typeset and not seen.parts
        if isinstance(origin, Indexed):
            key = key if answer.digest else origin.picture.digest
            return Subject(
                size, key, source, answer.glimpse, origin.picture.pixels, typeset, origin.swatch
            )
        pixels = (
            seen.pixels
            if isinstance(seen, Picture)
            else partial(working_pixels, self._cache, key, origin, answer.stencil, self.detail)
        )
        self._read_here.add(subject := Subject(size, key, source, answer.glimpse, pixels, typeset))
        return subject


def _loss_of(image: ImageInfo) -> UnreadableImageError | None:
    try:
        if image.source:
            image.source.check()
    except UnreadableImageError as error:
        return error
    return None


def _check_inside(features: Features) -> None:
    """The default method sees only what lies in the image. Noise may put a few just outside."""
    points, (width, height) = features.keypoints[:, :2], features.size
    margin = 8 + 0.02 * max(width, height)
    outside = ((points < -margin) | (points > (width + margin, height + margin))).any(axis=1)
    if outside.sum() > 0.02 * len(points):
        raise ValueError(
            f"{features.name or 'Features'}: {outside.sum()} of {len(points)} keypoints lie "
            f"outside the image of {width} × {height} pixels. Positions count from its top left "
            "corner, and size is (width, height)"
        )


def _two_sets(first: list[Entry], second: list[Entry]) -> dict[SetName | None, list[Entry]]:
    """A path that both name is not its own copy: it stays in the set that the other holds whole.

    If the sets merely overlap, it stays in the first, with a warning.
    """
    own, other = ([_file_of(entry) for entry in entries] for entries in (first, second))
    shared = set(own) & set(other) - {None}
    only_first = [entry for entry, file in zip(first, own, strict=True) if file not in shared]
    only_second = [entry for entry, file in zip(second, other, strict=True) if file not in shared]
    if shared and not only_first and not only_second:
        raise ValueError("against names the same files as the inputs: to search them, leave it out")
    if shared and only_first and only_second:
        names = [str(entry.name) for entry, file in zip(first, own, strict=True) if file in shared]  # type: ignore[union-attr]
        warn(
            f"the two sets have {count(len(names), 'image')} in common, and a file is not reported "
            f"as its own copy: {first_few(names, 5)}"
        )
    return {"a": first, "b": only_second} if only_second else {"a": only_first, "b": second}


def _file_of(entry: Entry) -> tuple[Path, int | None] | None:
    """The path and the page of an image that lies in a file."""
    source = entry.source if isinstance(entry, Indexed) else entry
    if isinstance(source, Source) and source.path:
        return as_given(source.path), source.page
    return None


def check_entries(entries: Sequence[Entry], masks: Masks, strict: bool) -> None:
    """Raise what can be raised before any image is read."""
    for entry in entries:
        if strict and isinstance(entry, UnreadableImageError):
            raise entry
    masks.check([entry for entry in entries if isinstance(entry, Source | Features)])


def attempts[R](
    describe: Callable[[Any, Source | None], R],
    tasks: Sequence[Task],
    runner: Runner,
    block: int = 1,
) -> Iterator[R | UnreadableImageError]:
    """``describe`` of each image and its mask, or the reason why it cannot be read.

    A task of the runner takes up to ``block`` images.
    """
    block = runner.batch(len(tasks), block)
    blocks = [tasks[start : start + block] for start in range(0, len(tasks), block)]
    attempt, here = partial(_attempt, describe), runner.local is runner
    done = runner.map("Reading", partial(_each, attempt), blocks, len(blocks), keep=True)
    for answer, task in zip(chain.from_iterable(done), tasks, strict=True):
        # A worker that lacks a mount or an extra must not cost an image.
        if isinstance(answer, UnreadableImageError) and not here:
            if not isinstance(own := attempt(task), UnreadableImageError):
                raise OSError(
                    f"a worker {answer}; workers need the images at the same paths as this "
                    "machine, and the same extras"
                )
            answer = own
        yield answer


def _each[R](attempt: Callable[[Task], R], tasks: Sequence[Task]) -> list[R]:
    return list(map(attempt, tasks))


def _attempt[R](
    describe: Callable[[Any, Source | None], R], task: tuple[object, Source | None]
) -> R | UnreadableImageError:
    entry, mask = task
    try:
        return entry if isinstance(entry, UnreadableImageError) else describe(entry, mask)
    except UnreadableImageError as error:
        return UnreadableImageError(error.path, error.reason)  # without the frames' pixels


def image_info(
    entry: Source | Features | Indexed,
    seen: Picture | Features | Glimpse,
    number: int,
    name: SetName | None,
    stencil: bytes | None = None,
) -> ImageInfo:
    size, source, digest = full_size_of(seen), None, None
    if isinstance(entry, Source):
        source = entry.pinned() if entry.size == size else replace(entry.pinned(), size=size)
        digest = source.digest
    elif isinstance(entry, Indexed):
        source, digest, stencil = entry.source, entry.digest, entry.stencil
    parts = seen.with_parts if isinstance(seen, Picture) else (seen,)
    features = sum(len(each) for each in parts if not isinstance(each, Glimpse))
    return ImageInfo(
        path=entry.name or f"features {number}",
        width=size[0],
        height=size[1],
        features=features,
        page=source.page if source else None,
        matchable=features >= MIN_FEATURES or isinstance(seen, Glimpse),
        set=name,
        digest=digest,
        depth=source.depth if source else None,
        mask=stencil,
        source=source,
    )


def _cause(skipped: Skipped) -> str:
    return str(UnreadableImageError(skipped.path, skipped.reason))


def warn_of_skipped(skipped: Sequence[Skipped]) -> None:
    for each in skipped:
        warn(_cause(each), SkippedImageWarning)


def nothing_usable(skipped: Sequence[Skipped], where: str) -> str:
    more = [f"and {len(skipped) - 5} more"] * (len(skipped) > 5)
    return "; ".join([f"no usable image in {where}", *map(_cause, skipped[:5]), *more])
