"""Random circuits, as our own description and as PennyLane QNodes that users might write."""

import numpy as np
import pennylane as qml

from qtrigger.quantum.circuit import AXES, Angle, Circuit, Gate, Term

_FIXED = [
    qml.Hadamard,
    qml.X,
    qml.Y,
    qml.Z,
    qml.S,
    qml.T,
    qml.SX,
    qml.CNOT,
    qml.CZ,
    qml.CY,
    qml.CH,
    qml.SWAP,
    qml.ISWAP,
]
_ROTATIONS = [qml.RX, qml.RY, qml.RZ, qml.PhaseShift, qml.Rot, qml.U2, qml.U3, qml.CRX, qml.CRY, qml.CRZ, qml.CRot]
_ROTATIONS += [qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.ControlledPhaseShift, qml.SingleExcitation]


def random_circuit(seed, trained=False):
    """Every kind of angle and of output. A `trained` one has parameters, and one output."""
    random = np.random.default_rng(seed)
    qubits, features, parameters = int(random.integers(1, 6)), int(random.integers(1, 4)), 5 * trained

    def some(count, most):
        return tuple(
            (int(at), float(random.normal()))
            for at in random.integers(max(count, 1), size=random.integers(most + 1) * bool(count))
        )

    def gate():
        if qubits > 1 and random.random() < 0.3:
            return Gate("CNOT", tuple(random.choice(qubits, 2, replace=False).tolist()))
        scaled = tuple((at, int(random.integers(5))) for at, _ in some(features * trained, 1))
        angle = Angle(some(features, 2), some(parameters, 2), float(random.normal()), scaled)
        if random.random() < 0.3:
            angle = Angle(constant=float(random.choice([np.pi / 2, -np.pi / 2, np.pi, 0.3])))
        return Gate(AXES[random.integers(3)], (int(random.integers(qubits)),), angle)

    def term(letters):
        wires = random.choice(qubits, random.integers(1, qubits + 1), replace=False).tolist()
        factors = tuple((wire, str(random.choice(letters))) for wire in wires)
        return Term(
            float(random.normal()), factors, int(random.integers(5)) if trained and random.random() < 0.5 else None
        )

    letters = list(random.choice(["Z", "Z01", "XYZ01", "X", "Y"]))
    outputs = tuple((Term(0.3), term(letters), term(letters)) for _ in range(1 if trained else random.integers(1, 4)))
    return Circuit(qubits, features, parameters, tuple(gate() for _ in range(random.integers(1, 30))), outputs)


def random_qnode(seed):
    """A QNode of three features. With an even seed, its features all come before its first two-qubit gate."""
    labels = [[0, 1, 2], ["a", "b", "c", "d"], [3, "x", 0], [2, 0, 1]][seed % 4]

    @qml.qnode(qml.device("default.qubit", wires=labels if seed % 3 else None))
    def circuit(x):
        random = np.random.default_rng(seed)

        def angle(varies):
            return random.normal() + (x @ (random.normal(size=3) * (random.random(3) < 0.5)) if varies else 0)

        def wires(count):
            return [labels[at] for at in random.permutation(len(labels))[:count]]

        qml.AngleEmbedding(x, wires(3), rotation="XY"[seed // 2 % 2])
        qml.Rot(angle(True), angle(True), angle(False), wires(1))
        for _ in range(5):
            kind = (_FIXED + _ROTATIONS)[random.integers(len(_FIXED + _ROTATIONS))]
            kind(*(angle(seed % 2) for _ in range(kind.num_params)), wires=wires(kind.num_wires))
        template = [qml.BasicEntanglerLayers, qml.StronglyEntanglingLayers][seed // 3 % 2]
        template(random.normal(size=template.shape(1, len(labels))), labels)
        a, b = wires(2)
        choices = [
            lambda: qml.probs(),
            lambda: qml.probs([a, b]),
            lambda: [qml.expval(qml.Z(label)) for label in labels],
            lambda: (qml.expval(0.5 * qml.X(a) @ qml.Y(b) - qml.Z(a) + 2 * qml.I(b)), qml.probs([b])),
            lambda: qml.expval(qml.Projector([0, 1], [a, b])),
            lambda: qml.expval(qml.Hermitian(np.array([[1, 1j], [-1j, 0]]), a)),
            lambda: qml.expval(qml.Hadamard(a)),
        ]
        return choices[seed % 7]()

    return circuit


def flat(result):
    return np.hstack(result) if isinstance(result, tuple | list) else np.atleast_1d(result)
