"""Parquet files. A field of a record is the column record.field, for a list of records and for a record of lists."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import compute, parquet, types

from qtrigger.core.errors import reading
from qtrigger.events.columns import CHUNK_EVENTS, Column, ColumnReader, Columns, Lists


def read_columns(path: Path, tree: str | None) -> Columns:
    absolute = path.absolute()
    with reading(path, "Parquet", pyarrow.ArrowException), parquet.ParquetFile(absolute) as file:
        found = (leaf for field in file.schema_arrow for leaf in _leaves(field.type, (field.name,)))
        paths = {".".join(keys): keys for keys in found if not keys[0].startswith("__index_level")}
        edges = np.cumsum([0] + [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)])

    def select(names: Sequence[str]) -> ColumnReader:
        def read(start: int, stop: int) -> list[Column]:
            groups = range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, stop, "left"))
            fields, at, parts = list(dict.fromkeys(paths[name][0] for name in names)), int(edges[groups[0]]), []
            with reading(path, "Parquet", pyarrow.ArrowException), parquet.ParquetFile(absolute) as file:
                for batch in file.iter_batches(row_groups=groups, columns=fields, use_threads=False):
                    if at + len(batch) > start:
                        parts.append(batch.slice(max(start - at, 0), stop - max(start, at)))
                    at += len(batch)
                    if at >= stop:
                        break
                return [_column(pyarrow.Table.from_batches(parts), paths[name]) for name in names]

        # A row group can only be read from its start, so a chunk is a whole one where memory allows.
        group = int(min(np.diff(edges).max(initial=1), max((1 << 24) // max(len(names), 64), CHUNK_EVENTS)))
        return ColumnReader(int(edges[-1]), read, group * max(CHUNK_EVENTS // group, 1))

    return Columns(str(path), "Parquet", tuple(paths), select)


def _is_list(kind: pyarrow.DataType) -> bool:
    return types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)


def _leaves(kind: pyarrow.DataType, keys: tuple[str, ...], in_list: bool = False) -> Iterator[tuple[str, ...]]:
    """The field names that lead to each column of numbers. Lists of lists are left out."""
    if types.is_struct(kind):
        for field in kind:
            yield from _leaves(field.type, (*keys, field.name), in_list)
    elif _is_list(kind) and not in_list:
        yield from _leaves(kind.value_type, keys, in_list=True)
    elif types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind):
        yield keys


def _column(table: pyarrow.Table, keys: tuple[str, ...]) -> Column:
    array, counts, rest = table[keys[0]].combine_chunks(), None, list(keys[1:])
    while rest or _is_list(array.type):
        if _is_list(array.type):
            counts, array = compute.list_value_length(array).fill_null(0).to_numpy(), array.flatten()
        else:
            array = compute.struct_field(array, [rest.pop(0)])
    values = (array.cast(pyarrow.float64(), safe=False) if array.null_count else array).to_numpy(False)
    return values if counts is None else Lists(counts, values)
