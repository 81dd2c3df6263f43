"""Chooses each seed's cut and prescale for the best signal efficiency within limits on the background's.

Prices on the total rate and on each limited pure rate give the start. Then two seeds at a time move to their best
joint setting, which a two-dimensional histogram gives exactly, and seeded restarts get out of what such moves cannot.
"""

import itertools
from dataclasses import dataclass

import numba
import numpy as np

_TOLERANCE = 1e-11
_RESTARTS = 60
# In events and grid points visited. Effort is counted and not timed, so that one input gives one result.
_MOST_WORK, _WORK_OF_A_MOVE = 1_500_000_000, 250_000
_NEAR_CUTS = np.unique(np.geomspace(1, 4096, 24).round().astype(np.int64))


@dataclass(frozen=True)
class Choices:
    """What a seed may be set to. `efficiencies` is its own at each cut, from loose to tight, before any prescale."""

    efficiencies: np.ndarray
    probabilities: np.ndarray
    limit: float = np.inf
    pure_limit: float = np.inf


@dataclass(frozen=True)
class TuningEvents:
    """An event fires a seed at the cuts below its level. Its weight is what it adds to the efficiency if kept."""

    levels: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Setting:
    cuts: np.ndarray
    probabilities: np.ndarray
    total: float
    pure: np.ndarray
    gain: float
    excess: float

    def beats(self, other: "Setting") -> bool:
        if abs(self.excess - other.excess) > _TOLERANCE:
            return self.excess < other.excess
        return self.gain > other.gain + _TOLERANCE


def tune(
    seeds: list[Choices], background: TuningEvents, signal: TuningEvents, budget: float, taken: float = 0.0
) -> Setting:
    """`taken` of the budget goes to seeds that are not listed. If no setting meets the limits, `excess` is above 0."""
    search = _Search(seeds, background, signal, budget, taken)
    best = search.setting()
    limits, random = np.array([budget, *search.pure_limits]), np.random.default_rng(0)
    prices = 0.1 / limits

    def priced(rounds: int, first_step: float) -> None:
        """Each seed takes what is worth its rate, and each price rises while its limit is broken."""
        nonlocal best
        for step in np.geomspace(first_step, 0.1, rounds if len(signal.weights) else 0):
            for seed in random.permutation(search.free):
                search.move(seed, prices=prices)
            found = search.setting()
            best = found if found.beats(best) else best
            prices[:] *= np.exp(step * np.clip(2 * (np.array([found.total, *found.pure, 0]) / limits - 1), -1, 1))

    priced(40, 1.5)
    search.work = 0
    for restart in range(_RESTARTS if len(search.free) > 1 and len(signal.weights) else 1):
        if restart:
            search.place(best)
            for seed in random.permutation(search.free)[: random.integers(2, 5)]:
                search.shake(seed, random)
        if restart % 2:
            priced(6, 0.4)
        found = search.descend(random)
        best = found if found.beats(best) else best
        if search.work > _MOST_WORK:
            break
    search.place(best)
    # Rate that is left over goes to looser cuts, first those of seeds with a limit of their own.
    for seed in sorted(search.free, key=lambda at: min(seeds[at].limit, seeds[at].pure_limit)) * 2:
        search.move(seed, loosen=True)
    return search.setting()


class _FiringState:
    """For each event, how many unprescaled seeds fire, and the probability that the prescaled ones all miss it."""

    def __init__(self, events: TuningEvents) -> None:
        # One more seed, which never fires, is the partner of a seed that moves alone.
        self.levels, self.weights = np.pad(events.levels, ((0, 0), (0, 1))), events.weights
        self.reached = [np.flatnonzero(column).astype(np.int32) for column in self.levels.T]
        self.sure, self.missed = np.zeros(len(self.weights), np.int16), np.ones(len(self.weights))

    def enter(self, seed: int, cut: int, probability: float, sign: int) -> None:
        _enter(self.levels, self.reached[seed], seed, cut, probability, sign, self.sure, self.missed)

    def kept(self) -> float:
        return float(np.sum(self.weights * (1 - (self.sure == 0) * self.missed)))


class _Search:
    def __init__(
        self, seeds: list[Choices], background: TuningEvents, signal: TuningEvents, budget: float, taken: float
    ) -> None:
        self.seeds = [*seeds, Choices(np.zeros(1), np.zeros(1))]
        self.samples, self.budget, self.taken = (_FiringState(background), _FiringState(signal)), budget, taken
        self.free = [at for at, seed in enumerate(seeds) if len(seed.efficiencies) * len(seed.probabilities) > 1]
        self.pure_limits = np.array([seed.pure_limit for seed in self.seeds])
        self.cuts, self.probabilities, self.work = np.zeros(len(self.seeds), np.int64), np.zeros(len(self.seeds)), 0
        for at, seed in enumerate(seeds):
            self._set(at, len(seed.efficiencies) - 1, seed.probabilities.min())

    def _set(self, seed: int, cut: int, probability: float) -> None:
        if (cut, probability) != (self.cuts[seed], self.probabilities[seed]):
            for sample in self.samples:
                sample.enter(seed, self.cuts[seed], self.probabilities[seed], -1)
                sample.enter(seed, cut, probability, 1)
            self.cuts[seed], self.probabilities[seed] = cut, probability

    def place(self, setting: Setting) -> None:
        for seed, option in enumerate(zip(setting.cuts, setting.probabilities, strict=True)):
            self._set(seed, *option)
        self.setting()

    def shake(self, at: int, random: np.random.Generator) -> None:
        seed = self.seeds[at]
        self._set(at, int(random.integers(len(seed.efficiencies))), random.choice(seed.probabilities))

    def setting(self) -> Setting:
        """Measures afresh what moves only update."""
        background = self.samples[0]
        self.total, self.pure = self.taken + background.kept(), np.zeros(len(self.seeds))
        for seed in np.flatnonzero(self.pure_limits < np.inf):
            rows, probability = background.reached[seed], self.probabilities[seed]
            rows = rows[
                (background.levels[rows, seed] > self.cuts[seed]) & (background.sure[rows] == (probability == 1))
            ]
            self.pure[seed] = (
                np.sum(background.weights[rows] * background.missed[rows]) * probability / ((1 - probability) or 1)
            )
        own = [
            q * seed.efficiencies[cut] for seed, cut, q in zip(self.seeds, self.cuts, self.probabilities, strict=True)
        ]
        limits = [self.budget, *self.pure_limits, *(seed.limit for seed in self.seeds)]
        excess = float(_excess(np.array([self.total, *self.pure, *own]), np.array(limits)).sum())
        self.work += sum(len(sample.weights) for sample in self.samples)
        return Setting(
            self.cuts[:-1].copy(),
            self.probabilities[:-1].copy(),
            self.total,
            self.pure[:-1].copy(),
            self.samples[1].kept(),
            excess,
        )

    def descend(self, random: np.random.Generator) -> Setting:
        pairs = list(itertools.combinations(self.free, 2))
        moved = True
        while moved and self.work <= _MOST_WORK:
            self.setting()
            # Of many pairs, a sweep takes a sample, which leaves effort for more restarts.
            order = [pairs[at] for at in random.permutation(len(pairs))[: 5 * len(self.free)]]
            moved = any([self.move(*pair) for pair in order if self.work <= _MOST_WORK])  # noqa: C419
            moved |= any([self.move(seed) for seed in self.free])  # noqa: C419
        return self.setting()

    def move(self, first: int, second: int = -1, prices: np.ndarray | None = None, loosen: bool = False) -> bool:
        """Gives one seed, or two, their best setting with the others held. Says whether that is another."""
        pair = np.array([first, second % len(self.seeds)])
        tried = [self._tried(seed, alone=second < 0) for seed in pair]
        others = np.array([seed for seed in np.flatnonzero(self.pure_limits < np.inf) if seed not in pair], np.int64)
        # Grids are indexed (first's probability, second's probability, first's cut, second's cut).
        probabilities = (
            self.seeds[first].probabilities[:, None, None, None],
            self.seeds[second].probabilities[:, None, None],
        )
        now = tuple(
            int(np.argmax(options == current[seed]))
            for each, current in (
                ([self.seeds[seed].probabilities for seed in pair], self.probabilities),
                (tried, self.cuts),
            )
            for seed, options in zip(pair, each, strict=True)
        )

        def parts(sample: _FiringState, layers: np.ndarray) -> tuple[np.ndarray, ...]:
            """What each of the two keeps of the weight in each layer, and what both do."""
            found = np.zeros((1 + len(layers), len(tried[0]) + 1, len(tried[1]) + 1))
            places = (
                np.searchsorted(cuts, np.arange(len(self.seeds[at].efficiencies) + 1))
                for at, cuts in zip(pair, tried, strict=True)
            )
            state = self.cuts, self.probabilities, sample.sure, sample.missed
            _histogram(
                sample.levels,
                sample.weights,
                *(sample.reached[at] for at in pair),
                pair,
                *places,
                layers,
                *state,
                found,
            )
            self.work += sum(len(sample.reached[at]) for at in pair) * 3
            above = found[:, ::-1, ::-1].cumsum(axis=1).cumsum(axis=2)[:, None, None, ::-1, ::-1]
            return (
                probabilities[0] * above[..., 1:, :1],
                probabilities[1] * above[..., :1, 1:],
                probabilities[0] * probabilities[1] * above[..., 1:, 1:],
            )

        (ours, theirs, both), signal = parts(self.samples[0], others), parts(self.samples[1], others[:0])
        added, gain = ours + theirs - both, (signal[0] + signal[1] - signal[2])[0]
        added -= added[(slice(None), *now)][:, None, None, None, None]
        total, involved = self.total + added[0], [*pair, *others]
        pure = np.concatenate(
            [(ours - both)[:1], (theirs - both)[:1], self.pure[others, None, None, None, None] - added[1:]]
        )
        own = (
            probabilities[0] * self.seeds[first].efficiencies[tried[0], None],
            probabilities[1] * self.seeds[second].efficiencies[tried[1]],
        )
        excess = _excess(own[0], self.seeds[first].limit) + _excess(own[1], self.seeds[second].limit)
        if prices is None:
            excess += _excess(pure, self.pure_limits[involved, None, None, None, None]).sum(axis=0)
            excess += _excess(total, self.budget)
        else:
            gain -= prices[0] * total + (prices[1:][involved, None, None, None, None] * pure).sum(axis=0)
        self.work += _WORK_OF_A_MOVE + 4 * pure.size

        # Of settings that do equally well, the search takes the cheapest, which leaves rate for other seeds.
        allowed = excess <= excess.min() * (1 + 1e-9)
        for cost, slack in ((-gain, _TOLERANCE), (-own[0] if loosen else total, 1e-14)):
            allowed &= cost <= np.where(allowed, cost, np.inf).min() + slack
        if allowed[now] and not loosen:
            return False
        best = np.unravel_index(np.argmax(allowed), allowed.shape)
        for side, seed in enumerate(pair):
            self._set(seed, tried[side][best[2 + side]], self.seeds[seed].probabilities[best[side]])
        self.total, self.pure[involved] = total[best], np.moveaxis(pure, 0, -1)[best]
        return True

    def _tried(self, seed: int, alone: bool) -> np.ndarray:
        """All of a seed's cuts, or if a grid of those is too large, ever fewer away from its present one."""
        count = len(self.seeds[seed].efficiencies)
        if alone or count <= 2 * len(_NEAR_CUTS):
            return np.arange(count)
        return np.unique(np.clip(self.cuts[seed] + np.concatenate([-_NEAR_CUTS, [0], _NEAR_CUTS]), 0, count - 1))


def _excess(values: np.ndarray, limits: np.ndarray | float) -> np.ndarray:
    over = values / limits - 1
    return np.where(over > _TOLERANCE, over, 0.0)


@numba.njit(cache=True)
def _enter(
    levels: np.ndarray,
    rows: np.ndarray,
    seed: int,
    cut: int,
    probability: float,
    sign: int,
    sure: np.ndarray,
    missed: np.ndarray,
) -> None:
    for event in rows[: len(rows) if probability else 0]:
        if levels[event, seed] > cut:
            if probability == 1:
                sure[event] += sign
            else:
                missed[event] = missed[event] * (1 - probability) if sign > 0 else missed[event] / (1 - probability)


@numba.njit(cache=True, error_model="numpy")
def _histogram(
    levels: np.ndarray,
    weights: np.ndarray,
    first_rows: np.ndarray,
    second_rows: np.ndarray,
    pair: np.ndarray,
    first_places: np.ndarray,
    second_places: np.ndarray,
    layers: np.ndarray,
    cuts: np.ndarray,
    probabilities: np.ndarray,
    sure: np.ndarray,
    missed: np.ndarray,
    found: np.ndarray,
) -> None:
    """By the pair's levels: the weight that no other seed keeps, then that which only each of `layers` keeps."""
    for side in range(2):
        for event in second_rows if side else first_rows:
            if sure[event] > 2 + (len(layers) > 0) or (side and levels[event, pair[0]]):
                continue
            others, weight = sure[event], weights[event] * missed[event]
            for seed in pair:
                if levels[event, seed] > cuts[seed]:
                    others -= probabilities[seed] == 1
                    weight /= 1 - probabilities[seed] if probabilities[seed] < 1 else 1.0
            row, column = first_places[levels[event, pair[0]]], second_places[levels[event, pair[1]]]
            if not others:
                found[0, row, column] += weight
            for layer in range(len(layers) if others < 2 else 0):
                seed = layers[layer]
                if levels[event, seed] > cuts[seed] and others == (probabilities[seed] == 1):
                    found[1 + layer, row, column] += (
                        weight if others else weight * probabilities[seed] / (1 - probabilities[seed])
                    )
