"""HDF5 files. Contiguous and gzip arrays are decoded here, since h5py's lock would limit the work to one core."""

import array
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import deflate
import h5py
import numba
import numpy as np

from qtrigger.core.deferred_file import DeferredErrorFile
from qtrigger.core.errors import InputError, reading
from qtrigger.core.numerals import simplified
from qtrigger.events.columns import (
    CHUNK_EVENTS,
    LABEL_NAMES,
    OTHER_MEANINGS,
    WEIGHT_NAMES,
    Column,
    ColumnReader,
    Columns,
    listed,
)
from qtrigger.events.layout import FEATURE_COUNT
from qtrigger.events.sources import WITH_CLASS, StoredArray, flat, require_classes, without_classes

# The array in which the published dijet files name the last axis of their constituents.
LABELS = "particleFeatureNames"
_MOST_CHUNK_BYTES = 96 << 20
_GZIP, _SHUFFLED_GZIP = (h5py.h5z.FILTER_DEFLATE,), (h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE)


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    with reading(path, "HDF5", deflate.DeflateError), h5py.File(path, "r") as file:
        yield file


def read_columns(path: Path, tree: str | None) -> Columns:
    """`tree` may be the path of one column, whose neighbours then go by their short names."""
    with _opened(path) as file:
        datasets = _datasets(file)
        groups = {PurePosixPath(name).parent for name in _column_lengths(datasets)}
        own = PurePosixPath(tree.lstrip("/")).parent if tree and "/" in tree else None
        group = own or (groups.pop() if len(groups) == 1 else PurePosixPath())
        return replace(_columns(path, datasets, group), synthetic="synthetic" in file.attrs)


def read_arrays(path: Path) -> dict[str, StoredArray]:
    """Those with rows, and those that may be one event. Each comes with the columns that are as long as it is."""
    with _opened(path) as file:
        datasets = _datasets(file)
        wanted = {name: each for name, each in datasets.items() if each.ndim > 1 or each.shape == (FEATURE_COUNT,)}
        return {name: _Hdf5Array(path, dataset, datasets) for name, dataset in wanted.items()}


def _datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    names: list[str] = []
    file.visit(names.append)
    return {name: found for name in names if isinstance(found := file[name], h5py.Dataset) and found.shape}


def _column_lengths(datasets: Mapping[str, h5py.Dataset]) -> dict[str, int]:
    """A column is an array with one number for each event."""
    return {name: len(each) for name, each in datasets.items() if each.dtype.kind in "biuf" and each.size == len(each)}


def _has_role(name: str) -> bool:
    return simplified(PurePosixPath(name).name) in map(simplified, (*WEIGHT_NAMES, *LABEL_NAMES))


def _short_names(datasets: Mapping[str, h5py.Dataset], columns: Iterable[str], group: PurePosixPath) -> dict[str, str]:
    """Of the columns in the group or around it, and of weights or a label further in that belong to no other events."""
    places = [PurePosixPath(name) for name in columns]
    with_events = {PurePosixPath(name).parent for name, each in datasets.items() if each.size > len(each)}
    inside = [place for place in places if group in place.parents and _has_role(place.name)]
    inside = [place for place in inside if group in with_events and place.parent not in with_events]
    alone = [place for place in inside if sum(other.name == place.name for other in inside) == 1]
    around = [place for folder in reversed((group, *group.parents)) for place in places if place.parent == folder]
    return {place.name: str(place) for place in (*alone, *around)}


def _columns(
    path: Path, datasets: Mapping[str, h5py.Dataset], group: PurePosixPath, events: int | None = None
) -> Columns:
    """With `events`, only the columns of that length; but weights and labels in the `group` come whatever theirs is."""
    absolute, all_lengths = path.absolute(), _column_lengths(datasets)
    with_role = [name for name in datasets if PurePosixPath(name).parent == group and _has_role(name)]
    lengths = {name: size for name, size in all_lengths.items() if events in (None, size) or name in with_role}
    short_names = _short_names(datasets, lengths, group)
    stored = {name: name for name in lengths if name not in short_names.values()} | short_names
    # An array of numbers that is called signal holds events of its own.
    others = (PurePosixPath(name).name for name in with_role if name not in lengths)
    unreadable = tuple(
        name for name in others if simplified(name) not in OTHER_MEANINGS or datasets[str(group / name)].ndim == 1
    )

    def select(names: Sequence[str]) -> ColumnReader:
        paths = [stored[name] for name in names]
        if len({lengths[name] for name in paths}) > 1:
            raise InputError(f"{path}: the columns {listed(names)} are not all of the same length.")

        def read(start: int, stop: int) -> list[Column]:
            with _opened(absolute) as file:
                return [file[name][start:stop].reshape(-1) for name in paths]

        return ColumnReader(lengths[paths[0]], read)

    aliases = {name: short for short, name in short_names.items() if name != short}
    return Columns(str(path), "HDF5", tuple(stored), select, unreadable=unreadable, aliases=aliases)


class _Hdf5Array(StoredArray):
    def __init__(self, path: Path, dataset: h5py.Dataset, datasets: Mapping[str, h5py.Dataset]) -> None:
        self.path, self.name, self.shape, self.dtype = path.absolute(), dataset.name, dataset.shape, dataset.dtype
        self.columns = _columns(path, datasets, PurePosixPath(dataset.name.lstrip("/")).parent, len(dataset))
        labels, attributes = np.ravel(dataset.parent.get(LABELS, [])).tolist(), dataset.file.attrs
        self.labels = tuple(label.decode() if isinstance(label, bytes) else str(label) for label in labels)
        self.synthetic, self.offline = "synthetic" in attributes, "offline" in attributes
        self.reduced, self.resorted, self.stripped = (
            mark in attributes for mark in ("reduced", "resorted", "stripped")
        )
        self.unit = next((unit for unit in ("GeV", "MeV") if attributes.get("unit") == unit), None)

        self.chunks, self.offset, creation = dataset.chunks, dataset.id.get_offset(), dataset.id.get_create_plist()
        self.filters = tuple(creation.get_filter(at)[0] for at in range(creation.get_nfilters()))
        native = self.dtype.kind in "fiu" and self.dtype.isnative and self.dtype.itemsize <= 8
        plain = native and dataset.id.get_type() == h5py.h5t.py_create(self.dtype) and not dataset.file.userblock_size
        self.decodable = plain and (bool(self.offset) or self.filters in (_GZIP, _SHUFFLED_GZIP))

        # Read whole stored chunks, so that each is decompressed once, unless those would take too much memory.
        stored = self.chunks[0] if self.chunks else 1
        features = FEATURE_COUNT if self.shape[1:] == WITH_CLASS else math.prod(self.shape[1:])
        parts = max(math.ceil(stored * features * self.dtype.itemsize / _MOST_CHUNK_BYTES), 1)
        self.chunk_events = math.ceil(stored / parts) * max(CHUNK_EVENTS // 2 // stored, 1)

    @cached_property
    def _places(self) -> np.ndarray | None:
        """The offset and size of each stored chunk, by its place in the grid. None if one is missing or unfiltered."""
        assert self.chunks
        found = array.array("q")
        with _opened(self.path) as file:
            file[self.name].id.chunk_iter(lambda at: found.extend((*at[0], at.filter_mask, at.byte_offset, at.size)))
        rows = np.array(found).reshape(-1, len(self.shape) + 3)
        places = np.zeros((*-(-np.array(self.shape) // self.chunks), 2), np.int64)
        places[tuple((rows[:, :-3] // self.chunks).T)] = rows[:, -2:]
        return places if places.all() and not rows[:, -3].any() else None

    def __getitem__(self, rows: slice) -> np.ndarray:
        with _opened(self.path) as file:
            return file[self.name][rows]

    def read(self, start: int, stop: int) -> np.ndarray:
        if not self.decodable or (self.chunks and self._places is None):
            return without_classes(self[start:stop], str(self.path), start)
        # The places, in a flattened row, of the values and of any classes.
        places = np.arange(math.prod(self.shape[1:])).reshape(1, *self.shape[1:])
        wanted = [flat(places)[0], *([places[0, :, 3].copy()] if self.shape[1:] == WITH_CLASS else [])]
        bits = np.dtype(f"u{self.dtype.itemsize}")
        parts = [np.empty((stop - start, len(each)), bits) for each in wanted]
        with reading(self.path, "HDF5", deflate.DeflateError), self.path.open("rb", buffering=0) as file:
            if self.offset:
                count, row = stop - start, places.size
                stored = np.fromfile(file, bits, count * row, offset=self.offset + start * row * bits.itemsize)
                for each, part in zip(wanted, parts, strict=True):
                    # The reshape fails if the file is truncated.
                    _gather(stored.reshape(count, row).reshape(-1), each, row, part)
            else:
                self._decompress(file.fileno(), start, np.concatenate(wanted), parts)
        for classes in parts[1:]:
            require_classes(parts[0].view(self.dtype), classes.view(self.dtype), str(self.path), start)
        return parts[0].view(self.dtype)

    def _decompress(self, handle: int, start: int, wanted: np.ndarray, parts: list[np.ndarray]) -> None:
        """Fills the `parts`, side by side, with the wanted values. A band is all the chunks of the same events."""
        rows = parts[0]
        assert self.chunks and self._places is not None
        height, across, stop = self.chunks[0], np.array(self.chunks[1:])[:, None], start + len(rows)
        stride = int(across.prod())
        cell, inside = np.divmod(np.unravel_index(wanted, self.shape[1:]), across)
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
            for own, part in zip(np.split(firsts, [rows.shape[1]]), parts, strict=False):
                _gather(pieces.reshape(-1), own, stride, part[at + low : at + high])


@numba.njit(cache=True, nogil=True)
def _gather(stored: np.ndarray, firsts: np.ndarray, stride: int, rows: np.ndarray) -> None:
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            rows[row, column] = stored[np.uint64(firsts[column] + row * stride)]


@numba.njit(cache=True, nogil=True)
def _unshuffle(planes: np.ndarray, first: int, words: np.ndarray) -> None:
    """Undoes HDF5's shuffle filter, which stores byte k of every value in plane k."""
    words[:] = 0
    for byte in range(len(planes)):
        plane = planes[byte, first:]
        for at in range(len(words)):
            words[at] |= np.uint64(plane[at]) << np.uint64(8 * byte)


def write_arrays(
    path: Path,
    chunks: Iterable[Mapping[str, np.ndarray]],
    attributes: Mapping[str, str | int],
    labels: Mapping[str, Sequence[bytes]],
    count: int | None = None,
    chunk_events: int = 256,
    gzip_level: int | None = None,
) -> int:
    """Writes the `labels`, then the chunks' arrays end to end, and counts the events.

    If their `count` is known, the arrays are contiguous, which is quickest. Otherwise they grow by `chunk_events`.
    """
    written = 0
    with DeferredErrorFile(path, "w+") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(attributes)
        file.update({name: np.array(texts) for name, texts in labels.items()})
        for chunk in chunks:
            for name, values in chunk.items():
                row, end = values.shape[1:], written + len(values)
                if name not in file:
                    growing = {"maxshape": (None, *row), "chunks": (chunk_events, *row), "compression": gzip_level}
                    file.create_dataset(name, (count or 0, *row), values.dtype, **({} if count else growing))
                if not count:
                    file[name].resize(end, axis=0)
                file[name][written:end] = values
            raw.check()
            written = end
    return written


def is_our_hdf5(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path, "r") as file:
        return file.attrs.get("creator") == "qtrigger"
