"""Each firmware form of a circuit, against PennyLane."""

import numpy as np
import pytest

from qtrigger.quantum.architectures import autoencoder_circuit
from qtrigger.quantum.reference import score_function
from qtrigger.quantum.simulators.conversion import tensor_train
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.hls.back_end import Hls
from qtrigger.toolchain.lowering.gates import lower_gates
from qtrigger.toolchain.lowering.linear import affine
from qtrigger.toolchain.lowering.tensor_train import lower_tensor_train
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.rtl.back_end import Rtl
from qtrigger.toolchain.vectors import make_vectors
from support import assert_exact, needs, new_firmware, random_codes, run_cells


def lowered(form, features, entangler, bits, spread=3.0):
    """A Program from 8-bit angles of -pi/2 to pi/2, and the circuit with its parameters."""
    circuit, random = autoencoder_circuit(features, entangler), np.random.default_rng(features)
    parameters = random.uniform(-spread, spread, circuit.parameters)
    draft = Draft(np.full(features, -128), np.full(features, 127))
    angles = affine(draft, "angles", [draft.input], np.eye(features) / 256)
    if form == "gates":
        lower_gates(draft, angles, circuit.bound(parameters), bits)
    else:
        typical = [random.normal(0, 0.1, (500, features))]
        lower_tensor_train(
            draft, angles, tensor_train(circuit.bound(parameters)), typical, 2.0**-bits, form == "cordic", True
        )
    return draft.finish(), circuit, parameters


@pytest.mark.parametrize("form", ["table", "cordic", "gates"])
@pytest.mark.parametrize(("features", "entangler"), [(3, "local"), (8, "local"), (8, "nonlocal"), (11, "nonlocal")])
def test_the_error_is_small_and_falls_with_the_word_length(form, features, entangler):
    errors = []
    for bits in (10, 15):
        program, circuit, parameters = lowered(form, features, entangler, bits)
        codes = random_codes(program, 500)
        exact = score_function(circuit)(codes * np.pi / 256, parameters)
        errors.append(np.abs(program.score_values(Emulator(program).scores(codes)) - exact).max())
    assert errors[1] < errors[0] / 8
    assert errors[1] < 1e-3


def test_a_wide_train_stays_right_when_many_angles_are_extreme_at_once():
    program, circuit, parameters = lowered("table", 57, "local", 8, spread=0.01)
    shares = np.linspace(0, 1, 400)[:, None]
    codes = np.where(np.random.default_rng(1).random((400, 57)) < shares, 100, 0)
    exact = tensor_train(circuit.bound(parameters)).outputs(codes * np.pi / 256)[:, 0]
    assert np.abs(program.score_values(Emulator(program).scores(codes)) - exact).max() < 0.05


def test_the_gate_by_gate_form_is_bit_exact_in_c_and_in_verilog(tmp_path):
    program = lowered("gates", 4, "local", 7)[0]
    vectors = make_vectors(program, random_codes(program, 1000), np.random.default_rng(0))
    firmware = new_firmware(tmp_path, program, vectors)
    assert np.array_equal(run_cells(firmware.pipeline, vectors.take(slice(20))), vectors.expected[:20])
    assert_exact(Hls, firmware)
    needs("verilator")
    assert_exact(Rtl, firmware)
