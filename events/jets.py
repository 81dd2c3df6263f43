"""Files of dijets: the constituents of both jets, and their latent values."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np

from qtrigger.core.errors import InputError, reading, require_file
from qtrigger.events.files import open_npy, split_location
from qtrigger.events.samples import Sample, expanded
from qtrigger.events.sources import Source

JETS, CONSTITUENTS = 2, 100
COLUMNS = ("d_eta", "d_phi", "pt")
EVENT_SHAPE = (JETS, CONSTITUENTS, len(COLUMNS))
MAX_LATENT_SIZE = 64

_ARRAY, _NAMES = "jetConstituentsList", "particleFeatureNames"
_SPELLINGS = {"d_eta": "(p|d|delta)?eta(rel)?", "d_phi": "(p|d|delta)?phi(rel)?", "pt": "p?pt"}
_CHUNK_EVENTS = 2048
# Far above any momentum in GeV or MeV, and low enough that no square overflows.
_LARGEST = 1e9


def holds_constituents(location: str | Path) -> bool:
    """Whether the file has an array of shape (events, 2, 100, 3). One that cannot be read has none."""
    path, dataset = split_location(location)
    with suppress(InputError):
        return bool(_arrays(path, dataset))
    return False


def constituent_sample(locations: Sequence[str | Path], columns: Sequence[str] | None = None) -> Sample:
    return Sample(tuple(constituent_source(location, columns) for location in expanded(locations)))


def constituent_source(location: str | Path, columns: Sequence[str] | None = None) -> Source:
    """The dijets of an HDF5 or .npy file, flattened, with each jet as (d_eta, d_phi, pT) in order of falling pT.

    `columns` is the file's order, for one that does not name its columns. `FILE:DATASET` picks among several arrays.
    """
    path, dataset = split_location(location)
    arrays = _arrays(path, dataset)
    if not arrays:
        raise InputError(f"{location}: holds no jet constituents, an array of floats of shape (events, 2, 100, 3).")
    key = _ARRAY if _ARRAY in arrays else next(iter(arrays))
    if len(arrays) > 1 and key != _ARRAY:
        raise InputError(f"{path}: holds the arrays {', '.join(arrays)}. Name the jets, as in {path}:{key}.")
    if not arrays[key]:
        raise InputError(f"{location}: holds no events.")
    names, synthetic = [], False
    if key:
        with reading(path, "HDF5"), h5py.File(path, "r") as file:
            names = np.ravel(file[key].parent.get(_NAMES, [])).tolist()
            synthetic = "synthetic" in file.attrs
    order = _column_order(path, [name.decode() if isinstance(name, bytes) else str(name) for name in names], columns)

    def read(start: int, stop: int) -> np.ndarray:
        if not key:
            return _ordered(open_npy(path)[start:stop][..., order], path, start)
        with reading(path, "HDF5"), h5py.File(path, "r") as file:
            return _ordered(file[key][start:stop][..., order], path, start)

    features = int(np.prod(EVENT_SHAPE))
    return Source(str(location), arrays[key], features, read, synthetic=synthetic, chunk_events=_CHUNK_EVENTS)


def _arrays(path: Path, wanted: str | None) -> dict[str, int]:
    """The events in each array of constituents. That of a .npy file has an empty name."""

    def fits(array: np.ndarray | h5py.Dataset) -> bool:
        return array.ndim == 4 and array.shape[1:] == EVENT_SHAPE and array.dtype.kind == "f"

    require_file(path)
    if path.suffix.lower() == ".npy":
        array = open_npy(path)
        return {"": len(array)} if fits(array) else {}
    with reading(path, "HDF5"), h5py.File(path, "r") as file:
        keys: list[str] = []
        file.visit(keys.append)
        keys = [key for key in keys if not wanted or key == wanted.lstrip("/")]
        return {key: len(file[key]) for key in keys if isinstance(file[key], h5py.Dataset) and fits(file[key])}


def _column_order(path: Path, names: list[str], columns: Sequence[str] | None) -> list[int]:
    plain = [re.sub("[^a-z]", "", name.lower()) for name in names]
    named = [column for name in plain for column, spelling in _SPELLINGS.items() if re.fullmatch(spelling, name)]
    if len(names) == len(COLUMNS) and sorted(named) == sorted(COLUMNS):
        if columns and list(columns) != named:
            raise InputError(
                f"{path}: its columns are {', '.join(names)}, but {', '.join(columns)} was given. Leave the order out."
            )
        columns = named
    if not columns:
        found = f"its columns {', '.join(names)} are not understood" if names else "does not name its columns"
        raise InputError(
            f"{path}: {found}. Give their order, as --columns d_eta,d_phi,pt or as `columns` under `jets` in a recipe."
        )
    return [columns.index(column) for column in COLUMNS]


def _ordered(events: np.ndarray, path: Path, first: int) -> np.ndarray:
    def refuse(places: np.ndarray, fault: str) -> None:
        if places.any():
            raise InputError(f"{path}: event {first + np.argwhere(places)[0, 0]:,} has {fault}.")

    refuse(~(np.abs(events) < np.float32(_LARGEST)), f"NaN, or a value beyond {_LARGEST:g}. Remove such events")
    refuse(events[..., 2] < 0, "a negative pT. Check the order of the columns, and that the values are not scaled")
    # The convolutions run along the list, so its order matters.
    events = events.astype(np.float32)
    hardest = np.argsort(-events[..., 2:], axis=2, kind="stable")
    return np.take_along_axis(events, hardest, axis=2).reshape(len(events), -1)


def write_constituents(path: Path, chunks: Iterable[np.ndarray], attributes: dict[str, str | int]) -> None:
    """Writes events of shape (2, 100, 3), under the names that the published dijet files use."""
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        file[_NAMES] = np.array([b"pEta", b"pPhi", b"pPt"])
        _append(file, _ARRAY, chunks)


def write_latents(path: Path, chunks: Iterable[np.ndarray], attributes: dict[str, str | int]) -> int:
    """Writes events as `latent_space`, of shape (events, 2, latent size), and counts them."""
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        return _append(file, "latent_space", (chunk.reshape(len(chunk), JETS, -1) for chunk in chunks if len(chunk)))


def _append(file: h5py.File, name: str, chunks: Iterable[np.ndarray]) -> int:
    count = 0
    for chunk in chunks:
        if name not in file:
            shape = chunk.shape[1:]
            file.create_dataset(name, (0, *shape), np.float32, maxshape=(None, *shape), chunks=(256, *shape))
        file[name].resize(count + len(chunk), axis=0)
        file[name][count:] = chunk
        count += len(chunk)
    return count
