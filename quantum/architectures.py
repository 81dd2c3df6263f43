"""The circuits of our models: the autoencoder, the re-uploading classifier and the kernel's feature map."""

from dataclasses import replace
from itertools import combinations
from typing import Literal

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import (
    AXES,
    Angle,
    Circuit,
    Gate,
    Term,
    controlled_swap,
    fixed_rotation,
    hadamard,
    inverse,
    vacuum,
)

Entangler = Literal["local", "nonlocal"]
Entanglement = Literal["chain", "ne0", "ne1", "fe"]


def autoencoder_circuit(features: int, entangler: Entangler) -> Circuit:
    """Two features a qubit, one block of CNOTs, then Rz Ry Rz Rx on each qubit.

    Qubit 0 is the latent one. The output is the probability that not all the others, the trash qubits, read 0.
    """
    qubits = (features + 1) // 2
    if qubits < 2:
        raise InputError(f"a quantum autoencoder needs at least 3 features, for 2 qubits; it was given {features}.")
    gates = []
    for qubit in range(qubits):
        if 2 * qubit + 1 < features:
            gates.append(Gate("RY", (qubit,), Angle(features=((2 * qubit + 1, 1.0),))))
        gates.append(Gate("RX", (qubit,), Angle(features=((2 * qubit, 1.0),))))
    if entangler == "nonlocal":
        gates += [Gate("CNOT", pair) for pair in combinations(range(qubits), 2)]
    else:
        gates += [Gate("CNOT", (control, control + 1)) for first in (0, 1) for control in range(first, qubits - 1, 2)]
    for qubit in range(qubits):
        for place, axis in enumerate((2, 1, 2, 0)):
            gates.append(Gate(AXES[axis], (qubit,), Angle(parameters=((4 * qubit + place, 1.0),))))
    return Circuit(qubits, features, 4 * qubits, tuple(gates), ((Term(1.0), vacuum(range(1, qubits), -1.0)),))


def with_swap_test(autoencoder: Circuit) -> Circuit:
    """The same score from one ancilla, by a swap test of the trash qubits against as many more in the vacuum."""
    trash = autoencoder.measured
    ancilla = autoencoder.qubits + len(trash)
    swaps = [
        gate for spare, qubit in enumerate(trash, autoencoder.qubits) for gate in controlled_swap(ancilla, qubit, spare)
    ]
    gates = (*autoencoder.gates, *hadamard(ancilla), *swaps, *hadamard(ancilla))
    return replace(autoencoder, qubits=ancilla + 1, gates=gates, outputs=((Term(2.0, ((ancilla, "1"),)),),))


def reuploading_circuit(features: int, layers: int) -> Circuit:
    """A qubit for each feature. A layer is Ry(w x + b) Rz(w' x + b'), a ring of CNOTs, then Rx Ry Rz.

    The output is the logit: a bias plus weights on each Z and on each neighbouring ZZ. Parameters run by layer, then
    qubit, as (w, b, w', b', x, y, z); the weights and the bias come last.
    """
    if features < 2:
        raise InputError(f"a re-uploading classifier needs at least 2 features; it was given {features}.")
    ring, gates = [(qubit, (qubit + 1) % features) for qubit in range(features)], []
    for layer in range(layers):
        firsts = list(enumerate(range(7 * features * layer, 7 * features * (layer + 1), 7)))
        for qubit, first in firsts:
            for axis, at in ((1, first), (2, first + 2)):
                gates.append(Gate(AXES[axis], (qubit,), Angle(parameters=((at + 1, 1.0),), scaled=((qubit, at),))))
        gates += [Gate("CNOT", pair) for pair in ring]
        for qubit, first in firsts:
            gates += [Gate(name, (qubit,), Angle(parameters=((at, 1.0),))) for at, name in enumerate(AXES, first + 4)]
    read, first = [*((qubit,) for qubit in range(features)), *ring, ()], 7 * features * layers
    terms = tuple(Term(1.0, tuple((qubit, "Z") for qubit in qubits), at) for at, qubits in enumerate(read, first))
    return Circuit(features, features, first + len(read), tuple(gates), (terms,))


def feature_map(features: int, layers: int, entanglement: Entanglement = "chain") -> Circuit:
    """Qubit q takes the features (a, b) = (2q, 2q + 1). A layer is Rz(b) Ry(pi/2) Rz(a), CNOTs, then Ry(a) Rz(b).

    The CNOTs run down the `chain`, or join all pairs in `fe`. `ne1` has none, and `ne0` keeps only the first step.
    """
    if features % 2:
        raise InputError(f"the quantum kernel takes two features a qubit; it was given {features}.")
    qubits = range(features // 2)
    pairs = {"chain": [(qubit, qubit + 1) for qubit in qubits[:-1]], "fe": list(combinations(qubits, 2))}
    first, second = [], []
    for qubit in qubits:
        a, b = (Angle(features=((2 * qubit + at, 1.0),)) for at in (0, 1))
        first += [Gate("RZ", (qubit,), b), fixed_rotation("RY", qubit, np.pi / 2), Gate("RZ", (qubit,), a)]
        second += [Gate("RY", (qubit,), a), Gate("RZ", (qubit,), b)]
    cnots = [Gate("CNOT", pair) for pair in pairs.get(entanglement, [])]
    layer = first if entanglement == "ne0" else first + cnots + second
    return Circuit(len(qubits), features, 0, tuple(layer * layers))


def overlap_circuit(states: Circuit) -> Circuit:
    """The kernel as a device measures it: the squared overlap of two events' states, from both events' features."""
    gates = (*states.gates, *inverse(states.gates, states.features))
    return Circuit(states.qubits, 2 * states.features, 0, gates, ((vacuum(range(states.qubits)),),))
