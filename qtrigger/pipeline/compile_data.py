"""The ports of a user's model, and its typical events as that model is given them."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.collections import SlotContents
from qtrigger.events.files import expanded, file_source, given_source, with_events
from qtrigger.events.input_formats import declared_inputs
from qtrigger.events.layout import ADC2021
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Events, Sample, as_sample
from qtrigger.events.sources import Source
from qtrigger.models.floors import with_floors
from qtrigger.models.importing.inputs import MAX_INTEGER_WIDTH, integer_format
from qtrigger.models.importing.ports import Ports

MAX_DATA_EVENTS = 200_000
# A phi of pi that was stored with few bits may lie this far above it.
_PHI_ROUNDING = 0.01


def ports_and_events(
    inputs: str | Path | None, codes: bool, data: Events | None
) -> tuple[Ports | None, np.ndarray | None]:
    """With ports, the events are the codes that reach the model. Without, they are values, and it chooses its own."""
    if inputs is None:
        if data is None:
            return None, None
        values = _plain_values(data, codes)
        return Ports(integer_format(values)) if codes else None, values
    declared = declared_inputs(inputs)
    model_inputs, floors = declared.as_format(), declared.whole().floors
    ports = Ports(with_floors(model_inputs, floors) if floors else model_inputs, measured=not codes)
    if data is None:
        return ports, None
    sources = _sources(data, ports)
    found = Sample(sources).head(MAX_DATA_EVENTS).load(ports.format, "reading").codes
    ports = replace(ports, phi_from_zero=ports.measured and _has_phi_above_pi(sources, ports.format))
    return ports, (ports.floors(found) if ports.floors else found).astype(np.float64)


def _plain_values(data: Events, codes: bool) -> np.ndarray:
    """As (events, features)."""
    sample = (as_sample(data, True, Reading(objects=False)) if codes else as_sample(data)).head(MAX_DATA_EVENTS)
    sample = sample if sample.sources[0].features else sample.in_layout(ADC2021)
    any_features = InputFormat((Field(MAX_INTEGER_WIDTH, 1.0, signed=True),) * sample.sources[0].features)
    return sample.load_values(any_features).astype(np.float64)


def _sources(data: Events, ports: Ports) -> tuple[Source, ...]:
    layout = ports.model_inputs.slots
    how = Reading(features=layout.size, layout=layout)
    if isinstance(data, np.ndarray):
        openers = [partial(given_source, data, "the events", how=how)]
    else:
        openers = [partial(file_source, location, how=how) for location in expanded(data)]
    return with_events(_source(opened, ports) for opened in openers)


def _source(opened: Callable[[bool], Source], ports: Ports) -> Source:
    """Integers are codes, and so are whole numbers if the model reads codes."""
    source = opened(True)
    if not (source.holds_codes and source.features and source.count):
        return opened(False)
    first = source.read(*source.spans()[0])
    if first.dtype.kind == "f" and (ports.measured or (first != np.round(first)).any()):
        return opened(False)
    if not ports.floors or source.features != len(ports.grid.fields):
        return source

    def read(start: int, stop: int) -> np.ndarray:
        return ports.at_ports(ports.model_inputs.accept(source.read(start, stop), source.name, start))

    return replace(source, features=len(ports.format.fields), read=read, layout=ports.format.layout)


def _has_phi_above_pi(sources: tuple[Source, ...], inputs: InputFormat) -> bool:
    """Only arrays of values tell what the model was trained on. A saturated sum's phi is past 2 pi either way."""
    arrays = tuple(source for source in sources if isinstance(source.contents, SlotContents))
    if not arrays:
        return False
    phi = Sample(arrays).head(MAX_DATA_EVENTS).load_values(inputs)[:, inputs.phi_periods > 0]
    return bool(((phi > math.pi + _PHI_ROUNDING) & (phi < math.tau - _PHI_ROUNDING)).any())
