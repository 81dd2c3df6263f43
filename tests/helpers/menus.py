"""Small random menus, and their best setting by trying every one."""

import itertools

import numpy as np

from qtrigger.calibration.tuning import Choices, TuningEvents


def small_menu(seed):
    random = np.random.default_rng(seed)
    seeds, cuts = 3 + seed % 2, 7

    def sample(events, shifts):
        levels = random.exponential(size=(events, 1)) * 0.6 + random.exponential(size=(events, seeds)) * shifts - 1
        return TuningEvents(np.clip(1.3 * levels, 0, cuts).astype(np.uint16), random.uniform(0.5, 1.5, events) / events)

    background, signal = sample(1500, 1.0), sample(400, random.uniform(1, 4, seeds))
    own = [np.array([background.weights[each > cut].sum() for cut in range(cuts)]) for each in background.levels.T]
    choices = [
        Choices(
            each,
            np.array([1, 0.25, 0] if at == 0 else [1.0]),
            *np.where(random.random(2) < 0.4, random.uniform(0.01, 0.05, 2), np.inf),
        )
        for at, each in enumerate(own)
    ]
    return choices, background, signal, random.uniform(0.04, 0.2)


def judged(choices, background, signal, budget, cuts, probabilities):
    """The signal efficiency, or -1 if a limit is broken."""
    missed, weights = 1 - (background.levels > cuts) * probabilities, background.weights
    for at, seed in enumerate(choices):
        own = weights * (1 - missed[:, at])
        if own.sum() > seed.limit or own @ np.delete(missed, at, axis=1).prod(axis=1) > seed.pure_limit:
            return -1
    return (
        -1
        if weights @ (1 - missed.prod(axis=1)) > budget
        else signal.weights @ (1 - (1 - (signal.levels > cuts) * probabilities).prod(axis=1))
    )


def exhaustive(choices, *rest):
    options = [itertools.product(range(len(seed.efficiencies)), seed.probabilities) for seed in choices]
    return max(judged(choices, *rest, *np.transpose(setting)) for setting in itertools.product(*options))
