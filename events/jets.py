"""Files of dijets: the constituents of both jets, and their latent values."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.files import Files, checked_sources, chosen_array, expanded, file_identity, split_location
from qtrigger.events.formats import file_arrays
from qtrigger.events.formats.hdf5 import LABELS, write_arrays
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source, StoredArray

JETS, CONSTITUENTS = 2, 100
COLUMNS = ("d_eta", "d_phi", "pt")
EVENT_SHAPE = (JETS, CONSTITUENTS, len(COLUMNS))
MAX_LATENT_SIZE = 64

_ARRAY = "jetConstituentsList"
_SPELLINGS = {"d_eta": "(p|d|delta)?eta(rel)?", "d_phi": "(p|d|delta)?phi(rel)?", "pt": "p?pt"}
_CHUNK_EVENTS = 2048
# Far above any momentum in GeV or MeV, and low enough that no square overflows.
_LARGEST = 1e9


def holds_constituents(location: str | Path) -> bool:
    """Whether there is such a file, with an array of shape (events, 2, 100, 3). A damaged file is an error."""
    path, name = split_location(location)
    return path.is_file() and bool(_constituent_arrays(path, name))


def constituent_sample(locations: Files, columns: Sequence[str] | None = None) -> Sample:
    sources = (constituent_source(location, columns) for location in expanded(locations))
    return Sample(checked_sources(sources, Reading().of_background(), "dijets"))


def constituent_source(location: str | Path, columns: Sequence[str] | None = None) -> Source:
    """The dijets of an HDF5 or .npy file, flattened, with each jet as (d_eta, d_phi, pT) in order of falling pT.

    `columns` is the file's order, for one that does not name its columns. `FILE:DATASET` picks among several arrays.
    """
    path, name = split_location(location)
    if not (arrays := _constituent_arrays(path, name)):
        raise InputError(f"{location}: holds no jet constituents, an array of floats of shape (events, 2, 100, 3).")
    array = chosen_array(path, arrays, name, _ARRAY, "jets")
    if not (count := array.shape[0]):
        raise InputError(f"{location}: holds no events.")
    order, features = _column_order(path, array.labels, columns), math.prod(EVENT_SHAPE)

    def read(start: int, stop: int) -> np.ndarray:
        return _checked_and_sorted(array[start:stop][..., order], path, start)

    source = Source(str(location), count, features, read, synthetic=array.synthetic, chunk_events=_CHUNK_EVENTS)
    return replace(source, columns=array.columns, identity=file_identity(path, name))


def _constituent_arrays(path: Path, wanted: str | None) -> dict[str, StoredArray]:
    return {
        name: array
        for name, array in (file_arrays(path) or {}).items()
        if array.shape[1:] == EVENT_SHAPE
        and array.dtype.kind == "f"
        and (not wanted or name in ("", wanted.lstrip("/")))
    }


def _column_order(path: Path, names: Sequence[str], columns: Sequence[str] | None) -> list[int]:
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


def _checked_and_sorted(events: np.ndarray, path: Path, first: int) -> np.ndarray:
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
    arrays = ({_ARRAY: np.asarray(chunk, np.float32)} for chunk in chunks)
    write_arrays(path, arrays, attributes, {LABELS: [b"pEta", b"pPhi", b"pPt"]})


def write_latents(path: Path, chunks: Iterable[np.ndarray], attributes: dict[str, str | int]) -> int:
    """Writes events as `latent_space`, of shape (events, 2, latent size), and counts them."""
    latents = (np.asarray(chunk, np.float32).reshape(len(chunk), JETS, -1) for chunk in chunks if len(chunk))
    return write_arrays(path, ({"latent_space": chunk} for chunk in latents), attributes, {})
