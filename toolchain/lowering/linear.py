"""Sums and narrowings, written in real numbers and turned into exact integer operations."""

from collections.abc import Sequence

import numpy as np

from qtrigger.events.errors import InputError
from qtrigger.events.fixed import FixedFormat, fraction_of, rounded
from qtrigger.toolchain.operations import MAX_WIDTH, Affine, Quantise
from qtrigger.toolchain.program import Draft, Tensor


def affine(
    draft: Draft,
    layer: str,
    sources: Sequence[Tensor],
    weights: np.ndarray,
    bias: np.ndarray | float = 0.0,
    least_fraction: int = 0,
    dense: bool = False,
) -> Tensor:
    """Exactly `values of the sources @ weights + bias`, with as few fraction bits as that takes."""
    used = [(source, rows) for source, rows in zip(sources, _blocks(weights, sources), strict=True) if rows.any()]
    used = used or [(sources[0], weights[: sources[0].size])]
    scaled = np.concatenate([rows * 2.0**-source.fraction for source, rows in used])
    bias = np.broadcast_to(bias, weights.shape[1:])
    fraction = max(fraction_of(scaled), fraction_of(bias), least_fraction, used[0][0].fraction if dense else 0)
    if max(np.abs(scaled).max(), np.abs(bias).max()) * 2.0**fraction >= 2.0 ** (MAX_WIDTH - 1):
        raise InputError(f"the constants of layer {layer} need more than {MAX_WIDTH} bits; use fewer bits before it.")
    codes, bias_codes = (np.ldexp(array, fraction).astype(np.int64) for array in (scaled, bias))
    return draft.add(Affine(layer, tuple(source.index for source, _ in used), codes, bias_codes, fraction, dense))


def _blocks(weights: np.ndarray, sources: Sequence[Tensor]) -> list[np.ndarray]:
    return np.split(weights, np.cumsum([source.size for source in sources])[:-1])


def gather(draft: Draft, layer: str, sources: Sequence[Tensor], picks: Sequence[int] | np.ndarray) -> Tensor:
    """The picked elements of the sources, counted end to end."""
    return affine(draft, layer, sources, np.eye(sum(source.size for source in sources))[:, picks])


def constants(draft: Draft, layer: str, values: np.ndarray, fraction: int) -> Tensor:
    return affine(
        draft, layer, [draft.input], np.zeros((draft.input.size, len(values))), rounded(values, fraction), fraction
    )


def narrow(draft: Draft, layer: str, source: Tensor, kept: FixedFormat, nearest: bool = True) -> Tensor:
    """The source rounded and held to a format. It stays as it is if that would change nothing."""
    spare = kept.fraction - source.fraction
    if spare >= 0:
        low, high = kept.range
        if source.bounds.low.min() << spare >= low and source.bounds.high.max() << spare <= high:
            return source
        if spare:
            source = affine(draft, layer, [source], np.eye(source.size), least_fraction=kept.fraction)
    return draft.add(Quantise(layer, (source.index,), kept, nearest))
