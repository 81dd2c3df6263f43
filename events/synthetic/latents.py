"""Toy latent dijets: what a jet autoencoder might give, with no jets behind it.

A jet has a few hidden traits, normally distributed, which a fixed matrix mixes into its latent values under a tanh.
A signal shifts and widens the traits.
"""

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.jets import JETS, MAX_LATENT_SIZE
from qtrigger.events.sources import Source
from qtrigger.events.synthetic.blocks import BLOCK_EVENTS, block_source, require_stream

# The shift of each of the three traits, and their deviation.
_TRAITS = {
    "background": ((0.0, 0.0, 0.0), 1.0),
    "narrow": ((2.9, 1.1, 0.0), 1.0),
    "broad": ((1.0, -0.9, 0.5), 1.2),
    "cascade": ((-1.4, 1.4, 1.8), 1.2),
}
LATENT_SAMPLES = tuple(_TRAITS)
LATENT_SIGNALS = LATENT_SAMPLES[1:]
_SPREADS, _NOISE = np.array([0.17, 0.13, 0.10]), 0.06


def latent_source(sample: str, count: int, seed: int, first: int = 0, latent_size: int = 8) -> Source:
    """Events of 2 x `latent_size` values in (-1, 1): one jet, then the other."""
    require_stream(sample, LATENT_SAMPLES, seed)
    if not 1 <= latent_size <= MAX_LATENT_SIZE:
        raise InputError(f"the latent size goes from 1 to {MAX_LATENT_SIZE}; {latent_size} was asked for.")
    shift, deviation = _TRAITS[sample]
    places = np.arange(latent_size) + 0.5
    # Rows of a cosine transform are orthogonal, so the traits stay apart at every latent size from 4.
    mixing = _SPREADS[:, None] * np.sqrt(2) * np.cos(np.pi * np.outer([1, 2, 3], places) / max(latent_size, 4))
    centre = 0.6 * np.sin(2.4 * places - 1.5)

    def draw(random: np.random.Generator) -> np.ndarray:
        traits = shift + deviation * random.standard_normal((BLOCK_EVENTS * JETS, len(shift)))
        noise = _NOISE * random.standard_normal((len(traits), latent_size), np.float32)
        return np.tanh(centre + np.einsum("jt,tl->jl", traits, mixing) + noise).reshape(BLOCK_EVENTS, -1)

    return block_source(f"synthetic latent {sample}", JETS * latent_size, draw, count, seed, first)
