"""Encodings, and sums of squares."""

import numpy as np

from qtrigger.core.fixed_point import fraction_of, rounded, significant
from qtrigger.models.encodings import Encoding
from qtrigger.toolchain.lowering.linear import affine, gather, multiply, narrow
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.program.operations import Logarithm, Lookup


def lower_encoding(draft: Draft, layer: str, source: Tensor, encoding: Encoding) -> Tensor:
    kept = encoding.format
    scaled = np.setdiff1d(np.arange(source.size), encoding.tabled)
    gains = np.diag(encoding.gains)[:, scaled]
    offsets = rounded(encoding.offsets[scaled], max(fraction_of(gains) + source.fraction, kept.fraction))
    linear = narrow(draft, layer, affine(draft, layer, [source], gains, offsets), kept)
    if not len(encoding.tabled):
        return linear
    codes = gather(draft, layer, [source], encoding.tabled)
    if len(encoding.raised):
        codes = affine(draft, layer, [codes], np.eye(codes.size), np.isin(encoding.tabled, encoding.raised) * 1.0)
    bins = draft.add(Logarithm(layer, (codes.index,), encoding.mantissa_bits))
    tables = np.clip(np.round(np.ldexp(encoding.tables, kept.fraction)), *kept.range).astype(np.int64)
    each = np.arange(bins.size)
    looked_up = draft.add(Lookup(layer, (bins.index,), each, each, tables, 0, kept.fraction))
    return gather(draft, layer, [linear, looked_up], np.argsort(np.concatenate([scaled, encoding.tabled])))


def lower_sum_of_squares(draft: Draft, source: Tensor, mean: bool = False) -> Tensor:
    """A mean over a count that is no power of two is scaled to 8 bits, which changes no event's rank."""
    squares = multiply(draft, "score", source, source)
    return affine(
        draft, "score", [squares], significant(np.full((source.size, 1), 1 / source.size if mean else 1.0), 8)
    )
