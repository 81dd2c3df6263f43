"""Writes synthetic events to a file."""

from pathlib import Path

import h5py

from qtrigger.events.errors import InputError
from qtrigger.events.samples import Sample
from qtrigger.events.sources import synthetic_source, write_objects
from qtrigger.outputs import staged_file

MAX_EVENTS = 1_000_000_000


def simulate_to_file(out: str | Path, events: int, *, sample: str = "background", seed: int = 0) -> None:
    """In the ADC2021 layout, marked as synthetic."""
    if not 1 <= events <= MAX_EVENTS:
        raise InputError(f"the number of events goes from 1 to {MAX_EVENTS:,}; {events:,} was asked for.")
    chunks = Sample((synthetic_source(sample, events, seed),)).map_values(
        lambda source, first, values, rows: values, "simulating"
    )
    with staged_file(Path(out), _is_ours) as staged:
        write_objects(staged, chunks, events, {"creator": "qtrigger", "synthetic": 1, "sample": sample, "seed": seed})


def _is_ours(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path, "r") as file:
        return file.attrs.get("creator") == "qtrigger"
