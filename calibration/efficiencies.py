"""The share of the events that pass, with its error and its interval, for weighted events too."""

import math
from dataclasses import dataclass

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.sums import Moments
from qtrigger.core.errors import InputError
from qtrigger.core.results import Result


class Passing(Result):
    """`passed` of `events`, as counted, and the efficiency, as weighted, with its 95% interval.

    Without weights, the interval is Clopper and Pearson's.
    """

    events: int
    passed: int
    efficiency: float
    interval: tuple[float, float]

    @staticmethod
    def at(counts: ScoreCounts, threshold: float) -> "Passing":
        weights, squares = counts.sums or (counts.counts, counts.counts)
        part, whole = (
            (weights[rows].sum().item(), squares[rows].sum().item()) for rows in (counts.scores >= threshold, ...)
        )
        return Weighed(counts.events, int(counts.at_least(threshold)), part, whole).passing()


@dataclass(frozen=True)
class Weighed:
    """`part` is of the events that pass, and `whole` of all: each is the sum of the weights, and of their squares."""

    events: int
    passed: int
    part: tuple[float, float]
    whole: tuple[float, float]

    @staticmethod
    def of(part: Moments, whole: Moments) -> "Weighed":
        first, second = ((float(each.weights.floats()), float(each.squares.floats())) for each in (part, whole))
        return Weighed(int(whole.counts), int(part.counts), first, second)

    @staticmethod
    def counted(passed: int, events: int) -> "Weighed":
        """Of events without weights."""
        return Weighed(events, passed, (passed, passed), (events, events))

    @property
    def efficiency(self) -> float:
        return self.part[0] / self.whole[0]

    @property
    def error(self) -> float:
        """One standard deviation."""
        share = self.efficiency
        return math.sqrt(self.part[1] * (1 - share) ** 2 + self._rest[1] * share**2) / self.whole[0]

    @property
    def _rest(self) -> tuple[float, float]:
        return self.whole[0] - self.part[0], max(self.whole[1] - self.part[1], 0.0)

    def upper_limit(self, confidence: float) -> float:
        return _upper_limit(self.part, self._rest, confidence)

    def passing(self) -> Passing:
        low = _upper_limit(self._rest, self.part, 0.975, complement=True)
        interval = low, self.upper_limit(0.975)
        return Passing(events=self.events, passed=self.passed, efficiency=self.efficiency, interval=interval)


def require_weight(whole: Moments, origin: str) -> None:
    if whole.weights.fraction() <= 0:
        raise InputError(f"{origin}: its weights add up to {float(whole.weights.floats()):g}, so they give no rate.")


def _upper_limit(
    part: tuple[float, float], rest: tuple[float, float], confidence: float, complement: bool = False
) -> float:
    """Each sum of weights is taken as a gamma variable with its mean and variance; `part` gains one typical event."""
    from scipy.special import betaincinv

    if rest[0] <= 0 or rest[1] <= 0:
        return float(not complement)
    added = part[1] / part[0] if part[0] > 0 else math.sqrt(part[1]) or rest[1] / rest[0]
    mean, variance = max(part[0], 0.0) + added, part[1] + added**2
    shapes = mean**2 / variance, rest[0] ** 2 / rest[1]
    # The smaller share is taken directly, since 1 - x loses its digits.
    small = float(betaincinv(*shapes[::-1], 1 - confidence) if complement else betaincinv(*shapes, confidence))
    scales = (rest[1] / rest[0], variance / mean) if complement else (variance / mean, rest[1] / rest[0])
    return small / (small + (1 - small) * scales[1] / scales[0])
