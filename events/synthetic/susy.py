"""Toy events with two leptons and missing momentum, with seven features of the UCI SUSY data set.

The background is a pair of W bosons. The signal is a pair of charginos, each of which gives a W and a neutralino.
Four-momenta are arrays whose first axis is (energy, x, y, z), in GeV.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from qtrigger.core.progress import progress
from qtrigger.events.features import SUSY_COLUMNS
from qtrigger.events.formats.text import SYNTHETIC_TITLE
from qtrigger.events.sources import Source
from qtrigger.events.synthetic.blocks import BLOCK_EVENTS, block_random, block_source, require_stream

# As in the UCI file, momenta and masses are divided by their mean over both samples, and angles by their deviation.
SUSY_UNITS = np.array([68.0, 1.0, 41.0, 1.1, 77.0, 72.0, 53.0])

_W_MASS, _NEUTRALINO_MASS = 80.4, 100.0
_LEAST_PT, _LARGEST_ETA, _MET_RESOLUTION = 20.0, 2.5, 12.0


@dataclass(frozen=True)
class _Pair:
    """The mass of each parent; the scale of its momentum in the pair's frame; the pair's recoil and rapidity."""

    mass: float
    momentum: float
    recoil: float
    rapidity: float


_PAIRS = {"background": _Pair(_W_MASS, 36.0, 15.0, 1.3), "susy": _Pair(244.0, 120.0, 45.0, 0.75)}
SUSY_SAMPLES = tuple(_PAIRS)


def susy_source(sample: str, count: int, seed: int, first: int = 0) -> Source:
    require_stream(sample, SUSY_SAMPLES, seed)
    draw = partial(_block, _PAIRS[sample])
    return block_source(f"synthetic dilepton {sample}", len(SUSY_COLUMNS), draw, count, seed, first)


def write_susy_csv(path: Path, count: int, seed: int) -> None:
    """A title and a header, then a label (1 for `susy`, half of the time) and the features of each event."""
    sources = [susy_source(sample, count, seed) for sample in SUSY_SAMPLES]
    with path.open("w") as file, progress("simulating", count, " events") as bar:
        file.write(SYNTHETIC_TITLE + ",".join(("label", *SUSY_COLUMNS)) + "\n")
        for start, stop in sources[0].spans():
            labels = block_random("labels", seed, start).random((stop - start, 1)) < 0.5
            rows = np.where(labels, sources[1].read(start, stop), sources[0].read(start, stop))
            np.savetxt(file, np.hstack([labels, rows]), "%.9g", ",")
            bar.update(stop - start)


def razor_masses(first: np.ndarray, second: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """M_TR and M_Delta_R (arXiv:1310.4827) of two massless leptons and the (x, y) of the missing momentum."""
    both, met = first + second, np.hypot(*missing)
    scalar_sum = np.hypot(*first[1:3]) + np.hypot(*second[1:3])
    transverse = (met * scalar_sum - (missing * both[1:3]).sum(0)) / 2

    # The razor frame is that of the pair, if the invisible particles have the mass and rapidity of the two leptons.
    razor_squared = both[0] ** 2 - both[3] ** 2
    lepton_mass_squared = np.maximum(razor_squared - (both[1:3] ** 2).sum(0), 0)
    stretch = np.sqrt((lepton_mass_squared + met**2) / razor_squared)
    pair = both + np.stack([both[0] * stretch, *missing, both[3] * stretch])
    delta = 4 * _product(pair, first) * _product(pair, second) / _product(pair, pair) - lepton_mass_squared
    return np.sqrt(np.maximum(transverse, 0)), np.sqrt(np.maximum(delta, 0))


def _block(pair: _Pair, random: np.random.Generator) -> np.ndarray:
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) < BLOCK_EVENTS:
        parts.append(_accepted(pair, random, BLOCK_EVENTS // 2))
    return np.concatenate(parts)[:BLOCK_EVENTS] / SUSY_UNITS


def _accepted(pair: _Pair, random: np.random.Generator, tries: int) -> np.ndarray:
    normal = random.standard_normal((7, tries), np.float32)
    mass = 2 * np.hypot(pair.mass, pair.momentum * np.exp(0.75 * normal[0]))
    recoil, rapidity = pair.recoil * np.exp(0.8 * normal[1]) * normal[2:4], pair.rapidity * normal[4]
    transverse_mass = np.hypot(mass, np.hypot(*recoil))
    system = np.stack([transverse_mass * np.cosh(rapidity), *recoil, transverse_mass * np.sinh(rapidity)])

    parent = _daughter(system, mass, pair.mass, pair.mass, random)
    bosons = np.stack([parent, system - parent], axis=1)
    if pair.mass > _W_MASS:
        bosons = _daughter(bosons, pair.mass, _W_MASS, _NEUTRALINO_MASS, random)
    leptons = _daughter(bosons, _W_MASS, 0.0, 0.0, random)
    missing = recoil - leptons[1:3].sum(1) + _MET_RESOLUTION * normal[5:]

    pt = np.hypot(*leptons[1:3])
    eta = np.arcsinh(leptons[3] / np.maximum(pt, 1e-3))
    kept = np.flatnonzero(((pt > _LEAST_PT) & (np.abs(eta) < _LARGEST_ETA)).all(0))
    harder = (pt[1, kept] > pt[0, kept]).astype(int)
    columns = [values[lepton, kept] for lepton in (harder, 1 - harder) for values in (pt, eta)]
    leptons, missing = leptons.take(kept, axis=-1), missing.take(kept, axis=-1)
    return np.stack([*columns, np.hypot(*missing), *razor_masses(leptons[:, 0], leptons[:, 1], missing)], axis=1)


def _daughter(
    parent: np.ndarray, mass: np.ndarray | float, own: float, other: float, random: np.random.Generator
) -> np.ndarray:
    """The daughter of mass `own` in an isotropic decay to two bodies."""
    energy = (mass**2 + own**2 - other**2) / (2 * mass)
    cosine, phi_over_pi = 2 * random.random((2, *parent.shape[1:]), np.float32) - 1
    sine = np.sqrt(1 - cosine**2)
    direction = np.stack([sine * np.cos(np.pi * phi_over_pi), sine * np.sin(np.pi * phi_over_pi), cosine])
    momentum = direction * np.maximum(energy**2 - own**2, 0, dtype=np.float32) ** 0.5
    boosted = (parent[0] * energy + (parent[1:] * momentum).sum(0)) / mass
    return np.stack([boosted, *(momentum + parent[1:] * ((energy + boosted) / (parent[0] + mass)))])


def _product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[0] * second[0] - (first[1:] * second[1:]).sum(0)
