"""The rates of a menu from its seeds' decisions: total, pure, proportional and shared, as exact sums.

A seed with prescale p keeps an event with probability q = 1/p, independently. Every figure is an expectation over that.
"""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from scipy.special import roots_legendre

from qtrigger.calibration.sums import LIMB_BITS, Moments, Sums

MAX_SEEDS = 1024

# Limbs that reach from the least float64 to the greatest.
_LOWEST, _LIMBS = -36, 71
_TOTAL, _PURE, _PROPORTIONAL, _FIRED = range(4)
_MASK = (1 << LIMB_BITS) - 1


@dataclass(frozen=True)
class MenuSums:
    """`fired` and `shared`, for each seed and each pair below the diagonal, are before prescales; the others are after.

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

    def overlaps(self) -> np.ndarray:
        """The weight that fires both of each pair."""
        lower = self.shared.floats()
        return lower + np.tril(lower, -1).T


def packed(fired: np.ndarray) -> np.ndarray:
    """A seed's decisions as bits, 64 events to a word."""
    words = np.zeros(-(-len(fired) // 64), np.uint64)
    words.view(np.uint8)[: -(-len(fired) // 8)] = np.packbits(fired, bitorder="little")
    return words


def count_decisions(
    bits: np.ndarray, events: int, probabilities: np.ndarray, weights: np.ndarray | None = None
) -> MenuSums:
    """`bits` has the packed decisions of each seed, and `probabilities` its q."""
    seeds, bits = len(bits), np.ascontiguousarray(bits)
    starts, firing = _by_event(bits, events)
    tables = _quadrature(tuple(probabilities.tolist()))
    counts, sums = np.zeros((4, seeds), np.int64), np.zeros((4, seeds, 2, _LIMBS), np.int64)
    spare = np.empty(len(tables[-1])), np.empty((2, seeds), np.uint16), np.full((seeds, 2), -1.0)
    _share_out(
        starts, firing, np.ones(events) if weights is None else weights, probabilities, *tables, *spare, counts, sums
    )
    total, pure, proportional, fired = (
        Moments(count, _trimmed(each[:, 0]), _trimmed(each[:, 1])) for count, each in zip(counts, sums, strict=True)
    )

    split = Sums(0, np.ones((1, events), np.int64)) if weights is None else Sums.of(weights)
    shared = np.zeros((len(split.limbs), seeds, seeds), np.int64)
    # A pair of seeds costs about as much in one event as in five words of bits.
    if weights is None and seeds**2 * bits.shape[1] < 5 * np.square(np.diff(starts)).sum():
        _shared_bits(bits, shared[0])
    else:
        for limb, matrix in zip(split.limbs, shared, strict=True):
            _shared_pairs(starts, firing, limb, matrix)
    whole = Moments.of_all(weights, events)
    return MenuSums(whole, total[0], fired, pure, proportional, Sums(split.lowest, shared))


def _trimmed(limbs: np.ndarray) -> Sums:
    used = np.append(np.flatnonzero(limbs.any(axis=0)), -_LOWEST)
    return Sums(_LOWEST + int(used.min()), limbs[:, used.min() : used.max() + 1].T.copy())


@lru_cache(maxsize=4)
def _quadrature(probabilities: tuple[float, ...]) -> tuple[np.ndarray, ...]:
    """At the nodes t of Gauss-Legendre rules on (0, 1), of which the one with n = 4, 8, ... nodes starts at place n:

    for each distinct q, 1 - q + q t and the rule's weights over that; the powers of t; and the weights over t.
    First comes the number of each seed's q.
    """
    rules = [roots_legendre(1 << max(size, 2)) for size in range(1, max(len(probabilities) // 2, 4).bit_length() + 1)]
    nodes, weights = (np.concatenate(each) for each in zip(*rules, strict=True))
    nodes, weights = (nodes + 1) / 2, weights / 2
    distinct, kinds = np.unique(probabilities, return_inverse=True)
    factors = 1 - distinct[:, None] * (1 - nodes)
    powers = np.cumprod(
        np.vstack([np.ones_like(nodes), np.broadcast_to(nodes, (len(probabilities), len(nodes)))]), axis=0
    )
    return kinds, factors, weights / factors, powers, weights / nodes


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


_Split = tuple[int, int, int, int]
# These allocate nothing, and counting references to arrays would take most of their time.
_inlined = numba.njit(forceinline=True, _nrt=False, error_model="numpy")


@_inlined
def _split(value: float) -> _Split:
    """The place of its lowest limb, and the three limbs that hold it."""
    word = np.float64(value).view(np.int64)
    sign, exponent = 1 | word >> 63, word >> 52 & 0x7FF
    mantissa = word & (1 << 52) - 1 | (exponent > 0) << 52
    place = exponent + (exponent == 0) - 1075 - LIMB_BITS * _LOWEST
    limb = np.int64(np.uint32(place) // np.uint32(LIMB_BITS))
    offset = place - limb * LIMB_BITS
    rest = mantissa >> LIMB_BITS - offset
    return int(limb), sign * ((mantissa & _MASK) << offset & _MASK), sign * (rest & _MASK), sign * (rest >> LIMB_BITS)


@_inlined
def _with_square(value: float) -> tuple[_Split, _Split]:
    return _split(value), _split(value * value)


@_inlined
def _add(counts: np.ndarray, sums: np.ndarray, figure: int, seed: int, both: tuple[_Split, _Split]) -> None:
    counts[figure, seed] += 1
    for power in range(2):
        limb, low, middle, high = both[power]
        sums[figure, seed, power, np.uint64(limb)] += low
        sums[figure, seed, power, np.uint64(limb + 1)] += middle
        sums[figure, seed, power, np.uint64(limb + 2)] += high


@_inlined
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """In one fixed order on any processor, and yet four at a time."""
    a = b = c = d = 0.0
    for group in range(len(first) >> 2):
        at = 4 * group
        a, b = a + first[at] * second[at], b + first[at + 1] * second[at + 1]
        c, d = c + first[at + 2] * second[at + 2], d + first[at + 3] * second[at + 3]
    return (a + b) + (c + d)


@numba.njit(cache=True, nogil=True, _nrt=False, error_model="numpy")
def _share_out(
    starts: np.ndarray,
    firing: np.ndarray,
    weights: np.ndarray,
    probabilities: np.ndarray,
    kinds: np.ndarray,
    factors: np.ndarray,
    over_factors: np.ndarray,
    powers: np.ndarray,
    over_nodes: np.ndarray,
    product: np.ndarray,
    sorted_out: np.ndarray,
    known: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """A seed's expected share of an event is q times the integral over t of the others' product of 1 - q + q t."""
    for event in range(len(weights)):
        if starts[event] == starts[event + 1]:
            continue
        weight, sure, prescaled, missed, kept = weights[event], 0, 0, 1.0, 0.0
        whole = _with_square(weight)
        for seed in firing[starts[event] : starts[event + 1]]:
            _add(counts, sums, _FIRED, seed, whole)
            sorted_out[0, sure] = sorted_out[1, prescaled] = seed
            sure += probabilities[seed] == 1
            prescaled += (probabilities[seed] > 0) & (probabilities[seed] < 1)
        if not sure + prescaled:
            continue
        nodes, share = 4, 1 / max(sure, 1)
        if prescaled:
            while 2 * nodes < sure + prescaled:
                nodes *= 2
            row = powers[sure, nodes:]
            for node in range(nodes):
                product[node] = row[node]
            for seed in sorted_out[1, :prescaled]:
                kept, missed = kept + missed * probabilities[seed], missed * (1 - probabilities[seed])
                row = factors[kinds[seed], nodes:]
                for node in range(nodes):
                    product[node] *= row[node]
            share = _dot(product[:nodes], over_nodes[nodes:])
        _add(counts, sums, _TOTAL, 0, whole if sure else _with_square(weight * kept))
        part = _with_square(weight * share)
        for seed in sorted_out[0, :sure]:
            _add(counts, sums, _PROPORTIONAL, seed, part)
        if sure == 1:
            _add(counts, sums, _PURE, sorted_out[0, 0], _with_square(weight * missed))
        for seed in sorted_out[1, :prescaled]:
            # Seeds of one prescale have one share.
            probability, kind = probabilities[seed], kinds[seed]
            if known[kind, 0] != event:
                known[kind, 0], known[kind, 1] = event, probability * _dot(product[:nodes], over_factors[kind, nodes:])
            _add(counts, sums, _PROPORTIONAL, seed, _with_square(weight * known[kind, 1]))
            if not sure:
                _add(counts, sums, _PURE, seed, _with_square(weight * probability * (missed / (1 - probability))))


@numba.njit(cache=True, nogil=True)
def _shared_bits(bits: np.ndarray, shared: np.ndarray) -> None:
    for first in range(len(bits)):
        for second in range(first + 1):
            count = 0
            for at in range(bits.shape[1]):
                count += _ones(bits[first, at] & bits[second, at])
            shared[first, second] = count


@numba.njit(cache=True, nogil=True, _nrt=False)
def _shared_pairs(starts: np.ndarray, firing: np.ndarray, limb: np.ndarray, shared: np.ndarray) -> None:
    for event in range(len(limb)):
        seeds, weight = firing[starts[event] : starts[event + 1]], limb[event]
        for first in range(len(seeds) if weight else 0):
            for second in range(first + 1):
                shared[seeds[first], seeds[second]] += weight
