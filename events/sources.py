"""Where events come from: HDF5 and .npy files, arrays in memory and the synthetic generator."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.columns import CHUNK_EVENTS, Columns
from qtrigger.events.errors import InputError
from qtrigger.events.layout import FEATURE_COUNT, KINDS, SLOT_COUNT, SLOT_KINDS

_WITH_CLASS = (SLOT_COUNT, 4)


@dataclass(frozen=True)
class Source:
    """`count` events of `features` values. `read(start, stop)` gives some of them as a two-dimensional array."""

    name: str
    count: int
    features: int
    read: Callable[[int, int], np.ndarray]
    holds_codes: bool = False
    synthetic: bool = False
    chunk_events: int = CHUNK_EVENTS
    columns: Columns | None = None

    def spans(self) -> list[tuple[int, int]]:
        step = self.chunk_events
        return [(start, min(start + step, self.count)) for start in range(0, self.count, step)]


def array_source(array: np.ndarray, name: str = "the events", holds_codes: bool = False) -> Source:
    features = _features(name, array.shape, array.dtype, holds_codes)
    return Source(name, len(array), features, lambda start, stop: _flat(array[start:stop]), holds_codes)


def synthetic_source(sample: str, count: int, seed: int, first: int = 0) -> Source:
    """Events `first` to `first + count` of the generator's stream."""
    from qtrigger.events.synthetic import simulate

    def read(start: int, stop: int) -> np.ndarray:
        return _flat(simulate(sample, stop - start, seed, first + start))

    return Source(f"synthetic {sample}", count, FEATURE_COUNT, read, synthetic=True)


def file_source(location: str | Path, holds_codes: bool = False) -> Source:
    """The events of a .npy or HDF5 file. `FILE:DATASET` picks among several arrays of an HDF5 file."""
    path, dataset = split_location(location)
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'no such file'}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty.")
    if path.suffix.lower() == ".npy":
        return array_source(open_npy(path), str(path), holds_codes)
    return _hdf5_source(path, dataset, holds_codes)


def open_npy(path: Path) -> np.ndarray:
    with _reading(path, ".npy"):
        return np.lib.format.open_memmap(path, mode="r")


def split_location(location: str | Path) -> tuple[Path, str | None]:
    file, _, dataset = str(location).rpartition(":")
    return (Path(file), dataset) if not Path(location).exists() and Path(file).is_file() else (Path(location), None)


def _hdf5_source(path: Path, name: str | None, holds_codes: bool) -> Source:
    with _reading(path, "HDF5"), h5py.File(path, "r") as file:
        dataset = _events_dataset(path, file, name)
        features = _features(str(path), dataset.shape, dataset.dtype, holds_codes)
        count, key, synthetic = len(dataset), dataset.name, "synthetic" in file.attrs
        # Reading whole compressed chunks unpacks each of them once.
        stored = dataset.chunks[0] if dataset.chunks and dataset.chunks[0] <= 8 * CHUNK_EVENTS else 1

    def read(start: int, stop: int) -> np.ndarray:
        with _reading(path, "HDF5"), h5py.File(path, "r") as file:
            events = file[key]
            return _flat(events[start:stop, :, :3] if events.shape[1:] == _WITH_CLASS else events[start:stop])

    return Source(str(path), count, features, read, holds_codes, synthetic, stored * max(CHUNK_EVENTS // stored, 1))


def _events_dataset(path: Path, file: h5py.File, name: str | None) -> h5py.Dataset:
    names: list[str] = []
    file.visit(names.append)
    arrays = [key for key in names if isinstance(file[key], h5py.Dataset) and file[key].ndim > 1]
    name = name.lstrip("/") if name else "Particles" if "Particles" in arrays else None
    if name in arrays or (name is None and len(arrays) == 1):
        return file[name or arrays[0]]
    if not arrays:
        raise InputError(f"{path}: holds no array with a row for each event.")
    raise InputError(f"{path}: holds the arrays {', '.join(arrays)}. Name the events, as in {path}:{arrays[0]}.")


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, KeyError, RuntimeError) as error:
        raise InputError(
            f"{path}: cannot be read as {kind}; it is truncated, damaged or of another kind ({error})."
        ) from error


def _features(name: str, shape: tuple[int, ...], dtype: np.dtype, holds_codes: bool) -> int:
    if dtype.kind not in "fiu":
        raise InputError(f"{name}: holds {dtype}, not numbers.")
    if dtype.kind != "f" and not holds_codes:
        raise InputError(
            f"{name}: holds integers, which may be input codes or measured values. "
            "Pass --codes if they are codes; otherwise save them as floats."
        )
    if len(shape) < 2:
        raise InputError(f"{name}: has shape {shape}; it needs a row for each event.")
    if 0 in shape:
        raise InputError(f"{name}: holds no events (shape {shape}).")
    features = FEATURE_COUNT if shape[1:] == _WITH_CLASS else math.prod(shape[1:])
    if features == FEATURE_COUNT and shape[1:] not in ((FEATURE_COUNT,), (SLOT_COUNT, 3), _WITH_CLASS):
        raise InputError(f"{name}: has shape {shape}; objects need (events, 19, 4), (events, 19, 3) or (events, 57).")
    if features > MAX_FEATURES:
        raise InputError(f"{name}: shape {shape} has {features:,} features an event; the limit is {MAX_FEATURES:,}.")
    return features


def _flat(events: np.ndarray) -> np.ndarray:
    return (events[:, :, :3] if events.shape[1:] == _WITH_CLASS else events).reshape(len(events), -1)


def write_objects(path: Path, chunks: Iterable[np.ndarray], count: int, attributes: dict[str, str | int]) -> None:
    """Writes `count` events of 57 values in the ADC2021 layout."""
    classes = np.array([1 + list(KINDS).index(kind) for kind in SLOT_KINDS])
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        file["Particles_Classes"] = np.array(
            [b"MET_class_1", b"Four_Ele_class_2", b"Four_Mu_class_3", b"Ten_Jet_class_4"]
        )
        file["Particles_Names"] = np.array([b"Pt", b"Eta", b"Phi", b"Class"])
        particles = file.create_dataset("Particles", (count, *_WITH_CLASS), np.float32)
        start = 0
        for chunk in chunks:
            rows = np.empty((len(chunk), *_WITH_CLASS), np.float32)
            rows[:, :, :3] = chunk.reshape(len(chunk), SLOT_COUNT, 3)
            rows[:, :, 3] = np.where(rows[:, :, 0] > 0, classes, 0)
            particles[start : start + len(rows)] = rows
            start += len(rows)
