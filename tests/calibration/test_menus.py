"""The arithmetic of menus, against plain loops."""

import itertools
import operator
from functools import reduce

import numpy as np
import pytest
from menus import exhaustive, judged, small_menu

from qtrigger.calibration.decisions import count_decisions, packed
from qtrigger.calibration.tuning import tune


def counted(fired, probabilities, weights, parts):
    pieces = np.array_split(np.arange(fired.shape[1]), parts)
    sums = (
        count_decisions(
            np.array([*map(packed, fired[:, rows])]),
            len(rows),
            probabilities,
            weights if weights is None else weights[rows],
        )
        for rows in pieces
    )
    total = reduce(operator.add, sums)
    weighed = [each.weights.floats() for each in (total.total, total.pure, total.proportional)]
    return [*weighed, total.overlaps(), total.total.squares.floats()]


@pytest.mark.parametrize("seed", range(12))
def test_rates_equal_a_loop_over_events_and_over_what_the_prescales_keep(seed):
    random = np.random.default_rng(seed)
    seeds, events = int(random.integers(1, 12)), int(random.integers(1, 150))
    fired = random.random((seeds, events)) < random.random(events) ** (1 + seed % 4)
    probabilities = random.choice([1, 1, 0, 1 / 1.5, 0.1, 1e-6], seeds)
    weights = random.normal(1, 1, events) * 10.0 ** random.integers(-8, 8, events) if seed % 3 else None
    total, pure, proportional, shared, squares = 0.0, np.zeros(seeds), np.zeros(seeds), np.zeros((seeds, seeds)), 0.0
    for decisions, weight in zip(fired.T, np.ones(events) if weights is None else weights, strict=True):
        firing = np.flatnonzero(decisions)
        kept = np.array(list(itertools.product([0, 1], repeat=len(firing)))).reshape(1 << len(firing), -1)[1:]
        shares = weight * np.where(kept, probabilities[firing], 1 - probabilities[firing]).prod(axis=1)
        total, squares = total + shares.sum(), squares + shares.sum() ** 2
        pure[firing] += shares @ (kept * (kept.sum(axis=1, keepdims=True) == 1))
        proportional[firing] += shares @ (kept / kept.sum(axis=1, keepdims=True))
        shared[np.ix_(firing, firing)] += weight
    whole = counted(fired, probabilities, weights, 1)
    for found, expected in zip(whole, (total, pure, proportional, shared, squares), strict=True):
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-25)
    assert all(map(np.array_equal, whole, counted(fired, probabilities, weights, min(events, 5))))


def test_proportional_rates_of_a_thousand_seeds_add_up_to_the_total():
    random = np.random.default_rng(0)
    fired = random.random((1000, 70)) < np.linspace(0, 1, 70)
    total, _, proportional, shared, _ = counted(fired, random.choice([1, 0.5, 0.01], 1000), None, 1)
    assert proportional.sum() == pytest.approx(total, rel=1e-10)
    assert np.array_equal(shared, fired.astype(float) @ fired.T)


@pytest.mark.parametrize("seed", range(4))
def test_tuning_is_within_a_percent_of_trying_everything(seed):
    menu = small_menu(seed)
    found, best = tune(*menu), exhaustive(*menu)
    assert best > 0 and found.excess == 0
    assert judged(*menu, found.cuts, found.probabilities) == pytest.approx(found.gain)
    assert found.gain >= 0.99 * best
