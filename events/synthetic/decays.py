"""Decay chains, from a moving parent down to leptons, neutrinos and jets."""

from qtrigger.events.synthetic.kinematics import isotropic_cosine, scaled, two_body_decay
from qtrigger.events.synthetic.randomness import uniform
from qtrigger.events.synthetic.state import (
    ELECTRON,
    HEAVY_JET,
    JET,
    MUON,
    NEUTRINO,
    Event,
    Momentum,
    add_particle,
    compiled,
)

W_MASS_GEV = 80.4
TOP_MASS_GEV = 172.5
TAU_TO_LEPTON = 0.352
W_TO_EACH_LEPTON = 0.108
# The least share of a tau's momentum that its hadrons keep: (rho mass / tau mass)^2.
LEAST_HADRON_SHARE = 0.19
# The two leptons of a light Z* can spoil each other's isolation, and are then seen as one jet.
UNRESOLVED_PAIRS = 0.25


@compiled
def light_flavour(event: Event) -> int:
    return ELECTRON if uniform(event) < 0.5 else MUON


@compiled
def massless_pair(event: Event, parent: Momentum, mass: float) -> tuple[Momentum, Momentum]:
    return two_body_decay(event, parent, mass, 0.0, 0.0, isotropic_cosine(event))


@compiled
def decay_tau_to_lepton(event: Event, tau: Momentum) -> None:
    """Taus here are fast enough for their daughters to be collinear. The share follows the Michel spectrum."""
    share = uniform(event)
    while 5 * uniform(event) > 5 - 9 * share**2 + 4 * share**3:
        share = uniform(event)
    add_particle(event, light_flavour(event), scaled(tau, share))
    add_particle(event, NEUTRINO, scaled(tau, 1 - share))


@compiled
def decay_tau(event: Event, tau: Momentum) -> None:
    if uniform(event) < TAU_TO_LEPTON:
        decay_tau_to_lepton(event, tau)
        return
    share = LEAST_HADRON_SHARE + (1 - LEAST_HADRON_SHARE) * uniform(event)
    add_particle(event, JET, scaled(tau, share))
    add_particle(event, NEUTRINO, scaled(tau, 1 - share))


@compiled
def decay_top(event: Event, top: Momentum, boson_mass: float) -> Momentum:
    """Emit the b jet and return the charged boson."""
    boson, bottom = two_body_decay(event, top, TOP_MASS_GEV, boson_mass, 0.0, isotropic_cosine(event))
    add_particle(event, HEAVY_JET, bottom)
    return boson


@compiled
def decay_w(event: Event, boson: Momentum) -> None:
    first, second = massless_pair(event, boson, W_MASS_GEV)
    channel = uniform(event) / W_TO_EACH_LEPTON
    if channel < 1:
        decay_tau(event, first)
    else:
        add_particle(event, light_flavour(event) if channel < 3 else JET, first)
    add_particle(event, NEUTRINO if channel < 3 else JET, second)


@compiled
def decay_neutral_higgs(event: Event, higgs: Momentum, mass: float) -> None:
    for tau in massless_pair(event, higgs, mass):
        decay_tau(event, tau)


@compiled
def decay_charged_higgs(event: Event, higgs: Momentum, mass: float) -> None:
    tau, neutrino = massless_pair(event, higgs, mass)
    decay_tau(event, tau)
    add_particle(event, NEUTRINO, neutrino)


@compiled
def decay_leptoquark(event: Event, leptoquark: Momentum, mass: float) -> None:
    tau, bottom = massless_pair(event, leptoquark, mass)
    decay_tau(event, tau)
    add_particle(event, HEAVY_JET, bottom)


@compiled
def decay_to_four_leptons(event: Event, parent: Momentum, mass: float) -> None:
    """Through two virtual Z bosons, whose masses follow the phase space."""
    while True:
        first, second = uniform(event), uniform(event)
        squared_momentum = (1 - (first + second) ** 2) * (1 - (first - second) ** 2)
        if first + second < 1 and uniform(event) ** 2 < (4 * first * second) ** 2 * squared_momentum:
            break
    bosons = two_body_decay(event, parent, mass, first * mass, second * mass, isotropic_cosine(event))
    for boson, share in ((bosons[0], first), (bosons[1], second)):
        if uniform(event) < UNRESOLVED_PAIRS:
            add_particle(event, JET, boson)
            continue
        flavour = light_flavour(event)
        for lepton in massless_pair(event, boson, share * mass):
            add_particle(event, flavour, lepton)
