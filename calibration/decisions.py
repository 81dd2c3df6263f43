"""The rates of a menu from its seeds' decisions: total, pure, proportional and shared, as exact sums.

A seed with prescale p keeps an event with the chance q = 1/p, on its own. Every figure is the expectation over that.
"""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from qtrigger.calibration.sums import LIMB_BITS, Moments, Sums

MAX_SEEDS = 1024

# Limbs that reach from the least float64 to the greatest.
_LOWEST, _LIMBS = -36, 71
_MASK = (1 << LIMB_BITS) - 1


@dataclass(frozen=True)
class MenuSums:
    """`fired` and `shared`, for each seed and each pair, are before prescales; the others are after.

    `pure` and `proportional` have an entry for each seed. The counts are of the events that add anything.
    """

    whole: Moments
    total: Moments
    fired: Moments
    pure: Moments
    proportional: Moments
    shared: Sums

    def __add__(self, other: "MenuSums") -> "MenuSums":
        return MenuSums(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


def packed(fired: np.ndarray) -> np.ndarray:
    """A seed's decisions as bits, 64 events to a word."""
    words = np.zeros(-(-len(fired) // 64), np.uint64)
    words.view(np.uint8)[: -(-len(fired) // 8)] = np.packbits(fired, bitorder="little")
    return words


def count_decisions(bits: np.ndarray, events: int, chances: np.ndarray, weights: np.ndarray | None = None) -> MenuSums:
    """`bits` has the packed decisions of each seed, and `chances` its q."""
    seeds, bits = len(bits), np.ascontiguousarray(bits)
    starts, firing = _by_event(bits, events)
    nodes, node_weights = _quadrature(max(seeds // 2, 4).bit_length())
    factors = 1 - chances[:, None] * (1 - nodes)
    powers = np.cumprod(np.vstack([np.ones_like(nodes), np.broadcast_to(nodes, factors.shape)]), axis=0)
    counts, sums = np.zeros((4, seeds), np.int64), np.zeros((4, seeds, 2, _LIMBS), np.int64)
    tables = factors, node_weights / factors, powers, node_weights / nodes
    _share_out(starts, firing, np.ones(events) if weights is None else weights, chances, *tables, counts, sums)
    total, pure, proportional, fired = (
        Moments(count, _trimmed(each[:, 0]), _trimmed(each[:, 1])) for count, each in zip(counts, sums, strict=True)
    )

    split = Sums(0, np.ones((1, events), np.int64)) if weights is None else Sums.of(weights)
    shared = np.zeros((len(split.limbs), seeds, seeds), np.int64)
    # A word of a pair of seeds costs about as much as a pair of seeds in one event.
    if weights is None and seeds**2 * bits.shape[1] < 2 * np.square(np.diff(starts)).sum():
        _shared_bits(bits, shared[0])
    else:
        for limb, matrix in zip(split.limbs, shared, strict=True):
            _shared_pairs(starts, firing, limb, matrix)
    shared += np.tril(shared, -1).transpose(0, 2, 1)
    whole = Moments.of_all(weights, events)
    return MenuSums(whole, total[0], fired, pure, proportional, Sums(split.lowest, shared))


def _trimmed(limbs: np.ndarray) -> Sums:
    used = np.append(np.flatnonzero(limbs.any(axis=0)), -_LOWEST)
    return Sums(_LOWEST + int(used.min()), limbs[:, used.min() : used.max() + 1].T.copy())


@cache
def _quadrature(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre rules on (0, 1). That of n nodes, a power of two from 4, starts at place n."""
    rules = [np.polynomial.legendre.leggauss(1 << max(size, 2)) for size in range(1, bits + 1)]
    nodes, weights = (np.concatenate(each) for each in zip(*rules, strict=True))
    return (nodes + 1) / 2, weights / 2


@intrinsic
def _ones(typing_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@numba.njit(cache=True, nogil=True)
def _by_event(bits: np.ndarray, events: int) -> tuple[np.ndarray, np.ndarray]:
    """Event e fires the seeds firing[starts[e]:starts[e + 1]], in rising order."""
    seeds, words = bits.shape
    size = 0
    for word in bits.ravel():
        size += _ones(word)
    starts, firing = np.zeros(64 * words + 1, np.int64), np.empty(size, np.uint16)
    lists, lengths, one = np.empty((512, seeds), np.uint16), np.zeros(512, np.int64), np.uint64(1)
    # Eight words of a seed are one cache line.
    for first in range(0, words, 8):
        for seed in range(seeds):
            for at in range(first, min(first + 8, words)):
                word = bits[seed, at]
                while word:
                    event = 64 * (at - first) + _ones(~word & (word - one))
                    lists[event, lengths[event]] = seed
                    lengths[event] += 1
                    word &= word - one
        for event in range(64 * min(8, words - first)):
            start = starts[64 * first + event]
            for rank in range(lengths[event]):
                firing[start + rank] = lists[event, rank]
            starts[64 * first + event + 1] = start + lengths[event]
            lengths[event] = 0
    return starts[: events + 1], firing


@numba.njit(inline="always")
def _add(counts: np.ndarray, sums: np.ndarray, figure: int, seed: int, value: float) -> None:
    """Adds the value and its square, each exactly, as three limbs."""
    counts[figure, seed] += 1
    for power in range(2):
        word = np.float64(value * value if power else value).view(np.int64)
        sign, exponent = 1 | word >> 63, word >> 52 & 0x7FF
        mantissa = word & (1 << 52) - 1 | (exponent > 0) << 52
        place = np.uint64(max(exponent, 1) - 1075 - LIMB_BITS * _LOWEST)
        limb, offset = place // np.uint64(LIMB_BITS), np.int64(place % np.uint64(LIMB_BITS))
        rest = mantissa >> LIMB_BITS - offset
        sums[figure, seed, power, limb] += sign * ((mantissa & _MASK) << offset & _MASK)
        sums[figure, seed, power, limb + np.uint64(1)] += sign * (rest & _MASK)
        sums[figure, seed, power, limb + np.uint64(2)] += sign * (rest >> LIMB_BITS)


@numba.njit(inline="always")
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """In one fixed order on any processor, and yet four at a time."""
    a = b = c = d = 0.0
    for at in range(0, len(first), 4):
        a, b = a + first[at] * second[at], b + first[at + 1] * second[at + 1]
        c, d = c + first[at + 2] * second[at + 2], d + first[at + 3] * second[at + 3]
    return (a + b) + (c + d)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _share_out(
    starts: np.ndarray,
    firing: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    factors: np.ndarray,
    over_factors: np.ndarray,
    powers: np.ndarray,
    over_nodes: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """A seed's expected share of an event is q times the integral over t of the others' product of 1 - q + q t."""
    product = np.empty(len(over_nodes))
    for event in range(len(weights)):
        weight, sure, prescaled, missed, kept = weights[event], 0, 0, 1.0, 0.0
        for at in range(starts[event], starts[event + 1]):
            chance = chances[firing[at]]
            _add(counts, sums, 3, firing[at], weight)
            sure += chance == 1
            if 0 < chance < 1:
                prescaled, kept, missed = prescaled + 1, kept + missed * chance, missed * (1 - chance)
        if not sure + prescaled:
            continue
        _add(counts, sums, 0, 0, weight if sure else weight * kept)
        nodes, share = 4, 1 / max(sure, 1)
        if prescaled:
            while 2 * nodes < sure + prescaled:
                nodes *= 2
            for node in range(nodes):
                product[node] = powers[sure, nodes + node]
            for at in range(starts[event], starts[event + 1]):
                if 0 < chances[firing[at]] < 1:
                    row = factors[firing[at], nodes:]
                    for node in range(nodes):
                        product[node] *= row[node]
            share = _dot(product[:nodes], over_nodes[nodes:])
        for at in range(starts[event], starts[event + 1]):
            seed = firing[at]
            chance = chances[seed]
            if chance == 1:
                _add(counts, sums, 2, seed, weight * share)
                if sure == 1:
                    _add(counts, sums, 1, seed, weight * missed)
            elif chance > 0:
                _add(counts, sums, 2, seed, weight * chance * _dot(product[:nodes], over_factors[seed, nodes:]))
                if not sure:
                    _add(counts, sums, 1, seed, weight * chance * (missed / (1 - chance)))


@numba.njit(cache=True, nogil=True)
def _shared_bits(bits: np.ndarray, shared: np.ndarray) -> None:
    for first in range(len(bits)):
        for second in range(first + 1):
            count = 0
            for at in range(bits.shape[1]):
                count += _ones(bits[first, at] & bits[second, at])
            shared[first, second] = count


@numba.njit(cache=True, nogil=True)
def _shared_pairs(starts: np.ndarray, firing: np.ndarray, limb: np.ndarray, shared: np.ndarray) -> None:
    for event in range(len(limb)):
        seeds, weight = firing[starts[event] : starts[event + 1]], limb[event]
        for first in range(len(seeds) if weight else 0):
            for second in range(first + 1):
                shared[seeds[first], seeds[second]] += weight
