"""The working record of the event being built."""

from typing import Any, TypeAlias

import numpy as np
from numba import njit

from qtrigger.events.layout import FIELDS, SLOT_COUNT

ELECTRON, MUON, NEUTRINO, JET, HEAVY_JET = range(5)

# The busiest hard process, an h0 with two hadronic tops, leaves eight visible particles.
MOST_PARTICLES = 8

PARTICLE = np.dtype([("kind", "i8"), ("x", "f8"), ("y", "f8"), ("z", "f8"), ("measured_pt", "f8")])

# A record, because numba passes it as a bare pointer; separate arrays would be reference-counted at every call.
EVENT = np.dtype(
    [
        ("counter", "u8"),
        ("key", "u8"),
        ("particle_count", "i8"),
        ("particles", PARTICLE, (MOST_PARTICLES,)),
        ("recoil_x", "f8"),
        ("recoil_y", "f8"),
        ("missing_x", "f8"),
        ("missing_y", "f8"),
        ("slots", "f4", (SLOT_COUNT, len(FIELDS))),
    ],
    align=True,
)

# Compiled code reads a record's fields as attributes, which no NumPy type describes.
Event: TypeAlias = Any
Momentum: TypeAlias = tuple[float, float, float, float]  # energy, x, y, z in GeV

# These functions are only called from compiled code; leaving out their Python entry points shortens the compilation.
compiled = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@compiled
def clear_particles(event: Event) -> None:
    event.particle_count = 0
    event.recoil_x = event.recoil_y = event.missing_x = event.missing_y = 0.0


@compiled
def add_particle(event: Event, kind: int, momentum: Momentum) -> None:
    """Note a final particle of the hard process, and the recoil that it needs."""
    _, x, y, z = momentum
    event.recoil_x -= x
    event.recoil_y -= y
    if kind == NEUTRINO:
        event.missing_x += x
        event.missing_y += y
        return
    particle = event.particles[event.particle_count]
    particle.kind, particle.x, particle.y, particle.z = kind, x, y, z
    event.particle_count += 1
