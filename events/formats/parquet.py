"""Parquet files. A field of a record is the column record.field, for a list of records and for a record of lists."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import compute, types

from qtrigger.core.errors import reading
from qtrigger.events.columns import Column, ColumnReader, Columns, Lists, joined
from qtrigger.events.formats.parquet_batches import BATCH_EVENTS, footer, read_batches
from qtrigger.events.formats.versions import FileVersion, file_version

# A column in which every value is missing has the null type.
_NUMBER_KINDS = (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal, types.is_null)


@dataclass(frozen=True)
class _StoredColumn:
    """`fields` lead to a column through Arrow's records, and `path` is Parquet's name for it."""

    fields: tuple[str, ...]
    path: str


def read_columns(path: Path, tree: str | None) -> Columns:
    with reading(path, "Parquet", pyarrow.ArrowException):
        version = file_version(path)
        metadata, all_names = footer(version), tuple(_stored_columns(version))
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    edges = tuple(accumulate(sizes, initial=0))
    # Chunks of whole row groups are decoded independently, which is quickest.
    largest = max([1, *sizes])
    chunk_events = largest * max(BATCH_EVENTS // largest, 1) if largest <= 2 * BATCH_EVENTS else BATCH_EVENTS

    def select(names: Sequence[str]) -> ColumnReader:
        with reading(path, "Parquet", pyarrow.ArrowException):
            stored = _stored_columns(version)
        chosen = [stored[name] for name in names]
        paths = tuple(sorted({column.path for column in chosen}))

        def read(start: int, stop: int) -> list[Column]:
            stop = min(stop, edges[-1])
            with reading(path, "Parquet", pyarrow.ArrowException):
                if start < stop and paths:
                    batches = read_batches(version, paths, edges, start, stop)
                else:
                    batches = [pyarrow.RecordBatch.from_pylist([], footer(version).schema.to_arrow_schema())]
                return _sharing_counts([joined([_column(batch, each.fields) for batch in batches]) for each in chosen])

        return ColumnReader(edges[-1], read, chunk_events)

    fields = metadata.schema.to_arrow_schema()
    readable = {column.fields[0] for column in _stored_columns(version).values()}
    others = tuple(name for name in fields.names if name not in readable and not name.startswith("__index_level"))
    return Columns(str(path), "Parquet", all_names, select, unreadable=others)


@lru_cache(maxsize=32)
def _stored_columns(version: FileVersion) -> dict[str, _StoredColumn]:
    schema = footer(version).schema
    leaves = (leaf for field in schema.to_arrow_schema() for leaf in _leaves(field.type, (field.name,)))
    return {
        sys.intern(".".join(fields)): _StoredColumn(fields, schema.column(number).path)
        for number, fields in enumerate(leaves)
        if fields and not fields[0].startswith("__index_level")
    }


def _leaves(kind: pyarrow.DataType, fields: tuple[str, ...], in_list: bool = False) -> Iterator[tuple[str, ...] | None]:
    """For each column that Parquet stores, the fields that lead to it. None unless it has numbers or lists of them."""
    if types.is_struct(kind):
        for field in kind:
            yield from _leaves(field.type, (*fields, field.name), in_list)
    elif types.is_list(kind) and not in_list:
        yield from _leaves(kind.value_type, fields, in_list=True)
    elif any(is_kind(kind) for is_kind in _NUMBER_KINDS):
        yield fields
    else:
        yield from [None] * _leaf_count(kind)


def _leaf_count(kind: pyarrow.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(number).type) for number in range(kind.num_fields)) or 1


def _column(batch: pyarrow.RecordBatch, fields: tuple[str, ...]) -> Column:
    array, counts, rest = batch.column(fields[0]), None, list(fields[1:])
    while rest or types.is_list(array.type):
        if types.is_list(array.type):
            offsets = array.offsets.to_numpy()
            counts, array = np.subtract(offsets[1:], offsets[:-1], dtype=np.int64), array.flatten()
        else:
            array = compute.struct_field(array, [rest.pop(0)])
    return _numbers(array) if counts is None else Lists(counts, _numbers(array))


def _numbers(array: pyarrow.Array) -> np.ndarray:
    """A view of Arrow's memory where that can be. Missing values become NaN."""
    if array.null_count or types.is_decimal(array.type):
        return array.cast(pyarrow.float64(), safe=False).to_numpy(zero_copy_only=False)
    if types.is_boolean(array.type) and len(array):
        # Several times quicker than Arrow's own conversion, which goes bit by bit.
        skipped_bytes, skipped_bits = divmod(array.offset, 8)
        packed = np.frombuffer(array.buffers()[1], np.uint8)[skipped_bytes:]
        return np.unpackbits(packed, count=skipped_bits + len(array), bitorder="little")[skipped_bits:].view(bool)
    return array.to_numpy(zero_copy_only=False)


def _sharing_counts(columns: list[Column]) -> list[Column]:
    """Neighbouring lists of the same lengths get one array of counts."""
    for at in range(1, len(columns)):
        before, column = columns[at - 1], columns[at]
        if isinstance(before, Lists) and isinstance(column, Lists) and np.array_equal(before.counts, column.counts):
            columns[at] = Lists(before.counts, column.values)
    return columns
