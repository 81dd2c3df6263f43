"""Floors: a trigger's first step can drop soft objects, so that it sees in hardware what a reduced file holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.events.layout import Floors, Layout, Slots

# These come in order of falling pT, so the ones below a floor in pT are the last, and none has to move up.
_SORTED_IN_HARDWARE = ("electron", "tau", "jet")


def with_floors(model: InputFormat, floors: Floors) -> InputFormat:
    """The ports of a trigger whose model reads `model`. A floor on the muons' quality needs all eight, with theirs."""
    from qtrigger.events.hardware import global_trigger, scale_of

    collections, fields = [], []
    for slots in model.slots.collections:
        own = [model.fields[column] for column in model.slots.places[slots.name][0]]
        kept, slots = slots.count, replace(slots, floors=floors.get(slots.name, {}))
        if slots.name == "muon" and "quality" in slots.floors:
            count = max(kept, global_trigger().slots["muon"].count)
            slots = replace(slots, count=count, spare=count - kept)
            if "quality" not in slots.fields:
                # A file with no qualities holds real muons, or has been cut already.
                quality = scale_of("muon", "quality")
                best = slots.defaults | {"quality": float(quality.high[0])}
                slots, own = replace(slots, fields=(*slots.fields, "quality"), defaults=best), [*own, *quality.fields]
        collections.append(slots)
        fields += (
            own * slots.count if slots.floors else [model.fields[at] for at in model.slots.places[slots.name].flat]
        )
    return replace(model, fields=tuple(fields), layout=Layout(tuple(collections)))


@dataclass(frozen=True)
class FloorCut:
    """From the codes at the `ports` to those that the model reads."""

    ports: InputFormat

    @staticmethod
    def of(ports: InputFormat) -> "FloorCut | None":
        return FloorCut(ports) if ports.layout and any(slots.floors for slots in ports.layout.collections) else None

    def kept_places(self, slots: Slots) -> np.ndarray:
        """The ports' columns of the fields that the model reads, indexed (slot, field)."""
        return self.ports.slots.places[slots.name][:, [not slots.defaults.get(field) for field in slots.fields]]

    def least_codes(self, slots: Slots) -> list[tuple[np.ndarray, int]]:
        """For each floor, its columns and the least code that passes."""
        found = [(self.ports.slots.columns(field, slots.name), least) for field, least in slots.floors.items()]
        return [
            (at, int(np.ceil((least - self.ports.offsets[at[0]]) / self.ports.steps[at[0]]))) for at, least in found
        ]

    @staticmethod
    def closes_gaps(slots: Slots) -> bool:
        """Whether an object that passes may follow one that does not."""
        unsorted = slots.hardware_order and slots.name not in _SORTED_IN_HARDWARE
        return bool(slots.floors) and (unsorted or set(slots.floors) != {"pt"})

    @cached_property
    def model_inputs(self) -> InputFormat:
        collections, columns = [], []
        for slots in self.ports.slots.collections:
            fields, count = (
                tuple(name for name in slots.fields if not slots.defaults.get(name)),
                slots.count - slots.spare,
            )
            collections.append(replace(slots, count=count, fields=fields, floors={}, spare=0))
            columns += self.kept_places(slots)[:count].ravel().tolist()
        return replace(
            self.ports, fields=tuple(self.ports.fields[at] for at in columns), layout=Layout(tuple(collections))
        )

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        parts = []
        for slots in self.ports.slots.collections:
            objects, passes = codes[:, self.kept_places(slots)], np.ones((len(codes), slots.count), bool)
            for columns, least in self.least_codes(slots):
                # The float model's pT is not rounded.
                passes &= codes[:, columns] >= least - 0.5
            objects = objects * passes[:, :, None]
            if self.closes_gaps(slots):
                objects = np.take_along_axis(objects, np.argsort(~passes, axis=1, kind="stable")[:, :, None], axis=1)
            parts.append(objects[:, : slots.count - slots.spare].reshape(len(codes), -1))
        return np.hstack(parts)

    def at_ports(self, codes: np.ndarray) -> np.ndarray:
        """The same events as the model's `codes`, with empty spare slots and the best qualities."""
        ports = np.zeros((len(codes), len(self.ports.fields)), codes.dtype)
        ports[:, [self.ports.names.index(name) for name in self.model_inputs.names]] = codes
        for slots in self.ports.slots.objects:
            present = ports[:, self.ports.slots.columns("pt", slots.name)] > 0
            for field in filter(slots.defaults.get, slots.fields):
                ports[:, self.ports.slots.columns(field, slots.name)] = present * slots.defaults[field]
        return ports
