"""The hard collision: what is made, how it moves and which decay chain it takes."""

import math

from qtrigger.events.synthetic import decays
from qtrigger.events.synthetic.kinematics import (
    COLLISION_ENERGY_GEV,
    falling_momentum,
    isotropic_cosine,
    jet_eta,
    moving_system,
    partons_supply,
    resonance_mass,
    scaled,
    two_body_decay,
    vector_boson_cosine,
)
from qtrigger.events.synthetic.parameters import Channel, Process
from qtrigger.events.synthetic.randomness import bell, uniform
from qtrigger.events.synthetic.state import HEAVY_JET, NEUTRINO, Event, Momentum, add_particle, compiled

# Far enough under the filter's 23 GeV that resolution never carries the edge across it.
QCD_LEPTON_FLOOR_GEV = 19.0
# A W that decays to a tau passes the filter only if the tau gives a lepton, so no other tau decay is tried.
W_THROUGH_TAU = decays.TAU_TO_LEPTON / (2 + decays.TAU_TO_LEPTON)


@compiled
def produce(event: Event, process: Process, mass: float) -> Momentum:
    """A system of this mass, recoiling against radiation."""
    while True:
        pt = falling_momentum(event, process.recoil_gev, process.recoil_power)
        energy = math.sqrt(mass * mass + pt * pt) + pt
        if energy < COLLISION_ENERGY_GEV:
            break
    # Valence quarks push a W or Z further along the beam than gluons push anything.
    from_quarks = process.channel in (Channel.W, Channel.Z)
    spread = uniform(event) - uniform(event) if from_quarks else bell(event)
    return moving_system(event, mass, pt, spread * math.log(COLLISION_ENERGY_GEV / energy))


@compiled
def vector_boson(event: Event, process: Process) -> None:
    while True:
        mass = resonance_mass(event, process.mass_gev, process.width_gev)
        if partons_supply(event, mass):
            break
    first, second = two_body_decay(event, produce(event, process, mass), mass, 0.0, 0.0, vector_boson_cosine(event))
    flavour = decays.light_flavour(event)
    if process.channel == Channel.W:
        add_particle(event, NEUTRINO, second)
        if uniform(event) < W_THROUGH_TAU:
            decays.decay_tau_to_lepton(event, first)
        else:
            add_particle(event, flavour, first)
    elif uniform(event) < 1 / 3:
        decays.decay_tau(event, first)
        decays.decay_tau(event, second)
    else:
        add_particle(event, flavour, first)
        add_particle(event, flavour, second)


@compiled
def lepton_in_jet(event: Event, process: Process) -> None:
    """A QCD jet that holds a lepton. Few do, so the lepton is drawn first and the jet is built around it."""
    while True:
        # The uniform factor removes the turn-on, leaving a spectrum that only falls.
        lepton_pt = QCD_LEPTON_FLOOR_GEV + uniform(event) * falling_momentum(
            event, process.recoil_gev, process.recoil_power
        )
        hadron_pt = falling_momentum(event, process.momentum_gev, process.momentum_power)
        neutrino_pt = lepton_pt * uniform(event) * uniform(event)
        pt = lepton_pt + hadron_pt + neutrino_pt
        if partons_supply(event, 2 * pt):
            break
    direction = moving_system(event, 0.0, 1.0, jet_eta(event, pt))
    add_particle(event, decays.light_flavour(event), scaled(direction, lepton_pt))
    add_particle(event, HEAVY_JET, scaled(direction, hadron_pt))
    add_particle(event, NEUTRINO, scaled(direction, neutrino_pt))


@compiled
def heavy_pair(event: Event, process: Process) -> None:
    each = process.mass_gev if process.channel == Channel.LEPTOQUARK_PAIR else decays.TOP_MASS_GEV
    while True:
        mass = 2 * math.hypot(each, falling_momentum(event, process.momentum_gev, process.momentum_power))
        if mass < COLLISION_ENERGY_GEV:
            break
    first, second = two_body_decay(event, produce(event, process, mass), mass, each, each, isotropic_cosine(event))
    if process.channel == Channel.LEPTOQUARK_PAIR:
        decays.decay_leptoquark(event, first, each)
        decays.decay_leptoquark(event, second, each)
        return
    decays.decay_top_through_w(event, first)
    if process.channel == Channel.TOP_PAIR:
        decays.decay_top_through_w(event, second)
    else:
        decays.decay_top_through_charged_higgs(event, second, process.mass_gev)


@compiled
def collide(event: Event, process: Process) -> None:
    """Fill the event with the final particles of one hard collision."""
    if process.channel in (Channel.W, Channel.Z):
        vector_boson(event, process)
    elif process.channel == Channel.QCD:
        lepton_in_jet(event, process)
    elif process.channel == Channel.FOUR_LEPTONS:
        decays.decay_to_four_leptons(event, produce(event, process, process.mass_gev), process.mass_gev)
    elif process.channel == Channel.TAU_PAIR:
        for tau in decays.massless_pair(event, produce(event, process, process.mass_gev), process.mass_gev):
            decays.decay_tau(event, tau)
    else:
        heavy_pair(event, process)
