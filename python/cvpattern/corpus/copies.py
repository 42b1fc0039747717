"""Sparing exact copies the work: one is read, two are searched, and the rest show what those do."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..features import Features
from ..reading import Source, UnreadableImageError
from ..results.model import Findings, Link
from ..runtime import Runner

_BLOCK = 32  # files that one task hashes

Task = tuple[Source | Features | UnreadableImageError, Source | None]  # an image and its mask


def first_copies(tasks: Sequence[Task], runner: Runner) -> list[int]:
    """For each task, the first with its bytes and mask. Only files of one length are hashed."""

    def digests(block: Sequence[int]) -> list[Hashable]:
        return [_digest(tasks[n][0]) or n for n in block]

    lengths = [
        (_length(image), mask) if isinstance(image, Source) else n
        for n, (image, mask) in enumerate(tasks)
    ]
    counts = Counter(lengths)
    alike = [n for n, each in enumerate(lengths) if counts[each] > 1]
    blocks = [alike[start : start + _BLOCK] for start in range(0, len(alike), _BLOCK)]
    hashed = Runner(runner.threads).map("Hashing", digests, blocks, len(blocks))
    firsts, seen = list(range(len(tasks))), dict[Hashable, int]()
    for n, digest in zip(alike, (each for block in hashed for each in block), strict=True):
        firsts[n] = seen.setdefault((lengths[n], digest), n)
    return firsts


def is_gone(task: Task) -> bool:
    return isinstance(task[0], Source) and _digest(task[0]) is None


def _length(image: Source) -> Hashable:
    if image.path is None:
        return getattr(image.content, "size", None)
    with suppress(OSError):
        return image.path.stat().st_size, image.path.suffix.lower(), image.page
    return None


def _digest(image: object) -> bytes | None:
    with suppress(UnreadableImageError):  # reported when it is read
        return image.content_digest() if isinstance(image, Source) else None
    return None


class Spared:
    """``keys`` are equal for the images that are exact copies, and in the same set."""

    def __init__(self, keys: Sequence[Hashable]) -> None:
        copies = defaultdict(list)
        for image, key in enumerate(keys):
            copies[key].append(image)
        self.searched = sorted(image for each in copies.values() for image in each[:2])
        self._further = {each[1]: each[2:] for each in copies.values() if each[2:]}

    def restored(self, found: Findings) -> Findings:
        """From findings in the searched images to those in all, with a link for each new one."""
        if not self._further:
            return found
        strongest: dict[tuple[int, int], Link] = {}
        for link in sorted(found.links, key=lambda each: (min(each.covered), each.score)):
            strongest |= {(link.pattern, end): link for end in link.instances}
        patterns, links = [], list(found.links)
        for number, pattern in enumerate(found.patterns):
            instances = [replace(e, image=self.searched[e.image]) for e in pattern.instances]
            for index, instance in enumerate(instances.copy()):
                for image in self._further.get(instance.image, ()):
                    if own := strongest.get((number, index)):
                        a, b = (len(instances) if end == index else end for end in own.instances)
                        links.append(replace(own, instances=(a, b)))
                    instances.append(replace(instance, image=image))
            patterns.append(replace(pattern, instances=tuple(instances)))
        links.sort(key=lambda link: link.pattern)
        return replace(found, patterns=tuple(patterns), links=tuple(links))
