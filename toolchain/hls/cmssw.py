"""The adapter that fills a trigger's ports from CMSSW's Level-1 objects."""

from dataclasses import dataclass

import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.events.hardware import global_trigger, has_scale, scale_of, values_of
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import Slots
from qtrigger.firmware_templates import render
from qtrigger.toolchain.firmware import Firmware

# The adapter's arguments in their order, with their classes in the namespace l1t.
_CLASSES = {
    "muons": "Muon",
    "egammas": "EGamma",
    "taus": "Tau",
    "jets": "Jet",
    "sums": "EtSum",
    "showers": "MuonShower",
}
_ARGUMENTS = {"muon": "muons", "electron": "egammas", "tau": "taus", "jet": "jets"}
_SUM_TYPES = {
    "sum_et": "kTotalEt",
    "ht": "kTotalHt",
    "ecal_et": "kTotalEtEm",
    "met": "kMissingEt",
    "mht": "kMissingHt",
    "met_hf": "kMissingEtHF",
    "mht_hf": "kMissingHtHF",
    "tower_count": "kTowerCount",
    "min_bias_plus0": "kMinBiasHFP0",
    "min_bias_minus0": "kMinBiasHFM0",
    "min_bias_plus1": "kMinBiasHFP1",
    "min_bias_minus1": "kMinBiasHFM1",
}
# By port without its slot, or else by field.
_ACCESSORS = {
    "muon_eta": "hwEtaAtVtx()",
    "muon_phi": "hwPhiAtVtx()",
    "muon_shower0_value": "isOneNominalInTime()",
    "muon_shower1_value": "isOneTightInTime()",
    "muon_shower2_value": "isTwoLooseDiffSectorsInTime()",
    "pt": "hwPt()",
    "value": "hwPt()",
    "eta": "hwEta()",
    "phi": "hwPhi()",
    "raw_phi": "hwPhi()",
    "quality": "hwQual()",
    "displaced": "hwQual() & 1",
    "isolation": "hwIso()",
    "charge_sign": "hwCharge()",
    "charge_valid": "hwChargeValid()",
    "index": "tfMuonIndex()",
    "unconstrained_pt": "hwPtUnconstrained()",
    "impact_parameter": "hwDXY()",
}


@dataclass(frozen=True)
class AdaptedField:
    """The first slot's `column` gets the accessor's integer, held from `low` to `high`, or its entry in a `table`."""

    column: int
    accessor: str
    low: int
    high: int
    table: list[int]


@dataclass(frozen=True)
class AdaptedCollection:
    name: str
    argument: str
    sum_type: str | None
    by_pt: bool
    slots: int
    stride: int
    fields: list[AdaptedField]


def reads_axol1tl_inputs(inputs: InputFormat) -> bool:
    """Whether its ports are the 57 integers that CMSSW's AXOL1TLCondition gathers."""
    run3 = shipped_format("cms-run3")
    same_ports = (inputs.names, inputs.fields) == (run3.names, run3.fields)
    return same_ports and all(slots.hardware_order for slots in inputs.slots.objects)


def adapter(firmware: Firmware, inputs: InputFormat) -> str | None:
    """The text of cmssw.h, or None if the trigger reads something that the Global Trigger does not get."""
    sent = [(slots, _sent_fields(inputs, slots)) for slots in inputs.layout.collections] if inputs.layout else []
    if not sent or not all(has_scale(slots.name, field) for slots, fields in sent for field in fields):
        return None
    # Row i holds every field's i-th integer, so one digitising gives all the tables.
    values = np.zeros((int((global_trigger().high - global_trigger().low).max()) + 1, len(inputs.fields)), np.float32)
    empty = inputs.digitise(values[:1])[0][0].tolist()
    for slots, fields in sent:
        for field, column in fields.items():
            integers = _integers(slots.name, field)
            values[: len(integers), column] = values_of(slots.name, field, integers)
    codes = inputs.digitise(inputs.from_gev(values), on_grid=True)[0]
    collections = [
        AdaptedCollection(
            slots.name,
            _ARGUMENTS.get(slots.name, "sums" if slots.name in _SUM_TYPES else "showers"),
            _SUM_TYPES.get(slots.name),
            slots.kind == "objects" and not slots.hardware_order,
            slots.count,
            len(slots.fields),
            [_adapted(slots.name, field, column, codes[:, column]) for field, column in fields.items()],
        )
        for slots, fields in sent
        if fields
    ]
    used, program = {each.argument for each in collections}, firmware.program
    return render(
        "emulator/cmssw.h",
        name=firmware.name,
        top=firmware.top,
        hash=program.hash,
        outputs=program.outputs,
        compared=program.compared,
        arguments={argument: kind for argument, kind in _CLASSES.items() if argument in used},
        collections=collections,
        empty=empty,
    )


def _sent_fields(inputs: InputFormat, slots: Slots) -> dict[str, int]:
    """Those that have a port, with their columns in the first slot."""
    columns = zip(slots.fields, inputs.slots.places[slots.name][0].tolist(), strict=True)
    return {field: column for field, column in columns if inputs.fields[column].width}


def _integers(collection: str, field: str) -> np.ndarray:
    scale = scale_of(collection, field)
    return np.arange(scale.low[0], scale.high[0] + 1)


def _adapted(collection: str, field: str, column: int, codes: np.ndarray) -> AdaptedField:
    integers = _integers(collection, field)
    table = [] if np.array_equal(codes[: len(integers)], integers) else codes[: len(integers)].tolist()
    accessor = _ACCESSORS.get(f"{collection}_{field}") or _ACCESSORS[field]
    return AdaptedField(column, accessor, int(integers[0]), int(integers[-1]), table)
