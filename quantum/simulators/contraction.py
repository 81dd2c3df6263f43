"""Compiled loops for the tensor train. Each runs across a block of events, so that it vectorises."""

import math
from typing import NamedTuple

import numba
import numpy as np

from qtrigger.core.parallel import over_rows

BLOCK = 128
_ORDERS = 11
_SINE = np.array([(-1) ** order / math.factorial(2 * order + 1) for order in reversed(range(_ORDERS))])
_COSINE = np.array([(-1) ** order / math.factorial(2 * order) for order in reversed(range(_ORDERS))])
_PI_REMAINDER = math.sin(math.pi)

_compiled = numba.njit(cache=True, nogil=True, fastmath={"contract"})


class Rotations(NamedTuple):
    """For each gate in time order: (qubit, axis), and its angle `features @ weights + constant`."""

    places: np.ndarray
    weights: np.ndarray
    constants: np.ndarray


def contract(rotations: Rotations, cores: np.ndarray, features: np.ndarray, threads: int | None) -> np.ndarray:
    """The value of the chain, for each event."""
    scores = np.empty(len(features))
    over_rows(lambda rows: _contract(*rotations, cores, features[rows], scores[rows]), len(features), threads)
    return scores


def bloch_vectors(rotations: Rotations, qubits: int, features: np.ndarray) -> np.ndarray:
    vectors = np.empty((qubits, 4, len(features)))
    _encode(*rotations, features, vectors)
    return vectors


@_compiled
def sines_and_cosines(angles: np.ndarray, sines: np.ndarray, cosines: np.ndarray) -> None:
    """Good to 1e-15 for angles of a few turns. The C library's functions would not vectorise."""
    for lane in range(len(angles)):
        half_turns = np.floor(angles[lane] * (1 / math.pi) + 0.5)
        rest = angles[lane] - half_turns * math.pi - half_turns * _PI_REMAINDER
        sign = 1 - 2 * (half_turns - 2 * np.floor(half_turns * 0.5))
        sine = cosine = 0.0
        for order in range(_ORDERS):
            sine = sine * (rest * rest) + _SINE[order]
            cosine = cosine * (rest * rest) + _COSINE[order]
        sines[lane], cosines[lane] = sign * rest * sine, sign * cosine


@_compiled
def _encode(
    places: np.ndarray, weights: np.ndarray, constants: np.ndarray, features: np.ndarray, vectors: np.ndarray
) -> None:
    count = len(features)
    angles, sines, cosines = np.empty(count), np.empty(count), np.empty(count)
    for qubit in range(len(vectors)):
        for component in range(4):
            start = 1.0 if component in (0, 3) else 0.0
            for lane in range(count):
                vectors[qubit, component, lane] = start
    for gate in range(len(places)):
        angles[:] = constants[gate]
        for feature in range(features.shape[1]):
            weight = weights[gate, feature]
            if weight != 0:
                for lane in range(count):
                    angles[lane] += weight * features[lane, feature]
        qubit, axis = places[gate, 0], places[gate, 1]
        first, second = vectors[qubit, 1 + (axis + 1) % 3], vectors[qubit, 1 + (axis + 2) % 3]
        sines_and_cosines(angles, sines, cosines)
        for lane in range(count):
            sine, cosine = sines[lane], cosines[lane]
            first[lane], second[lane] = (
                cosine * first[lane] - sine * second[lane],
                sine * first[lane] + cosine * second[lane],
            )


@_compiled
def _contract(
    places: np.ndarray,
    weights: np.ndarray,
    constants: np.ndarray,
    cores: np.ndarray,
    features: np.ndarray,
    scores: np.ndarray,
) -> None:
    vectors = np.empty((len(cores), 4, BLOCK))
    chain, following = np.empty((4, BLOCK)), np.empty((4, BLOCK))
    for start in range(0, len(features), BLOCK):
        count = min(BLOCK, len(features) - start)
        _encode(places, weights, constants, features[start : start + count], vectors)
        chain[:] = 0.0
        chain[0] = 1.0
        for qubit in range(len(cores)):
            following[:] = 0.0
            for left in range(4):
                for right in range(4):
                    c, cx = cores[qubit, left, 0, right], cores[qubit, left, 1, right]
                    cy, cz = cores[qubit, left, 2, right], cores[qubit, left, 3, right]
                    if c == 0 and cx == 0 and cy == 0 and cz == 0:
                        continue
                    for lane in range(count):
                        entry = (
                            c
                            + cx * vectors[qubit, 1, lane]
                            + cy * vectors[qubit, 2, lane]
                            + cz * vectors[qubit, 3, lane]
                        )
                        following[right, lane] += chain[left, lane] * entry
            chain, following = following, chain
        for lane in range(count):
            scores[start + lane] = chain[0, lane]
