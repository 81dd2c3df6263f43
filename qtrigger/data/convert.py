"""Converts files of any format to the ADC2021 layout."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.data.inspection import reading_for, stored_bits
from qtrigger.data.writing import as_stored, write_events
from qtrigger.events.columns import listed
from qtrigger.events.extras import with_columns, with_identifiers, with_labels
from qtrigger.events.files import Files, expanded, split_location
from qtrigger.events.layout import ADC2021, SLOT_KINDS, Layout, Slots
from qtrigger.events.samples import Measured, file_sample
from qtrigger.events.weights import with_pileup, with_weights

FILTER_PT_GEV, FILTER_ETA = 23.0, {"electron": 3.0, "muon": 2.1}


def convert(
    files: Files,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    unit: str | None = None,
    weights: str | None = None,
    label: str | None = None,
    lepton_filter: bool = False,
    hardware_order: bool = False,
) -> dict[str, Any]:
    """Writes the objects in GeV, with the weights, pile-up, label, identifiers and bits. `recipe` maps the branches."""
    how, locations = reading_for(recipe, unit), expanded(files)
    sample = replace(file_sample(locations, how=replace(how, strict=True)), counted_once=True)
    if Path(out).resolve() in {split_location(file)[0].resolve() for file in locations}:
        raise InputError(f"{out}: is among the files to convert; name another output.")
    each_file = [set(stored_bits(source)) for source in sample.sources]
    bits, dropped = set.intersection(*each_file), sorted(set.union(*each_file) - set.intersection(*each_file))
    if dropped:
        log.warning(f"warning: these stored bits are left out, since not every file has them: {listed(dropped)}.")
    sample = with_labels(with_identifiers(with_columns(sample, sorted(bits))), how.of_background(label))
    sample, weighted = with_weights(with_pileup(sample)[0], weights or how.weights)

    def slots_of(slots: Slots) -> Slots:
        left_out = how.branches and how.branches.collections and slots.name not in how.branches.collections
        empty = dict.fromkeys(slots.fields, 0.0) if left_out else {}
        return replace(slots, hardware_order=hardware_order, defaults=slots.defaults | empty)

    def stored(chunk: Measured) -> dict[str, np.ndarray]:
        rows = _has_lepton(chunk.values) if lepton_filter else slice(None)
        return {name: array[rows] for name, array in as_stored(chunk, np.float64).items()}

    contents = [source.contents for source in sample.sources if source.contents]
    if any(each.most_objects("jet") is None for each in contents):
        log.warning(
            "Only MET, 4 electrons, 4 muons and 10 jets are kept, with their pT, eta and phi. A menu's cuts see no "
            "others in the new file, so give menus the original ones."
        )
    marks = sample.marks
    marks["resorted"] = any(each.resorted or (each.is_hardware("muon") and not hardware_order) for each in contents)
    marks["stripped"] = any(each.stripped or (each.is_hardware("muon") and not each.floors) for each in contents)
    chunks = sample.map_measured(Layout(tuple(map(slots_of, ADC2021.collections))), stored, "converting")
    written = write_events(Path(out), chunks, {"unit": "GeV", **{mark: 1 for mark, holds in marks.items() if holds}})
    done = {"read": sample.count, "events": written, "weights": weighted, "offline_objects": sample.offline}
    skipped = {"empty_files": len(locations) - len(sample.sources), "bits_left_out": dropped}
    return done | {key: value for key, value in skipped.items() if value}


def _has_lepton(values: np.ndarray) -> np.ndarray:
    eta_limits = np.array([FILTER_ETA.get(kind, 0.0) for kind in SLOT_KINDS])
    return ((values[:, 0::3] > FILTER_PT_GEV) & (np.abs(values[:, 1::3]) < eta_limits)).any(axis=1)
