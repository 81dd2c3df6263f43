"""Any rows of a Parquet file as Arrow batches, in linear time and bounded memory.

A row group can only be decoded from its start. So a group that is read in parts keeps its decoder between reads, with
the last few batches, for the threads that come late. The decoders live in this module, and each process has its own.
"""

import threading
from bisect import bisect_left, bisect_right
from collections import OrderedDict, deque
from collections.abc import Generator, Sequence
from functools import lru_cache

import pyarrow
from pyarrow import parquet

from qtrigger.core.parallel import core_count
from qtrigger.events.formats.versions import FileVersion

BATCH_EVENTS = 1 << 15
# Without a buffer, pyarrow loads all of a column's compressed bytes in the row group at once.
_BUFFER_BYTES = 1 << 16
# Limits on the row groups that were left half read.
_MOST_STREAMS = 64
_MOST_BYTES_A_CORE = 1 << 27


@lru_cache(maxsize=32)
def footer(version: FileVersion) -> parquet.FileMetaData:
    """The file's metadata, without the Arrow types that its writer noted, so that columns have Parquet's own types.

    Those notes make a column an extension type if awkward happens to be imported, and pyarrow cannot read one field
    of such a column. It has no option to ignore them, so their key is renamed in a copy of the footer.
    """
    copy = pyarrow.BufferOutputStream()
    parquet.read_metadata(version.path).write_metadata_file(copy)
    return parquet.read_metadata(
        pyarrow.py_buffer(copy.getvalue().to_pybytes().replace(b"ARROW:schema", b"ARROW:unused"))
    )


def read_batches(
    version: FileVersion, columns: tuple[str, ...], edges: Sequence[int], start: int, stop: int
) -> list[pyarrow.RecordBatch]:
    """Rows `start` to `stop` of the columns with those Parquet paths. Row group i starts at row `edges[i]`."""
    groups = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
    whole = [group for group in groups if start <= edges[group] and edges[group + 1] <= stop]

    def part_of(group: int) -> list[pyarrow.RecordBatch]:
        first, end = edges[group], edges[group + 1]
        return _read_part((version, columns, group), end - first, max(start - first, 0), min(stop, end) - first)

    if not whole:
        return [batch for group in groups for batch in part_of(group)]
    before = part_of(groups[0]) if groups[0] < whole[0] else []
    after = part_of(groups[-1]) if groups[-1] > whole[-1] else []
    return [*before, *_decode(version, columns, whole, stop - start, use_threads=False), *after]


def _decode(
    version: FileVersion, columns: tuple[str, ...], groups: list[int], batch_events: int, use_threads: bool
) -> Generator[pyarrow.RecordBatch, None, None]:
    with parquet.ParquetFile(
        version.path, metadata=footer(version), buffer_size=_BUFFER_BYTES, pre_buffer=False
    ) as file:
        yield from file.iter_batches(batch_events, groups, columns, use_threads=use_threads)


_StreamKey = tuple[FileVersion, tuple[str, ...], int]


class _RowGroupStream:
    """The decoder of some columns of one row group. `recent` holds its last batches, each with its first row."""

    def __init__(self, key: _StreamKey) -> None:
        self.key = key
        self.lock = threading.Lock()
        self._rewind()

    def _rewind(self) -> None:
        version, columns, group = self.key
        # Other threads wait for this decoder, so it spreads its columns over their cores.
        self.batches = _decode(version, columns, [group], BATCH_EVENTS, use_threads=True)
        self.recent: deque[tuple[int, pyarrow.RecordBatch]] = deque()
        self.rows_decoded = self.rows_given = self.longest_read = self.size_bytes = 0

    def read(self, start: int, stop: int) -> list[pyarrow.RecordBatch]:
        with self.lock:
            if self.recent and start < self.recent[0][0]:
                self._rewind()
            try:
                self._decode_until(start, stop)
            except BaseException:
                # A decoder that has failed gives no more batches, and the next reader should see the same error.
                self._rewind()
                raise
            self.rows_given += stop - start
            return [
                batch.slice(max(start - first, 0), stop - max(start, first))
                for first, batch in self.recent
                if first < stop and start < first + len(batch)
            ]

    def _decode_until(self, start: int, stop: int) -> None:
        # Each other core may still ask for one earlier chunk.
        self.longest_read = max(self.longest_read, stop - start, BATCH_EVENTS)
        keep_from = start - core_count() * self.longest_read
        while self.rows_decoded < stop:
            while self.recent and self.recent[0][0] + len(self.recent[0][1]) <= keep_from:
                self.size_bytes -= self.recent.popleft()[1].get_total_buffer_size()
            batch = next(self.batches, None)
            if batch is None:
                raise ValueError(f"a row group ends early, after {self.rows_decoded:,} rows")
            self.recent.append((self.rows_decoded, batch))
            self.rows_decoded += len(batch)
            self.size_bytes += batch.get_total_buffer_size()


_streams: OrderedDict[_StreamKey, _RowGroupStream] = OrderedDict()
_streams_lock = threading.Lock()


def _read_part(key: _StreamKey, rows: int, start: int, stop: int) -> list[pyarrow.RecordBatch]:
    """Part of a row group of `rows` rows. Its stream is dropped once it has given them all."""
    with _streams_lock:
        stream = _streams[key] = _streams.get(key) or _RowGroupStream(key)
        _streams.move_to_end(key)
        while _too_many_streams():
            _streams.popitem(last=False)
    batches = stream.read(start, stop)
    with _streams_lock:
        if stream.rows_given >= rows and _streams.get(key) is stream:
            del _streams[key]
    return batches


def _too_many_streams() -> bool:
    # The largest is not counted, so that a read of very many columns keeps its stream.
    sizes = sorted(stream.size_bytes for stream in _streams.values())
    return len(sizes) > _MOST_STREAMS or sum(sizes[:-1]) > _MOST_BYTES_A_CORE * (core_count() + 1)
