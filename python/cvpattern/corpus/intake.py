"""Reading the images of a call, and keeping account of which were usable."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from .._util.text import count, first_few
from .._util.warnings import warn
from ..features import Features
from ..features.extraction import features_in, features_of
from ..features.pictures import MIN_FEATURES, Picture, PixelCache, picture_of
from ..reading import SkippedImageWarning, Source, UnreadableImageError
from ..reading.masks import Masks
from ..results.model import ImageInfo, SetName, Skipped
from ..runtime import Runner
from .protocol import Entry, Indexed

R = TypeVar("R")
T = TypeVar("T", Picture, Features)


class Intake:
    """One set of images, or two to set against each other."""

    def __init__(
        self, sets: Sequence[list[Entry]], detail: str, masks: Masks, strict: bool, runner: Runner
    ) -> None:
        self._sets = {None: sets[0]} if len(sets) == 1 else _two_sets(*sets)
        self.detail, self._masks, self._strict, self._runner = detail, masks, strict, runner
        self.images: list[ImageInfo] = []
        self.skipped: list[Skipped] = []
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
            answers = attempts(describe, tasks, self._runner)
            recalled = recall([entry for entry in entries if isinstance(entry, Indexed)])
            usable, lost = len(described), len(self.skipped)
            for entry in entries:
                answer = next(recalled) if isinstance(entry, Indexed) else next(answers)
                if not isinstance(answer, UnreadableImageError):
                    assert not isinstance(entry, UnreadableImageError)
                    self.images.append(image_info(entry, answer, len(described), name))
                    described.append(answer)
                elif self._strict:
                    raise answer
                else:
                    self.skipped.append(Skipped(path=answer.path, reason=answer.reason))
            if len(described) == usable:
                where = "against" if name == "b" else "the inputs"
                raise ValueError(nothing_usable(self.skipped[lost:], where))
        warn_of_skipped(self.skipped)
        return described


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
    """A file that both name is not its own copy: it stays in the set that the other holds whole.

    If the sets merely overlap, or share it through a link, it stays in the first, with a warning.
    """
    own, other = (
        [file and (os.path.realpath(file[0]), file[1]) for file in map(_file_of, entries)]
        for entries in (first, second)
    )
    shared = set(own) & set(other) - {None}
    only_first = [entry for entry, file in zip(first, own, strict=True) if file not in shared]
    only_second = [entry for entry, file in zip(second, other, strict=True) if file not in shared]
    if shared and not only_first and not only_second:
        raise ValueError("against names the same files as the inputs: to search them, leave it out")
    in_both = {
        file[0]
        for file, real in zip(map(_file_of, first + second), own + other, strict=True)
        if file and real in shared
    }
    if (shared and only_first and only_second) or any(path.is_symlink() for path in in_both):
        names = [str(entry.name) for entry, file in zip(first, own, strict=True) if file in shared]  # type: ignore[union-attr]
        warn(
            f"the two sets have {count(len(names), 'image')} in common, and a file is not reported "
            f"as its own copy: {first_few(names, 5)}"
        )
    return {"a": first, "b": only_second} if only_second else {"a": only_first, "b": second}


def _file_of(entry: Entry) -> tuple[Path, int | None] | None:
    """The path and the page of an image that lies in a file."""
    source = entry.source if isinstance(entry, Indexed) else entry
    return (source.path, source.page) if isinstance(source, Source) and source.path else None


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
    entry: Source | Features | Indexed, seen: Picture | Features, number: int, name: SetName | None
) -> ImageInfo:
    size = seen.full_size if isinstance(seen, Picture) else seen.size
    source = entry.source if isinstance(entry, Indexed) else None
    if isinstance(entry, Source):
        source = replace(entry, size=size)
    return ImageInfo(
        path=entry.name or f"features {number}",
        width=size[0],
        height=size[1],
        features=len(seen),
        page=source.page if source else None,
        matchable=len(seen) >= MIN_FEATURES,
        set=name,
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
