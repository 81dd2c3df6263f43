"""How well a score separates a signal, with uncertainties that hold when few background events pass, or none."""

from dataclasses import dataclass

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.report.study_files import Report, spread

FOLDS = 5
WORKING_POINTS = (0.6, 0.8)
ROC_EFFICIENCIES = np.arange(2, 101, 2) / 100
_DRAWS = 20_000


@dataclass(frozen=True)
class Rejection:
    """`passed` of the background's `events` pass the cut that keeps a share of the signal.

    `least` and `most` are draws of the background efficiency, whose quantiles are its lower and upper limits. A draw
    resamples the cut from the signal, then takes the beta distribution behind Clopper and Pearson's limit.
    """

    events: int
    passed: int
    least: np.ndarray
    most: np.ndarray

    @staticmethod
    def at(efficiency: float, background: ScoreCounts, signal: ScoreCounts, random: np.random.Generator) -> "Rejection":
        ranks = np.maximum(random.binomial(signal.events, efficiency, _DRAWS) - 1, 0)
        passed = background.at_least(signal.highest(ranks))
        inside, edge, outside = (
            random.standard_gamma(shape, _DRAWS) for shape in (passed, 1, background.events - passed)
        )
        total = inside + edge + outside
        return Rejection(
            background.events, int(_passed(efficiency, background, signal)), inside / total, (inside + edge) / total
        )

    def figures(self) -> Report:
        limits = _interval(1.0, 1.0, self)
        return {"passed": self.passed, "value": _ratio(self.events, self.passed), "interval": limits}

    def over(self, rival: "Rejection") -> Report:
        """The ratio of the rejections. Its interval takes them as independent, and so errs on the wide side."""
        return {"value": _ratio(rival.passed, self.passed), "interval": _interval(rival.least, rival.most, self)}


def _ratio(above: float, below: float) -> float | None:
    return float(above / below) if below else None


def _interval(least: np.ndarray | float, most: np.ndarray | float, rejection: Rejection) -> list[float | None]:
    """At 95%, of a number between `least` and `most` over the efficiency. None is no limit."""
    return [float(np.quantile(least / rejection.most, 0.025)), _ratio(1, np.quantile(rejection.least / most, 0.025))]


def _passed(efficiency: np.ndarray | float, background: ScoreCounts, signal: ScoreCounts) -> np.ndarray:
    """The background at or above the highest cut that keeps at least that share of the signal."""
    kept = np.ceil(np.round(np.multiply(efficiency, signal.events), 6)).astype(np.int64)
    return background.at_least(signal.highest(kept - 1))


def separation(
    background: np.ndarray, signal: np.ndarray, random: np.random.Generator
) -> tuple[Report, dict[str, Rejection]]:
    """Each figure's `value` is of all the scores; its `mean` and `deviation` are over the folds."""
    whole = ScoreCounts.of(background), ScoreCounts.of(signal)
    folds = [(ScoreCounts.of(background[fold::FOLDS]), ScoreCounts.of(signal[fold::FOLDS])) for fold in range(FOLDS)]
    events = np.array([fold.events for fold, _ in folds])

    def in_folds(efficiency: float) -> Report:
        passed = np.array([_passed(efficiency, *fold) for fold in folds])
        # One fold that passes nothing makes the mean infinite, and leaving that fold out would bias it.
        means = spread(events / passed) if passed.all() else {"mean": None, "deviation": None}
        return {"passed_in_folds": passed.tolist(), **means}

    rejections = {str(each): Rejection.at(each, *whole, random) for each in WORKING_POINTS}
    return {
        "auc": {"value": auc(*whole), **spread([auc(*fold) for fold in folds])},
        "roc": spread(np.column_stack([_passed(ROC_EFFICIENCIES, *fold) for fold in folds]) / events),
        "rejection": {key: each.figures() | in_folds(float(key)) for key, each in rejections.items()},
    }, rejections
