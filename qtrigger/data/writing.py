"""Writes events in the ADC2021 layout."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.events.formats.hdf5 import is_our_hdf5, write_arrays
from qtrigger.events.layout import SLOT_COUNT
from qtrigger.events.samples import PILEUP, WEIGHT, Measured
from qtrigger.events.sources import SLOT_CLASSES, WITH_CLASS

_LABELS = {
    "Particles_Classes": [b"MET_class_1", b"Four_Ele_class_2", b"Four_Mu_class_3", b"Ten_Jet_class_4"],
    "Particles_Names": [b"Pt", b"Eta", b"Phi", b"Class"],
}


def as_stored(chunk: Measured, dtype: type = np.float32) -> dict[str, np.ndarray]:
    rows: np.ndarray = np.empty((len(chunk.values), *WITH_CLASS), dtype)
    rows[:, :, :3] = chunk.values.reshape(len(rows), SLOT_COUNT, 3)
    rows[:, :, 3] = np.where(rows[:, :, 0] > 0, SLOT_CLASSES, 0)
    names = {WEIGHT: "weights", PILEUP: "pileup"}
    return {"Particles": rows} | {names.get(role, role): column for role, column in chunk.extras.items()}


def write_events(
    out: Path, chunks: Iterable[dict[str, np.ndarray]], attributes: Mapping[str, str | int], count: int | None = None
) -> int:
    """Writes chunks from `as_stored` and counts their events. Without a `count`, the arrays are compressed."""
    with staged_file(out, is_our_hdf5) as staged:
        attributes = {"creator": "qtrigger", **attributes}
        if not (written := write_arrays(staged, chunks, attributes, _LABELS, count, chunk_events=4096, gzip_level=1)):
            raise InputError(f"no event passes the lepton filter, so {out} is not written.")
    return written
