"""The hard collision: what is made, how it moves and which decay chain it takes."""

import math

from qtrigger.events.synthetic import decays
from qtrigger.events.synthetic.kinematics import (
    COLLISION_ENERGY_GEV,
    falling_momentum,
    isotropic_cosine,
    moving_system,
    partons_have_energy,
    rapidity_limit,
    resonance_mass,
    scaled,
    two_body_decay,
    vector_boson_cosine,
)
from qtrigger.events.synthetic.parameters import Channel, Process
from qtrigger.events.synthetic.randomness import bell, triangle, uniform
from qtrigger.events.synthetic.state import HEAVY_JET, NEUTRINO, Event, Momentum, add_particle, compiled

# Far enough under the filter's 23 GeV that resolution never carries the edge across it.
LEPTON_FLOOR_GEV = 21.0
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
    spread = triangle(event) if from_quarks else bell(event)
    return moving_system(event, mass, pt, spread * rapidity_limit(energy))


@compiled
def vector_boson(event: Event, process: Process) -> None:
    while True:
        mass = resonance_mass(event, process.mass_gev, process.width_gev)
        if partons_have_energy(event, mass):
            break
    first, second = two_body_decay(event, produce(event, process, mass), mass, 0.0, 0.0, vector_boson_cosine(event))
    # Many W bosons fail the filter on pT alone; leaving them empty saves decaying and measuring the lepton.
    if process.channel == Channel.W and first[1] ** 2 + first[2] ** 2 < LEPTON_FLOOR_GEV**2:
        return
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
        lepton_pt = LEPTON_FLOOR_GEV + uniform(event) * falling_momentum(
            event, process.recoil_gev, process.recoil_power
        )
        hadron_pt = falling_momentum(event, process.momentum_gev, process.momentum_power)
        neutrino_pt = lepton_pt * uniform(event) * uniform(event)
        pt = lepton_pt + hadron_pt + neutrino_pt
        if partons_have_energy(event, 2 * pt):
            break
    direction = moving_system(event, 0.0, 1.0, rapidity_limit(pt) * bell(event))
    add_particle(event, decays.light_flavour(event), scaled(direction, lepton_pt))
    add_particle(event, HEAVY_JET, scaled(direction, hadron_pt))
    add_particle(event, NEUTRINO, scaled(direction, neutrino_pt))


@compiled
def pair_mass(event: Event, process: Process, first_mass: float, second_mass: float) -> float:
    while True:
        momentum = falling_momentum(event, process.momentum_gev, process.momentum_power)
        mass = math.hypot(first_mass, momentum) + math.hypot(second_mass, momentum)
        if mass < COLLISION_ENERGY_GEV / 2:
            return mass


@compiled
def heavy_pair(event: Event, process: Process) -> None:
    """Two heavy particles made together. With an h0, a whole top pair counts as one."""
    channel, new_mass = process.channel, process.mass_gev
    first_mass = second_mass = new_mass
    if channel in (Channel.TOP_PAIR, Channel.TOP_TO_CHARGED_HIGGS):
        first_mass = second_mass = decays.TOP_MASS_GEV
    elif channel == Channel.HIGGS_WITH_W:
        second_mass = decays.W_MASS_GEV
    elif channel == Channel.HIGGS_WITH_TOPS:
        second_mass = pair_mass(event, process, decays.TOP_MASS_GEV, decays.TOP_MASS_GEV)
    mass = pair_mass(event, process, first_mass, second_mass)
    system = produce(event, process, mass)
    first, second = two_body_decay(event, system, mass, first_mass, second_mass, isotropic_cosine(event))

    if channel == Channel.LEPTOQUARK_PAIR:
        for leptoquark in (first, second):
            decays.decay_leptoquark(event, leptoquark, new_mass)
    elif channel == Channel.CHARGED_HIGGS_PAIR:
        for higgs in (first, second):
            decays.decay_charged_higgs(event, higgs, new_mass)
    elif channel == Channel.TOP_TO_CHARGED_HIGGS:
        decays.decay_charged_higgs(event, decays.decay_top(event, first, new_mass), new_mass)
        decays.decay_w(event, decays.decay_top(event, second, decays.W_MASS_GEV))
    elif channel == Channel.HIGGS_WITH_W:
        decays.decay_neutral_higgs(event, first, new_mass)
        decays.decay_w(event, second)
    else:
        tops = (first, second)
        if channel == Channel.HIGGS_WITH_TOPS:
            decays.decay_neutral_higgs(event, first, new_mass)
            top_mass = decays.TOP_MASS_GEV
            tops = two_body_decay(event, second, second_mass, top_mass, top_mass, isotropic_cosine(event))
        for top in tops:
            decays.decay_w(event, decays.decay_top(event, top, decays.W_MASS_GEV))


@compiled
def collide(event: Event, process: Process) -> None:
    """Fill the event with the final particles of one hard collision."""
    if process.channel in (Channel.W, Channel.Z):
        vector_boson(event, process)
    elif process.channel == Channel.QCD:
        lepton_in_jet(event, process)
    elif process.channel == Channel.FOUR_LEPTONS:
        decays.decay_to_four_leptons(event, produce(event, process, process.mass_gev), process.mass_gev)
    elif process.channel == Channel.HIGGS:
        decays.decay_neutral_higgs(event, produce(event, process, process.mass_gev), process.mass_gev)
    else:
        heavy_pair(event, process)
