"""The words and colours that the report, the plots and the exports share."""

from collections.abc import Mapping

from .._util.places import parsed
from .._util.text import first_few, printable
from .model import ImageInfo, Pattern

_HOSTS_SHOWN = 6
# Bright enough to show on a photograph, with neighbours far apart in hue.
_COLOURS = (
    *("#ffc21a", "#22c3ff", "#ff5d8f", "#4be07a", "#b98bff"),
    *("#ff8a3d", "#2fe0d0", "#f072ff", "#c4e83a", "#7c9cff"),
)


def pattern_name(index: int) -> str:
    return f"Pattern {index + 1}"


def pattern_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def families(patterns: Mapping[int, Pattern]) -> dict[int, list[int]]:
    """The patterns that are listed on their own, each with the parts that are listed under it.

    A part goes with its strongest host, unless it is stronger than that.
    """
    heads: dict[int, int] = {}
    found: dict[int, list[int]] = {}
    for index, pattern in patterns.items():
        heads[index] = heads.get(min(pattern.inside, default=index), index)
        found.setdefault(heads[index], []).append(index)
    return {head: parts for head, (_, *parts) in found.items()}


def hosts(pattern: Pattern) -> str:
    """In words; empty if it has none."""
    numbers = first_few([str(host + 1) for host in pattern.inside], _HOSTS_SHOWN)
    return numbers and f"inside Pattern{'s' * (len(pattern.inside) > 1)} {numbers}"


def unseen_panels(image: ImageInfo) -> list[str]:
    """Where each lies. An image that cannot match at all is named as a whole instead."""
    boxes = image.unseen if image.matchable else ()
    return [f"{width} × {height} pixels at {x},{y}" for x, y, width, height in boxes]


def file_name(image: ImageInfo) -> str:
    return printable(parsed(image.path).name)


def image_path(image: ImageInfo, *, page: bool = True) -> str:
    return printable(image.path) + (f", page {image.page}" if page and image.page else "")


def image_name(image: ImageInfo, name: str | None = None) -> str:
    """``name``, by default the file's own, with the page if it has one."""
    name = name or file_name(image)
    return printable(name if image.page is None else f"{name}, page {image.page}")
