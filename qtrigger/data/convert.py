"""Converts files of any format to the ADC2021 layout."""

from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.data.inspection import reading_for, stored_bits
from qtrigger.data.writing import as_stored, write_events
from qtrigger.events.files import Files, expanded, split_location
from qtrigger.events.layout import ADC2021, SLOT_KINDS
from qtrigger.events.samples import Measured, file_sample
from qtrigger.events.weights import with_columns, with_pileup, with_weights

FILTER_PT_GEV, FILTER_ETA = 23.0, {"electron": 3.0, "muon": 2.1}


def convert(
    files: Files,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    unit: str | None = None,
    weights: str | None = None,
    lepton_filter: bool = False,
) -> dict[str, Any]:
    """Writes the objects in GeV, with the weights, the pile-up and the L1_* bits. `recipe` maps the branches."""
    sample = file_sample(files, how=reading_for(recipe, unit))
    if Path(out).resolve() in {split_location(file)[0].resolve() for file in expanded(files)}:
        raise InputError(f"{out}: is among the files to convert; name another output.")
    bits = sorted(set.intersection(*(set(stored_bits(source)) for source in sample.sources)))
    sample, weighted = with_weights(with_pileup(with_columns(sample, bits))[0], weights)

    def stored(chunk: Measured) -> dict[str, np.ndarray]:
        rows = _has_lepton(chunk.values) if lepton_filter else slice(None)
        return {name: array[rows] for name, array in as_stored(chunk, np.float64).items()}

    marks = {mark: 1 for mark in ("synthetic", "offline") if getattr(sample, mark)}
    written = write_events(Path(out), sample.map_measured(ADC2021, stored, "converting"), {"unit": "GeV", **marks})
    return {"read": sample.count, "events": written, "weights": weighted, "offline_objects": sample.offline}


def _has_lepton(values: np.ndarray) -> np.ndarray:
    eta_limits = np.array([FILTER_ETA.get(kind, 0.0) for kind in SLOT_KINDS])
    return ((values[:, 0::3] > FILTER_PT_GEV) & (np.abs(values[:, 1::3]) < eta_limits)).any(axis=1)
