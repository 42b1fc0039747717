"""What the report calls files. It is sent to others, so it does not say where they were."""

from collections import Counter
from pathlib import PurePath, PurePosixPath

from .._util.places import common_start, parsed
from .._util.text import printable
from ..results.model import Result


class Names:
    """Each path from the folder that the user named on, less the folders that all then share.

    Attributes
    ----------
    subject : str
        The last of those shared folders, if there is one.
    images, skipped : list of str
    """

    def __init__(self, result: Result) -> None:
        paths = [parsed(image.path) for image in result.images]
        holders = {path.parent for path in paths}
        roots = [
            _root(path, holders) if image.depth is None else _above(path, image.depth)
            for image, path in zip(result.images, paths, strict=True)
        ]
        known = set(roots)
        for path in (parsed(each.path) for each in result.skipped):
            paths.append(path)
            holding = (folder for folder in path.parents[::-1] if folder in known)
            inside = (folder for folder in holding if ".." not in path.relative_to(folder).parts)
            roots.append(next(inside, path))

        labels = _labels(roots)
        shown = [
            PurePosixPath(labels[root], *path.relative_to(root).parts)
            for path, root in zip(paths, roots, strict=True)
        ]
        shared = common_start([path.parent for path in shown])
        names = [printable("/".join(path.parts[len(shared) :])) for path in shown]
        self.subject = printable(shared[-1]) if shared else ""
        self.images, self.skipped = names[: len(result.images)], names[len(result.images) :]
        hidden = {str(root.parent / "_")[:-1] for root in labels if root.parent.name}
        self._hidden = sorted(hidden, key=len, reverse=True)

    def discreet(self, text: str) -> str:
        """``text``, which may quote a path, without the folders that are not shown."""
        for folder in self._hidden:
            text = text.replace(folder, "")
        return printable(text)


def _above(path: PurePath, depth: int) -> PurePath:
    return (path, *path.parents)[min(depth, len(path.parents))]


def _root(path: PurePath, holders: set[PurePath]) -> PurePath:
    """For a result that does not say what was named: no folder above the first with an image."""
    if not path.anchor and ".." not in path.parts:
        return _above(path, len(path.parts))
    return next(folder for folder in (*path.parents[::-1], path) if folder in holders)


def _labels(roots: list[PurePath]) -> dict[PurePath, str]:
    """The name of each root, with a number if another has it too."""
    labels, used = {}, Counter[str]()
    for root in dict.fromkeys(roots):
        name = "" if root.name == ".." else root.name
        used[name] += 1
        labels[root] = name if used[name] == 1 else f"{name} ({used[name]})".lstrip()
    return labels
