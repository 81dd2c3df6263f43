"""The emulator library and its adapter, compiled against stand-ins for CMSSW's headers."""

import io
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from qtrigger.events.input_formats import ObjectInputs, shipped_format
from qtrigger.events.reading import Reading
from qtrigger.events.samples import as_sample
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.firmware import Firmware
from qtrigger.toolchain.hls.back_end import Hls
from qtrigger.toolchain.hls.cmssw import adapter, reads_axol1tl_inputs
from qtrigger.toolchain.hls.library import EmulatorLibrary
from qtrigger.toolchain.lowering.linear import affine
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.vectors import make_vectors
from support import needs, new_firmware, random_codes

STAND_INS = Path(__file__).with_name("cmssw")
CALORIMETER = {"hwPt": "pt", "hwEta": "eta", "hwPhi": "phi", "hwIso": "isolation"}
MUON = {"hwPt": "pt", "hwEtaAtVtx": "eta", "hwPhiAtVtx": "phi", "hwPhi": "raw_phi", "hwQual": "quality"}
MUON |= {"hwIso": "isolation", "hwCharge": "charge_sign", "hwChargeValid": "charge_valid", "tfMuonIndex": "index"}
MUON |= {"hwPtUnconstrained": "unconstrained_pt", "hwDXY": "impact_parameter"}
OBJECTS = {
    "muon": ("Muon", MUON),
    "electron": ("EGamma", CALORIMETER),
    "tau": ("Tau", CALORIMETER),
    "jet": ("Jet", {"hwPt": "pt", "hwEta": "eta", "hwPhi": "phi", "hwQual": "displaced"}),
}
SUMS = {"sum_et": 0, "ht": 1, "met": 2, "mht": 3, "met_hf": 8, "ecal_et": 16, "mht_hf": 20, "tower_count": 21}
SUMS |= {"min_bias_plus0": 11, "min_bias_minus0": 12, "min_bias_plus1": 13, "min_bias_minus1": 14}
SHOWERS = ("isOneNominalInTime", "isOneTightInTime", "isTwoLooseDiffSectorsInTime")
UGT, RUN3 = shipped_format("cms-ugt"), shipped_format("cms-run3")


@pytest.fixture(scope="module")
def vector_file(tmp_path_factory):
    """Test vectors of random bits, so that every field is filled, with empty slots at the end of each collection."""
    random, lines = np.random.default_rng(0), []
    for number in range(200):
        words = []
        for slots, digits in ((8, 16), (12, 8), (12, 8), (12, 8)):
            filled = random.integers(slots + 1)
            # Few different ETs make ties.
            mask = ~(0x7FC << 10 * (digits == 16)) if number % 2 else -1
            words += [f"{int.from_bytes(random.bytes(digits // 2)) & mask:0{digits}x}" for _ in range(filled)]
            words += ["0" * digits] * (slots - filled)
        words += [random.bytes(4).hex() for _ in range(6)] + ["0" * 8] * 6 + ["0" * 64, "0" * 128, "0"]
        lines.append(" ".join([f"{number:04d}", *words]))
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    path.write_text("\n".join(lines) + "\n")
    return path


def codes_of(file, inputs):
    return as_sample(file, how=Reading(layout=inputs.layout)).load(inputs).codes


def as_cmssw_objects(file):
    lines = []
    for row in codes_of(file, UGT):
        event = dict(zip(UGT.names, row.tolist(), strict=True))
        for name, (kind, fields) in OBJECTS.items():
            slots = [
                {accessor: event[f"{name}{slot + 1}_{field}"] for accessor, field in fields.items()}
                for slot in range(UGT.layout[name].count)
            ]
            while slots and not any(slots[-1].values()):
                slots.pop()
            lines += [" ".join([kind, *(f"{key} {value}" for key, value in each.items())]) for each in slots]
        for name, number in SUMS.items():
            energy = event.get(f"{name}_pt", event.get(f"{name}_value"))
            lines.append(f"EtSum type {number} hwPt {energy} hwPhi {event.get(f'{name}_phi', 0)}")
        bits = (f"{accessor} {event[f'muon_shower{at}_value']}" for at, accessor in enumerate(SHOWERS))
        lines += [" ".join(["MuonShower", *bits]), "end"]
    return "\n".join(lines) + "\n"


def produce(folder, collections, events, options=(), arguments=()):
    """Compiles the stand-in module with the folder's cmssw.h, under the warnings that CMSSW makes errors."""
    needs("g++")
    interface = folder / "DataFormats" / "L1Trigger" / "interface"
    interface.mkdir(parents=True)
    for kind in ("Muon", "EGamma", "Tau", "Jet", "EtSum", "MuonShower"):
        (interface / f"{kind}.h").write_text('#include "objects.h"\n')
    command = ["g++", "-std=c++17", "-Wall", "-Werror", "-I.", f"-I{STAND_INS}", f"-DCOLLECTIONS={collections}"]
    subprocess.run([*command, *options, STAND_INS / "producer.cpp", "-ldl", "-o", "producer"], cwd=folder, check=True)
    done = subprocess.run([folder / "producer", *arguments], input=events, capture_output=True, text=True, check=True)
    return np.loadtxt(io.StringIO(done.stdout), np.int64)


def weighted_sum(inputs):
    """Every port has its own weight, and the scores pass both ends of AXOL1TL's 18 bits."""
    draft = Draft(inputs.low, inputs.high)
    weights = np.random.default_rng(0).integers(1, 80, (len(inputs.fields), 1))
    affine(draft, "score", [draft.input], weights, -80_000)
    return draft.finish(1)


@pytest.mark.parametrize(
    ("inputs", "collections"),
    [(UGT, "muons,egammas,taus,jets,sums,showers"), (shipped_format("default"), "muons,egammas,jets,sums")],
    ids=["cms-ugt", "default"],
)
def test_the_adapter_fills_the_ports_as_a_file_of_the_same_objects_does(inputs, collections, vector_file, tmp_path):
    (tmp_path / "cmssw.h").write_text(adapter(Firmware(tmp_path, "head", weighted_sum(inputs)), inputs))
    found = produce(tmp_path, collections, as_cmssw_objects(vector_file))
    np.testing.assert_array_equal(found, codes_of(vector_file, inputs))


def test_a_model_outlives_its_loader_and_scores_through_the_adapter_and_as_axol1tl(vector_file, tmp_path, monkeypatch):
    needs("make")
    folder, program = tmp_path / "with space", weighted_sum(RUN3)
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    vectors = make_vectors(program, random_codes(program, 5), np.random.default_rng(0))
    firmware = replace(new_firmware(folder, program, vectors), inputs=RUN3)
    Hls.write(firmware)
    EmulatorLibrary.write(firmware)
    # make must not take a library from another compiler for up to date.
    (folder / "emulator" / "head.so").touch()
    subprocess.run(["make"], cwd=folder / "emulator", check=True, capture_output=True)
    options, library = ["-DAXOL1TL", "-isystem", "../hls/firmware/ap_types"], folder / "emulator" / "head"
    found = produce(folder / "emulator", "muons,egammas,jets,sums", as_cmssw_objects(vector_file), options, [library])
    codes = codes_of(vector_file, RUN3)
    scores = Emulator(program).scores(codes)
    assert scores.min() < 0 and scores.max() > 2**18
    np.testing.assert_array_equal(found, np.column_stack([codes, scores, scores.clip(0, 2**18 - 1)]))


def test_only_the_global_triggers_own_57_integers_pass_for_axol1tls():
    changes = ({"order": "pt"}, {"collections": {"jet": {"slots": 9}}}, {"fields": {"jet": {"pt": {"width": 11}}}})
    others = [ObjectInputs.model_validate({"format": "cms-run3", **change}).as_format() for change in changes]
    assert [reads_axol1tl_inputs(each) for each in (RUN3, shipped_format("default"), *others)] == [True] + [False] * 4


def test_a_trigger_that_reads_what_the_global_trigger_lacks_has_no_adapter(tmp_path):
    inputs = ObjectInputs.model_validate({"format": "cms-run3", "scalars": {"vertices": {"width": 8}}}).as_format()
    for each in (inputs, replace(RUN3, layout=None)):
        assert adapter(Firmware(tmp_path, "head", weighted_sum(each)), each) is None
