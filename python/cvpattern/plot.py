"""Matplotlib figures of a result. They need the ``plot`` extra.

Each function draws on ``ax``, or on a new figure, and returns what it drew on. An image is drawn in
the result's coordinates, so that more can be plotted over it.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._util.arrays import Doubles
from ._util.checks import check_integer
from ._util.text import count
from .reading import UnreadableImageError
from .results.crops import read_pixels, thumbnail
from .results.labels import image_name, pattern_colour, pattern_name
from .results.model import ImageInfo, Instance, Link, Pattern, Result

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.patches import Polygon
    from matplotlib.patheffects import withStroke
except ImportError as error:
    raise ImportError(
        'cvpattern.plot needs Matplotlib: pip install matplotlib, or pip install ".[plot]" in the '
        "clone"
    ) from error

__all__ = ["dendrogram", "instances", "matches", "outlines", "stages"]

_IMAGE_SIDE, _CROP_SIDE = 1600, 480
_MATCH_COLOUR = "#5dffb0"


def outlines(
    result: Result, image: int = 0, *, ax: Axes | None = None, labels: bool = True
) -> Axes:
    """Draw an image with the outline of every instance in it, but for dismissed ones.

    Parameters
    ----------
    result : Result
    image : int
        Index into ``result.images``.
    ax : Axes, optional
    labels : bool
        Number the outlines by their patterns, from 1 as the report does.
    """
    info = _image_at(result, image)
    ax = _axes(ax)
    _background(ax, info)
    _title(ax, image_name(info))
    for index, pattern in result._standing.items():
        colour = pattern_colour(index)
        for instance in pattern.instances:
            if instance.image == image:
                _outline(ax, instance.polygon, colour)
                if labels:
                    _label(ax, instance, " ".join([str(index + 1), *instance._flags]), colour)
    return ax


def instances(
    pattern: Pattern, *, ax: Axes | None = None, limit: int = 8, labels: bool = True
) -> Axes:
    """Draw a row of a pattern's instances, rectified if they have transforms.

    Parameters
    ----------
    pattern : Pattern
        One of a result's.
    ax : Axes, optional
    limit : int
        How many to draw at most.
    labels : bool
        Name each instance's image below it, and say if it is mirrored or inverted.
    """
    check_integer("limit", limit, 1)
    shown = pattern.instances[:limit]
    crops = [thumbnail(instance, _CROP_SIDE) for instance in shown]
    ax = _axes(ax, (10, 3))
    left = 0.0
    for instance, crop in zip(shown, crops, strict=True):
        right = left + crop.shape[1] / crop.shape[0]
        ax.imshow(crop, extent=(left, right, 1, 0))
        if labels:
            caption = "\n".join([image_name(instance._image), *instance._flags])
            middle = (left + right) / 2
            ax.text(middle, 1.03, caption, ha="center", va="top", size=8, parse_math=False)
        left = right + 0.05
    ax.set(xlim=(0, right), ylim=(1, 0))
    ax.set_axis_off()
    return ax


def matches(
    result: Result, link: Link | int = 0, *, ax: Axes | None = None, limit: int = 60
) -> Axes:
    """Draw the two images of a link side by side, with a line for each of its sample matches.

    Parameters
    ----------
    result : Result
    link : Link or int
        One of ``result.links``, or its index.
    ax : Axes, optional
    limit : int
        How many lines to draw at most.
    """
    check_integer("limit", limit, 1)
    if not isinstance(link, Link):
        if not result.links:
            raise ValueError("this result has no links, so there are no matches to draw")
        check_integer("link", link, 0, len(result.links) - 1)
        link = result.links[link]
    first, second = (result.patterns[link.pattern].instances[end] for end in link.instances)
    left, right = first._image, second._image
    ax = _axes(ax, (10, 5))
    colour = pattern_colour(link.pattern)
    _background(ax, left)
    _outline(ax, first.polygon, colour)
    scale, shift, names = 1.0, np.zeros(2), image_name(left)
    if first.image != second.image:
        scale = left.height / right.height
        shift = np.array([1.02 * left.width, 0]) + (scale - 1) / 2
        names += f" and {image_name(right)}"
        _background(ax, right, scale, 1.02 * left.width)
    _outline(ax, second.polygon * scale + shift, colour)
    pairs = link._sample(limit)
    ends = np.stack([pairs[:, :2], pairs[:, 2:] * scale + shift], axis=1)
    ax.add_collection(LineCollection(list(ends), colors=_MATCH_COLOUR, lw=0.6, alpha=0.7))
    ax.scatter(ends[..., 0], ends[..., 1], s=5, c=_MATCH_COLOUR, lw=0)
    _title(ax, f"{names}: {link.matches:,} matches")
    return ax


def stages(
    result: Result, image: int = 0, *, ax: Axes | Sequence[Axes] | None = None
) -> list[Axes]:
    """Draw Yuan's four stages: all features, those with matches, those kept, and the regions.

    Parameters
    ----------
    result : Result
        From ``discover(..., method="yuan")``.
    image : int
        Index into ``result.images``.
    ax : Axes or four Axes, optional
        A single one is divided into four.
    """
    details = _details(result, "yuan")
    info = _image_at(result, image)
    panels = _four_panels(ax, info)
    positions = details.positions[image]
    steps = {
        "All features": positions,
        "With a match": positions[details.matched[image]],
        "After pruning": positions[details.kept[image]],
    }
    for panel, (name, points) in zip(panels, steps.items(), strict=False):
        _background(panel, info)
        panel.scatter(points[:, 0], points[:, 1], s=7, c=pattern_colour(0), ec="black", lw=0.3)
        _title(panel, f"{name}: {len(points):,}")
    outlines(result, image, ax=panels[3])
    _title(panels[3], count(len(panels[3].patches), "region"))
    return panels


def dendrogram(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw Bouza's hierarchy of matches and its cut, with each pattern in its colour.

    Parameters
    ----------
    result : Result
        From ``discover(..., method="bouza")``.
    ax : Axes, optional
    """
    details = _details(result, "bouza")
    ax = _axes(ax, (10, 4))
    brackets, labels = _brackets(details.linkage, details.labels)
    for label in np.unique(labels):
        colour, name = (
            (pattern_colour(label - 1), pattern_name(label - 1)) if label else ("0.6", "")
        )
        chosen = list(brackets[labels == label])
        ax.add_collection(LineCollection(chosen, colors=colour, lw=0.9, label=name))
    ax.axhline(details.height, color="0.3", ls="--", lw=1, label="Cut")
    if 0 < 4 * details.height < details.linkage[:, 2].max(initial=0):  # strays join far above
        ax.set_yscale("symlog", linthresh=details.height / 2)
        ax.yaxis.set_major_formatter("{x:g}")
    ax.autoscale_view()
    ax.set(xticks=[], xlabel=f"{len(details.labels):,} matches", ylabel="Dissimilarity")
    ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _brackets(linkage: Doubles, leaf_labels: Sequence[int]) -> tuple[Doubles, Any]:
    """For each merge, the (4, 2) line that draws it, and the label that its leaves share or 0."""
    leaves = len(linkage) + 1
    children = linkage[:, :2].astype(int)
    sizes = np.concatenate([np.ones(leaves), linkage[:, 3]])
    x = np.zeros(len(sizes))
    for merge, (left, right) in reversed(list(enumerate(children))):  # each node's first leaf
        x[left] = x[leaves + merge]
        x[right] = x[left] + sizes[left]
    y = np.concatenate([np.zeros(leaves), linkage[:, 2]])
    labels = np.zeros(len(sizes), dtype=int)
    labels[: len(leaf_labels)] = leaf_labels
    for node, (left, right) in enumerate(children, start=leaves):
        x[node] = (x[left] + x[right]) / 2
        labels[node] = labels[left] if labels[left] == labels[right] else 0
    left, right = children.T
    merged = np.arange(leaves, len(sizes))
    xs, ys = x[np.c_[left, left, right, right]], y[np.c_[left, merged, merged, right]]
    return np.stack([xs, ys], axis=-1), labels[leaves:]


def _details(result: Result, method: str) -> Any:
    if result.method != method:
        raise ValueError(f"this figure needs a result of method={method!r}, not {result.method!r}")
    if result.details is None:
        raise ValueError("this figure needs a result fresh from discover(): files hold no stages")
    return result.details


def _image_at(result: Result, index: int) -> ImageInfo:
    check_integer("image", index, 0, len(result.images) - 1)
    return result.images[index]


def _axes(ax: Axes | None, size: tuple[float, float] = (7, 5)) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained").add_subplot()


def _four_panels(ax: Axes | Sequence[Axes] | None, image: ImageInfo) -> list[Axes]:
    if ax is None or isinstance(ax, Axes):
        whole = _axes(ax, (13, 0.5 + min(3.2 * image.height / image.width, 6)))
        whole.set_axis_off()
        return [whole.inset_axes((0.252 * panel, 0, 0.244, 1)) for panel in range(4)]
    panels = list(np.asarray(ax, dtype=object).flat)
    if len(panels) != 4:
        raise ValueError(f"ax must be one Axes or four, not {len(panels)}")
    return panels


def _background(ax: Axes, image: ImageInfo, scale: float = 1, left: float = 0) -> None:
    """Draw the image from x = ``left``, or a blank of its size, and widen the axes to its end."""
    try:
        pixels = read_pixels(image, _IMAGE_SIDE)
    except UnreadableImageError as error:
        if image.source is not None:
            warnings.warn(f"{image_name(image)} is left blank: {error.reason}", stacklevel=3)
        pixels = np.full((1, 1, 3), 96, dtype=np.uint8)
    right, bottom = left + scale * image.width - 0.5, scale * image.height - 0.5
    ax.imshow(pixels, extent=(left - 0.5, right, bottom, -0.5))
    ax.set(xlim=(-0.5, right), ylim=(bottom, -0.5))
    ax.set_axis_off()


def _title(ax: Axes, text: str) -> None:
    ax.set_title(text, size=10, parse_math=False)


def _outline(ax: Axes, polygon: Doubles, colour: str) -> None:
    halo = withStroke(linewidth=3.6, foreground="#000000a0")
    ax.add_patch(
        Polygon(polygon, fill=False, ec=colour, lw=2, joinstyle="round", path_effects=[halo])
    )


def _label(ax: Axes, instance: Instance, text: str, colour: str) -> None:
    """Write at the top of the outline, on the side that faces the middle of the image."""
    image = instance._image
    x, y = instance.polygon[(instance.polygon @ [0.3, 1]).argmin()]
    x, y = np.clip([x, y], 0.03 * image.height, [image.width - 1, image.height - 1])
    box = {"boxstyle": "round,pad=0.25", "fc": colour, "ec": "none"}
    side = "right" if x > 0.8 * image.width else "left"
    ax.text(x, y, text, ha=side, va="center", size=8, weight="bold", color="black", bbox=box)
