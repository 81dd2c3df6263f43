"""The jets that the hard collision recoils against, and the soft leptons that pile-up adds."""

import math

from qtrigger.events.synthetic.detector import measure_jet, record_leptons
from qtrigger.events.synthetic.kinematics import COLLISION_ENERGY_GEV, falling_momentum, rapidity_limit
from qtrigger.events.synthetic.parameters import Process, Surroundings
from qtrigger.events.synthetic.randomness import azimuth, bell, poisson, triangle, uniform
from qtrigger.events.synthetic.state import Event, compiled

# Softer emissions almost never make a jet; they are part of the MET resolution.
SOFTEST_EMISSION_GEV = 8.0
# The logarithmic range of pT, 8 to 60 GeV, at which `Process.emissions` is the mean number.
TYPICAL_SPAN = 2.0
SOFT_LEPTON_POWER = 8.0


@compiled
def radiate(event: Event, process: Process, surroundings: Surroundings) -> None:
    """Share the recoil among jets. Harder events radiate more, and the last jet balances the momentum."""
    x, y = event.recoil_x, event.recoil_y
    recoil = math.sqrt(x * x + y * y)
    span = math.log(1 + (recoil + process.radiation_gev) / SOFTEST_EMISSION_GEV)
    spare_gev = COLLISION_ENERGY_GEV / 2 - recoil
    for _ in range(poisson(event, process.emissions * (span / TYPICAL_SPAN) ** process.emission_growth)):
        # Emissions fill the Sudakov triangle, whose density falls linearly in log pT.
        pt = SOFTEST_EMISSION_GEV * math.exp(span * min(uniform(event), uniform(event)))
        if pt < spare_gev:
            spare_gev -= pt
            cosine, sine = azimuth(event)
            eta = rapidity_limit(pt) * triangle(event)
            measure_jet(event, pt * cosine, pt * sine, eta, surroundings.fake_leptons, surroundings)
            x -= pt * cosine
            y -= pt * sine
    eta = rapidity_limit(math.sqrt(x * x + y * y)) * bell(event)
    measure_jet(event, x, y, eta, surroundings.fake_leptons, surroundings)


@compiled
def add_soft_leptons(event: Event, surroundings: Surroundings) -> None:
    if uniform(event) < surroundings.soft_leptons:
        pt = falling_momentum(event, surroundings.soft_lepton_gev, SOFT_LEPTON_POWER)
        record_leptons(event, pt, rapidity_limit(pt) * bell(event), math.pi * (2 * uniform(event) - 1), surroundings)
