"""The first step of a trigger: each input is scaled, or looked up in a table. All constants come from background."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numba
import numpy as np

from qtrigger.core.arrays import Integers, Reals
from qtrigger.core.fixed_point import FixedFormat, fraction_of, logarithmic_bin, rounded, significant
from qtrigger.core.settings import Positive, PowerOfTwoRange, Settings, Weight
from qtrigger.events.codes import MAX_FIELD_WIDTH, InputFormat
from qtrigger.events.layout import Layout
from qtrigger.models.networks.settings import Bits

SURPRISE_FORMAT = FixedFormat(11, 3)
ROOT_SURPRISE_FORMAT = FixedFormat(10, 5)

# The shape of a pT spectrum adds at most this many nats. Rarer bins get their surprise from the tail's term.
_DEEPEST_SHAPE = 4.0
# With fewer events than this to count, an object is taken to be as surprising as the one before it.
_LEAST_EVENTS = 100
# However loose the cut, a tail starts no sooner than at this share of the background, and at this pT in GeV.
_COMMONEST_TAIL, _LEAST_TAIL_PT = 1e-4, 32.0
# The share of the cut that saturated objects may take.
_SATURATED_SHARE = 0.5


class SurpriseEncoding(Settings):
    kind: Literal["surprise"]
    bins_per_octave: Literal[1, 2, 4, 8] = 2
    shape_weight: Weight = 0.2
    tail_share: Positive = 0.3
    tail_weight: Weight = 6.0
    certain_pt: Positive = 2000.0
    direction_weight: Weight = 0.125


class StandardEncoding(Settings):
    kind: Literal["standard"]
    bits: Bits = 10
    reach: PowerOfTwoRange = 16


class RawEncoding(Settings):
    kind: Literal["raw"]


@dataclass(frozen=True)
class Encoding:
    """`gains * x + offsets`, saturated to the format. Inputs listed in `tabled` go through a logarithm and a table.

    Those also listed in `raised` gain 1 first, which gives their saturated code a bin of its own.
    """

    gains: Reals
    offsets: Reals
    format: FixedFormat
    tabled: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    tables: Reals = field(default_factory=lambda: np.zeros(0))
    mantissa_bits: int = 0
    raised: Integers = field(default_factory=lambda: np.zeros(0, np.int64))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """In floating point, without rounding."""
        if inputs.shape[1:] != self.gains.shape:
            raise ValueError(f"expected inputs of shape (events, {len(self.gains)}), not {inputs.shape}")
        offsets = self.offsets.copy()
        offsets[self.tabled] = np.isin(self.tabled, self.raised)
        return _encode(inputs, self.gains, offsets, *self._by_code, *self.format.limits).T

    @cached_property
    def _by_code(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each input's table or -1, the bin of each code that the tables cover, and the tables."""
        which = np.full(len(self.gains), -1)
        which[self.tabled] = np.arange(len(self.tabled))
        tables = np.atleast_2d(self.tables)
        bins = logarithmic_bin(np.arange(1 << MAX_FIELD_WIDTH if tables.size else 0), self.mantissa_bits)
        return which, bins[bins < tables.shape[1]].astype(np.uint8), tables


@numba.njit(cache=True, nogil=True)
def _encode(
    inputs: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
    which: np.ndarray,
    bins: np.ndarray,
    tables: np.ndarray,
    low: float,
    high: float,
) -> np.ndarray:
    """With a row for each input, as the next step wants it."""
    encoded = np.empty((inputs.shape[1], len(inputs)))
    for column in range(inputs.shape[1]):
        row, gain, offset = encoded[column], gains[column], offsets[column]
        if which[column] < 0:
            for event in range(len(inputs)):
                row[event] = min(max(inputs[event, column] * gain + offset, low), high)
        else:
            table = tables[which[column]]
            for event in range(len(inputs)):
                row[event] = table[bins[min(np.uint64(inputs[event, column] + offset + 0.5), np.uint64(len(bins) - 1))]]
    return encoded


def standard_encoding(codes: np.ndarray, settings: StandardEncoding) -> Encoding:
    """Zero mean and unit deviation. An input that barely varies is scaled as if it varied by one code."""
    means, deviations = np.array([(column.mean(), column.std()) for column in codes.T]).T
    gains = significant(1 / np.maximum(deviations, 1.0), 6)
    return Encoding(gains, -means * gains, FixedFormat.with_range(settings.reach, settings.bits))


def raw_encoding(inputs: InputFormat) -> Encoding:
    """The values that the codes stand for, with each step to 16 significant bits."""
    gains = significant(inputs.steps, 16)
    fraction = min(fraction_of(gains), 6 - int(np.log2(gains.min())))
    ends = np.ldexp(np.array([inputs.low, inputs.high]) * gains + inputs.offsets, fraction)
    return Encoding(
        gains, inputs.offsets, FixedFormat.holding(int(np.floor(ends.min())), int(np.ceil(ends.max())), fraction)
    )


def quantile_angles(values: np.ndarray, source: FixedFormat, bits: int = 9) -> Encoding:
    """The range between the 0.1% and 99.9% quantiles as 0 to about pi radians. Larger values go on to 4."""
    low, high = np.quantile(values, [0.001, 0.999], axis=0)
    gains = significant(np.pi / np.maximum(high - low, 2.0**-source.fraction), 3)
    return Encoding(gains, -low * gains, FixedFormat(bits, bits - 2, signed=False))


def centred_angles(source: FixedFormat, size: int) -> Encoding:
    """The whole range of the source as -1/2 to 1/2, in units of pi, so that no two values give the same rotation."""
    shift = source.integer_bits + 1
    return Encoding(np.full(size, 2.0**-shift), np.zeros(size), FixedFormat(source.width, source.fraction + shift))


def spanning_angles(values: np.ndarray, source: FixedFormat, bits: int = 10) -> Encoding:
    """The range seen in training as 0 to 1, in units of pi."""
    gains = significant(1 / np.maximum(np.ptp(values, axis=0), 2.0**-source.fraction), bits)
    return Encoding(gains, -values.min(axis=0) * gains, FixedFormat(bits, bits, signed=False))


def surprise_encoding(
    codes: np.ndarray, inputs: InputFormat, settings: SurpriseEncoding, efficiency: float, root: bool
) -> Encoding:
    """Each pT becomes how surprising its object is in background, in nats, so that an event's surprises add up.

    With `root`, it becomes the square root of that, so that they add up in a sum of squares. Other fields are scaled
    small. The `efficiency` of the cut sets where the tails start. docs/detectors.md gives the reasons.
    """
    layout, mantissa_bits = inputs.slots, settings.bins_per_octave.bit_length() - 1
    raised = layout.columns("pt", _saturating_with_room(codes, inputs, settings.certain_pt, efficiency))
    raises = np.isin(range(layout.size), raised).astype(np.int64)
    every_code = np.arange((inputs.high + raises)[inputs.pt_columns].max() + 1)
    bins = logarithmic_bin(every_code, mantissa_bits)
    centres = np.bincount(bins, every_code) / np.bincount(bins)

    presence, rows = _presence_costs(codes, layout), []
    rarity = min(_COMMONEST_TAIL, settings.tail_share * efficiency)
    for slots in layout.with_pt:
        columns = layout.columns("pt", slots.name)
        tail_start = _far_quantile(codes[:, columns[0]], rarity)
        for column in columns:
            absent, step = raises[column], inputs.steps[column]
            counts = np.bincount(bins[codes[:, column] + absent], minlength=len(centres)) + 0.5
            shape = np.minimum(np.log(counts[absent + 1 :].max() / counts), _DEEPEST_SHAPE)
            tail = np.maximum(((centres - absent) / max(tail_start, _LEAST_TAIL_PT / step)) ** 2 - 1, 0)
            table = presence[column] + settings.shape_weight * shape + settings.tail_weight * tail
            if (certain := settings.certain_pt / step) <= inputs.high[column]:
                table[bins[max(int(certain), 1)] :] = np.inf
            elif column in raised:
                table[bins[inputs.high[column] + 1] :] = np.inf
            # An absent object is no surprise, but a sum of 0 is as rare as the softest.
            table[: absent + 1] = table[absent + 1] if slots.kind == "sum" else 0
            rows.append(table)
    tables = np.minimum(rows, SURPRISE_FORMAT.limits[1])

    gains = np.zeros(layout.size)
    for slots in layout.collections:
        places = layout.places[slots.name]
        present = slice(None) if slots.kind == "count" else codes[:, places[0, slots.fields.index("pt")]] > 0
        for columns in (columns for name, columns in zip(slots.fields, places.T, strict=True) if name != "pt"):
            seen = codes[present, columns[0]].astype(np.float64)
            spread = np.sqrt(np.mean(seen**2)) if len(seen) >= _LEAST_EVENTS else inputs.high[columns[0]] / 2
            gains[columns] = settings.direction_weight / max(spread, 1.0)
    kept = ROOT_SURPRISE_FORMAT if root else SURPRISE_FORMAT
    tables = rounded(np.sqrt(tables) if root else tables, kept.fraction)
    return Encoding(significant(gains, 1), np.zeros(len(gains)), kept, inputs.pt_columns, tables, mantissa_bits, raised)


def _saturating_with_room(codes: np.ndarray, inputs: InputFormat, certain_pt: float, efficiency: float) -> list[str]:
    """The collections that saturate below `certain_pt`, rarest first, as long as the cut has room for them all."""
    saturated, expected = {}, {}
    for slots in inputs.slots.with_pt:
        columns = inputs.slots.columns("pt", slots.name)
        hardest, top = codes[:, columns].max(axis=1), inputs.high[columns[0]]
        if top * inputs.steps[columns[0]] < certain_pt:
            saturated[slots.name] = hardest == top
            # Where few events saturate, those in the last quarter of the range say more. A third of them do.
            expected[slots.name] = max(np.sum(hardest == top), np.sum(4 * hardest > 3 * top) / 3)
    names, taken = [], np.zeros(len(codes), bool)
    for name in sorted(saturated, key=expected.__getitem__):
        taken |= saturated[name]
        if max(taken.sum(), expected[name]) > _SATURATED_SHARE * efficiency * len(codes):
            break
        names.append(name)
    return names


def _far_quantile(codes: np.ndarray, rarity: float) -> float:
    """The code that this share of events exceed. Past the tenth hardest, it follows a power law fitted to the top."""
    hardest = np.sort(codes[codes > 0])[-101:].astype(np.float64)
    if rarity * len(codes) >= 10 or len(hardest) < 11:
        return float(np.quantile(codes, 1 - rarity))
    return float(hardest[-10] * (10 / len(codes) / rarity) ** np.mean(np.log(hardest[1:] / hardest[0])))


def _presence_costs(codes: np.ndarray, layout: Layout) -> np.ndarray:
    """For each pT: the log of how much rarer an event becomes on gaining that object, all other counts kept."""
    columns, costs = [layout.columns("pt", slots.name) for slots in layout.objects], np.zeros(layout.size)
    counts = [(codes[:, each] > 0).sum(axis=1).astype(np.uint64) for each in columns]
    # An event's key is its counts as the digits of one number.
    strides = np.cumprod([1, *(len(each) + 1 for each in columns)], dtype=np.uint64)
    keys = sum(map(np.multiply, counts, strides), np.zeros(len(codes), np.uint64))
    keys, firsts, events = np.unique(keys, return_index=True, return_counts=True)
    for own, count, stride in zip(columns, counts, strides, strict=False):
        places, cost = np.searchsorted(keys, keys + stride).clip(max=len(keys) - 1), 0.0
        with_one_more = np.where(keys[places] == keys + stride, events[places], 0)
        for rank, column in enumerate(own):
            without, with_it = events[count[firsts] == rank], with_one_more[count[firsts] == rank]
            if without.sum() >= _LEAST_EVENTS:
                cost = max(np.average(np.log((without + 1) / (with_it + 1)), weights=without), 0.0)
            costs[column] = cost
    return costs
