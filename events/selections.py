"""Some of a file's rows, which every reader then sees as if they were the whole file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.columns import Column, ColumnReader, Columns, Lists, joined


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """`rows` are rising numbers among the file's `total`, and have that `label`."""

    rows: np.ndarray
    total: int
    label: int

    def of_reader(self, reader: ColumnReader) -> ColumnReader:
        def read(start: int, stop: int) -> list[Column]:
            rows = self.rows[start:stop]
            if not len(rows):
                return reader.read(0, 0)
            # One of the file's chunks at a time, however rare the rows are.
            pieces = np.split(rows, np.flatnonzero(np.diff(rows // reader.chunk_events)) + 1)
            parts = [
                [_taken(column, piece - piece[0]) for column in reader.read(int(piece[0]), int(piece[-1]) + 1)]
                for piece in pieces
            ]
            return list(map(joined, zip(*parts, strict=True)))

        return ColumnReader(len(self.rows), read, reader.chunk_events)

    def of_rows(self, read: Callable[[int, int], np.ndarray], chunk_events: int) -> Callable[[int, int], np.ndarray]:
        reader = self.of_reader(ColumnReader(self.total, lambda start, stop: [read(start, stop)], chunk_events))
        return lambda start, stop: np.asarray(reader.read(start, stop)[0])

    def of_columns(self, table: Columns) -> Columns:
        def select(names: Sequence[str]) -> ColumnReader:
            reader = table.select(names)
            if reader.count != self.total:
                raise InputError(f"{table.origin}: {names[0]} has {reader.count:,} values for {self.total:,} events.")
            return self.of_reader(reader)

        return replace(table, origin=self.name(table.origin), select=select)

    def name(self, origin: str) -> str:
        return f"{origin} (label {self.label})"


def _taken(column: Column, rows: np.ndarray) -> Column:
    if not isinstance(column, Lists):
        return column[rows]
    kept = np.zeros(len(column.counts), bool)
    kept[rows] = True
    return Lists(column.counts[rows], column.values[np.repeat(kept, column.counts)])
