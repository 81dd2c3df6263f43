"""A circuit as a device runs it: once for each group of terms that can be measured together."""

from dataclasses import dataclass, replace
from itertools import groupby

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import Circuit, Factor, Gate, Term
from qtrigger.quantum.simulators.shallow import neighbour_chain


@dataclass(frozen=True)
class Measurement:
    """A circuit whose factors are all Z, 0 or 1. Each two-qubit gate is applied `repeats` times, an odd number."""

    circuit: Circuit
    repeats: int = 1

    @property
    def written_out(self) -> Circuit:
        gates = (gate for gate in self.circuit.gates for _ in range(self.repeats if gate.name == "CNOT" else 1))
        return replace(self.circuit, gates=tuple(gates))


def measured_circuits(circuit: Circuit) -> list[Circuit]:
    """Circuits that are read along Z, and whose outputs add up to this one's. The first has the constants."""
    groups: list[tuple[dict[int, Factor], list[list[Term]]]] = []
    for output, term in circuit.terms:
        axes: dict[int, Factor] = {qubit: factor if factor in "XY" else "Z" for qubit, factor in term.factors}
        group = next((each for each in groups if all(each[0].get(at, axis) == axis for at, axis in axes.items())), None)
        if group is None:
            groups.append(({}, [[] for _ in circuit.outputs]))
            group = groups[-1]
        group[0].update(axes)
        group[1][output].append(term)
    if not circuit.measured:
        raise InputError("the circuit measures no qubit, so there is nothing for a device to do.")
    gates = _with_neighbour_chains(circuit)
    return [
        replace(circuit, gates=gates, outputs=tuple(map(tuple, terms)))
        .read_along_z({qubit: axis for qubit, axis in axes.items() if axis != "Z"})
        .trimmed()
        for axes, terms in groups
    ]


def _with_neighbour_chains(circuit: Circuit) -> tuple[Gate, ...]:
    """Replaces each run of CNOTs by an equal chain between neighbours, if any: all pairs of n qubits become n - 1."""
    gates: list[Gate] = []
    for entangles, each in groupby(circuit.gates, lambda gate: gate.name == "CNOT"):
        run = list(each)
        chain = neighbour_chain(run, circuit.qubits) if entangles else None
        gates += run if chain is None else chain
    return tuple(gates)


@dataclass(frozen=True)
class Footprint:
    """What a circuit uses of a device. `read` are the device's qubits that give the bits, in their order."""

    qubits: int
    read: list[int]
    depth: int
    two_qubit_gates: int
    shot_seconds: float | None = None

    @staticmethod
    def of(circuit: Circuit) -> "Footprint":
        """For a device that runs the gates as they are, without routing."""
        depths = [0] * circuit.qubits
        for gate in circuit.gates:
            depth = 1 + max(depths[wire] for wire in gate.wires)
            for wire in gate.wires:
                depths[wire] = depth
        cnots = sum(gate.name == "CNOT" for gate in circuit.gates)
        return Footprint(circuit.qubits, circuit.measured, max(depths), cnots)
