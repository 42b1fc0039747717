"""A search by example, from the query to the result."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..execution import Runner
from ..intake import image_info
from ..options.verified import VerifiedOptions
from ..reading import Source
from ..result import ImageInfo, Link, Pattern, Result
from ..verified.findings import findings
from ..verified.lookup import Lookup
from ..verified.pipeline import search_for
from ..verified.query import Query, read_query
from .catalogue import is_same_file
from .snapshot import Snapshot


def search(
    snapshot: Snapshot,
    source: Source,
    box: Sequence[float] | None,
    options: VerifiedOptions,
    runner: Runner,
) -> Result:
    assert snapshot.detail
    query = read_query(source, box, snapshot.detail)
    records, gallery = snapshot.gallery(runner)

    def is_own(image: int) -> bool:
        path = records[image].path
        same = path and source.path and is_same_file(source.path, path)
        return bool(same) and records[image].page == source.page and not records[image].outdated

    lookup = Lookup(gallery, query, search_for(options), runner)
    hits = [
        hit
        for hit in lookup.run()
        if not (is_own(hit.link.b) and query.is_itself(hit.link, gallery.views[hit.link.b]))
    ]
    groups = lookup.groups(hits)
    ranked = dict.fromkeys(member.image for group in groups for member in group.members[1:])
    # The query is image 0, also where the collection has its file.
    numbers = np.zeros(len(lookup.views), int)
    shown = [image for image in ranked if not is_own(image)]
    numbers[shown] = range(1, len(shown) + 1)
    snapshot.warn_of_stale([records[image] for image in shown])

    found = findings(lookup.views, numbers.tolist(), groups, lookup.outlines(groups))
    entries = [snapshot.entry(records[image]) for image in shown]
    return Result(
        images=(
            _info(source, query),
            *(image_info(entry, entry.view, 0, None) for entry in entries),
        ),
        patterns=tuple(_placed_pattern(pattern, query) for pattern in found.patterns),
        links=tuple(_placed_link(link, query) for link in found.links),
        options={
            "mirror": options.mirror,
            "negatives": options.negatives,
            "detail": snapshot.detail,
            "query": "image" if box is None else "box " + ",".join(f"{each:g}" for each in box),
        },
    )


def _info(source: Source, query: Query) -> ImageInfo:
    return image_info(source, replace(query.view, full_size=query.full_size), 0, None)


def _placed_pattern(pattern: Pattern, query: Query) -> Pattern:
    """With the query's side in pixels of its whole image, not of the part that was searched."""
    first, *others = pattern.instances
    first = replace(first, polygon=query.placed(first.polygon), points=query.placed(first.points))
    back = np.linalg.inv(query.to_full)
    maps = [np.asarray(each.transform) @ back for each in others]
    others = [
        replace(each, transform=matrix / (abs(matrix[2, 2]) or 1))
        for each, matrix in zip(others, maps, strict=True)
    ]
    return replace(pattern, instances=(first, *others))


def _placed_link(link: Link, query: Query) -> Link:
    assert link.pairs is not None
    share = math.prod(query.view.size) * np.linalg.det(query.to_full) / math.prod(query.full_size)
    return replace(
        link,
        covered=(link.covered[0] * min(1.0, float(share)), link.covered[1]),
        pairs=np.hstack([query.placed(link.pairs[:, :2]), link.pairs[:, 2:]]),
    )
