"""The kernel machines and the cluster scores."""

import numpy as np

from qtrigger.core.fixed_point import FixedFormat, rounded
from qtrigger.toolchain.lowering.linear import affine, gather, multiply, narrow, selection, shorten, tabulate
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.program.operations import Affine, Quantise


def lower_factor(draft: Draft, state: Tensor, factor: np.ndarray, offset: float, bits: int) -> Tensor:
    """`offset - |factor @ state|^2`. Each real and each imaginary part of that product is one iteration of a loop."""
    rows = np.vstack([np.hstack([factor.real, -factor.imag]), np.hstack([factor.imag, factor.real])])
    size = np.linalg.norm(rows, axis=1).max()
    # A row's rounding errors add up to about one last bit, since the state has a length of 1.
    fraction = bits + 1 - int(np.ceil(np.log2(size)))
    kept, squares = FixedFormat(bits + 3, fraction), []
    for row in np.round(np.ldexp(rows, fraction)).astype(np.int64):
        with draft.iteration("observable"):
            total = draft.add(
                Affine.of("observable", (state.index,), row[:, None], np.zeros(1, np.int64), state.fraction + fraction)
            )
            part = draft.add(Quantise("observable", (total.index,), kept, "up"))
            squares.append(multiply(draft, "observable", part, part))
    # Far from the background the sum is tiny, and all its bits are kept so that such events do not tie.
    return affine(draft, "score", squares, -np.ones((len(squares), 1)), rounded(offset, 2 * fraction))


def lower_radial(
    draft: Draft, features: Tensor, centres: np.ndarray, weights: np.ndarray, gamma: float, offset: float, bits: int
) -> Tensor:
    """`offset - sum of weights exp(-gamma |x - centre|^2)`. All the exponents share the square of x."""
    middle = rounded(centres.mean(axis=0), features.fraction)
    centred, centres = affine(draft, "exponents", [features], np.eye(features.size), -middle), centres - middle
    squares = multiply(draft, "exponents", centred, centred)
    length = shorten(draft, "exponents", affine(draft, "exponents", [squares], np.ones((squares.size, 1))), bits + 8)
    # Each term is written as `largest * 2^-halvings`.
    rate, fine, largest = gamma / np.log(2), bits + 3, weights.max()
    shared = affine(draft, "exponents", [length], rounded(np.array([[rate]]), fine))
    matrix = np.vstack([np.ones((1, len(centres))), rounded(-2 * rate * centres.T, fine)])
    bias = rounded(rate * np.sum(centres**2, axis=1) - np.log2(weights / largest), fine)
    halvings = affine(draft, "exponents", [shorten(draft, "exponents", shared, fine), centred], matrix, bias)
    step = bits - 2
    halvings = narrow(draft, "exponents", halvings, FixedFormat(step + 5, step, signed=False))
    # A table for the fraction, which repeats, and one for the whole number of halvings.
    each, first = np.arange(halvings.size), np.zeros(halvings.size, np.int64)
    wholes = shorten(draft, "terms", halvings, 0, "down")
    mantissas = tabulate(
        draft, "terms", halvings, each, lambda part: largest * 2.0 ** -part[None], bits + 1, first, period=1
    )
    scales = tabulate(draft, "terms", wholes, each, lambda whole: 2.0 ** -whole[None], 16, first)
    terms = multiply(draft, "terms", mantissas, scales)
    return affine(draft, "score", [terms], -np.ones((terms.size, 1)), rounded(offset, terms.fraction))


def lower_clusters(draft: Draft, features: Tensor, centres: np.ndarray, bits: int) -> Tensor:
    """The minimum, over an event's jets, of the summed squared distances to all centres.

    That sum is the number of centres times the squared distance to their mean, plus a constant.
    """
    middle, size = centres.mean(axis=0), centres.shape[1]
    jets = features.size // size
    centred = affine(draft, "distances", [features], np.eye(features.size), -np.tile(rounded(middle, bits), jets))
    centred = shorten(draft, "distances", centred, bits)
    squares = multiply(draft, "distances", centred, centred)
    sums = affine(draft, "distances", [squares], selection(jets, np.arange(features.size) // size).T)
    least = gather(draft, "score", [sums], [0])
    for jet in range(1, jets):
        margin = affine(draft, "score", [least, sums], np.vstack([[1], -np.eye(jets)[:, [jet]]]))
        above = narrow(draft, "score", margin, FixedFormat(margin.bounds.format.width, margin.fraction, signed=False))
        least = affine(draft, "score", [least, above], np.array([[1], [-1]]))
    spread = rounded(np.sum((centres - middle) ** 2), least.fraction)
    return affine(draft, "score", [least], np.array([[len(centres)]]), spread)
