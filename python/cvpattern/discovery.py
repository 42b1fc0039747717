"""The main entry point."""

import os
from dataclasses import asdict, replace
from importlib import import_module
from typing import TYPE_CHECKING

from ._checks import check_choice, check_flag
from ._settings import library_settings
from .collection import Collection
from .collection.database import is_collection
from .collection.snapshot import retrying
from .execution import Progress, runner_for
from .intake import Entry, Intake
from .masks import MaskInputs, Masks
from .methods import Findings
from .options import DETAILS, MethodOptions, method_options
from .options.verified import VerifiedOptions
from .reading import Inputs, gather
from .result import Result
from .verified import pipeline

if TYPE_CHECKING:
    from distributed import Client

_Set = list[Entry] | Collection


def discover(
    images: Inputs | Collection,
    *,
    method: str = "verified",
    against: Inputs | Collection | None = None,
    detail: str | None = None,
    masks: MaskInputs = None,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    client: "Client | None" = None,
    rebuild: bool = False,
    **options: object,
) -> Result:
    """Find what repeats in images, outline every occurrence and group the occurrences.

    Parameters
    ----------
    images
        A folder, a path, an array (grey, RGB or RGBA), a PIL image or :class:`Features`; a list of
        those; or a mapping from names to them. Or else a :class:`Collection`, or its path.
    method : {"verified", "yuan", "bouza", "wang-ma"}
    against : optional
        A second set of images, or a collection. Only what occurs in both sets is reported.
    detail : {"fast", "default", "fine"}, optional
        How far large images are reduced. Finer finds smaller things, and takes longer. A
        collection has its own, which then applies to the other set too.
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
    rebuild : bool
        For a collection: see :meth:`Collection.discover`.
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
    if detail is not None:
        check_choice("detail", detail, DETAILS)
    check_flag("strict", strict)
    check_flag("rebuild", rebuild)
    if against is not None and (method != "verified" or options.get("within_image")):
        raise ValueError('against works with method="verified" only, and without within_image')
    runner = runner_for(threads, progress, client)
    with library_settings():
        sets = [_opened(images)] + ([] if against is None else [_opened(against)])
        collections = [each for each in sets if isinstance(each, Collection)]
        if rebuild and not collections:
            raise ValueError("rebuild is for collections: images are always searched afresh")
        if masks is not None and len(collections) == len(sets):
            raise ValueError("a collection's masks are set when its images are added")
        for collection in collections:
            detail = collection._checked_detail(detail)
        given = Masks(masks)

        def run() -> Result:
            entries = [s._snapshot().entries() if isinstance(s, Collection) else s for s in sets]
            intake = Intake(entries, detail or "default", given, strict, runner)
            if not isinstance(settings, VerifiedOptions):
                module = import_module(f".methods.{method.replace('-', '_')}", __package__)
                found = module.run(intake.features(), settings, runner.threads)
                return _result(intake, method, settings, found)
            views, used = intake.views(), settings
            if used.within_image is None:
                used = replace(used, within_image=len(views) == 1)
            if collections and against is None:
                with collections[0]._stages(rebuild) as stages:
                    found = pipeline.run(views, None, used, runner, stages)
            else:
                found = pipeline.run(views, intake.split, used, runner)
            return _result(intake, method, used, found)

        return retrying(run)


def _opened(inputs: Inputs | Collection) -> _Set:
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
            return item if isinstance(item, Collection) else Collection(item, create=False)
    assert not isinstance(inputs, Collection)
    return list(gather(inputs))


def _result(intake: Intake, method: str, settings: MethodOptions, found: Findings) -> Result:
    matched = {instance.image for pattern in found.patterns for instance in pattern.instances}
    return Result(
        images=tuple(
            replace(image, matchable=True) if number in matched else image  # an exact duplicate
            for number, image in enumerate(intake.images)
        ),
        patterns=found.patterns,
        links=found.links,
        skipped=tuple(intake.skipped),
        method=method,
        options={**asdict(settings), "detail": intake.detail},
        details=found.details,
    )
