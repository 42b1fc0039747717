"""A search by example, from the query to the result."""

from collections.abc import Sequence

import numpy as np

from ..corpus.intake import image_info
from ..options.verified import VerifiedOptions
from ..reading import Source
from ..results.model import Result
from ..runtime import Runner
from ..verified import occurrences
from ..verified.findings import findings
from ..verified.lookup import Lookup
from ..verified.proposing import Search
from ..verified.query import read_query
from ..verified.records import Link
from .snapshot import Snapshot


def search(
    snapshot: Snapshot,
    source: Source,
    box: Sequence[float] | None,
    options: VerifiedOptions,
    runner: Runner,
) -> Result:
    assert snapshot.detail
    source = source.pinned()
    query = read_query(source, box, snapshot.detail)
    records, gallery = snapshot.gallery(runner)

    def is_own(image: int) -> bool:
        return records[image].is_of(source) and not records[image].outdated

    def is_itself(link: Link) -> bool:
        return is_own(link.b) and query.is_itself(link, gallery.pictures[link.b])

    lookup = Lookup(gallery, query, Search.of(options), runner, is_itself)
    patterns = occurrences.from_query(lookup.run(), lookup.copies_of)
    ranked = dict.fromkeys(
        instance.picture for pattern in patterns for instance in pattern.instances[1:]
    )
    # The query is image 0, also where the collection has its file.
    numbers = np.zeros(len(lookup.pictures), int)
    shown = [image for image in ranked if not is_own(image)]
    numbers[shown] = range(1, len(shown) + 1)
    snapshot.warn_of_stale([records[image] for image in shown])

    outlines = occurrences.outlines(lookup.pictures, patterns, query, runner)
    found = findings(lookup.pictures, numbers.tolist(), patterns, outlines)
    entries = [snapshot.entry(records[image]) for image in shown]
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
