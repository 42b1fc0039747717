"""The proposer for smooth pictures, such as blots. See cpp/proposals/signatures.h."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from .. import neighbours
from .._core import verified as _core
from .._util.arrays import Bytes, Floats, Ints
from ..features.pictures import Picture
from ..runtime import Runner
from .index import shard_of
from .proposing import Proposed, Search, nothing_from
from .records import INVERTED, MIRRORED, Proposals

_NEIGHBOURS = 3  # of each window
_GUESSES = 10  # for each picture,
_PER_PARTNER = 2  # of which this many are of one other
_WIDTH = 0.5  # power: a window of four times the width may be twice as far from its match
_BLOCK = 64  # pictures that are searched for at once


class _Signed(NamedTuple):
    descriptors: Bytes
    frames: Floats  # (n, 6): the middle, half the width and half the height, each as x and y
    queries: Ints


@dataclass
class SignatureProposer:
    pictures: Sequence[Picture]
    search: Search
    runner: Runner
    name: str = "signatures"

    def propose(self, queries: Sequence[int], targets: Sequence[int]) -> Iterator[Proposed]:
        asking, listed = (
            [n for n in each if self.pictures[n].smooth] for each in (queries, targets)
        )
        asking = asking if listed else []
        yield from nothing_from(queries, asking)
        if not asking:
            return
        both = sorted({*asking, *listed})
        made = self.runner.map("Signing", _sign, [self.pictures[n] for n in both], len(both))
        signed = dict(zip(both, made, strict=True))
        arrays, local = [signed[n].descriptors for n in listed], self.runner.local
        shard = shard_of(arrays, listed, local)
        size = min(_BLOCK, -(-len(asking) // local.threads))
        blocks = [asking[start : start + size] for start in range(0, len(asking), size)]
        for found in local.map(
            "Searching", partial(self._block, shard, signed), blocks, len(blocks)
        ):
            yield from found

    def _block(
        self, shard: neighbours.Shard, signed: dict[int, _Signed], block: Sequence[int]
    ) -> list[Proposed]:
        # Each is a way to lay one strip on another: along, across, and in its tones.
        negatives = any(variant & INVERTED for variant in self.search.variants)
        signs = np.array(list(product((1, -1), (1, -1), (1, -1) if negatives else (1,))))
        forms = [
            np.vstack([_flipped(signed[n].descriptors[signed[n].queries], *each) for each in signs])
            for n in block
        ]
        near, start, found = shard.search(forms, block, _NEIGHBOURS), 0, []
        for number, own in zip(block, forms, strict=True):
            rows = slice(start, start := start + len(own))
            answer = neighbours.Neighbours(
                near.image[rows], near.feature[rows], near.distance[rows]
            )
            found.append((number, self._best(signed[number], signed, signs, answer)))
        return found

    def _best(
        self,
        own: _Signed,
        signed: dict[int, _Signed],
        signs: np.ndarray,
        near: neighbours.Neighbours,
    ) -> Proposals:
        frames = np.tile(own.frames[own.queries], (len(signs), 1))
        widths = np.hypot(frames[:, 2], frames[:, 3])
        cost = np.where(near.image < 0, np.inf, near.distance / widths[:, None] ** _WIDTH)
        rows: list[tuple[object, ...]] = []
        taken: dict[int, list[tuple[int, int]]] = {}
        for flat in np.argsort(cost, axis=None, kind="stable")[: 20 * _GUESSES].tolist():
            row, rank = divmod(flat, _NEIGHBOURS)
            other, way = int(near.image[row, rank]), row // len(own.queries)
            if other < 0 or len(rows) == _GUESSES:
                break
            if len(known := taken.setdefault(other, [])) == _PER_PARTNER:
                continue
            here, there = (
                frames[row].reshape(3, 2),
                signed[other].frames[near.feature[row, rank]].reshape(3, 2),
            )
            linear = (there[1:].T * signs[way, :2]) @ np.linalg.inv(here[1:].T)
            variant = MIRRORED * (np.linalg.det(linear) < 0) | INVERTED * (signs[way, 2] < 0)
            if variant in self.search.variants:
                known.append((way, row))
                anchor = tuple(here[0]), tuple(there[0])
                rows.append((other, variant, 0, 0, 1, anchor, tuple(linear.ravel()), widths[row]))
        return np.array(rows, _core.PROPOSAL)


def _sign(picture: Picture) -> _Signed:
    assert picture.pixels
    return _Signed(*_core.sign(picture.pixels()))


def _flipped(descriptors: Bytes, along: int, across: int, tones: int) -> Bytes:
    cells = descriptors.reshape(len(descriptors), _core.SIGNATURE_ROWS, 128 // _core.SIGNATURE_ROWS)
    flipped = cells[:, ::across, ::along].reshape(-1, 128)
    return flipped if tones > 0 else 255 - flipped + np.uint8(1)
