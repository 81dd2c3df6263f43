"""A circuit gate by gate on its state vector, with a CORDIC for each rotation: the baseline for the tensor train."""

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat, rounded
from qtrigger.quantum.circuit import Circuit, Gate
from qtrigger.toolchain.lowering.classical import lower_sum_of_squares
from qtrigger.toolchain.lowering.linear import affine, constants, gather, narrow
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.program.operations import Cordic, cordic_gain

MAX_QUBITS = 6

# The (x, y) pairs that a gate rotates by half its angle, as (value of the qubit, 0 for real or 1 for imaginary).
_PAIRS = {
    "RX": (((1, 1), (0, 0)), ((0, 1), (1, 0))),
    "RY": (((0, 0), (1, 0)), ((0, 1), (1, 1))),
    "RZ": (((0, 1), (0, 0)), ((1, 0), (1, 1))),
}


def lower_gates(draft: Draft, angles: Tensor, circuit: Circuit, bits: int) -> Tensor:
    """The score of an autoencoder with bound parameters, from angles in units of pi. Amplitudes keep `bits` bits.

    It is trimmed as far as a state vector allows: amplitudes known to be 0 are not rotated, and gates that cannot
    change the score are left out.
    """
    if circuit.qubits > MAX_QUBITS:
        raise InputError(
            f"the gate-by-gate surrogate takes at most {MAX_QUBITS} qubits; this circuit has {circuit.qubits}."
        )
    gates = _gates_that_matter(circuit, bits)
    guard = bits.bit_length() // 2
    fraction, iterations = bits + guard, bits
    # The CORDICs' gains are not undone: the state is halved whenever it passes 1, and starts so as to end at 1.
    growth = sum(gate.name != "CNOT" for gate in gates) * np.log2(cordic_gain(iterations))
    length = 2.0 ** (np.floor(growth) - growth)
    state = constants(draft, "gates", np.array([length]), fraction)
    # For each (basis state, real or imaginary part) that may be non-zero, its place in `state`.
    places = {(0, 0): 0}

    for gate in gates:
        bit = 1 << gate.wires[-1]
        if gate.name == "CNOT":
            places = {(basis ^ bit * (basis >> gate.wires[0] & 1), part): at for (basis, part), at in places.items()}
            continue
        bases = sorted({basis & ~bit for basis, _ in places})
        pairs = [
            tuple((basis | bit * side, part) for side, part in pair) for basis in bases for pair in _PAIRS[gate.name]
        ]
        pairs = [pair for pair in pairs if pair[0] in places or pair[1] in places]
        keys = [pair[side] for side in (0, 1) for pair in pairs]
        selection = np.array([[places.get(key) == at for key in keys] for at in range(state.size)], np.float64)
        x, y = (affine(draft, "gates", [state], side, least_fraction=fraction) for side in np.hsplit(selection, 2))
        weights = np.outer(gate.angle.feature_weights(angles.size), np.full(len(pairs), 0.5))
        fixed = rounded(gate.angle.constant / np.pi / 2, fraction + 1)
        half = affine(draft, "gates", [angles], rounded(weights, fraction), fixed, least_fraction=fraction + 1)
        state = draft.add(Cordic("gates", (x.index, y.index, half.index), iterations))
        length *= cordic_gain(iterations)
        if length > 1 + 1e-9:
            state, length = affine(draft, "gates", [state], np.eye(state.size) / 2), length / 2
        state = narrow(draft, "gates", state, FixedFormat(fraction + 2, fraction), "down")
        places = {key: at for at, key in enumerate(keys)}

    trash = sum(1 << qubit for qubit in circuit.measured)
    excited = gather(draft, "score", [state], [at for (basis, _), at in places.items() if basis & trash])
    return lower_sum_of_squares(draft, narrow(draft, "score", excited, FixedFormat(bits + 2, bits)))


def _gates_that_matter(circuit: Circuit, bits: int) -> list[Gate]:
    """Leaves out fixed rotations below the last bit, and closing rotations that no measurement sees."""
    kept: list[Gate] = []
    touched: set[int] = set()
    for gate in reversed(circuit.gates):
        if gate.name != "CNOT":
            unseen = gate.wires[0] not in touched and (gate.name == "RZ" or gate.wires[0] not in circuit.measured)
            if unseen or not (gate.angle.features or abs(gate.angle.constant) > 2.0 ** (1 - bits)):
                continue
        touched.update(gate.wires)
        kept.append(gate)
    return kept[::-1]
