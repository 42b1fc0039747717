"""Reading the images of a call, and keeping account of which were usable."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from .._util.places import as_given
from .._util.text import count, first_few
from .._util.warnings import warn
from ..features import Features
from ..features.extraction import features_in, features_of
from ..features.pictures import MIN_FEATURES, Picture, PixelCache, picture_of
from ..reading import Size, SkippedImageWarning, Source, UnreadableImageError
from ..reading.masks import Masks
from ..reading.working import stencil_of
from ..results.model import ImageInfo, SetName, Skipped
from ..runtime import Runner
from .protocol import Entry, Indexed

R = TypeVar("R")
T = TypeVar("T", Picture, Features)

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
        self._read_here: set[Picture | Features] = set()  # the others come from a collection
        check_entries([entry for each in self._sets.values() for entry in each], masks, strict)

    @property
    def split(self) -> int | None:
        """Once the images are read: where the second set starts."""
        return next((index for index, image in enumerate(self.images) if image.set == "b"), None)

    def pictures(self) -> list[Picture]:
        for entry in (entry for entries in self._sets.values() for entry in entries):
            if isinstance(entry, Features):
                _check_inside(entry)
        describe = partial(picture_of, detail=self.detail, cache=PixelCache())
        return self._read(describe, lambda entries: (entry.picture for entry in entries))

    def without_lost(self, pictures: list[Picture], error: UnreadableImageError) -> list[Picture]:
        """After ``error`` in reading an image again: skip it, and any other that has gone too."""
        kept, lost = [], []
        for image, picture in zip(self.images, pictures, strict=True):
            cause = _loss_of(image) if picture in self._read_here else None
            if cause := cause or (error if image.path == error.path else None):
                lost.append(Skipped(path=image.path, reason=cause.reason))
            else:
                kept.append((image, picture))
        if self._strict or not lost:
            raise error
        lost = list(dict.fromkeys(lost))  # once for all the pages of a file
        self.images = [image for image, _ in kept]
        self.skipped += lost
        for name in self._sets:
            if not any(image.set == name for image in self.images):
                raise ValueError(nothing_usable(lost, _WHERE[name]))
        warn_of_skipped(lost)
        return [picture for _, picture in kept]

    def features(self) -> list[Features]:
        def again(entries: list[Indexed]) -> Iterator[Features]:
            """A collection keeps RootSIFT, and the papers' methods want raw SIFT."""
            return self._runner.local.map(
                "Reading", lambda e: features_in(e.working(), e.name), entries, len(entries)
            )

        return self._read(partial(_features, detail=self.detail), again)

    def _read(
        self,
        describe: Callable[[Source | Features, Source | None], T],
        recall: Callable[[list[Indexed]], Iterator[T]],
    ) -> list[T]:
        described: list[T] = []
        for name, entries in self._sets.items():
            tasks = [
                (entry, self._masks.of(entry) if isinstance(entry, Source) else None)
                for entry in entries
                if not isinstance(entry, Indexed)
            ]
            answers = attempts(partial(_seen, describe, self.detail), tasks, self._runner)
            recalled = recall([entry for entry in entries if isinstance(entry, Indexed)])
            usable, lost = len(described), len(self.skipped)
            for entry in entries:
                answer = (
                    (next(recalled), None, None) if isinstance(entry, Indexed) else next(answers)
                )
                if not isinstance(answer, UnreadableImageError):
                    assert not isinstance(entry, UnreadableImageError)
                    seen, digest, stencil = answer
                    if isinstance(entry, Source):
                        entry = replace(entry, digest=digest)
                        self._read_here.add(seen)
                    self.images.append(image_info(entry, seen, len(described), name, stencil))
                    described.append(seen)
                elif self._strict:
                    raise answer
                else:
                    self.skipped.append(Skipped(path=answer.path, reason=answer.reason))
            if len(described) == usable:
                raise ValueError(nothing_usable(self.skipped[lost:], _WHERE[name]))
        warn_of_skipped(self.skipped)
        return described


def _seen(
    describe: Callable[[Source | Features, Source | None], T],
    detail: str,
    image: Source | Features,
    mask: Source | None,
) -> tuple[T, str | None, bytes | None]:
    """What ``describe`` gives, the digest of what it was given, and the stencil of the mask."""
    if isinstance(image, Features):
        return describe(image, mask), None, None
    image = image.pinned()
    seen = describe(image, mask)
    return seen, image.digest, stencil_of(mask, _full_size(seen), detail) if mask else None


def _full_size(seen: Picture | Features) -> Size:
    return seen.full_size if isinstance(seen, Picture) else seen.size


def _loss_of(image: ImageInfo) -> UnreadableImageError | None:
    try:
        if image.source:
            image.source.check()
    except UnreadableImageError as error:
        return error
    return None


def _features(image: Source | Features, mask: Source | None, detail: str) -> Features:
    return image if isinstance(image, Features) else features_of(image, mask, detail)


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


def attempts(
    describe: Callable[[Any, Source | None], R],
    tasks: Sequence[tuple[Source | Features | UnreadableImageError, Source | None]],
    runner: Runner,
) -> Iterator[R | UnreadableImageError]:
    """``describe`` of each image and its mask, or the reason why it cannot be read."""
    attempt, here = partial(_attempt, describe), runner.local is runner
    for answer, task in zip(runner.map("Reading", attempt, tasks, len(tasks)), tasks, strict=True):
        # A worker that lacks a mount or an extra must not cost an image.
        if isinstance(answer, UnreadableImageError) and not here:
            if not isinstance(own := attempt(task), UnreadableImageError):
                raise OSError(
                    f"a worker {answer}; workers need the images at the same paths as this "
                    "machine, and the same extras"
                )
            answer = own
        yield answer


def _attempt(
    describe: Callable[[Any, Source | None], R], task: tuple[object, Source | None]
) -> R | UnreadableImageError:
    entry, mask = task
    try:
        return entry if isinstance(entry, UnreadableImageError) else describe(entry, mask)
    except UnreadableImageError as error:
        return UnreadableImageError(error.path, error.reason)  # without the frames' pixels


def image_info(
    entry: Source | Features | Indexed,
    seen: Picture | Features,
    number: int,
    name: SetName | None,
    stencil: bytes | None = None,
) -> ImageInfo:
    size, source, digest = _full_size(seen), None, None
    if isinstance(entry, Source):
        source = replace(entry.pinned(), size=size)
        digest = source.digest
    elif isinstance(entry, Indexed):
        source, digest = entry.source, entry.digest
        stencil = entry.working().stencil if entry.masked else None
    features = sum(map(len, seen.with_parts)) if isinstance(seen, Picture) else len(seen)
    return ImageInfo(
        path=entry.name or f"features {number}",
        width=size[0],
        height=size[1],
        features=features,
        page=source.page if source else None,
        matchable=features >= MIN_FEATURES,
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
