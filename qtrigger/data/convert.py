"""Writes events in the ADC2021 layout and says what a file holds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.events.columns import PILEUP_NAMES, WEIGHT_NAMES
from qtrigger.events.files import expanded, file_columns, file_kind, file_source, open_npy, split_location
from qtrigger.events.layout import FEATURE_COUNT, KINDS, SLOT_COUNT, SLOT_KINDS
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Measured, Sample, file_sample
from qtrigger.events.sources import WITH_CLASS, Source
from qtrigger.events.weights import PILEUP, WEIGHT, with_columns, with_pileup, with_weights

INSPECTED_EVENTS = 10_000
FILTER_PT_GEV, FILTER_ETA = 23.0, {"electron": 3.0, "muon": 2.1}

_STORED_EVENTS = 4096
Files = str | Path | Sequence[str | Path]


def convert(
    files: Files,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    unit: str | None = None,
    weights: str | None = None,
    lepton_filter: bool = False,
) -> dict[str, Any]:
    """In GeV, with the weights, the pile-up and the stored L1_* bits beside the objects. `recipe` maps the branches."""
    sample = file_sample(_listed(files), how=_reading(recipe, unit))
    sample.require_features(FEATURE_COUNT, objects=True)
    if Path(out).resolve() in {split_location(file)[0].resolve() for file in expanded(_listed(files))}:
        raise InputError(f"{out}: is among the files to convert; name another output.")
    bits = sorted(set.intersection(*(set(_bits(source)) for source in sample.sources)))
    sample, weighted = with_weights(with_pileup(with_columns(sample, bits))[0], weights)

    def stored(chunk: Measured) -> dict[str, np.ndarray]:
        rows = _has_lepton(chunk.values) if lepton_filter else slice(None)
        return {name: array[rows] for name, array in as_stored(chunk).items()}

    marks = {"unit": "GeV"} | {mark: 1 for mark in ("synthetic", "offline") if getattr(sample, mark)}
    written = write_events(Path(out), sample.map_measured(True, stored, "converting"), marks)
    return {"read": sample.count, "events": written, "weights": weighted, "offline_objects": sample.offline}


def inspect(files: Files, *, recipe: str | Path | None = None, unit: str | None = None) -> dict[str, Any]:
    """What each file holds and how it will be read. Its objects are summed up from its first events."""
    how = _reading(recipe, unit)
    found = [_inspected(location, how) for location in expanded(_listed(files))]
    return {"events": sum(each["events"] for each in found), "files": found}


def _inspected(location: str, how: Reading) -> dict[str, Any]:
    path, _ = split_location(location)
    kind, problem = file_kind(path), None
    try:
        source = file_source(location, how=how)
    except InputError as error:
        # A file without objects may still serve, as scores, features or stored bits.
        problem = str(error)
        if kind == "npy":
            array = open_npy(path)
            source = Source(location, len(np.atleast_1d(array)), 0, lambda start, stop: array)
        elif file_columns(location).names:
            source = file_source(location, how=Reading(objects=False, features=0, branches=how.branches))
        else:
            raise
    table, objects = source.columns, {}
    if source.features == FEATURE_COUNT and how.objects:
        head = replace(source, count=min(source.count, INSPECTED_EVENTS))
        try:
            values = np.concatenate(list(Sample((head,)).map_measured(True, lambda chunk: chunk.values)))
            objects = {kind: _summary(values[:, 0::3][:, slots]) for kind, slots in KINDS.items()}
        except InputError as error:
            problem = str(error)
    return {
        "file": location,
        "format": table.kind if table else "NumPy array",
        "events": source.count,
        "features": source.features,
        "synthetic": source.synthetic,
        "offline_objects": source.offline,
        "unit": source.unit or "GeV",
        "mapping": dict(source.mapping),
        "objects": objects,
        "weights": table and table.find(*WEIGHT_NAMES),
        "pileup": table and table.find(*PILEUP_NAMES),
        "bits": _bits(source),
        "columns": list(table.names) if table else [],
        "problem": problem,
    }


def _summary(momenta: np.ndarray) -> dict[str, float | None]:
    present = momenta[momenta > 0]
    return {
        "per_event": len(present) / len(momenta),
        "median_pt": float(np.median(present)) if len(present) else None,
        "highest_pt": float(present.max()) if len(present) else None,
    }


def _listed(files: Files) -> Sequence[str | Path]:
    return [files] if isinstance(files, str | Path) else files


def _reading(recipe: str | Path | None, unit: str | None) -> Reading:
    if recipe is None:
        return Reading(unit=unit)
    from qtrigger.recipes.files import load_recipe

    return load_recipe(recipe, unit=unit).reading


def _bits(source: Source) -> list[str]:
    return [name for name in source.columns.names if name.startswith("L1_")] if source.columns else []


def _has_lepton(values: np.ndarray) -> np.ndarray:
    reach = np.array([FILTER_ETA.get(kind, 0.0) for kind in SLOT_KINDS])
    return ((values[:, 0::3] > FILTER_PT_GEV) & (np.abs(values[:, 1::3]) < reach)).any(axis=1)


def as_stored(chunk: Measured) -> dict[str, np.ndarray]:
    rows = np.empty((len(chunk.values), *WITH_CLASS), np.float32 if chunk.values.itemsize <= 4 else np.float64)
    rows[:, :, :3] = chunk.values.reshape(len(rows), SLOT_COUNT, 3)
    rows[:, :, 3] = np.where(rows[:, :, 0] > 0, [1 + list(KINDS).index(kind) for kind in SLOT_KINDS], 0)
    names = {WEIGHT: "weights", PILEUP: "pileup"}
    return {"Particles": rows} | {names.get(role, role): column for role, column in chunk.extras.items()}


def write_events(
    out: Path, chunks: Iterable[dict[str, np.ndarray]], marks: dict[str, Any], count: int | None = None
) -> int:
    """With a `count`, plain arrays, which are quickest. Without one, float64 objects in gzip arrays that grow."""
    written = 0
    with staged_file(out, is_our_hdf5) as staged, h5py.File(staged, "w") as file:
        file.attrs.update({"creator": "qtrigger"} | marks)
        file["Particles_Classes"] = np.array(
            [b"MET_class_1", b"Four_Ele_class_2", b"Four_Mu_class_3", b"Ten_Jet_class_4"]
        )
        file["Particles_Names"] = np.array([b"Pt", b"Eta", b"Phi", b"Class"])
        for chunk in chunks:
            end = written + len(chunk["Particles"])
            for name, array in chunk.items():
                row = array.shape[1:]
                if name not in file and count:
                    file.create_dataset(name, (count, *row), array.dtype)
                elif name not in file:
                    growing = {"maxshape": (None, *row), "chunks": (_STORED_EVENTS, *row), "compression": 1}
                    file.create_dataset(name, (0, *row), np.float64 if row else array.dtype, **growing)
                if not count:
                    file[name].resize(end, axis=0)
                file[name][written:end] = array
            written = end
        if not written:
            raise InputError(f"no event passes the lepton filter, so {out} is not written.")
    return written


def is_our_hdf5(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path, "r") as file:
        return file.attrs.get("creator") == "qtrigger"
