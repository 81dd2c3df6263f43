"""Arrays in HDF5 files. Plain and gzip ones are read around h5py, whose lock would hold the work to one core."""

import array
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import deflate
import h5py
import numba
import numpy as np

from qtrigger.core.errors import InputError, reading
from qtrigger.events.columns import CHUNK_EVENTS, Column, ColumnReader, Columns

_MOST_CHUNK_BYTES = 96 << 20
_GZIP, _SHUFFLED_GZIP = (h5py.h5z.FILTER_DEFLATE,), (h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE)


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    with reading(path, "HDF5", deflate.DeflateError), h5py.File(path, "r") as file:
        yield file


def datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    names: list[str] = []
    file.visit(names.append)
    return {name: file[name] for name in names if isinstance(file[name], h5py.Dataset) and file[name].shape}


def events_dataset(path: Path, file: h5py.File, name: str | None) -> h5py.Dataset:
    arrays = [key for key, dataset in datasets(file).items() if dataset.ndim > 1 or dataset.shape == (57,)]
    name = name.lstrip("/") if name else "Particles" if "Particles" in arrays else None
    if name in arrays or (name is None and len(arrays) == 1):
        return file[name or arrays[0]]
    if not arrays:
        raise InputError(f"{path}: holds no array with a row for each event.")
    raise InputError(f"{path}: holds the arrays {', '.join(arrays)}. Name the events, as in {path}:{arrays[0]}.")


def hdf5_columns(path: Path, file: h5py.File, count: int | None = None) -> Columns:
    """The arrays with one number an event; if `count` is given, those of that length."""
    lengths = {
        name: len(each)
        for name, each in datasets(file).items()
        if each.dtype.kind in "biuf" and each.size == len(each) and count in (None, len(each))
    }
    absolute = path.absolute()

    def select(names: Sequence[str]) -> ColumnReader:
        def read(start: int, stop: int) -> list[Column]:
            with opened(absolute) as file:
                return [file[name][start:stop].reshape(-1) for name in names]

        return ColumnReader(lengths[names[0]], read)

    return Columns(str(path), "HDF5", tuple(lengths), select)


@dataclass(frozen=True)
class StoredArray:
    """`wanted` are the places, in a flattened row, of the values to read."""

    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    wanted: np.ndarray
    chunks: tuple[int, ...] | None
    filters: tuple[int, ...]
    offset: int | None
    direct: bool

    @staticmethod
    def of(path: Path, dataset: h5py.Dataset, wanted: np.ndarray) -> "StoredArray":
        creation, dtype = dataset.id.get_create_plist(), dataset.dtype
        filters = tuple(creation.get_filter(at)[0] for at in range(creation.get_nfilters()))
        plain = dataset.id.get_type() == h5py.h5t.py_create(dtype) and dtype.isnative and dtype.itemsize <= 8
        offset = dataset.id.get_offset()
        direct = plain and not dataset.file.userblock_size and (bool(offset) or filters in (_GZIP, _SHUFFLED_GZIP))
        return StoredArray(
            path.absolute(), dataset.name, dataset.shape, dtype, wanted, dataset.chunks, filters, offset, direct
        )

    @property
    def chunk_events(self) -> int:
        """Whole stored chunks, so that each is unpacked once, unless those would take too much memory."""
        stored = self.chunks[0] if self.chunks else 1
        parts = math.ceil(stored * len(self.wanted) * self.dtype.itemsize / _MOST_CHUNK_BYTES)
        return math.ceil(stored / parts) * max(CHUNK_EVENTS // 2 // stored, 1)

    @cached_property
    def _places(self) -> np.ndarray | None:
        """The offset and size of each stored chunk, by its place in the grid; None unless all are there and packed."""
        assert self.chunks
        found = array.array("q")
        with opened(self.path) as file:
            file[self.name].id.chunk_iter(lambda at: found.extend((*at[0], at.filter_mask, at.byte_offset, at.size)))
        rows = np.array(found).reshape(-1, len(self.shape) + 3)
        places = np.zeros((*-(-np.array(self.shape) // self.chunks), 2), np.int64)
        places[tuple((rows[:, :-3] // self.chunks).T)] = rows[:, -2:]
        return places if places.all() and not rows[:, -3].any() else None

    def read(self, start: int, stop: int) -> np.ndarray:
        if not self.direct or (self.chunks and self._places is None):
            with opened(self.path) as file:
                return file[self.name][start:stop].reshape(stop - start, -1).take(self.wanted, axis=1)
        bits = np.dtype(f"u{self.dtype.itemsize}")
        rows = np.empty((stop - start, len(self.wanted)), bits)
        with reading(self.path, "HDF5", deflate.DeflateError), self.path.open("rb", buffering=0) as file:
            if self.offset:
                row = math.prod(self.shape[1:])
                stored = np.fromfile(file, bits, len(rows) * row, offset=self.offset + start * row * bits.itemsize)
                _gather(stored.reshape(len(rows), row).reshape(-1), self.wanted, row, rows)
            else:
                self._unpack(file.fileno(), start, rows)
        return rows.view(self.dtype)

    def _unpack(self, handle: int, start: int, rows: np.ndarray) -> None:
        assert self.chunks and self._places is not None
        height, across, stop = self.chunks[0], np.array(self.chunks[1:])[:, None], start + len(rows)
        stride = int(across.prod())
        cell, inside = np.divmod(np.unravel_index(self.wanted, self.shape[1:]), across)
        needed, piece = np.unique(np.ravel_multi_index(tuple(cell), self._places.shape[1:-1]), return_inverse=True)
        pieces = np.empty((len(needed), min(height, len(rows)) * stride), rows.dtype)
        firsts = piece * pieces.shape[1] + np.ravel_multi_index(tuple(inside), self.chunks[1:])
        for band in range(start // height, -(-stop // height)):
            low, high = max(start - band * height, 0), min(stop - band * height, height)
            for into, (offset, size) in zip(pieces, self._places[band].reshape(-1, 2)[needed].tolist(), strict=True):
                unpacked = deflate.zlib_decompress(os.pread(handle, size, offset), height * stride * rows.itemsize)
                planes = np.frombuffer(unpacked, np.uint8).reshape(rows.itemsize, height * stride)
                if self.filters == _SHUFFLED_GZIP:
                    _unshuffle(planes, low * stride, into[: (high - low) * stride])
                else:
                    into[: (high - low) * stride] = planes.reshape(-1).view(rows.dtype)[low * stride : high * stride]
            at = band * height - start
            _gather(pieces.reshape(-1), firsts, stride, rows[at + low : at + high])


@numba.njit(cache=True, nogil=True)
def _gather(stored: np.ndarray, firsts: np.ndarray, stride: int, rows: np.ndarray) -> None:
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            rows[row, column] = stored[np.uint64(firsts[column] + row * stride)]


@numba.njit(cache=True, nogil=True)
def _unshuffle(planes: np.ndarray, first: int, words: np.ndarray) -> None:
    words[:] = 0
    for byte in range(len(planes)):
        plane = planes[byte, first:]
        for at in range(len(words)):
            words[at] |= np.uint64(plane[at]) << np.uint64(8 * byte)
