"""A search by example, from the query to the result."""

from collections.abc import Sequence
from functools import cache
from itertools import filterfalse

from ..corpus.intake import image_info
from ..features.pictures import flattened
from ..options.verified import VerifiedOptions
from ..reading import Source
from ..results.model import Result
from ..runtime import Runner
from ..verified import occurrences
from ..verified.findings import findings
from ..verified.lookup import Gallery, Lookup
from ..verified.proposing import Search
from ..verified.query import read_query
from ..verified.records import Link
from .catalogue import Record
from .indexing import stored_index
from .recalling import StoredLinks
from .snapshot import Snapshot


class Galleries:
    """Keeps the last one, while the collection stays as it is."""

    def __init__(self) -> None:
        self._last: tuple[tuple[Snapshot, int], list[int], Gallery] | None = None

    def of(self, snapshot: Snapshot, runner: Runner) -> tuple[list[int], Gallery]:
        """The row of each picture, and what searches those."""
        last, key = self._last, (snapshot, runner.threads)
        if last is None or last[0] != key:
            self._last = last = key, *_gallery(snapshot, runner)
        return last[1:]


def _gallery(snapshot: Snapshot, runner: Runner) -> tuple[list[int], Gallery]:
    digests = snapshot.catalogue.digests
    usable = [row for row, digest in enumerate(digests) if digest]
    pictures, images = flattened([snapshot.pictures[digest] for digest in digests if digest])
    index = stored_index(snapshot, pictures, range(len(pictures)), runner)
    links = StoredLinks(snapshot.database, pictures)
    return [usable[image] for image in images], Gallery(pictures, index, links.starting_in)


def search(
    snapshot: Snapshot,
    galleries: Galleries,
    source: Source,
    box: Sequence[float] | None,
    options: VerifiedOptions,
    runner: Runner,
) -> Result:
    assert snapshot.detail
    source = source.pinned()
    query = read_query(source, box, snapshot.detail)
    rows, gallery = galleries.of(snapshot, runner)
    record_in = cache(snapshot.catalogue.__getitem__)

    def is_own(record: Record) -> bool:
        return record.is_of(source) and not record.outdated

    def is_itself(link: Link) -> bool:
        return is_own(record_in(rows[link.b])) and query.is_itself(link, gallery.pictures[link.b])

    lookup = Lookup(gallery, query, Search.of(options), runner, is_itself)
    patterns = occurrences.from_query(lookup.run(), lookup.copies_of)
    found_in = [each.picture for pattern in patterns for each in pattern.instances[1:]]
    ranked = dict.fromkeys(record_in(rows[picture]) for picture in found_in)
    # The query is image 0, also where the collection has its file.
    shown = {record: n for n, record in enumerate(filterfalse(is_own, ranked), 1)}
    numbers = [0] * len(lookup.pictures)
    for picture in found_in:
        numbers[picture] = shown.get(record_in(rows[picture]), 0)
    snapshot.warn_of_stale(list(shown))

    outlines = occurrences.outlines(lookup.pictures, patterns, query, runner)
    found = findings(lookup.pictures, numbers, patterns, outlines)
    entries = snapshot.indexed(list(shown))
    return Result(
        images=(
            image_info(source, query.picture, 0, None, snapshot.stencil_of(source)),
            *(image_info(entry, entry.picture, 0, None) for entry in entries),
        ),
        patterns=found.patterns,
        links=found.links,
        options={
            "mirror": options.mirror,
            "negatives": options.negatives,
            "detail": snapshot.detail,
            "query": "image" if box is None else "box " + ",".join(f"{each:g}" for each in box),
        },
    )
