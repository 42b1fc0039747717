"""Find what repeats in a set of images: no query, labels, training or GPU.

Start with :func:`discover`. The public names are listed in ``__init__.pyi`` and imported on first
use, so that ``import cvpattern`` costs next to nothing.
"""

from importlib import import_module

__version__ = "0.1.0"

_HOMES = {
    "Collection": "collection",
    "CosetGraph": "coset_graph",
    "Features": "features",
    "ImageInfo": "result",
    "Instance": "result",
    "Link": "result",
    "Pattern": "result",
    "Result": "result",
    "Skipped": "result",
    "SkippedImageWarning": "reading",
    "UnreadableImageError": "reading",
    "cosets": "coset_graph",
    "discover": "discovery",
    "extract": "extraction",
    "group_matches": "motions",
    "load": "result_file",
    "prune": "pruning",
}
_MODULES = ("hierarchy", "neighbours", "plot", "pruning")
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES, "__version__"])
