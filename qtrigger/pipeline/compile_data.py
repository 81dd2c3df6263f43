"""The ports of a user's model, and its typical events as that model is given them."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from qtrigger.core.progress import log
from qtrigger.events.checks import looks_like_mev
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.collections import SlotContents
from qtrigger.events.files import expanded, file_source, given_source, with_events
from qtrigger.events.input_formats import declared_inputs
from qtrigger.events.layout import ADC2021
from qtrigger.events.objects import NoObjectsError
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Events, Sample, as_sample
from qtrigger.events.sources import Source
from qtrigger.models.floors import with_floors
from qtrigger.models.importing.inputs import MAX_INTEGER_WIDTH, integer_format
from qtrigger.models.importing.ports import Ports

MAX_DATA_EVENTS = 200_000
# A phi of pi that was stored with few bits may lie this far above it.
_PHI_ROUNDING = 0.01


@dataclass(frozen=True)
class ModelData:
    """With ports, the events are the codes that reach the model. Without, they are values, and it chooses its own."""

    ports: Ports | None = None
    events: np.ndarray | None = None
    feature_names: tuple[str, ...] = ()

    def remembered_in(self, inputs: InputFormat) -> InputFormat:
        """The format that the model chose, with how its data were read: by which names, or in which unit."""
        if not inputs.layout:
            return replace(inputs, columns=self.feature_names)
        if self.ports or self.events is None:
            return inputs
        if in_mev := looks_like_mev(self.events[:, inputs.pt_columns]):
            log.warning("The data's pT cannot be in GeV after all, so the model and its ports are taken to be in MeV.")
        return replace(inputs, in_mev=in_mev)


def model_data(inputs: str | Path | None, codes: bool, data: Events | None) -> ModelData:
    if inputs is None:
        if data is None:
            return ModelData()
        sample = _plain_sample(data, codes)
        any_features = InputFormat((Field(MAX_INTEGER_WIDTH, 1.0, signed=True),) * sample.sources[0].features)
        values = sample.head(MAX_DATA_EVENTS).load_values(any_features).astype(np.float64)
        return ModelData(Ports(integer_format(values)) if codes else None, values, sample.feature_names)
    declared = declared_inputs(inputs)
    model_inputs, floors = declared.as_format(), declared.whole().floors
    ports = Ports(with_floors(model_inputs, floors) if floors else model_inputs, measured=not codes)
    if data is None:
        return ModelData(ports)
    sources = _sources(data, ports)
    found = Sample(sources).head(MAX_DATA_EVENTS).load(ports.format, "reading").codes
    ports = replace(ports, phi_from_zero=ports.measured and _has_phi_above_pi(sources, ports.format))
    return ModelData(ports, (ports.floors(found) if ports.floors else found).astype(np.float64))


def _plain_sample(data: Events, codes: bool) -> Sample:
    """Objects in ADC2021's slots, or else plain features. The model was trained on their values as they stand."""
    if not codes:
        with suppress(NoObjectsError):
            sample = as_sample(data, how=Reading(unit="GeV"))
            return sample if sample.sources[0].features else sample.in_layout(ADC2021)
    return as_sample(data, codes, Reading(objects=False, features=None))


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
