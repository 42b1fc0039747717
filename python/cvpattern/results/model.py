"""What discovery returns.

Coordinates are pixels of the full-size image as a viewer shows it, with pixel centres at whole
numbers. Convenience methods import what does their work, so the model itself needs none of it.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from .._util.arrays import Bytes, Doubles, Flags
from .._util.text import count
from ..reading import Source
from .judgements import Judgement, Site, Verdict
from .polygons import Box, bounding_box
lazy from ..report import write
lazy from ..report.notebook import instances_html, result_html
lazy from .crops import crop, mask
lazy from .exports import coco, export, files_csv, graphml, instances_csv, links_csv
lazy from .saving import save
lazy from .selection import confirmed
lazy from .summary import summarise
lazy from .verdicts import judged, read_verdicts

Kind = Literal["object", "overlay", "template", "text"]
Model = Literal["affine", "homography", "fundamental"]
Relation = Literal["identical", "duplicate", "edited", "crop", "overlap", "object", "mark"]
SetName = Literal["a", "b"]
Status = Literal["matched", "unmatched", "unmatchable"]
Destination = str | PathLike[str]

COPIES: tuple[Relation, ...] = ("identical", "duplicate")
LEAKS: tuple[Relation, ...] = (*COPIES, "edited", "crop", "overlap")


@dataclass(frozen=True, kw_only=True)
class Match:
    """An image's closest partner.

    Attributes
    ----------
    image : int
        Index into ``Result.images``.
    relation : {"identical", "duplicate", "edited", "crop", "overlap", "object", "mark"}
        The closest first. The first five are leaks.
    overlap : float
        The share of the image's own frame that the partner shows.
    changes : tuple of (x, y, width, height)
        Where an edit differs from its partner, in the image's own pixels.
    """

    image: int
    relation: Relation
    overlap: float
    changes: tuple[Box, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Duplicates:
    """Files that show the same picture.

    Attributes
    ----------
    images : tuple of int
        Indices into ``Result.images``.
    keep : int
        The one of those that is the best original.
    """

    images: tuple[int, ...]
    keep: int


@dataclass(frozen=True, kw_only=True)
class ImageInfo:
    """One image that was searched.

    Attributes
    ----------
    path : str
        As given; for an array, its name.
    width, height : int
        Of the full-size image as a viewer shows it.
    features : int
        How many keypoints it gave.
    page : int or None
        Counted from 1, in a file of several pages.
    matchable : bool
        False if it has too few features to match anything.
    unseen : tuple of (x, y, width, height)
        Its panels and strips that are too plain to be matched: a reuse of one would be missed.
    set : {"a", "b"} or None
        With ``against``: one of the inputs, or of what they were set against.
    digest : str or None
        The SHA-256 of the file or array, in hex. Crops and reports refuse other content. None for
        a user's own features, and in the results of version 0.1.
    depth : int or None
        How many folders of ``path`` a report may show: the one that was named, and those in it.
    mask : bytes or None
        Its mask as it took effect: a PNG, white where the image was searched. Crops, plots and
        reports paint out the rest.
    source : Source or None
        Reads the pixels. None for a user's own features.
    match : Match or None
        Its closest partner; with ``against``, in the other set.
    group : int or None
        Equal for images that must stay on one side of a split into training and test sets. None
        where files were not compared: in a search by example, and in the results of version 0.1.
    """

    path: str
    width: int
    height: int
    features: int
    page: int | None = None
    matchable: bool = True
    unseen: tuple[Box, ...] = ()
    set: SetName | None = None
    digest: str | None = field(default=None, repr=False)
    depth: int | None = field(default=None, repr=False, compare=False)
    mask: bytes | None = field(default=None, repr=False)
    source: Source | None = field(default=None, repr=False, compare=False)
    match: Match | None = None
    group: int | None = None


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """A file that could not be read, and why."""

    path: str
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Instance:
    """One occurrence of a pattern.

    Attributes
    ----------
    image : int
        Index into ``Result.images``.
    polygon : (n, 2) array
        The outline.
    points : (m, 2) array
        The matched keypoints.
    mirrored, inverted : bool
        Whether it is a mirror image, or a negative, of the pattern's first instance.
    transform : (3, 3) array or None
        Maps the pattern's first instance onto this one. None if the method fits no transform.
    visible : float
        The share of the pattern that it shows: less than 1 if it is cropped or partly hidden.
    new : bool
        Its pattern has a verdict, which was given without this instance.
    """

    image: int
    polygon: Doubles
    points: Doubles
    mirrored: bool = False
    inverted: bool = False
    transform: Doubles | None = None
    visible: float = 1.0
    new: bool = False

    @property
    def bbox(self) -> Box:
        """``(x, y, width, height)`` of the pixels that the outline reaches, within the image."""
        return bounding_box(self.polygon, (self._image.width, self._image.height))

    def mask(self) -> Flags:
        """A boolean array of the image's shape, true on and inside the outline."""
        return mask(self.polygon, self._image)

    def crop(self, *, rectified: bool = False) -> Bytes:
        """The instance's pixels, read from its image.

        Parameters
        ----------
        rectified : bool
            Undo perspective, rotation, scale and mirroring, so that the crops of a pattern line
            up. By default the crop is :attr:`bbox`, cut from the full-size image.

        Returns
        -------
        (height, width, 3) array of uint8
            RGB. What the image's mask hides is grey.

        Raises
        ------
        UnreadableImageError
            If the image has no pixels, or its file has gone or changed.
        ValueError
            If ``rectified`` is asked of an instance that has no transform.
        """
        return crop(self, rectified=rectified)

    def __repr__(self) -> str:
        facts = ", ".join([count(len(self.points), "point"), *self._flags])
        return f"<Instance in image {self.image}: {facts}>"

    def _repr_html_(self) -> str | None:
        return instances_html([self], repr(self)[1:-1])

    @cached_property
    def _home(self) -> tuple[ImageInfo, Pattern, int]:
        """Its image, its pattern and its index there. The Result that holds it sets them."""
        raise ValueError("this instance is not part of a Result, so its image is unknown")

    @property
    def _flags(self) -> list[str]:
        return [name for name in ("mirrored", "inverted") if getattr(self, name)]

    @property
    def _image(self) -> ImageInfo:
        return self._home[0]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Pattern:
    """Something that repeats.

    Attributes
    ----------
    score : float
        Higher is stronger. For the default method, −log10 of the number of equally good matches
        that chance would give in a collection of this size.
    instances : tuple of Instance
        The most complete comes first.
    kind : {"object", "overlay", "template", "text"}
        An overlay is stamped on its images, as a watermark is; a template is a shared layout; text
        is repeated type.
    inside : tuple of int
        Indices into ``Result.patterns`` of its hosts: the patterns whose instances hold some of
        this one's, as covers hold a logo.
    verdict : {"confirmed", "dismissed"} or None
    note : str
        Both come from a verdicts file: see :meth:`Result.judged`.
    absent : tuple
        The instances of its verdict that this result lacks, kept for the next verdicts file.
    rank : int or None
        With verdicts, its index before the dismissed patterns were moved to the end.
    """

    score: float
    instances: tuple[Instance, ...]
    kind: Kind = "object"
    inside: tuple[int, ...] = ()
    verdict: Verdict | None = None
    note: str = ""
    absent: tuple[Site, ...] = ()
    rank: int | None = None

    def __repr__(self) -> str:
        return f"<Pattern: {self._facts}>"

    def _repr_html_(self) -> str | None:
        return instances_html(self.instances, self._facts)

    @property
    def _facts(self) -> str:
        instances = count(len(self.instances), "instance")
        images = count(len({instance.image for instance in self.instances}), "image")
        kind = "" if self.kind == "object" else f", {self.kind}"
        verdict = f", {self.verdict}" if self.verdict else ""
        return f"{instances} in {images}, score {self.score:.1f}{kind}{verdict}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Link:
    """Two instances that were verified against each other.

    Attributes
    ----------
    pattern : int
        Index into ``Result.patterns``.
    instances : (int, int)
        Indices into that pattern's instances.
    matches : int
        How many keypoint matches support it.
    score : float
        On the scale of ``Pattern.score``.
    covered : (float, float)
        The share of each image's frame that the link covers: 1 for identical files.
    model : {"affine", "homography", "fundamental"} or None
        The geometry that the matches agree with.
    pairs : (m, 4) array or None
        A sample of the matches: x, y in the first instance, then x, y in the second.
    """

    pattern: int
    instances: tuple[int, int]
    matches: int
    score: float
    covered: tuple[float, float]
    model: Model | None = None
    pairs: Doubles | None = None

    def _sample(self, limit: int) -> Doubles:
        """At most ``limit`` of the pairs, evenly spread."""
        pairs = np.empty((0, 4)) if self.pairs is None else self.pairs
        chosen = np.linspace(0, len(pairs) - 1, min(limit, len(pairs))).astype(int)
        return np.asarray(pairs[chosen])

    def __repr__(self) -> str:
        first, second = self.instances
        return (
            f"<Link in pattern {self.pattern}: instances {first} and {second}, "
            f"{self.matches} matches, score {self.score:.1f}>"
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The patterns in a set of images, and the evidence for them.

    Attributes
    ----------
    images : tuple of ImageInfo
    patterns : tuple of Pattern
        Objects, overlays, templates and then text; of each kind, the strongest first. Those that
        were dismissed come last.
    links : tuple of Link
    duplicates : tuple of Duplicates
        The groups of files that show the same picture.
    skipped : tuple of Skipped
    method : str
    options : dict
        As they took effect.
    details : object
        The method's own stages, such as a dendrogram. Not saved.
    unplaced : tuple
        The verdicts that fit no pattern, each with ``verdict``, ``note`` and ``instances``.
    """

    images: tuple[ImageInfo, ...]
    patterns: tuple[Pattern, ...]
    links: tuple[Link, ...]
    skipped: tuple[Skipped, ...] = ()
    method: str = "verified"
    options: dict[str, object] = field(default_factory=dict)
    details: object = None
    unplaced: tuple[Judgement, ...] = ()
    duplicates: tuple[Duplicates, ...] = ()

    def __post_init__(self) -> None:
        # Copies are bound, so that patterns can be reused in a result with other images.
        vars(self)["patterns"] = tuple(self._bound(pattern) for pattern in self.patterns)

    @property
    def _inputs(self) -> list[Path]:
        """The files that it was made from, which nothing may overwrite."""
        sources = (image.source for image in self.images if image.source is not None)
        files = [source.path for source in sources if source.path is not None]
        return [*files, *(Path(skipped.path) for skipped in self.skipped)]

    @property
    def _standing(self) -> dict[int, Pattern]:
        """The patterns that were not dismissed, by their indices."""
        return {p: each for p, each in enumerate(self.patterns) if each.verdict != "dismissed"}

    def _bound(self, pattern: Pattern) -> Pattern:
        pattern = replace(pattern, instances=tuple(replace(each) for each in pattern.instances))
        for index, instance in enumerate(pattern.instances):
            if not 0 <= instance.image < len(self.images):
                raise ValueError(
                    f"an instance is in image {instance.image}, "
                    f"but the result has {count(len(self.images), 'image')}"
                )
            vars(instance)["_home"] = self.images[instance.image], pattern, index
        return pattern

    @property
    def status(self) -> dict[int, Status]:
        """For a comparison of two sets, the outcome for each image of the first, by its index.

        An image is "matched" if it shares a picture or an object with the other set, "unmatchable"
        if it has too few features to tell, and otherwise "unmatched". Overlays, templates, text
        and dismissed patterns do not count. Empty without ``against``, and after :meth:`confirmed`.
        """
        matched: set[int] = set()
        dismissed: set[int] = set()
        for pattern in self.patterns:
            images = {instance.image for instance in pattern.instances}
            if pattern.kind == "object" and any(self.images[index].set == "b" for index in images):
                (dismissed if pattern.verdict == "dismissed" else matched).update(images)
        leaks = {n for n, e in enumerate(self.images) if e.match and e.match.relation in LEAKS}
        matched |= leaks - dismissed
        return {
            index: "matched"
            if index in matched
            else "unmatched"
            if image.matchable
            else "unmatchable"
            for index, image in enumerate(self.images)
            if image.set == "a" and "only" not in self.options
        }

    def judged(self, verdicts: Destination) -> Result:
        """A copy with the verdicts and notes of a file, in place of any that it had.

        A verdict finds its pattern by the content of the images and the places in them.

        Parameters
        ----------
        verdicts : str or path
            A verdicts file, as a report saves it.

        Raises
        ------
        ValueError
            If the file is damaged, is no verdicts file, or comes from a newer version.
        """
        return judged(self, read_verdicts(verdicts))

    def confirmed(self) -> Result:
        """A result to pass on: the confirmed patterns, and nothing else.

        It has only their images, each with a mask that hides all but their instances.

        Raises
        ------
        ValueError
            If no pattern is confirmed.
        """
        return confirmed(self)

    def summary(self) -> str:
        """A few lines on what was found, and on what could not be searched."""
        return summarise(self)

    def save(self, path: Destination) -> None:
        """Write the result as JSON, which :func:`cvpattern.load` reads."""
        save(self, path)

    def report(self, directory: Destination, *, threads: int | None = None) -> Path:
        """Write a page that shows the evidence. See :func:`cvpattern.report.write`.

        Returns
        -------
        Path
            Of ``index.html``.
        """
        return write(self, directory, threads=threads)

    def to_coco(self, path: Destination) -> None:
        """Write COCO instance annotations, with one category for each pattern."""
        export(self, coco, path)

    def to_csv(self, path: Destination) -> None:
        """Write a table of the instances that is safe to open in a spreadsheet."""
        export(self, instances_csv, path)

    def files_to_csv(self, path: Destination) -> None:
        """Write a table of the images: their partners, their groups and whether to keep them."""
        export(self, files_csv, path)

    def links_to_csv(self, path: Destination) -> None:
        """Write a table of the links that is safe to open in a spreadsheet."""
        export(self, links_csv, path)

    def to_graphml(self, path: Destination) -> None:
        """Write a GraphML graph whose nodes are the images and whose edges are their links."""
        export(self, graphml, path)

    def __repr__(self) -> str:
        instances = sum(len(pattern.instances) for pattern in self.patterns)
        unmatchable = sum(not image.matchable for image in self.images)
        dismissed = len(self.patterns) - len(self._standing)
        return (
            f"<Result: {count(len(self.patterns), 'pattern')}, {count(instances, 'instance')}, "
            f"{count(len(self.images), 'image')}"
            + f", {unmatchable} unmatchable" * bool(unmatchable)
            + f", {len(self.skipped)} skipped" * bool(self.skipped)
            + f", {count(dismissed, 'pattern')} dismissed" * bool(dismissed)
            + ">"
        )

    def _repr_html_(self) -> str:
        return result_html(self)


@dataclass(frozen=True)
class Findings:
    """A method's part of a result. ``Instance.image`` indexes the images that it was given."""

    patterns: tuple[Pattern, ...]
    links: tuple[Link, ...]
    details: object = None
