"""The branches of a ROOT tree as columns.

Parsing a NanoAOD's tree costs more than reading its events, so it is done once, and only an index of the baskets is
kept. What the index cannot serve is read through the tree, and the last few such trees stay open.
"""

import gc
import re
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import awkward
import uproot

from qtrigger.core.errors import InputError, reading
from qtrigger.core.parallel import core_count
from qtrigger.events.columns import Column, ColumnReader, Columns, Lists, listed
from qtrigger.events.formats.root_baskets import BasketIndex, index_baskets, read_branch
from qtrigger.events.formats.versions import FileVersion, file_version

_USUAL_TREES = ("Events", "Delphes")
_NUMBERS = re.compile(
    r"(std::vector<|ROOT::\S*RVec<)?(std::)?(bool|float|double|u?int\d+_t|Float16_t|Double32_t)(>|\[\])?"
)
_TEXT_OR_ARRAY = re.compile(r"string|char|\[\d+\]|std::array|vector<.*vector<", re.IGNORECASE)


@dataclass(frozen=True)
class _TreeSummary:
    """`names` are the branches of numbers, in the order of `baskets`. Those that are `unreadable` hold other things."""

    name: str
    count: int
    names: tuple[str, ...]
    baskets: BasketIndex
    unreadable: tuple[str, ...]


# Held to parse a tree and to change `_open_trees`. Each open tree has its own lock, since its file has one position.
_parsing = threading.Lock()
_open_trees: OrderedDict[tuple[FileVersion, str | None], tuple[Any, threading.Lock]] = OrderedDict()


def read_columns(path: Path, tree: str | None) -> Columns:
    # On a damaged file, uproot raises whatever its parser or a decompressor runs into.
    with reading(path, "ROOT", Exception), _parsing, _garbage_collector_paused():
        version = file_version(path)
        summary = _summary(version, tree)
    count = summary.count

    def select(names: Sequence[str]) -> ColumnReader:
        branches = [(name, summary.baskets.branch(summary.names.index(name))) for name in names]

        def read(start: int, stop: int) -> list[Column]:
            stop, columns = min(stop, count), []
            with reading(path, "ROOT", Exception), version.path.open("rb") as file:
                for name, baskets in branches:
                    column = read_branch(file, baskets, start, stop) if baskets else None
                    columns.append(_read_through_tree(version, tree, name, start, stop) if column is None else column)
            return columns

        return ColumnReader(count, read)

    return Columns(str(path), f"ROOT tree {summary.name}", summary.names, select, unreadable=summary.unreadable)


@contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    """Searching the many objects of a parse for garbage, again and again, takes a third of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@lru_cache(maxsize=4096)
def _summary(version: FileVersion, tree: str | None) -> _TreeSummary:
    events = _parse(version, tree)
    branches: dict[str, Any] = {}
    others = []
    for name, field in events.iteritems(recursive=True, full_paths=not isinstance(events, uproot.TTree)):
        # Of several branches with one name, uproot means the one at the top of the tree, or else the first.
        if _NUMBERS.fullmatch(field.typename) and (name not in branches or field.parent is events):
            branches[name] = field
        elif _TEXT_OR_ARRAY.search(field.typename):
            others.append(name)
    names, baskets = _shared(tuple(branches)), index_baskets(list(branches.values()))
    if baskets.complete:
        events.file.close()
    else:
        _keep_open(version, tree, events)
    return _TreeSummary(events.name, events.num_entries, names, baskets, _shared(tuple(others)))


@lru_cache(maxsize=32)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """One copy for all the files that have these names."""
    return tuple(map(sys.intern, names))


def _parse(version: FileVersion, tree: str | None) -> Any:
    file = uproot.open(version.path, array_cache=None, handler=uproot.MultithreadedFileSource, use_threads=False)
    if version.size_bytes < file.file.fEND:
        raise ValueError(f"it has {version.size_bytes:,} of its {file.file.fEND:,} bytes")
    kinds = file.classnames(cycle=False)
    trees = [key for key, kind in kinds.items() if kind in ("TTree", "TNtuple", "TNtupleD") or "RNTuple" in kind]
    chosen = [tree] if tree else [usual for usual in _USUAL_TREES if usual in trees][:1] or trees
    if len(chosen) != 1 or chosen[0] not in trees:
        found = f"the trees {listed(trees)}. Name the events, as in {version.path}:{trees[0]}" if trees else "no tree"
        raise InputError(f"{version.path}: holds {found}.")
    return file[chosen[0]]


def _keep_open(version: FileVersion, tree: str | None, events: Any) -> None:
    _open_trees[version, tree] = events, threading.Lock()
    if len(_open_trees) > core_count() + 1:
        _open_trees.popitem(last=False)


def _read_through_tree(version: FileVersion, tree: str | None, name: str, start: int, stop: int) -> Column:
    with _parsing:
        if (version, tree) not in _open_trees:
            with _garbage_collector_paused():
                _keep_open(version, tree, _parse(version, tree))
        _open_trees.move_to_end((version, tree))
        events, lock = _open_trees[version, tree]
    with lock:
        array = events[name].array(entry_start=start, entry_stop=stop)
    if array.ndim == 1:
        return awkward.to_numpy(array)
    return Lists(awkward.to_numpy(awkward.num(array)), awkward.to_numpy(awkward.flatten(array)))
