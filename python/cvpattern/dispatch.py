"""From one corpus or two, and the options of a call, to the method that gives the result."""

from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from ._util.checks import check_choice, check_flag
from ._util.settings import library_settings
from .corpus import Corpus, Opposing, retrying
from .corpus.copies import Spared
from .corpus.intake import Intake
from .features.closer import with_source
from .features.pictures import Picture
from .options import DETAILS, MethodOptions, method_options
from .options.verified import VerifiedOptions
from .options.whole_image import WholeImageOptions
from .reading.masks import MaskInputs, Masks
from .relations.relating import relate
from .results.animations import beyond_one_animation, is_one_animation
from .results.model import Findings, Result
from .runtime import Progress, Runner, runner_for
from .verified import pipeline
from .verified.plain import with_unseen

if TYPE_CHECKING:
    from distributed import Client


def discover_in(
    corpus: Corpus,
    against: Corpus | None,
    /,
    *,
    method: str = "verified",
    detail: str | None = None,
    masks: MaskInputs = None,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    client: Client | None = None,
    rebuild: bool = False,
    **options: object,
) -> Result:
    """See :func:`cvpattern.discover`."""
    settings = method_options(method, options)
    if detail is not None:
        check_choice("detail", detail, DETAILS)
    check_flag("strict", strict)
    check_flag("rebuild", rebuild)
    if against and (method not in ("verified", "whole-image") or options.get("within_image")):
        raise ValueError(
            'against works with method="verified" or "whole-image" only, and without within_image'
        )
    corpora = [corpus, against] if against else [corpus]
    if rebuild and not any(each.indexed for each in corpora):
        raise ValueError("rebuild is for collections: images are always searched afresh")
    if masks is not None and all(each.indexed for each in corpora):
        raise ValueError("a collection's masks are set when its images are added")
    for each in corpora:
        detail = each.detail(detail)
    runner = runner_for(threads, progress, client)

    def run() -> Result:
        entries = [each.entries() for each in corpora]
        intake = Intake(entries, detail or "default", Masks(masks), strict, runner)
        if isinstance(settings, VerifiedOptions):
            return intake.surviving(intake.pictures(), lambda own: verified(intake, own, settings))
        if isinstance(settings, WholeImageOptions):
            return intake.surviving(intake.glimpses(), lambda _: result(intake, settings, None))
        module = import_module(f".methods.{method.replace('-', '_')}", __package__)
        return intake.surviving(
            intake.features(),
            lambda own: result(intake, settings, module.run(own, settings, runner.threads)),
        )

    def result(intake: Intake, used: MethodOptions, found: Findings | None) -> Result:
        return _result(intake, method, used, found, runner.local)

    def verified(intake: Intake, pictures: list[Picture], used: VerifiedOptions) -> Result:
        if used.within_image is None:
            alone = len(pictures) == 1 or is_one_animation(intake.images)
            used = replace(used, within_image=alone)
        sets = [image.set for image in intake.images]
        spared = Spared([(each.digest, name) for each, name in zip(pictures, sets, strict=True)])
        searched = [pictures[image] for image in spared.searched]
        if used.within_image:
            searched = [with_source(pictures[n], intake.images[n].source) for n in spared.searched]
        split = sum(sets[image] == "a" for image in spared.searched) if against else None
        opposing = partial(Opposing, corpora=corpora, rebuild=rebuild)
        with nullcontext(opposing) if against else corpus.stages(rebuild) as stages:
            found = spared.restored(pipeline.run(searched, split, used, runner, stages))
        if not used.within_image:
            found = beyond_one_animation(found, intake.images)
        intake.images = with_unseen(intake.images, pictures, found, runner)
        return result(intake, used, found)

    with library_settings():
        return retrying(run)


def _result(
    intake: Intake, method: str, settings: MethodOptions, found: Findings | None, runner: Runner
) -> Result:
    images, duplicates = relate(intake.images, intake.subjects, found, runner)
    found = found or Findings((), ())
    matched = {instance.image for pattern in found.patterns for instance in pattern.instances}
    return Result(
        images=tuple(
            replace(image, matchable=True) if number in matched else image  # an exact duplicate
            for number, image in enumerate(images)
        ),
        patterns=found.patterns,
        links=found.links,
        skipped=tuple(intake.skipped),
        method=method,
        options={**asdict(settings), "detail": intake.detail},
        details=found.details,
        duplicates=duplicates,
    )
