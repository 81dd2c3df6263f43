"""Named columns of a file, whatever its kind: a ROOT tree, Parquet, a text table or the arrays of an HDF5 file."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError, reading
from qtrigger.core.numerals import simplified

CHUNK_EVENTS = 1 << 16
WEIGHT_NAMES = ("genWeight", "Event.Weight", "weight", "weights", "event_weight")
SYNTHETIC_TITLE = "# Synthetic events written by qtrigger\n"
PILEUP_NAMES = ("Pileup_nTrueInt", "PV_npvsGood", "PV_npvs", "Vertex_size", "pileup", "npv", "npu")


@dataclass(frozen=True)
class Lists:
    """A column with `counts[i]` of the `values` in event i."""

    counts: np.ndarray
    values: np.ndarray

    @property
    def events(self) -> np.ndarray:
        """The event of each value."""
        return np.repeat(np.arange(len(self.counts)), self.counts)


Column = np.ndarray | Lists


@dataclass(frozen=True)
class ColumnReader:
    """`read(start, stop)` gives some events of the chosen columns, in the order that they were asked for."""

    count: int
    read: Callable[[int, int], list[Column]]
    chunk_events: int = CHUNK_EVENTS


@dataclass(frozen=True)
class Columns:
    """`named` is false for a table with no header, whose columns are called by their numbers from 0."""

    origin: str
    kind: str
    names: tuple[str, ...]
    select: Callable[[Sequence[str]], ColumnReader]
    named: bool = True
    synthetic: bool = False

    def find(self, *candidates: str) -> str | None:
        """The column of the first candidate that is there. Case and punctuation count only to settle a tie."""
        for candidate in candidates:
            found = [name for name in self.names if name == candidate]
            found = found or [name for name in self.names if simplified(name) == simplified(candidate)]
            if len(found) > 1:
                raise InputError(f"{self.origin}: {candidate} could be any of the columns {listed(found)}.")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        near = difflib.get_close_matches(name, self.names, n=3)
        hint = f"The nearest are {listed(near)}" if near else f"It has {listed(self.names) or 'none'}"
        raise InputError(f"{self.origin}: has no column of numbers called {name}. {hint}.")


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def one_value(column: Column) -> np.ndarray:
    """A value for each event. Of a list it is the highest, and NaN if the list is empty."""
    if not isinstance(column, Lists):
        return column
    highest = np.full(len(column.counts), np.nan)
    np.fmax.at(highest, column.events, column.values)
    return highest


def memory_columns(origin: str, kind: str, arrays: Mapping[str, np.ndarray]) -> Columns:
    return Columns(origin, kind, tuple(arrays), lambda names: _held([arrays[name] for name in names]))


def _held(arrays: Sequence[np.ndarray]) -> ColumnReader:
    return ColumnReader(len(arrays[0]), lambda start, stop: [array[start:stop] for array in arrays])


def text_columns(path: Path) -> Columns:
    from qtrigger.events.formats.text import open_table

    table = open_table(path)
    names = tuple(table.title(column) if table.header else str(at) for at, column in enumerate(table.numeric))
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{path}: has more than one column called {listed(twice)}.")

    def select(chosen: Sequence[str]) -> ColumnReader:
        return _held(list(table.numbers([table.numeric[names.index(name)] for name in chosen]).T))

    return Columns(str(path), "text table", names, select, bool(table.header), is_synthetic_table(path))


def is_synthetic_table(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SYNTHETIC_TITLE)) == SYNTHETIC_TITLE.encode()


def parquet_columns(path: Path) -> Columns:
    """A field of a record is called record.field, whether the records are in a list or the lists in a record."""
    import pyarrow
    from pyarrow import compute, parquet, types

    def is_list(kind: Any) -> bool:
        return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)

    def leaves(kind: Any, keys: tuple[str, ...], depth: int = 0) -> list[tuple[str, ...]]:
        if types.is_struct(kind):
            return [leaf for field in kind for leaf in leaves(field.type, (*keys, field.name), depth)]
        if is_list(kind):
            return [] if depth else leaves(kind.value_type, keys, 1)
        return [keys] if types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind) else []

    def column(batch: Any, keys: tuple[str, ...]) -> Column:
        array, counts, rest = batch[keys[0]].combine_chunks(), None, list(keys[1:])
        while rest or is_list(array.type):
            if is_list(array.type):
                counts, array = compute.list_value_length(array).fill_null(0).to_numpy(), array.flatten()
            else:
                array = compute.struct_field(array, [rest.pop(0)])
        values = (array.cast(pyarrow.float64(), safe=False) if array.null_count else array).to_numpy(False)
        return values if counts is None else Lists(counts, values)

    absolute = path.absolute()
    with reading(path, "Parquet", pyarrow.ArrowException), parquet.ParquetFile(absolute) as file:
        found = (leaf for field in file.schema_arrow for leaf in leaves(field.type, (field.name,)))
        paths = {".".join(keys): keys for keys in found if not keys[0].startswith("__index_level")}
        edges = np.cumsum([0] + [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)])

    def select(names: Sequence[str]) -> ColumnReader:
        def read(start: int, stop: int) -> list[Column]:
            groups = range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, stop, "left"))
            tops, at, parts = list(dict.fromkeys(paths[name][0] for name in names)), int(edges[groups[0]]), []
            with reading(path, "Parquet", pyarrow.ArrowException), parquet.ParquetFile(absolute) as file:
                for batch in file.iter_batches(row_groups=groups, columns=tops, use_threads=False):
                    if at + len(batch) > start:
                        parts.append(batch.slice(max(start - at, 0), stop - max(start, at)))
                    at += len(batch)
                    if at >= stop:
                        break
                return [column(pyarrow.Table.from_batches(parts), paths[name]) for name in names]

        # A row group can only be read from its start, so a chunk is a whole one where memory allows.
        group = int(min(np.diff(edges).max(initial=1), max((1 << 24) // max(len(names), 64), CHUNK_EVENTS)))
        return ColumnReader(int(edges[-1]), read, group * max(CHUNK_EVENTS // group, 1))

    return Columns(str(path), "Parquet", tuple(paths), select)


def table_columns(path: Path) -> Columns:
    """Of a Parquet file or a text table."""
    with reading(path, "a table"), path.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1" or path.suffix.lower() == ".parquet"
    return parquet_columns(path) if is_parquet else text_columns(path)


def load(columns: Columns, names: Sequence[str]) -> np.ndarray:
    """Whole columns of one value an event, as (events, columns) float64."""
    reader = columns.select(names)
    if not reader.count:
        raise InputError(f"{columns.origin}: holds no events.")
    table = np.empty((reader.count, len(names)))
    for start in range(0, reader.count, reader.chunk_events):
        stop = min(start + reader.chunk_events, reader.count)
        table[start:stop] = side_by_side(columns, names, reader.read(start, stop))
    return table


def side_by_side(columns: Columns, names: Sequence[str], found: Sequence[Any]) -> np.ndarray:
    for name, column in zip(names, found, strict=True):
        if isinstance(column, Lists):
            raise InputError(f"{columns.origin}: {name} holds a list in each event, where one number is needed.")
    return np.column_stack(found).astype(np.float64, copy=False)
