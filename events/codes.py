"""Input formats, and the one rule that turns measured values into the integer codes that ports carry."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numba
import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import code_range
from qtrigger.events.layout import Floors, Layout

MAX_FIELD_WIDTH = 20
MAX_FEATURES = 1024
# In GeV. A muon of code 1 is there, though its bin starts at 0, and a pT of 0 would say that it is not.
SOFTEST_PT = 0.001


@dataclass(frozen=True)
class Field:
    """One input, which stands for `offset + step * code`. A width of 0 is a field that is not sent.

    A field that counts `from_one` keeps code 0 for an absent object, as a CMS muon's pT does. Its offset is -step.
    """

    width: int
    step: float
    signed: bool = False
    offset: float = 0.0
    from_one: bool = False


@dataclass(frozen=True)
class InputFormat:
    """The fields of an event: one for each column of the `layout`, or without one plain features.

    With `ties_to_even`, values are digitised as a quantised network's first layer does it. With `wraps_phi`, angles
    that differ by 2 pi get the same code; it is off for a user's network, which sees phi as it is given.
    Plain features may have names, `columns`, by which a table gives them. `momenta` are those that are a pT.
    A user's network may read each pT of its layout `in_mev`; then the fields' steps are in MeV too.
    """

    fields: tuple[Field, ...]
    layout: Layout | None = None
    ties_to_even: bool = False
    columns: tuple[str, ...] = ()
    momenta: tuple[int, ...] = ()
    wraps_phi: bool = True
    in_mev: bool = False

    @property
    def slots(self) -> Layout:
        """The layout of a format that is known to have one."""
        assert self.layout
        return self.layout

    def applies(self, floors: Floors | None) -> bool:
        """Whether its trigger scores events alike with and without the objects below those floors."""
        return not floors or bool(self.layout and self.layout.applies(floors))

    def without(self, missing: Collection[tuple[str, str]]) -> "InputFormat":
        """With those (collection, field) left out. A collection goes with its pT."""
        collections = [
            replace(slots, fields=tuple(field for field in slots.fields if (slots.name, field) not in missing))
            for slots in self.slots.collections
            if not {(slots.name, "pt"), (slots.name, "value")} & set(missing)
        ]
        layout, fields = Layout(tuple(collections)), dict(zip(self.names, self.fields, strict=True))
        return replace(self, fields=tuple(fields[name] for name in layout.names), layout=layout)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.layout.names if self.layout else tuple(f"feature{index}" for index in range(len(self.fields)))

    @cached_property
    def pt_columns(self) -> np.ndarray:
        return self.layout.columns("pt") if self.layout else np.array(self.momenta, np.int64)

    @cached_property
    def from_one(self) -> np.ndarray:
        return np.array([field.from_one for field in self.fields])

    @cached_property
    def steps(self) -> np.ndarray:
        return np.array([field.step for field in self.fields], np.float64)

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.array([field.offset for field in self.fields], np.float64)

    @cached_property
    def phi_periods(self) -> np.ndarray:
        """For each phi that wraps, the number of codes in 2 pi; 0 for any other field."""
        phi_periods = np.zeros(len(self.fields), np.int64)
        angles = [*self.layout.columns("phi"), *self.layout.columns("raw_phi")] if self.layout else []
        for index in angles if self.wraps_phi else ():
            field = self.fields[index]
            count = round(math.tau / field.step)
            if math.isclose(count * field.step, math.tau, rel_tol=1e-3) and count <= 1 << field.width:
                phi_periods[index] = count
        return phi_periods

    @cached_property
    def low(self) -> np.ndarray:
        return np.array([code_range(field.width, field.signed)[0] for field in self.fields])

    @cached_property
    def high(self) -> np.ndarray:
        return np.array([code_range(field.width, field.signed)[1] for field in self.fields])

    @cached_property
    def code_limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest code that digitising gives. A phi that wraps spans 2 pi: around 0, or from 0."""
        low = np.where((self.phi_periods > 0) & (self.low < 0), -(self.phi_periods // 2), self.low)
        return low, np.where(self.phi_periods > 0, low + self.phi_periods - 1, self.high)

    @cached_property
    def least_values(self) -> np.ndarray:
        """Below these, a value is impossible."""
        least = np.full(len(self.fields), -np.finfo(np.float64).max)
        if self.layout:
            least[self.pt_columns] = 0.0
        return least

    @cached_property
    def dtype(self) -> type:
        return np.int16 if self.high.max() < 1 << 15 else np.int32

    def values(self, codes: np.ndarray) -> np.ndarray:
        """What the codes stand for."""
        values = codes * self.steps + self.offsets
        if self.from_one.any():
            counted = codes[..., self.from_one]
            values[..., self.from_one] = np.where(counted > 0, np.maximum(values[..., self.from_one], SOFTEST_PT), 0)
        return values

    def measured(self, codes: np.ndarray) -> np.ndarray:
        """The same, with each phi that wraps from -pi to pi. A code past the full circle stays where it is."""
        return self.values(codes - self.phi_periods * ((2 * codes >= self.phi_periods) & (codes < self.phi_periods)))

    def from_gev(self, values: np.ndarray) -> np.ndarray:
        """Objects as files are read, in the fields' unit. Single precision gives back the very values of a MeV file."""
        if not self.in_mev:
            return values
        scaled = values * mev_scales(len(self.fields), self.pt_columns)
        return np.clip(scaled, -1e30, 1e30, where=np.isfinite(scaled), out=scaled).astype(np.float32)

    def digitise(
        self, values: np.ndarray, origin: str = "the events", first: int = 0, on_grid: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The codes of (events, fields) values, and for each event how many of its values saturated.

        code = floor((value - offset) / step + 1/2), clipped to the field's range. With `ties_to_even`, the division is
        in float32 and a tie goes to the even code. An impossible value is an error, which names `origin` and counts
        events from `first`. Values that are `on_grid` came from hardware, whose phi may lie past the full circle when
        a sum saturates. It keeps that code.
        """
        values = as_floats(values)
        codes: np.ndarray = np.empty(values.shape, self.dtype)
        saturated = np.empty(len(values), np.int16)
        least, (low, high) = self.least_values, self.code_limits
        high = np.where(low < 0, high, self.high) if on_grid else high
        limits = (array.astype(np.float64) for array in (low, high, self.phi_periods))
        event = _digitise(values, self.offsets, self.steps, least, *limits, self.ties_to_even, codes, saturated)
        codes[:, self.from_one] *= values[:, self.from_one] > 0
        if event >= 0:
            column = int(np.argmin(np.isfinite(values[event]) & (values[event] >= least)))
            value = values[event, column]
            cause = "a pT cannot be negative" if np.isfinite(value) else "every value must be finite"
            raise InputError(f"{origin}: {self.names[column]} of event {first + event:,} is {value:g}; {cause}.")
        return codes, saturated

    def accept(self, codes: np.ndarray, origin: str = "the events", first: int = 0) -> np.ndarray:
        """A user's codes, after checking that they fit their fields."""
        if codes.dtype.kind == "f" and len(wrong := np.argwhere(codes != np.round(codes))):
            event, value = first + wrong[0, 0], codes[tuple(wrong[0])]
            raise InputError(f"{origin}: input codes are integers, but event {event:,} has {value:g}.")
        outside = (codes < self.low) | (codes > self.high)
        if outside.any():
            event, column = np.argwhere(outside)[0]
            raise InputError(
                f"{origin}: {self.names[column]} of event {first + event:,} has code {codes[event, column]}; "
                f"its field holds {self.low[column]} to {self.high[column]}."
            )
        return np.ascontiguousarray(codes, self.dtype)


def mev_scales(features: int, pt_columns: np.ndarray) -> np.ndarray:
    """For each column, the factor between events in GeV and the same events in MeV."""
    return np.where(np.isin(range(features), pt_columns), 1000.0, 1.0)


def as_floats(values: np.ndarray) -> np.ndarray:
    """Contiguous, and in one of the two precisions that the compiled loops take."""
    return np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _digitise(
    values: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    least: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    phi_periods: np.ndarray,
    ties_to_even: bool,
    codes: np.ndarray,
    saturated: np.ndarray,
) -> int:
    """Fills `codes` and `saturated`; gives the first event with an impossible value, or -1."""
    for event in range(values.shape[0]):
        impossible = clipped = 0
        for column in range(values.shape[1]):
            value = np.float64(values[event, column])
            impossible += not ((value >= least[column]) & (value < np.inf))
            if ties_to_even:
                code = np.float64(np.rint(np.float32(value - offsets[column]) / np.float32(steps[column])))
            else:
                code = np.floor((value - offsets[column]) / steps[column] + 0.5)
            # An angle within 2 pi of the range is the same direction as one inside it.
            code += phi_periods[column] if code < low[column] else 0.0
            code -= phi_periods[column] if code > high[column] else 0.0
            limited = min(max(code, low[column]), high[column])
            clipped += (limited != code) & (high[column] > low[column])
            codes[event, column] = np.int32(limited)
        if impossible:
            return event
        saturated[event] = clipped
    return -1


def fitted_format(low: np.ndarray, high: np.ndarray, width: int) -> InputFormat:
    """Signed fields for plain features seen between `low` and `high`, with at least four times that range."""
    half_range = 2 * np.where(high > low, high - low, np.maximum(np.abs(high), 1.0))
    steps = 2.0 ** np.ceil(np.log2(half_range / (1 << width - 1)))
    offsets = np.round((low + high) / 2 / steps) * steps
    fields = (Field(width, float(step), True, float(offset)) for step, offset in zip(steps, offsets, strict=True))
    return InputFormat(tuple(fields))
