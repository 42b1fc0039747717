"""From clusters and ties between distinct contents to the answer for each image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np

from .._util.arrays import Doubles
from .._util.sets import Sets
from ..reading.kinds import is_frame
from ..results.model import LEAKS, Duplicates, ImageInfo, Match, Relation, SetName
from ..results.polygons import bounding_box, project
from .alignment import shown
from .ties import Tie

_RANKS = {relation: rank for rank, relation in enumerate(get_args(Relation))}
_OTHER: dict[SetName | None, SetName | None] = {None: None, "a": "b", "b": "a"}


class Copies(NamedTuple):
    """Distinct contents that show one picture."""

    maps: dict[int, Doubles]  # from the first to each
    best: int


def answers(
    images: Sequence[ImageInfo],
    contents: Sequence[int],
    copies: Sequence[Copies],
    identical: Sets,
    ties: Sequence[Tie],
) -> tuple[tuple[ImageInfo, ...], tuple[Duplicates, ...]]:
    """``contents`` has the number of each image's, by which the rest know it."""
    book = _Book(images, contents, copies, identical, ties)
    together = Sets((tie.a, tie.b) for tie in ties if tie.relation in LEAKS)
    for content, each in book.copies.items():
        together.join(content, each.best)
    for pages in book.files.values():
        for page in pages[1:]:
            together.join(contents[pages[0]], contents[page])
    groups: dict[int, int] = {}
    related = tuple(
        replace(image, match=book.match(n), group=groups.setdefault(together[own], len(groups)))
        for n, (image, own) in enumerate(zip(images, contents, strict=True))
    )
    return related, book.duplicates


class _Book:
    """Who shows what. Each look-up ends at its first few entries, however many copies there are."""

    def __init__(
        self,
        images: Sequence[ImageInfo],
        contents: Sequence[int],
        copies: Sequence[Copies],
        identical: Sets,
        ties: Sequence[Tie],
    ) -> None:
        self._images, self._contents, self._identical = images, contents, identical
        self.copies = {content: each for each in copies for content in each.maps}
        self.files: dict[object, list[int]] = defaultdict(list)
        for n in range(len(images)):
            self.files[self._file(n)].append(n)
        # Each picture's ties, the closest first, with its own end first.
        self._ties: dict[int, list[Tie]] = defaultdict(list)
        for tie in ties:
            if self._picture(tie.a) == self._picture(tie.b):
                continue
            back = Tie(tie.b, tie.a, tie.relation, tie.shares[::-1], tie.changes[::-1])
            for each in (tie, back):
                self._ties[self._picture(each.a)].append(each)
        for own in self._ties.values():
            own.sort(key=lambda tie: (_RANKS[tie.relation], -tie.shares[0], tie.a, tie.b))

        repeated = defaultdict(list)
        for pages in self.files.values():
            repeated[tuple(self._picture(contents[n]) for n in pages)].append(pages)
        self.duplicates = tuple(
            sorted(
                (each for files in repeated.values() if files[1:] for each in self._by_page(files)),
                key=lambda each: each.images,
            )
        )
        self._holders: dict[tuple[object, ...], list[int]] = defaultdict(list)
        self._kept = {n: each.keep for each in self.duplicates for n in each.images}
        shared = {content for each in ties for content in each[:2]}
        counts = np.bincount([self._picture(content) for content in contents])
        wanted = [n for n, c in enumerate(contents) if c in shared or counts[self._picture(c)] > 1]
        for n in sorted(wanted, key=self._preference):
            pixels, name = identical[contents[n]], images[n].set
            self._holders["picture", self._picture(contents[n]), name].append(n)
            if n in self._kept:
                self._holders["identical", self._kept[n], pixels, name].append(n)
                self._holders["duplicate", self._kept[n], name].append(n)

    def match(self, n: int) -> Match | None:
        content, name = self._contents[n], _OTHER[self._images[n].set]
        kept, picture = self._kept.get(n), self._picture(content)
        for other in self._others(n, "identical", kept, self._identical[content], name):
            return Match(image=other, relation="identical", overlap=1.0)
        for other in self._others(n, "duplicate", kept, name):
            return Match(image=other, relation="duplicate", overlap=self._share(n, other))
        options = []
        for other in self._others(n, "picture", picture, name):  # a page of files that differ
            options.append(Match(image=other, relation="overlap", overlap=self._share(n, other)))
            break
        for tie in self._ties.get(picture, ()):
            partner = next(self._others(n, "picture", self._picture(tie.b), name), None)
            if partner is not None:
                size, to_own = _size(self._images[n]), self._between(tie.a, content)
                boxes = tuple(bounding_box(project(to_own, each), size) for each in tie.changes[0])
                share = round(float(tie.shares[0]), 3)
                options.append(
                    Match(image=partner, relation=tie.relation, overlap=share, changes=boxes)
                )
                break
        return min(options, key=lambda each: _RANKS[each.relation], default=None)

    def _others(self, n: int, *key: object) -> Iterator[int]:
        """The holders of ``key``, but for the image itself and the frames of its animation."""
        image = self._images[n]
        animated = is_frame(image.path, image.page)
        for other in self._holders.get(key, ()):
            if other != n and not (animated and self._file(other) == self._file(n)):
                yield other

    def _by_page(self, files: list[list[int]]) -> Iterator[Duplicates]:
        """Of files whose pages are all duplicates. One file is kept whole."""
        best = min(files, key=lambda pages: self._preference(pages[0]))
        for page, keep in enumerate(best):
            yield Duplicates(images=tuple(sorted(pages[page] for pages in files)), keep=keep)

    def _preference(self, n: int) -> tuple[object, ...]:
        """The best content; then a file before a link to it, and a name before its "name copy"."""
        image, content = self._images[n], self._contents[n]
        is_link = bool(image.source and image.source.path and image.source.path.is_symlink())
        return content != self._picture(content), content, is_link, len(image.path), image.path

    def _file(self, n: int) -> object:
        image = self._images[n]
        return (image.path, image.set) if image.page else n

    def _picture(self, content: int) -> int:
        return self.copies[content].best if content in self.copies else content

    def _between(self, source: int, target: int) -> Doubles:
        if source == target:
            return np.eye(3)
        maps = self.copies[source].maps
        return np.asarray(maps[target] @ np.linalg.inv(maps[source]))

    def _share(self, n: int, other: int) -> float:
        to_other = self._between(self._contents[n], self._contents[other])
        return round(shown(_size(self._images[n]), _size(self._images[other]), to_other)[0], 3)


def _size(image: ImageInfo) -> tuple[int, int]:
    return image.width, image.height
