"""The main entry point."""

from typing import TYPE_CHECKING

from ._util.files import PathLike
from .collection import Collection, open_corpus
from .dispatch import discover_in
from .reading import Inputs
from .reading.masks import MaskInputs
from .results.model import Result
from .results.verdicts import judged, read_verdicts
from .runtime import Progress

if TYPE_CHECKING:
    from distributed import Client


def discover(
    images: Inputs | Collection,
    *,
    method: str = "verified",
    against: Inputs | Collection | None = None,
    detail: str | None = None,
    masks: MaskInputs = None,
    verdicts: PathLike | None = None,
    strict: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    client: "Client | None" = None,  # noqa: UP037 (or `inspect.signature` would need Dask)
    rebuild: bool = False,
    **options: object,
) -> Result:
    """Find what repeats in images, outline every occurrence and group the occurrences.

    Parameters
    ----------
    images
        A folder, a path, an array (grey, RGB or RGBA), a PIL image or :class:`Features`; a list of
        those; or a mapping from names to them. Or else a :class:`Collection`, or its path.
    method : {"verified", "whole-image", "yuan", "bouza", "wang-ma"}
        "whole-image" finds duplicate files only, and no patterns. It is many times quicker.
    against : optional
        A second set of images, or a collection. Only the patterns that occur in both sets are
        reported, and each image's ``match`` is in the other set.
    detail : {"fast", "default", "fine"}, optional
        How far large images are reduced. Finer finds smaller things, and takes longer. A
        collection has its own, which then applies to the other set too.
    masks : optional
        White where images are to be searched: one image for all, a mapping from images' names or
        paths to masks, or a folder of masks named like the images.
    verdicts : str or path, optional
        A verdicts file that a report saved. The patterns that it judges get its verdicts and
        notes, and the dismissed come last.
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
    judgements = read_verdicts(verdicts)
    result = discover_in(
        open_corpus(images),
        None if against is None else open_corpus(against),
        method=method,
        detail=detail,
        masks=masks,
        strict=strict,
        threads=threads,
        progress=progress,
        client=client,
        rebuild=rebuild,
        **options,
    )
    return judged(result, judgements)
