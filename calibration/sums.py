"""Sums of floats that are exact, and so the same in any order and for any chunking.

Each float is cut, at fixed powers of two, into integers of 30 bits, its limbs. Limbs add up in int64 without rounding,
and without overflow for 8e9 events.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

LIMB_BITS = 30


@dataclass(frozen=True)
class Sums:
    """An array of numbers, in which `limbs[k]` counts units of 2^(30 (lowest + k))."""

    lowest: int
    limbs: np.ndarray

    @staticmethod
    def of(values: np.ndarray) -> "Sums":
        rest, limbs = np.array(values, np.float64), []
        place = (math.frexp(np.abs(rest).max(initial=0.0) or 1.0)[1] - 1) // LIMB_BITS
        while True:
            limb = np.trunc(_scaled(rest, -LIMB_BITS * place))
            limbs.append(limb.astype(np.int64))
            rest -= _scaled(limb, LIMB_BITS * place)
            if not rest.any():
                return Sums(place, np.array(limbs[::-1]))
            place -= 1

    def apply(self, linear: Callable[[np.ndarray], np.ndarray]) -> "Sums":
        """`linear` picks or adds up entries of an integer array."""
        return Sums(self.lowest, np.array([linear(limb) for limb in self.limbs]))

    def total(self) -> "Sums":
        return Sums(self.lowest, self.limbs.sum(axis=-1))

    def by_group(self, groups: np.ndarray, count: int) -> "Sums":
        # Up to 2^23 limbs add up exactly in the float64 of bincount.
        return self.apply(lambda limb: np.bincount(groups, limb, count).astype(np.int64))

    def __add__(self, other: "Sums") -> "Sums":
        lowest, (first, second) = aligned([self, other])
        return Sums(lowest, first + second)

    def _integers(self) -> np.ndarray:
        """In units of the lowest limb."""
        if len(self.limbs) == 1:
            return self.limbs[0]
        return np.asarray(sum(np.asarray(limb).astype(object) << LIMB_BITS * at for at, limb in enumerate(self.limbs)))

    def exceed(self, limit: Fraction) -> np.ndarray:
        return np.asarray(self._integers() > math.floor(limit / self._unit), bool)

    def fraction(self) -> Fraction:
        """The value of a single sum."""
        return int(self._integers()) * self._unit

    def floats(self) -> np.ndarray:
        """Correctly rounded."""
        unit = self._unit
        return np.asarray(np.asarray(self._integers()).astype(object) * unit.numerator / unit.denominator, np.float64)

    @property
    def _unit(self) -> Fraction:
        return Fraction(2) ** (LIMB_BITS * self.lowest)


def _scaled(values: np.ndarray, exponent: int) -> np.ndarray:
    """A product is several times quicker than ldexp, where the power of two is itself a float."""
    return values * 2.0**exponent if abs(exponent) < 1000 else np.ldexp(values, exponent)


def aligned(parts: list[Sums]) -> tuple[int, list[np.ndarray]]:
    """The lowest limb of any, and the limbs of each from there to the highest."""
    lowest, end = min(part.lowest for part in parts), max(part.lowest + len(part.limbs) for part in parts)

    def padded(part: Sums) -> np.ndarray:
        widths = (part.lowest - lowest, end - part.lowest - len(part.limbs))
        return np.pad(part.limbs, [widths] + [(0, 0)] * (part.limbs.ndim - 1)) if any(widths) else part.limbs

    return lowest, [padded(part) for part in parts]


@dataclass(frozen=True)
class Moments:
    """For each of some groups of events: how many they are, the sum of their weights, and of the squares of those."""

    counts: np.ndarray
    weights: Sums
    squares: Sums

    @staticmethod
    def of(weights: np.ndarray | None, groups: np.ndarray, count: int) -> "Moments":
        """Without weights, each event counts once."""
        counts = np.bincount(groups, minlength=count)
        if weights is None:
            return Moments.counted(counts)
        return Moments(counts, *(Sums.of(each).by_group(groups, count) for each in (weights, weights**2)))

    @staticmethod
    def of_all(weights: np.ndarray | None, events: int) -> "Moments":
        if weights is None:
            return Moments.counted(np.array(events))
        return Moments(np.array(events), Sums.of(weights).total(), Sums.of(weights**2).total())

    @staticmethod
    def counted(counts: np.ndarray) -> "Moments":
        once = Sums(0, counts[None])
        return Moments(counts, once, once)

    @staticmethod
    def joined(parts: list["Moments"]) -> "Moments":
        counts = np.concatenate([part.counts for part in parts])
        if not any(part.weighted for part in parts):
            return Moments.counted(counts)
        both = aligned([part.weights for part in parts]), aligned([part.squares for part in parts])
        return Moments(counts, *(Sums(lowest, np.concatenate(limbs, axis=1)) for lowest, limbs in both))

    @property
    def weighted(self) -> bool:
        return self.weights is not self.squares

    def apply(self, linear: Callable[[np.ndarray], np.ndarray]) -> "Moments":
        counts = np.asarray(linear(self.counts))
        if not self.weighted:
            return Moments.counted(counts)
        return Moments(counts, self.weights.apply(linear), self.squares.apply(linear))

    def __getitem__(self, groups: int | slice | np.ndarray | tuple) -> "Moments":
        return self.apply(lambda each: each[groups])

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.weighted or other.weighted):
            return Moments.counted(np.asarray(self.counts + other.counts))
        return Moments(
            np.asarray(self.counts + other.counts), self.weights + other.weights, self.squares + other.squares
        )
