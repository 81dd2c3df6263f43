"""The jets that the hard collision recoils against, and what pile-up adds."""

import math

from qtrigger.events.synthetic.detector import JET_THRESHOLD_GEV, measure_jet, record_jet, record_lepton
from qtrigger.events.synthetic.kinematics import COLLISION_ENERGY_GEV, falling_momentum, jet_eta
from qtrigger.events.synthetic.parameters import Process, Surroundings
from qtrigger.events.synthetic.randomness import azimuth, poisson, uniform
from qtrigger.events.synthetic.state import Event, compiled

# Softer emissions almost never make a jet; they are part of the MET resolution.
SOFTEST_EMISSION_GEV = 8.0
PILE_UP_POWER = 8.0


@compiled
def radiate(event: Event, process: Process, surroundings: Surroundings) -> None:
    """Share the recoil among jets. Harder events radiate more, and the last jet balances the momentum."""
    x, y = event.recoil_x, event.recoil_y
    recoil = math.sqrt(x * x + y * y)
    span = math.log(1 + (recoil + process.radiation_gev) / SOFTEST_EMISSION_GEV)
    spare_gev = COLLISION_ENERGY_GEV / 2 - recoil
    for _ in range(poisson(event, process.emission_rate * span * span)):
        # Emissions fill the Sudakov triangle, whose density falls linearly in log pT.
        pt = SOFTEST_EMISSION_GEV * math.exp(span * min(uniform(event), uniform(event)))
        if pt < spare_gev:
            spare_gev -= pt
            cosine, sine = azimuth(event)
            measure_jet(event, pt * cosine, pt * sine, jet_eta(event, pt), surroundings.fake_leptons, surroundings)
            x -= pt * cosine
            y -= pt * sine
    measure_jet(event, x, y, jet_eta(event, math.sqrt(x * x + y * y)), surroundings.fake_leptons, surroundings)


@compiled
def add_pile_up(event: Event, surroundings: Surroundings) -> None:
    for _ in range(poisson(event, surroundings.pile_up_jets)):
        pt = JET_THRESHOLD_GEV + uniform(event) * falling_momentum(event, surroundings.pile_up_jet_gev, PILE_UP_POWER)
        record_jet(event, pt, jet_eta(event, pt), math.pi * (2 * uniform(event) - 1))
    if uniform(event) < surroundings.soft_leptons:
        pt = falling_momentum(event, surroundings.soft_lepton_gev, PILE_UP_POWER)
        record_lepton(event, pt, jet_eta(event, pt), math.pi * (2 * uniform(event) - 1), surroundings)
