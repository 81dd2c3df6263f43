"""Picks a circuit's firmware form by its cost, and refuses one that the part cannot hold."""

import math
from collections.abc import Callable

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.observables import quadratic_form
from qtrigger.quantum.simulators.chain import Chain, pauli_chain
from qtrigger.quantum.simulators.tensor_train import TensorTrain
from qtrigger.toolchain.hardware import part_named
from qtrigger.toolchain.lowering.settings import SurrogateForm
from qtrigger.toolchain.lowering.state_vector import frames_of, lower_outputs, lower_state
from qtrigger.toolchain.lowering.tensor_train import lower_tensor_train
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.target import Target


def as_chain(circuit: Circuit) -> Chain:
    """The narrowest tensor train that we can make of a circuit without parameters."""
    try:
        return TensorTrain.of(circuit).chain(np.zeros(0))
    except InputError:
        return pauli_chain(circuit)


def circuit_lowering(
    circuit: Circuit, features: Tensor, samples: np.ndarray, target: Target, form: SurrogateForm, cordic: bool
) -> tuple[str, Callable[[Draft, int], Tensor]]:
    """The form with the fewest multiplications, and a function of (draft, bits) that writes it.

    The features and their `samples` are in radians.
    """
    choices: dict[str, tuple[int, Callable[[Draft, int], Tensor]]] = {}
    refusals = []
    for name in ("tensor-train", "state-vector") if form == "auto" else (form,):
        try:
            if name == "tensor-train":
                choices[name] = _tensor_train(circuit, features, samples, cordic)
            else:
                choices[name] = _state_vector(circuit, features, target, cordic)
        except InputError as error:
            refusals.append(str(error))
    if not choices:
        raise InputError("\n".join([f"the circuit, of {circuit.qubits} qubits, has no firmware form:", *refusals]))
    name = min(choices, key=lambda each: choices[each][0])
    return name, choices[name][1]


def _tensor_train(
    circuit: Circuit, features: Tensor, samples: np.ndarray, cordic: bool
) -> tuple[int, Callable[[Draft, int], Tensor]]:
    # That lowering reads its features in units of pi.
    chain = as_chain(circuit.rescaled(np.full(circuit.features, 1 / np.pi), np.zeros(circuit.features)))
    size = max(float(np.abs(chain.cores[0]).max()), 2.0**-20)

    def lower(draft: Draft, bits: int) -> Tensor:
        return lower_tensor_train(draft, features, chain, [np.pi * samples], size * 2.0**-bits, cordic)

    return sum(int(core.any(axis=1).sum()) for core in chain.cores), lower


def _state_vector(
    circuit: Circuit, features: Tensor, target: Target, cordic: bool
) -> tuple[int, Callable[[Draft, int], Tensor]]:
    require_room(circuit.qubits, 1, 0, target)
    frames = frames_of(circuit, features)
    products = len(np.unique(quadratic_form(frames.circuit).pairs[:, 1:], axis=0))
    require_room(circuit.qubits, frames.turns, products, target)

    def lower(draft: Draft, bits: int) -> Tensor:
        return lower_outputs(draft, lower_state(draft, features, frames, bits, cordic), frames.circuit, bits)

    return (4 * frames.turns + 1 << circuit.qubits) + products, lower


def require_form(circuit: Circuit, target: Target, form: SurrogateForm) -> None:
    """Refuses, before anything is simulated, a circuit that would have no form even with the shortest inputs."""
    draft = Draft(np.zeros(circuit.features), np.ones(circuit.features))
    circuit_lowering(circuit, draft.input, np.zeros((1, circuit.features)), target, form, cordic=False)


def require_room(qubits: int, turns: int, others: int, target: Target) -> None:
    """For a state vector that goes round its loop so many times, beside so many other multipliers."""
    part, each, rest = part_named(target.part), 4 << qubits, (1 << qubits) + others
    needed, spare = each * math.ceil(turns / target.interval) + rest, part.resources.dsp - rest
    if needed > part.resources.dsp:
        remedy = f"An initiation_interval of {math.ceil(turns / (spare // each))} would fit." if spare >= each else ""
        raise InputError(
            f"as a state vector of {qubits} qubits, with an event every {target.interval} clocks, it needs at least "
            f"{needed:,} DSPs, and a {part.name} has {part.resources.dsp:,}. {remedy}".strip()
        )
