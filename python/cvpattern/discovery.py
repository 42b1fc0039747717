"""The main entry point."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Literal, TypeVar

from ._checks import check_choice, check_flag
from ._settings import library_settings
from .execution import Progress, Runner, runner_for
from .extraction import features_of
from .features import Features
from .masks import MaskInputs, Masks
from .options import DETAILS, VerifiedOptions, method_options
from .reading import Inputs, SkippedImageWarning, Source, UnreadableImageError, gather
from .result import ImageInfo, Result, Skipped
from .verified import pipeline
from .verified.views import MIN_FEATURES, PixelCache, View, view_of

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T", View, Features)


def discover(
    images: Inputs,
    *,
    method: str = "verified",
    against: Inputs | None = None,
    detail: str = "default",
    masks: MaskInputs = None,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    client: "Client | None" = None,
    **options: object,
) -> Result:
    """Find what repeats in images, outline every occurrence and group the occurrences.

    Parameters
    ----------
    images
        A folder, a path, an array (grey, RGB or RGBA), a PIL image or :class:`Features`; a list of
        those; or a mapping from names to them.
    method : {"verified", "yuan", "bouza", "wang-ma"}
    against : optional
        A second set of images. Only what occurs in both sets is reported.
    detail : {"fast", "default", "fine"}
        How far large images are reduced. Finer finds smaller things, and takes longer.
    masks : optional
        White where images are to be searched: one image for all, a mapping from images' names or
        paths to masks, or a folder of masks named like the images.
    strict : bool
        Raise at an unreadable file, instead of listing it in ``skipped`` and warning.
    threads : int, optional
        By default, one for each core that the process may use. It never changes the result.
    progress : callable, optional
        Called with a stage's name, the tasks done and the tasks in all.
    client : distributed.Client, optional
        Spread the work over this Dask cluster. It never changes the result.
    **options
        Of the method: see :mod:`cvpattern.options`. The default one has ``mirror=True``,
        ``negatives=False`` and ``within_image``, which is on for a single image only.

    Returns
    -------
    Result

    Raises
    ------
    FileNotFoundError
        If a named path does not exist.
    TypeError, ValueError
        If an option or an input is wrong, or there is no usable image.
    UnreadableImageError
        With ``strict``.
    """
    settings = method_options(method, options)
    check_choice("detail", detail, DETAILS)
    check_flag("strict", strict)
    if against is not None and (method != "verified" or options.get("within_image")):
        raise ValueError('against works with method="verified" only, and without within_image')
    runner = runner_for(threads, progress, client)
    with library_settings():
        reader = _Reader(images, against, Masks(masks), strict, runner)
        if isinstance(settings, VerifiedOptions):
            views = reader.read(partial(view_of, detail=detail, cache=PixelCache()))
            if settings.within_image is None:
                settings = replace(settings, within_image=len(views) == 1)
            split = None if against is None else [i.set for i in reader.images].index("b")
            found = pipeline.run(views, split, settings, runner)
        else:
            features = reader.read(partial(_features, detail=detail))
            module = import_module(f".methods.{method.replace('-', '_')}", __package__)
            found = module.run(features, settings, runner.threads)
    return Result(
        images=tuple(reader.images),
        patterns=found.patterns,
        links=found.links,
        skipped=tuple(reader.skipped),
        method=method,
        options={**asdict(settings), "detail": detail},
        details=found.details,
    )


def _features(image: Source | Features, mask: Source | None, detail: str) -> Features:
    return image if isinstance(image, Features) else features_of(image, mask, detail)


class _Reader:
    """Reads the inputs, and keeps account of which images were usable."""

    def __init__(
        self, images: Inputs, against: Inputs | None, masks: Masks, strict: bool, runner: Runner
    ) -> None:
        self._sets: dict[Literal["a", "b"] | None, list[_Entry]] = (
            {None: gather(images)} if against is None else _two_sets(images, against)
        )
        self._masks, self._strict, self._runner = masks, strict, runner
        self.images: list[ImageInfo] = []
        self.skipped: list[Skipped] = []
        entries = [entry for entries in self._sets.values() for entry in entries]
        for entry in entries:
            if strict and isinstance(entry, UnreadableImageError):
                raise entry
        masks.check([entry for entry in entries if not isinstance(entry, UnreadableImageError)])

    def read(self, describe: Callable[[Source | Features, Source | None], T]) -> list[T]:
        described: list[T] = []
        for name, entries in self._sets.items():
            tasks = ((e, self._masks.of(e) if isinstance(e, Source) else None) for e in entries)
            answers = self._runner.map("Reading", partial(_attempt, describe), tasks, len(entries))
            usable, lost = len(described), len(self.skipped)
            for answer, entry in zip(answers, entries, strict=True):
                if isinstance(answer, UnreadableImageError):
                    self._skip(answer)
                else:
                    assert not isinstance(entry, UnreadableImageError)
                    self.images.append(_info(entry, answer, len(described), name))
                    described.append(answer)
            if len(described) == usable:
                raise ValueError(_nothing_usable(self.skipped[lost:], name == "b"))
        for skipped in self.skipped:
            message = str(UnreadableImageError(skipped.path, skipped.reason))
            warnings.warn(message, SkippedImageWarning, stacklevel=3)
        return described

    def _skip(self, error: UnreadableImageError) -> None:
        if self._strict:
            raise error
        self.skipped.append(Skipped(path=error.path, reason=error.reason))


_Entry = Source | Features | UnreadableImageError


def _two_sets(images: Inputs, against: Inputs) -> dict[Literal["a", "b"] | None, list[_Entry]]:
    """A file that both name, as in a folder set against its parent, is not its own copy."""

    def identity(entry: _Entry) -> object:
        return (
            (entry.path.resolve(), entry.page)
            if isinstance(entry, Source) and entry.path
            else entry
        )

    first = gather(images)
    taken = {identity(entry) for entry in first}
    return {
        "a": first,
        "b": [e for e in gather(against) if identity(e) not in taken or isinstance(e, Features)],
    }


def _attempt(
    describe: Callable[[Source | Features, Source | None], T], task: tuple[_Entry, Source | None]
) -> T | UnreadableImageError:
    entry, mask = task
    try:
        return entry if isinstance(entry, UnreadableImageError) else describe(entry, mask)
    except UnreadableImageError as error:
        return UnreadableImageError(
            error.path, error.reason
        )  # without the frames, and their pixels


def _info(
    entry: Source | Features, seen: View | Features, number: int, name: Literal["a", "b"] | None
) -> ImageInfo:
    size = seen.full_size if isinstance(seen, View) else seen.size
    source = replace(entry, size=size) if isinstance(entry, Source) else None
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


def _nothing_usable(skipped: Sequence[Skipped], against: bool) -> str:
    causes = [str(UnreadableImageError(each.path, each.reason)) for each in skipped[:5]]
    more = [f"and {len(skipped) - 5} more"] * (len(skipped) > 5)
    return "; ".join(
        [f"no usable image in {'against' if against else 'the inputs'}", *causes, *more]
    )
