"""What Level 1 has beyond the generator's 19 slots: taus, sums, qualities and charges.

They follow from the generated objects by rough rules, fitted to nothing, so that any layout and menu can be tried.
"""

from dataclasses import dataclass

import numpy as np

from qtrigger.events.collections import Collections, ObjectLists, ReadCollections, SlotContents
from qtrigger.events.hardware import global_trigger, has_scale
from qtrigger.events.layout import ADC2021, FIELDS


@dataclass(frozen=True, kw_only=True)
class SyntheticContents(SlotContents):
    hardware_order: bool = False

    def has(self, collection: str, field: str = "pt") -> bool:
        return (
            super().has(collection, field) or has_scale(collection, field) or (collection, field) == ("muon", "charge")
        )

    def is_sum(self, collection: str) -> bool:
        layout = ADC2021 if collection in ADC2021 else global_trigger().slots
        return collection in layout and layout[collection].kind != "objects"

    def most_objects(self, collection: str) -> None:
        return None

    def _reader(self, wanted: dict[str, list[str]]) -> ReadCollections:
        def read(start: int, stop: int) -> Collections:
            events, found = self.read(start, stop), {}
            for name, fields in wanted.items():
                arrays = _collection(events, name, plain=set(fields) <= set(FIELDS))
                shape = arrays[fields[0]].reshape(len(events), -1).shape
                lists = {field: np.broadcast_to(arrays[field], arrays[fields[0]].shape).ravel() for field in fields}
                found[name] = ObjectLists(np.full(*shape), lists)
            return found

        return read


def _generated(events: np.ndarray, name: str) -> dict[str, np.ndarray]:
    return {field: events.take(ADC2021.columns(field, name), axis=1) for field in FIELDS}


def _uniform(angles: np.ndarray) -> np.ndarray:
    """The far digits of a random angle are a random number of their own."""
    return angles.astype(np.float64) * 1000 % 1


def _collection(events: np.ndarray, name: str, plain: bool) -> dict[str, np.ndarray]:
    """Each field, indexed (event, slot) or by event. If `plain`, pT and the angles are enough."""
    if name not in (*ADC2021.places, "tau"):
        return _sum(events, name)
    fields = _generated(events, "jet" if name == "tau" else name)
    if name == "tau":
        fields = {field: values * (np.abs(fields["eta"]) < 2.5) for field, values in fields.items()}
        fields["pt"] *= np.float32(0.8)
    if plain:
        return fields
    first, second, none = _uniform(fields["phi"]), _uniform(fields["eta"]), np.zeros_like(fields["pt"])
    others = {"isolation": 3 * (first < 0.7) if name == "electron" else first < 0.3, "displaced": first < 0.002}
    if name == "muon":
        others = {"quality": np.select([first < 0.85, first < 0.95], [12, 8], 4), "isolation": none}
        others |= {"charge": np.where(second < 0.5, -1, 1), "charge_sign": second < 0.5, "charge_valid": none + 1}
        # The track finders' numbers run from positive eta to negative.
        others["index"] = np.array([90, 72, 36, 18, 0])[np.searchsorted([-1.24, -0.83, 0.83, 1.24], fields["eta"])]
        others |= {"raw_phi": fields["phi"], "unconstrained_pt": fields["pt"], "impact_parameter": none}
    return fields | {
        field: np.where(fields["pt"] > 0, values, 0).astype(np.float32) for field, values in others.items()
    }


def _sum(events: np.ndarray, name: str) -> dict[str, np.ndarray]:
    jets, met = _generated(events, "jet"), _generated(events, "met")
    if name == "met_hf":
        return met
    if name in ("ht", "mht", "mht_hf"):
        counted = jets["pt"] * ((jets["pt"] >= 30) & ((np.abs(jets["eta"]) < 2.4) | (name == "mht_hf")))
        missing = -(counted * np.exp(1j * jets["phi"])).sum(axis=1)
        return {"pt": counted.sum(axis=1)} if name == "ht" else {"pt": np.abs(missing), "phi": np.angle(missing)}
    total = jets["pt"].sum(axis=1) + _generated(events, "electron")["pt"].sum(axis=1)
    total += 100 + 200 * _uniform(met["phi"][:, 0])
    if name in ("sum_et", "ecal_et"):
        return {"pt": total if name == "sum_et" else 0.4 * total}
    return {"value": np.round(total / 2) if name == "tower_count" else np.full_like(total, 15 * ("bias" in name))}
