"""Reads the branches of a ROOT tree without the tree, from an index of their baskets.

A basket is the compressed block that holds some consecutive events of one branch. A parsed NanoAOD tree takes tens of
megabytes, and its index takes about four bytes a basket.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
import uproot
from uproot.interpretation.numerical import Numerical
from uproot.models.TBasket import Model_TBasket
from uproot.source.chunk import Chunk
from uproot.source.cursor import Cursor

from qtrigger.events.columns import Column, Lists, joined

# uproot's basket insists on a branch as its parent, but needs nothing from it.
_ANY_BRANCH = uproot.TBranch()


@dataclass(frozen=True)
class BranchBaskets:
    """Basket i starts at byte `positions[i]` and holds the events from `edges[i]` up to `edges[i + 1]`."""

    interpretation: Any
    edges: np.ndarray
    positions: np.ndarray


@dataclass(frozen=True)
class BasketIndex:
    """The baskets of many branches, packed into a few arrays.

    Branches mostly share their interpretation and their edges, so each distinct pair is kept once, in `layouts`.
    Branch i has layout `layout_numbers[i]`, or -1 if it is not indexed. Its positions start at `positions[starts[i]]`.
    """

    layouts: tuple[tuple[Any, np.ndarray], ...]
    layout_numbers: np.ndarray
    starts: np.ndarray
    positions: np.ndarray

    @property
    def complete(self) -> bool:
        return bool((self.layout_numbers >= 0).all())

    def branch(self, number: int) -> BranchBaskets | None:
        if self.layout_numbers[number] < 0:
            return None
        interpretation, edges = self.layouts[self.layout_numbers[number]]
        return BranchBaskets(interpretation, edges, self.positions[self.starts[number] : self.starts[number + 1]])


def index_baskets(branches: Sequence[Any]) -> BasketIndex:
    layouts: list[tuple[Any, np.ndarray]] = []
    known: dict[tuple[str, bytes], int] = {}
    numbers, starts, positions = [], [0], [np.empty(0, np.int64)]
    for branch in branches:
        edges = _basket_edges(branch)
        if edges is None:
            numbers.append(-1)
            starts.append(starts[-1])
            continue
        key = branch.interpretation.cache_key, edges.tobytes()
        if key not in known:
            known[key] = len(layouts)
            layouts.append((branch.interpretation, edges))
        numbers.append(known[key])
        starts.append(starts[-1] + len(edges) - 1)
        positions.append(branch.member("fBasketSeek")[: len(edges) - 1])
    packed = np.concatenate(positions)
    packed = packed.astype(np.min_scalar_type(packed.max(initial=0)))
    return BasketIndex(tuple(layouts), np.array(numbers, np.int32), np.array(starts, np.int32), packed)


def _basket_edges(branch: Any) -> np.ndarray | None:
    """None for a field of an RNTuple, a branch of C++ objects, and one whose last events are embedded in the tree."""
    if not isinstance(branch, uproot.TBranch) or not isinstance(_numbers_of(branch.interpretation), Numerical):
        return None
    written = np.count_nonzero(branch.member("fBasketSeek")[: branch.member("fWriteBasket")])
    edges = branch.member("fBasketEntry")[: written + 1].astype(np.int64)
    return edges if len(edges) > written and edges[0] == 0 and edges[-1] == branch.num_entries else None


def _numbers_of(interpretation: Any) -> Any:
    return interpretation.content if isinstance(interpretation, uproot.AsJagged) else interpretation


def read_branch(file: BinaryIO, branch: BranchBaskets, start: int, stop: int) -> Column | None:
    """Some events of a branch. None if its baskets leave the lengths of their lists to another branch."""
    has_lists = isinstance(branch.interpretation, uproot.AsJagged)
    dtype = _numbers_of(branch.interpretation).to_dtype
    if start >= stop:
        return Lists(np.empty(0, np.int64), np.empty(0, dtype)) if has_lists else np.empty(0, dtype)
    if stop > branch.edges[-1]:
        raise ValueError(f"a branch has only {branch.edges[-1]:,} of the tree's events")
    parts: list[Column] = []
    for number in range(bisect_right(branch.edges, start) - 1, bisect_left(branch.edges, stop)):
        first, end = branch.edges[number : number + 2]
        basket = _basket(file, int(branch.positions[number]))
        if has_lists and basket.byte_offsets is None:
            return None
        found = branch.interpretation.basket_array(basket.data, basket.byte_offsets, basket, None, {}, 0, None, {})
        if len(found) != end - first:
            raise ValueError(f"a basket has {len(found):,} events in place of {end - first:,}")
        low, high = max(start - first, 0), min(stop, end) - first
        if has_lists:
            offsets = found.offsets[low : high + 1].astype(np.int64)
            parts.append(Lists(np.diff(offsets), found.content[offsets[0] : offsets[-1]].astype(dtype)))
        else:
            parts.append(found[low:high].astype(dtype))
    return joined(parts)


def _basket(file: BinaryIO, position: int) -> Any:
    # A basket's first four bytes are its size.
    file.seek(position)
    size = int.from_bytes(file.read(4), "big")
    file.seek(position)
    stored = np.frombuffer(file.read(size), np.uint8)
    if not size or len(stored) < size:
        raise ValueError(f"there is no whole basket at byte {position:,}")
    # uproot uses the source only to name the file in its errors.
    source = SimpleNamespace(file_path=file.name)
    return Model_TBasket.read(Chunk.wrap(source, stored), Cursor(0), {}, None, None, _ANY_BRANCH)
