"""A circuit as a device runs it: once for each set of terms that one reading of the qubits serves."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import Circuit, Factor, Gate, Term, to_z_axis
from qtrigger.quantum.simulators.tensor_train import neighbour_chain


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
    for output, term in ((output, term) for output, terms in enumerate(circuit.outputs) for term in terms):
        axes: dict[int, Factor] = {qubit: factor if factor in "XY" else "Z" for qubit, factor in term.factors}
        group = next((each for each in groups if all(each[0].get(at, axis) == axis for at, axis in axes.items())), None)
        if group is None:
            groups.append(({}, [[] for _ in circuit.outputs]))
            group = groups[-1]
        group[0].update(axes)
        factors = tuple((qubit, "Z" if factor in "XY" else factor) for qubit, factor in term.factors)
        group[1][output].append(Term(term.weight, factors))
    if not circuit.measured:
        raise InputError("the circuit measures no qubit, so there is nothing for a device to do.")
    gates = _chained(circuit)
    return [
        replace(
            circuit,
            gates=(*gates, *(gate for qubit, axis in axes.items() for gate in to_z_axis(qubit, axis))),
            outputs=tuple(map(tuple, terms)),
        ).trimmed()
        for axes, terms in groups
    ]


def _chained(circuit: Circuit) -> list[Gate]:
    """Each run of CNOTs as a chain between neighbours, where one does the same: all pairs of n qubits take n - 1."""
    gates: list[Gate] = []
    for entangles, each in groupby(circuit.gates, lambda gate: gate.name == "CNOT"):
        run = list(each)
        if entangles:
            with suppress(InputError):
                chain = neighbour_chain([gate.wires for gate in run], circuit.qubits)
                run = [Gate("CNOT", (control, control + 1)) for control in chain]
        gates += run
    return gates


@dataclass(frozen=True)
class Footprint:
    """A circuit on a device. `read` are the device's qubits that give the bits, in their order."""

    qubits: int
    read: list[int]
    depth: int
    two_qubit_gates: int
    shot_seconds: float | None = None

    @staticmethod
    def of(circuit: Circuit) -> "Footprint":
        """Of the gates as they stand."""
        depths = [0] * circuit.qubits
        for gate in circuit.gates:
            reached = 1 + max(depths[wire] for wire in gate.wires)
            for wire in gate.wires:
                depths[wire] = reached
        cnots = sum(gate.name == "CNOT" for gate in circuit.gates)
        return Footprint(circuit.qubits, circuit.measured, max(depths), cnots)
