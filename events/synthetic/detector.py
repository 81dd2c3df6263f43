"""The detector: acceptance, efficiency, resolution, thresholds and the lepton filter."""

import math

import numpy as np

from qtrigger.events.layout import KINDS
from qtrigger.events.synthetic.decays import light_flavour
from qtrigger.events.synthetic.kinematics import pseudorapidity
from qtrigger.events.synthetic.parameters import Process, Surroundings
from qtrigger.events.synthetic.randomness import bell, normal_pair, uniform
from qtrigger.events.synthetic.state import ELECTRON, HEAVY_JET, JET, MUON, Event, compiled

FILTER_GEV = 23.0
JET_THRESHOLD_GEV = 15.0
JET_ETA_LIMIT = 4.0
# These three are indexed by ELECTRON and MUON.
LEPTON_THRESHOLD_GEV = (4.0, 5.0)
LEPTON_SINH_ETA_LIMIT = (math.sinh(3.0), math.sinh(2.1))
LEPTON_SLOTS = tuple((KINDS[kind].start, KINDS[kind].stop) for kind in ("electron", "muon"))
JET_SLOTS = (KINDS["jet"].start, KINDS["jet"].stop)

LEPTON_RESOLUTION = 0.03
JET_NOISE_GEV = 5.0
JET_EFFICIENCY = 0.93
JET_CONE = 0.4
# The harder a jet, the less often a lepton inside it looks isolated.
ISOLATION_GEV = 100.0
# Pi rounds up in single precision, so phi is shrunk by one part in 2e7 to stay inside [-pi, pi].
PHI_SCALE = float(np.nextafter(np.float32(math.pi), np.float32(0))) / math.pi


@compiled
def insert(event: Event, slot_range: tuple[int, int], pt: float, eta: float, phi: float) -> None:
    """Keep the slots of a kind in order of falling pT; when they are full, the softest object drops out."""
    slots = event.slots
    first, place = slot_range[0], slot_range[1] - 1
    if pt <= slots[place, 0]:
        return
    while place > first and slots[place - 1, 0] < pt:
        for field in range(3):
            slots[place, field] = slots[place - 1, field]
        place -= 1
    slots[place, 0], slots[place, 1], slots[place, 2] = pt, eta, phi * PHI_SCALE


@compiled
def lepton_efficiency(flavour: int, pt: float, sinh_eta: float, surroundings: Surroundings) -> float:
    if pt < LEPTON_THRESHOLD_GEV[flavour] or abs(sinh_eta) > LEPTON_SINH_ETA_LIMIT[flavour]:
        return 0.0
    plateau = surroundings.muon_efficiency if flavour == MUON else surroundings.electron_efficiency
    return plateau * pt**2 / (pt**2 + surroundings.turn_on_gev**2)


@compiled
def record_leptons(event: Event, pt: float, eta: float, phi: float, surroundings: Surroundings) -> None:
    """Record a fake or soft lepton near this direction, and the partners that conversions and cascades give it."""
    flavour = light_flavour(event)
    while True:
        eta += JET_CONE * bell(event)
        phi = (phi + JET_CONE * bell(event) + math.pi) % math.tau - math.pi
        if uniform(event) < lepton_efficiency(flavour, pt, math.sinh(eta), surroundings):
            insert(event, LEPTON_SLOTS[flavour], pt, eta, phi)
        if uniform(event) > surroundings.lepton_partners:
            return
        pt *= max(uniform(event), uniform(event))


@compiled
def record_jet(event: Event, pt: float, eta: float, phi: float) -> None:
    if pt >= JET_THRESHOLD_GEV and abs(eta) < JET_ETA_LIMIT:
        insert(event, JET_SLOTS, pt, eta, phi)


@compiled
def measure_jet(
    event: Event, x: float, y: float, eta: float, lepton_probability: float, surroundings: Surroundings
) -> None:
    """Smear a jet, pass its error on to the MET, and perhaps find a lepton in it."""
    pt = math.sqrt(x * x + y * y)
    # A calorimeter's constant and stochastic terms. The response is log-normal, so it stays positive unclipped.
    response = math.exp(math.sqrt(0.05**2 + 1 / (pt + 5)) * 3 * bell(event))
    event.missing_x += x * (1 - response)
    event.missing_y += y * (1 - response)
    # What pile-up adds to the jet's cone, or its subtraction removes, is already in the MET's noise.
    measured = pt * response + 3 * JET_NOISE_GEV * bell(event)
    if measured >= JET_THRESHOLD_GEV and uniform(event) < JET_EFFICIENCY:
        record_jet(event, measured, eta, math.atan2(y, x))
    if uniform(event) * (1 + pt / ISOLATION_GEV) < lepton_probability:
        record_leptons(event, pt * uniform(event) * uniform(event), eta, math.atan2(y, x), surroundings)


@compiled
def passes_filter(event: Event, process: Process, surroundings: Surroundings) -> bool:
    """Measure the hard leptons, and say whether one is above 23 GeV. A lost lepton is measured as 0."""
    passed = False
    for index in range(event.particle_count):
        particle = event.particles[index]
        particle.measured_pt = 0.0
        if particle.kind in (ELECTRON, MUON):
            pt = math.sqrt(particle.x**2 + particle.y**2)
            measured = pt * (1 + 3 * LEPTON_RESOLUTION * bell(event))
            efficiency = lepton_efficiency(particle.kind, measured, particle.z / pt, surroundings)
            if particle.kind == ELECTRON:
                efficiency *= process.electron_isolation
            if uniform(event) < efficiency:
                particle.measured_pt = measured
                passed |= measured > FILTER_GEV
    return passed


@compiled
def measure_particles(event: Event, process: Process, surroundings: Surroundings) -> None:
    """Record the particles of a hard collision that has passed the filter."""
    for index in range(event.particle_count):
        particle = event.particles[index]
        x, y = particle.x, particle.y
        eta = pseudorapidity(x, y, particle.z)
        if particle.measured_pt > 0:
            phi = math.atan2(y, x)
            insert(event, LEPTON_SLOTS[particle.kind], particle.measured_pt, eta, phi)
            if uniform(event) < process.lepton_as_jet:
                record_jet(event, particle.measured_pt * (1 + 0.2 * uniform(event) * uniform(event)), eta, phi)
        elif particle.kind == MUON:
            event.missing_x += x
            event.missing_y += y
        elif particle.kind == HEAVY_JET:
            measure_jet(event, x, y, eta, process.heavy_jet_leptons, surroundings)
        else:
            # An electron that is not identified still leaves its energy in the calorimeter.
            measure_jet(event, x, y, eta, surroundings.fake_leptons if particle.kind == JET else 0.0, surroundings)


@compiled
def measure_missing_momentum(event: Event, process: Process) -> None:
    noise_x, noise_y = normal_pair(event)
    x, y = event.missing_x + process.met_noise_gev * noise_x, event.missing_y + process.met_noise_gev * noise_y
    event.slots[0, 0], event.slots[0, 2] = math.sqrt(x * x + y * y), math.atan2(y, x) * PHI_SCALE
