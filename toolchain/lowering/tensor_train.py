"""A tensor train as a balanced tree of products, with each term given only the bits that the score can feel.

Every matrix of the chain is kept as its value at zero angles plus a change. Multiplying two of them is then linear in
the changes but for one product of changes. Near zero that product is small, so it needs few bits, and the score comes
out as a sum of small terms, not as 1 less nearly 1. How much an error at any point moves the score is measured on
sample events. Each rounding, and each term left out, may move it by `tolerance` of its height above the
background's lowest, in root mean square.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from qtrigger.events.fixed import FixedFormat, rounded
from qtrigger.quantum.tensor_train import TensorTrain, environments
from qtrigger.toolchain.lowering.linear import affine, narrow
from qtrigger.toolchain.lowering.trigonometry import Wave, bloch_waves, lower_waves
from qtrigger.toolchain.operations import Multiply
from qtrigger.toolchain.program import Draft, Tensor

# An entry of a part of the chain is at most 2 in size, so a change is at most 4.
_CHANGE_INTEGER_BITS = 3
_MAX_FRACTION = 26


@dataclass(frozen=True, eq=False)
class _Signal:
    """A wire, with its value on the samples: a change of a Bloch component, or at a `level` above 0 a product."""

    values: np.ndarray
    level: int = 0
    waves: tuple[Wave, ...] = ()
    operands: tuple["_Sum", ...] = ()


@dataclass(eq=False)
class _Sum:
    """A sum of signals. `influence` is how much an error in it changes each sample's score, as a share of that."""

    terms: dict[_Signal, float]
    influence: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return sum((weight * signal.values for signal, weight in self.terms.items()), np.zeros_like(self.influence))


@dataclass(frozen=True)
class _Segment:
    """The product of some neighbouring matrices: a constant, and for each entry the terms of its change."""

    constant: np.ndarray
    changes: dict[tuple[int, int], dict[_Signal, float]]
    level: int


class _Plan:
    """Which signals there are, and how exact each must be."""

    def __init__(self, train: TensorTrain, parameters: np.ndarray, groups: list[np.ndarray], tolerance: float) -> None:
        self._train, self._tolerance = train, tolerance
        self._starts = np.cumsum([0] + [len(group) for group in groups])
        self._cores = train.cores(parameters)
        self._vectors = train.bloch_vectors(np.concatenate(groups))
        self._origins = train.bloch_vectors(np.zeros((1, train.circuit.features)))
        actual, at_zero = (environments(self._cores, vectors) for vectors in (self._vectors, self._origins))
        scores = 1 - actual[0][-1][0]
        # Where the rest of the chain is near 0 it would excuse any error in a part, and the parts would excuse each
        # other. So each part must also be right as if all other angles were 0.
        self._lefts, self._rights = np.maximum(np.abs(actual), np.abs(at_zero))
        # What ranks events is how far they lie above the background's bulk, whatever offset all of them share.
        low, middle = np.quantile(scores[: len(groups[0])], [0.05, 0.5])
        self._scale = 1 / (np.abs(scores - low) + max(middle - low, 1e-6))
        whole = self._segment(0, train.circuit.qubits)
        self.constant = 1 - whole.constant[0, 0]
        self.score = self._trimmed({signal: -weight for signal, weight in whole.changes[0, 0].items()}, self._scale)

    def size(self, errors: np.ndarray) -> float:
        """The root mean square in the worst group of samples, in units of the tolerance."""
        means = np.add.reduceat(np.square(errors), self._starts[:-1]) / np.diff(self._starts)
        return math.sqrt(means.max()) / self._tolerance

    def fraction(self, influence: np.ndarray) -> int:
        """The fraction bits to round to, for a value with this influence."""
        return int(np.clip(math.ceil(math.log2(self.size(influence) / math.sqrt(12) + 1e-9)), 1, _MAX_FRACTION))

    def _trimmed(self, terms: dict[_Signal, float], influence: np.ndarray) -> _Sum:
        """Each weight as the shortest binary number that will do, which may be 0."""
        kept = {}
        for signal, weight in terms.items():
            size = self.size(influence * signal.values)
            if abs(weight) * size > 1:
                candidates = rounded(np.full(_MAX_FRACTION + 1, weight), np.arange(_MAX_FRACTION + 1))
                kept[signal] = next((near for near in candidates if abs(near - weight) * size <= 1), candidates[-1])
        return _Sum(kept, np.abs(influence))

    def _leaf(self, qubit: int) -> _Segment:
        core, origin = self._cores[qubit], self._origins[qubit]
        changes: dict[tuple[int, int], dict[_Signal, float]] = defaultdict(dict)
        for axis, waves in enumerate(bloch_waves(self._train, qubit), 1):
            signal = _Signal(self._vectors[qubit, axis] - origin[axis], waves=tuple(waves))
            for row, column in np.argwhere(np.abs(core[:, axis]) > 1e-12) if waves else ():
                changes[row, column][signal] = core[row, axis, column]
        return _Segment(np.einsum("akb,k->ab", core, origin[:, 0]), changes, 0)

    def _segment(self, start: int, stop: int) -> _Segment:
        if stop - start == 1:
            return self._leaf(start)
        middle = (start + stop) // 2
        left, right = self._segment(start, middle), self._segment(middle, stop)
        level = max(left.level, right.level) + 1
        changes: dict[tuple[int, int], dict[_Signal, float]] = defaultdict(lambda: defaultdict(float))
        operands: dict[frozenset[tuple[_Signal, float]], _Sum] = {}
        products: dict[tuple[_Sum, _Sum], _Signal] = {}

        def shared(terms: dict[_Signal, float], influence: np.ndarray) -> tuple[_Sum, float]:
            """The operand and its sign: entries that are equal but for their sign share one."""
            operand = self._trimmed(terms, influence)
            sign = math.copysign(1, next(iter(operand.terms.values()), 1))
            operand.terms = {signal: sign * weight for signal, weight in operand.terms.items()}
            found = operands.setdefault(frozenset(operand.terms.items()), operand)
            found.influence = np.maximum(found.influence, operand.influence)
            return found, sign

        for row, inner, column in np.ndindex(4, 4, 4):
            influence = self._lefts[start][row] * self._rights[stop][column] * self._scale
            if not influence.any():
                continue
            first, second = _Sum(left.changes[row, inner], influence), _Sum(right.changes[inner, column], influence)
            for factor, part in ((right.constant[inner, column], first), (left.constant[row, inner], second)):
                for signal, weight in part.terms.items() if abs(factor) > 1e-12 else ():
                    changes[row, column][signal] += factor * weight
            first_values, second_values = first.values, second.values
            if self.size(influence * first_values * second_values) <= 1:
                continue
            (a, a_sign), (b, b_sign) = (
                shared(first.terms, influence * second_values),
                shared(second.terms, influence * first_values),
            )
            if a.terms and b.terms:
                product = products.setdefault((a, b), _Signal(a.values * b.values, level, operands=(a, b)))
                changes[row, column][product] += a_sign * b_sign
        return _Segment(left.constant @ right.constant, changes, level)


def lower_tensor_train(
    draft: Draft,
    angles: Tensor,
    train: TensorTrain,
    parameters: np.ndarray,
    samples: list[np.ndarray],
    tolerance: float,
    cordic: bool = False,
) -> Tensor:
    """The circuit's score, from angles in units of pi.

    `samples` are groups of typical angles in radians, the background first. Groups that fill the whole range of the
    angles are added, so that terms which only rare events feel are kept too.
    """
    plan = _Plan(train, parameters, [*samples, *_spread_samples(angles)], tolerance)
    influences = _influences(plan.score)
    places: dict[_Signal, int] = {}
    tensors: list[Tensor] = []

    def keep(signals: list[_Signal], tensor: Tensor) -> None:
        places.update({signal: len(places) + index for index, signal in enumerate(signals)})
        tensors.append(tensor)

    def add_up(layer: str, sums: list[_Sum], bias: np.ndarray | float = 0.0) -> Tensor:
        weights = np.zeros((len(places), len(sums)))
        for column, each in enumerate(sums):
            weights[[places[signal] for signal in each.terms], column] = list(each.terms.values())
        return affine(draft, layer, tensors, weights, bias)

    if not influences:
        return affine(draft, "score", [angles], np.zeros((angles.size, 1)), rounded(plan.constant, _MAX_FRACTION))
    for level in sorted({signal.level for signal in influences}):
        signals = [signal for signal in influences if signal.level == level]
        if level == 0:
            fraction = max(plan.fraction(influences[signal]) for signal in signals)
            # An error in the phase moves a component by its slope, which is at most sqrt(2 |change|) near a pole.
            slopes = [influences[s] * (np.sqrt(2 * np.abs(s.values)) if _is_even(s) else 1) for s in signals]
            iterations = max(plan.fraction(slope) for slope in slopes) + 2 if cordic else None
            keep(signals, lower_waves(draft, angles, [list(signal.waves) for signal in signals], fraction, iterations))
            continue
        layer = f"products{level}"
        operands = list(dict.fromkeys(operand for signal in signals for operand in signal.operands))
        fraction = max(plan.fraction(operand.influence) for operand in operands)
        narrowed = narrow(
            draft, layer, add_up(layer, operands), FixedFormat(fraction + _CHANGE_INTEGER_BITS + 1, fraction)
        )
        left, right = np.array([[operands.index(operand) for operand in signal.operands] for signal in signals]).T
        keep(signals, draft.add(Multiply(layer, (narrowed.index, narrowed.index), left, right)))

    fraction = plan.fraction(plan.score.influence)
    total = add_up("score", [plan.score], rounded(plan.constant, fraction + 1))
    return narrow(draft, "score", total, FixedFormat(fraction, fraction, signed=False))


def _is_even(signal: _Signal) -> bool:
    return all(abs(wave.sine) < 1e-12 for wave in signal.waves)


def _influences(score: _Sum) -> dict[_Signal, np.ndarray]:
    """The signals that the score needs, with the greatest influence that each has through any one sum."""
    found: dict[_Signal, np.ndarray] = {}
    sums, seen = [score], {score}
    for each in sums:
        for signal, weight in each.terms.items():
            found[signal] = np.maximum(found.get(signal, 0.0), abs(weight) * each.influence)
            sums += [operand for operand in signal.operands if operand not in seen]
            seen.update(signal.operands)
    return found


def _spread_samples(angles: Tensor, count: int = 1024) -> list[np.ndarray]:
    """Angles in radians with anything from one to all of them far from 0; and the corners of their range."""
    random = np.random.default_rng(0)
    low, high = (
        np.ldexp(end.astype(np.float64), -angles.fraction) * np.pi for end in (angles.bounds.low, angles.bounds.high)
    )
    active = random.random((count, angles.size)) < angles.size ** -random.random((count, 1))
    spread = random.uniform(low, high, (count, angles.size)) * np.where(active, 1, random.random((count, 1)) / 4)
    return [
        spread,
        np.where(random.random((count // 4, angles.size)) < np.linspace(0, 1, count // 4)[:, None], high, low),
    ]
