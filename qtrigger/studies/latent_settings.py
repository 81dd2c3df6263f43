"""What the latent and circuit studies may be asked for."""

from typing import Annotated

from pydantic import Field

from qtrigger.core.settings import Count, Settings
from qtrigger.events.jets import MAX_LATENT_SIZE
from qtrigger.kinds.base import Layers
from qtrigger.quantum.architectures import Entanglement
from qtrigger.quantum.kernel import MAX_TRAINING_EVENTS
from qtrigger.quantum.metrics import LEAST_EVENTS

# The first value of a scan is the reference, at which the other scans hold that setting.
LAYERS = (3, 1, 2, 4, 5, 6)
ENTANGLEMENTS: tuple[Entanglement, ...] = ("chain", "ne0", "ne1", "fe")
MAX_SIGNALS = 12

Events = Annotated[int, Field(ge=LEAST_EVENTS, le=1_000_000)]


class _MapScans(Settings):
    latent_sizes: tuple[Annotated[int, Field(ge=1, le=MAX_LATENT_SIZE)], ...] = ()
    layers: tuple[Layers, ...] = ()
    entanglements: tuple[Entanglement, ...] = ()
    seed: int = Field(default=0, ge=0, lt=1 << 32)


class CircuitStudy(_MapScans):
    events: Events = 20_000


class LatentStudy(_MapScans):
    models: tuple[str, ...] = ()
    training_sizes: tuple[Annotated[int, Field(ge=2, le=MAX_TRAINING_EVENTS)], ...] = ()
    ranks: tuple[Count, ...] = ()
    events: Events = 50_000
    wide_events: Events = 2000
    shots: int | None = Field(default=None, ge=1, le=10**12)
