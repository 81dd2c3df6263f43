"""Four-momenta, two-body decays and the spectra that 13 TeV collisions allow."""

import math

from qtrigger.events.synthetic.randomness import azimuth, point_in_disc, uniform
from qtrigger.events.synthetic.state import Event, Momentum, compiled

COLLISION_ENERGY_GEV = 13_000.0


@compiled
def partons_have_energy(event: Event, energy_gev: float) -> bool:
    """True with probability (1 - E / 13 TeV)^10: the parton luminosity, which takes every tail smoothly to 0."""
    return uniform(event) < max(1 - energy_gev * (1 / COLLISION_ENERGY_GEV), 0.0) ** 10


@compiled
def falling_momentum(event: Event, scale_gev: float, power: float) -> float:
    """A spectrum like Hagedorn's: p exp(-p / scale) at first, and a power law far out."""
    while True:
        exponent = math.log(uniform(event) * uniform(event)) * (-1 / power)
        momentum = scale_gev * power * (math.exp(exponent) - 1)
        if partons_have_energy(event, 2 * momentum):
            return momentum


@compiled
def resonance_mass(event: Event, mass_gev: float, width_gev: float) -> float:
    """A relativistic Breit-Wigner shape, damped far from the pole as the Drell-Yan continuum is."""
    while True:
        x, y, _ = point_in_disc(event)
        squared_ratio = 1 + width_gev / mass_gev * x / y
        if uniform(event) * (1 + squared_ratio**2) < 2 * squared_ratio:
            return mass_gev * math.sqrt(squared_ratio)


@compiled
def rapidity_limit(transverse_energy_gev: float) -> float:
    """Harder objects are more central, as the beam energy demands."""
    return math.log(COLLISION_ENERGY_GEV / transverse_energy_gev)


@compiled
def moving_system(event: Event, mass: float, pt: float, rapidity: float) -> Momentum:
    cosine, sine = azimuth(event)
    half_transverse_mass, growth = math.sqrt(mass * mass + pt * pt) / 2, math.exp(rapidity)
    forward, backward = half_transverse_mass * growth, half_transverse_mass / growth
    return forward + backward, pt * cosine, pt * sine, forward - backward


@compiled
def scaled(momentum: Momentum, factor: float) -> Momentum:
    return momentum[0] * factor, momentum[1] * factor, momentum[2] * factor, momentum[3] * factor


@compiled
def pseudorapidity(x: float, y: float, z: float) -> float:
    # One logarithm; the library's asinh takes several times as long.
    square = x * x + y * y
    return math.copysign(math.log((math.sqrt(square + z * z) + abs(z)) ** 2 / square) / 2, z)


@compiled
def isotropic_cosine(event: Event) -> float:
    return 2 * uniform(event) - 1


@compiled
def vector_boson_cosine(event: Event) -> float:
    """1 + cos^2, the decay angle to the beam of a W or Z made from quarks."""
    cosine = isotropic_cosine(event)
    if uniform(event) < 0.75:
        return cosine
    return math.copysign(max(abs(cosine), uniform(event), uniform(event)), cosine)


@compiled
def two_body_decay(
    event: Event, parent: Momentum, mass: float, first_mass: float, second_mass: float, polar_cosine: float
) -> tuple[Momentum, Momentum]:
    """The two daughters in the laboratory. `polar_cosine` is the first one's, in the parent's rest frame."""
    energy = (mass**2 + first_mass**2 - second_mass**2) / (2 * mass)
    size = math.sqrt(max(energy**2 - first_mass**2, 0.0))
    transverse = size * math.sqrt(1 - polar_cosine**2)
    cosine, sine = azimuth(event)
    x, y, z = transverse * cosine, transverse * sine, size * polar_cosine

    boosted_energy = (parent[0] * energy + parent[1] * x + parent[2] * y + parent[3] * z) / mass
    boost = (energy + boosted_energy) / (parent[0] + mass)
    first = (boosted_energy, x + boost * parent[1], y + boost * parent[2], z + boost * parent[3])
    return first, (parent[0] - first[0], parent[1] - first[1], parent[2] - first[2], parent[3] - first[3])
