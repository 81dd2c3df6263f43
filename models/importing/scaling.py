"""The scaling that a user's network was trained behind."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.layout import ADC2021, FEATURE_COUNT, Layout
from qtrigger.models.importing.builder import Builder, Value
from qtrigger.models.networks import graph

_STANDARD_KEYS = ("mean", "std")
# Each key's least and greatest value, and its step. Within them, the scaling of a 20-bit code is exact in float32.
_SHIFT_KEYS = {
    "truncate": (0, 20, 1.0),
    "offset": (-65_536, 65_536, 1 / 16),
    "shift": (-12, 20, 1.0),
    "fraction_bits": (0, 24, 1.0),
}
_FORMS = 'JSON with "mean" and "std", or with any of "truncate", "offset", "shift" and "fraction_bits"'
# No floored value comes near this, so none saturates.
_NO_LIMIT = 1 << 50


@dataclass(frozen=True)
class StandardScaling:
    """The network reads `(value - mean) / deviation`, after log(1 + value) of the `logarithmic` features."""

    means: np.ndarray
    deviations: np.ndarray
    logarithmic: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (np.where(self.logarithmic, graph.FUNCTIONS["log1p"](values), values) - self.means) / self.deviations

    def trace(self, builder: Builder, values: list[Value]) -> list[Value]:
        def scaled(row: Value) -> Value:
            if self.logarithmic.any():
                logarithms = builder.function(Value(row.node, row.elements[:, self.logarithmic]), "log1p")
                places = np.arange(len(self.means))
                places[self.logarithmic] = len(places) + np.arange(self.logarithmic.sum())
                row = builder.rearranged([row, logarithms], lambda *parts: np.hstack(parts)[:, places])[0]
            return builder.arithmetic(builder.arithmetic(row, "add", -self.means), "divide", self.deviations)

        with builder.layer("scaling", "input scaling"):
            return builder.as_one_row(values, scaled)


@dataclass(frozen=True)
class ShiftScaling:
    """The network reads `((code >> truncate) - offset) / 2^shift`, floored to any `fraction_bits`."""

    truncate: np.ndarray
    offset: np.ndarray
    shift: np.ndarray
    fraction_bits: np.ndarray | None

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        values = (np.floor(codes / 2.0**self.truncate) - self.offset) / 2.0**self.shift
        if self.fraction_bits is None:
            return values
        return np.floor(values * 2.0**self.fraction_bits) / 2.0**self.fraction_bits

    def trace(self, builder: Builder, values: list[Value]) -> list[Value]:
        def floored(row: Value, bits: np.ndarray) -> Value:
            return builder.floor(builder.arithmetic(row, "multiply", 2.0**bits), -_NO_LIMIT, _NO_LIMIT - 1)

        def scaled(row: Value) -> Value:
            row = builder.arithmetic(floored(row, -self.truncate) if self.truncate.any() else row, "add", -self.offset)
            if self.fraction_bits is None:
                return builder.arithmetic(row, "multiply", 2.0**-self.shift)
            # Asking for more fraction bits than a value has would only widen it.
            kept = np.minimum(self.fraction_bits, self.shift + np.where(self.offset % 1, 4, 0))
            return builder.arithmetic(floored(row, kept - self.shift), "multiply", 2.0**-kept)

        with builder.layer("scaling", "input scaling"):
            return builder.as_one_row(values, scaled)


Scaling = StandardScaling | ShiftScaling


def read_scaling(
    file: Path | None, log_pt: bool, features: int, layout: Layout | None = None, codes: bool = False
) -> Scaling | None:
    """The model reads that many `features`: the columns of any `layout`, and with `codes` as integers."""
    if log_pt and not layout and features != FEATURE_COUNT:
        raise InputError(
            f"--log-pt needs --inputs or the {FEATURE_COUNT} values of 19 objects, and the model reads {features}."
        )
    logarithmic = np.isin(np.arange(features), (layout or ADC2021).columns("pt")) & log_pt
    if file is None:
        return StandardScaling(np.zeros(features), np.ones(features), logarithmic) if log_pt else None
    given = {key: _numbers(file, key, value, features) for key, value in _document(file).items()}
    if given.keys() <= _SHIFT_KEYS.keys():
        if log_pt or not codes:
            remedy = "leave out --log-pt" if log_pt else "pass --codes, or scale measured values by mean and std"
            raise InputError(f'{file}: "{next(iter(given))}" works on integer codes; {remedy}.')
        return _shift_scaling(file, given, features)
    if given.keys() != set(_STANDARD_KEYS):
        raise InputError(f"{file}: has {', '.join(given)}, but must be {_FORMS}. The two forms cannot be mixed.")
    if not (np.isfinite(given["mean"]) & np.isfinite(given["std"]) & (given["std"] > 0)).all():
        raise InputError(f"{file}: every mean must be finite, and every std above 0; write 1 for a constant feature.")
    return StandardScaling(given["mean"], given["std"], logarithmic)


def _document(file: Path) -> dict[str, Any]:
    """Beside `mean` and `std`, other keys describe the file. Among optional keys, an unknown one may be misspelt."""
    try:
        given = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{file}: must be {_FORMS} ({error}).") from None
    if not given or not isinstance(given, dict):
        raise InputError(f"{file}: must be {_FORMS}.")
    unknown = given.keys() - {*_STANDARD_KEYS, *_SHIFT_KEYS}
    if unknown and not given.keys() >= set(_STANDARD_KEYS):
        raise InputError(f'{file}: has the unknown key "{min(unknown)}"; it must be {_FORMS}.')
    return {key: value for key, value in given.items() if key not in unknown}


def _numbers(file: Path, key: str, value: Any, features: int) -> np.ndarray:
    rule = f'{file}: "{key}" must be a number, or a list of one for each of the model\'s {features} inputs'
    try:
        numbers = np.array(value, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{rule} ({error}).") from None
    if numbers.ndim and numbers.size != features:
        raise InputError(f"{rule}; it has {numbers.size}.")
    return np.resize(numbers, features)


def _shift_scaling(file: Path, given: dict[str, np.ndarray], features: int) -> ShiftScaling:
    for key, numbers in given.items():
        least, most, step = _SHIFT_KEYS[key]
        if len(wrong := numbers[numbers != np.round(numbers.clip(least, most) / step) * step]):
            kind = "a whole number" if step == 1 else f"a multiple of 1/{1 / step:g}"
            raise InputError(f'{file}: "{key}" has {wrong[0]:g}; each must be {kind} from {least:,} to {most:,}.')
    truncate, offset, shift = (given.get(key, np.zeros(features)) for key in ("truncate", "offset", "shift"))
    return ShiftScaling(truncate, offset, shift, given.get("fraction_bits"))
