"""A search by example, from the query to the result."""

from collections.abc import Sequence
from itertools import filterfalse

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
from .catalogue import Record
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
    records, gallery = snapshot.gallery(runner)  # the record of each picture

    def is_own(record: Record) -> bool:
        return record.is_of(source) and not record.outdated

    def is_itself(link: Link) -> bool:
        return is_own(records[link.b]) and query.is_itself(link, gallery.pictures[link.b])

    lookup = Lookup(gallery, query, Search.of(options), runner, is_itself)
    patterns = occurrences.from_query(lookup.run(), lookup.copies_of)
    ranked = dict.fromkeys(
        records[instance.picture] for pattern in patterns for instance in pattern.instances[1:]
    )
    # The query is image 0, also where the collection has its file.
    shown = {record: n for n, record in enumerate(filterfalse(is_own, ranked), 1)}
    numbers = [*(shown.get(record, 0) for record in records), 0]
    snapshot.warn_of_stale(list(shown))

    outlines = occurrences.outlines(lookup.pictures, patterns, query, runner)
    found = findings(lookup.pictures, numbers, patterns, outlines)
    entries = [snapshot.entry(record) for record in shown]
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
