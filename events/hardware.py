"""The scales of the CMS Global Trigger: what its integers stand for."""

from functools import cache

import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import Layout, Slots


def global_trigger() -> InputFormat:
    return shipped_format("cms-ugt")


def has_scale(collection: str, field: str) -> bool:
    layout = global_trigger().slots
    return collection in layout and field in layout[collection].fields


@cache
def scale_of(collection: str, field: str) -> InputFormat:
    """The format of that one field."""
    whole = global_trigger()
    return InputFormat(
        (whole.fields[whole.slots.columns(field, collection)[0]],), Layout((Slots(collection, 1, (field,), "sum"),))
    )


@cache
def _values(collection: str, field: str) -> np.ndarray:
    scale = scale_of(collection, field)
    # Rounding makes them equal to the numbers that people type, such as -2.523.
    return scale.measured(np.arange(scale.low[0], scale.high[0] + 1)[:, None])[:, 0].round(6)


def values_of(collection: str, field: str, codes: np.ndarray) -> np.ndarray:
    """In GeV, and with phi from -pi. A code past its field's width saturates."""
    lowest = int(scale_of(collection, field).low[0])
    return _values(collection, field).take(codes - np.int64(lowest) if lowest else codes, mode="clip")


def codes_of(collection: str, field: str, values: np.ndarray) -> np.ndarray:
    return scale_of(collection, field).digitise(np.reshape(values, (-1, 1)))[0][:, 0]
