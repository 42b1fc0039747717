"""How results show themselves in Jupyter: a few strips of crops, with no scripts or files."""

from base64 import b64encode
from collections.abc import Sequence

from .._util.text import count, printable
from ..reading import UnreadableImageError
from ..results.crops import thumbnail
from ..results.labels import image_name, pattern_name
from ..results.model import Instance, Result
from .page import template
from .pictures import jpeg

_PATTERNS, _INSTANCES = 5, 6  # how many are shown
_SIDE = 240


def result_html(result: Result) -> str:
    standing = list(result._standing.items())
    strips = [
        _strip(pattern.instances, f"{pattern_name(index)}: {pattern._facts}")
        for index, pattern in standing[:_PATTERNS]
    ]
    hidden = len(standing) - len(strips)
    return template("notebook.html").render(
        headline=repr(result)[1:-1],
        summary=result.summary(),
        strips=strips,
        more=count(hidden, "more pattern") if hidden else None,
    )


def instances_html(instances: Sequence[Instance], title: str) -> str | None:
    """None, which makes Jupyter show the repr, for instances that belong to no result."""
    if not all("_home" in vars(instance) for instance in instances):
        return None
    strips = [_strip(instances, title)]
    return template("notebook.html").render(summary=None, strips=strips, more=None)


def _strip(instances: Sequence[Instance], title: str) -> dict[str, object]:
    tiles = [_tile(instance) for instance in instances[:_INSTANCES]]
    return {"title": title, "tiles": tiles, "more": len(instances) - len(tiles)}


def _tile(instance: Instance) -> dict[str, object]:
    caption = ", ".join([image_name(instance._image), *instance._flags])
    try:
        content = b64encode(jpeg(thumbnail(instance, _SIDE))).decode()
    except UnreadableImageError as error:
        return {"caption": caption, "jpeg": None, "problem": printable(error.reason)}
    return {"caption": caption, "jpeg": content}
