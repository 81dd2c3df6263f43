"""Bloch vectors from angles, with no multiplier: products of sines become sines of sums, by table or by CORDIC."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from qtrigger.events.fixed import rounded
from qtrigger.quantum.tensor_train import TensorTrain, generator
from qtrigger.toolchain.lowering.linear import affine, constants
from qtrigger.toolchain.operations import Cordic, Lookup, cordic_gain
from qtrigger.toolchain.program import Draft, Tensor

LAYER = "sines"
_COEFFICIENT_BITS = 24


@dataclass(frozen=True)
class Wave:
    """`cosine * (cos p - 1) + sine * sin p`, where the phase p is `features @ frequencies`."""

    frequencies: tuple[float, ...]
    cosine: float
    sine: float


def bloch_waves(train: TensorTrain, qubit: int) -> list[list[Wave]]:
    """For x, y and z: the waves that add up to its change from when all features are 0."""
    features = train.circuit.features
    series = {(0.0,) * features: np.array([1, 0, 0, 1], complex)}
    for gate in (gate for gate in train.encoding if gate.wires == (qubit,)):
        turn = generator(gate)
        rising = -(turn @ turn + 1j * turn) / 2 * np.exp(1j * gate.angle.constant)
        parts = {0: np.eye(4) + turn @ turn, 1: rising, -1: rising.conj()}
        following: defaultdict[tuple[float, ...], np.ndarray] = defaultdict(lambda: np.zeros(4, complex))
        for frequencies, vector in series.items():
            for sign, matrix in parts.items():
                following[tuple(frequencies + sign * gate.angle.feature_weights(features))] += matrix @ vector
        series = following
    # The series is real, so each frequency stands for its negative too.
    halves = [(key, vector) for key, vector in series.items() if key > (0.0,) * features]
    return [
        [
            Wave(key, 2 * vector[axis].real, -2 * vector[axis].imag)
            for key, vector in halves
            if abs(vector[axis]) > 1e-12
        ]
        for axis in (1, 2, 3)
    ]


def lower_waves(draft: Draft, angles: Tensor, sums: list[list[Wave]], fraction: int, iterations: int | None) -> Tensor:
    """Each sum of waves to `fraction` bits, from angles in units of pi: by CORDIC if given `iterations`."""
    waves = [wave for each in sums for wave in each]
    membership = np.repeat(np.eye(len(sums)), [len(each) for each in sums], axis=0)
    distinct = list(dict.fromkeys(wave.frequencies for wave in waves))
    picks = np.array([distinct.index(wave.frequencies) for wave in waves])
    frequencies = rounded(np.array(distinct).T, _COEFFICIENT_BITS)
    cosines, sines = rounded(np.array([(wave.cosine, wave.sine) for wave in waves]).T, _COEFFICIENT_BITS)

    if iterations is None:
        phases = affine(draft, LAYER, [angles], frequencies)
        first = phases.bounds.low.min()
        radians = np.pi * np.ldexp(np.arange(first, phases.bounds.high.max() + 1), -phases.fraction)
        values = np.outer(cosines, np.cos(radians) - 1) + np.outer(sines, np.sin(radians))
        tables = np.round(np.ldexp(values, fraction)).astype(np.int64)
        return affine(
            draft,
            LAYER,
            [draft.add(Lookup(LAYER, (phases.index,), picks, np.arange(len(picks)), tables, first, fraction))],
            membership,
        )

    # Every step rounds, so the vector and the angle carry guard bits.
    guard = iterations.bit_length() // 2
    phases = affine(draft, LAYER, [angles], frequencies, least_fraction=iterations + guard + 1)
    x = constants(draft, LAYER, np.full(phases.size, 1 / cordic_gain(iterations)), fraction + guard)
    y = constants(draft, LAYER, np.zeros(phases.size), fraction + guard)
    turned = draft.add(Cordic(LAYER, (x.index, y.index, phases.index), iterations))
    selection = np.eye(phases.size)[:, picks]
    weights = np.vstack([selection * cosines, selection * sines]) @ membership
    return affine(draft, LAYER, [turned], weights, -cosines @ membership)
