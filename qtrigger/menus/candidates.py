"""The thresholds that tuning chooses among for a seed, from a histogram of its levels on the background."""

import math

import numpy as np

from qtrigger.calibration.histograms import Histogram, floats_of, keys_of
from qtrigger.menus.seeds import Seed, keep_probability
from qtrigger.menus.settings import MAX_CUTS, Tuning

PT_STEP_GEV = 0.5
HISTOGRAM_BINS = 1 << 15
_ALWAYS = 1 << 62


def prescale_choices(seed: Seed) -> list[float]:
    """From the loosest."""
    return sorted(
        {*((seed.settings.tune or Tuning()).prescales or [seed.prescale])}, key=keep_probability, reverse=True
    )


def is_free(seed: Seed) -> bool:
    return seed.is_tuned or len(prescale_choices(seed)) > 1


def step_of(seed: Seed) -> float | None:
    """None where thresholds may be any float."""
    tuning = seed.settings.tune or Tuning()
    if seed.trigger:
        return max(round(tuning.step or 1), 1)
    return None if tuning.thresholds else tuning.step or (None if seed.cut and seed.cut.has_free_step else PT_STEP_GEV)


def histogram_of(seed: Seed, levels: np.ndarray, weights: np.ndarray | None) -> Histogram:
    rows = levels > (-_ALWAYS if seed.trigger else -np.inf)
    return Histogram.of(_keys(seed, levels[rows]), None if weights is None else weights[rows]).bounded(HISTOGRAM_BINS)


def candidates(seed: Seed, histogram: Histogram, ceiling: float) -> np.ndarray:
    """In rising order. Those that pass a weight above `ceiling` are left out, except the tightest."""
    tuning, step = seed.settings.tune or Tuning(), step_of(seed)
    if tuning.thresholds:
        found = np.array(tuning.thresholds)
    else:
        # Of the thresholds that pass the same background, the lowest passes the most signal.
        keys = np.append(histogram.edges[:1], histogram.bins + 1 << histogram.shift)
        if step is None:
            found = np.array([float(f"{value:.7g}") for value in floats_of(keys) if math.isfinite(value)])
        else:
            found = keys[keys < _ALWAYS] * step if seed.trigger else np.round(keys[keys < _ALWAYS] * step, 9)
        ends = [each for each in (tuning.min, tuning.max) if each is not None]
        found = np.append(found, ends) if ends else found if len(found) else np.array([seed.threshold or 0])
        found = np.clip(found, tuning.min, tuning.max) if ends else found
    found = np.unique(np.ceil(found).astype(np.int64) if seed.trigger and found.dtype.kind == "f" else found)
    above = np.searchsorted(histogram.edges, _keys(seed, found), "left" if seed.trigger and step == 1 else "right")
    passing = histogram.from_top[above]
    fits = np.append((passing.weights.floats() <= ceiling * (1 + 1e-9))[:-1], True)
    found, counts = found[fits], passing.counts[fits]
    if len(found) <= MAX_CUTS:
        return found
    wanted = np.geomspace(1, max(counts[0], 1), MAX_CUTS - 2)
    return found[np.unique([0, *np.searchsorted(-counts, -wanted).clip(max=len(found) - 1), len(found) - 1])]


def _keys(seed: Seed, levels: np.ndarray) -> np.ndarray:
    step = step_of(seed)
    if step is None:
        return keys_of(levels.astype(np.float64))
    return levels // int(step) if seed.trigger else np.clip(np.floor(levels / step), -_ALWAYS, _ALWAYS).astype(np.int64)
