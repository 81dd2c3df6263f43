"""The branches of a ROOT tree as columns."""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import awkward
import uproot

from qtrigger.core.errors import InputError, reading
from qtrigger.core.parallel import core_count
from qtrigger.events.columns import Column, ColumnReader, Columns, Lists, listed

_USUAL_TREES = ("Events", "Delphes")
_NUMBERS = re.compile(
    r"(std::vector<|ROOT::\S*RVec<)?(std::)?(bool|float|double|u?int\d+_t|Float16_t|Double32_t)(>|\[\])?"
)


def read_columns(path: Path, tree: str | None) -> Columns:
    # On a damaged file, uproot raises whatever its parser or a decompressor runs into.
    with reading(path, "ROOT", Exception):
        key = path.absolute(), path.stat().st_mtime_ns, tree
        found = _tree(*key, threading.get_ident())
        fields = found.iteritems(recursive=True, full_paths=not isinstance(found, uproot.TTree))
        names, count = tuple(name for name, field in fields if _NUMBERS.fullmatch(field.typename)), found.num_entries

    def select(chosen: Sequence[str]) -> ColumnReader:
        def read(start: int, stop: int) -> list[Column]:
            with reading(path, "ROOT", Exception):
                events = _tree(*key, threading.get_ident())
                return [_column(events[name].array(entry_start=start, entry_stop=stop)) for name in chosen]

        return ColumnReader(count, read)

    return Columns(str(path), f"ROOT tree {found.name}", tuple(dict.fromkeys(names)), select)


@lru_cache(maxsize=core_count() + 1)
def _tree(path: Path, changed_ns: int, name: str | None, thread: int) -> Any:
    """Cached, since a NanoAOD takes long to parse. Each thread has its own, since an open file has one position."""
    file = uproot.open(path, array_cache=None, handler=uproot.MultithreadedFileSource, use_threads=False)
    if path.stat().st_size < file.file.fEND:
        raise ValueError(f"it has {path.stat().st_size:,} of its {file.file.fEND:,} bytes")
    kinds = file.classnames(cycle=False)
    trees = [key for key, kind in kinds.items() if kind in ("TTree", "TNtuple", "TNtupleD") or "RNTuple" in kind]
    chosen = [name] if name else [usual for usual in _USUAL_TREES if usual in trees][:1] or trees
    if len(chosen) != 1 or chosen[0] not in trees:
        found = f"the trees {listed(trees)}. Name the events, as in {path}:{trees[0]}" if trees else "no tree"
        raise InputError(f"{path}: holds {found}.")
    return file[chosen[0]]


def _column(array: Any) -> Column:
    if array.ndim == 1:
        return awkward.to_numpy(array)
    return Lists(awkward.to_numpy(awkward.num(array)), awkward.to_numpy(awkward.flatten(array)))
