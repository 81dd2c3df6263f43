"""How well a score separates a signal, with uncertainties that hold when few background events pass, or none."""

from dataclasses import dataclass

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.core.results import OMITTED, Result
from qtrigger.report.drawing import Band

FOLDS = 5
WORKING_POINTS = (0.6, 0.8)
ROC_EFFICIENCIES = np.arange(2, 101, 2) / 100
_DRAWS = 20_000


class Ratio(Result):
    """With its 95% interval. None stands for a number without bound."""

    value: float | None
    interval: tuple[float, float | None]


class Rejection(Ratio):
    """1 / the background's efficiency, of all the events. `mean` and `deviation` are over the folds."""

    passed: int
    passed_in_folds: list[int]
    mean: float | None
    deviation: float | None


class RejectionRatio(Ratio):
    """A quantum model's rejection over that of the best classical model, its `rival`."""

    rival: str


class Auc(Result):
    """`value` is of all the events. `mean` and `deviation` are over the folds."""

    value: float
    mean: float
    deviation: float


class Separation(Result):
    """One model on one signal. `rejection` and a quantum model's `delta_qc` are keyed by working point."""

    auc: Auc
    roc: Band
    rejection: dict[str, Rejection]
    delta_qc: dict[str, RejectionRatio] | None = OMITTED


@dataclass(frozen=True)
class EfficiencyDraws:
    """`passed` background events pass the cut that keeps a share of the signal.

    `least` and `most` are draws of the background efficiency, whose quantiles are its lower and upper limits. A draw
    resamples the cut from the signal, then takes the beta distribution behind Clopper and Pearson's limit.
    """

    passed: int
    least: np.ndarray
    most: np.ndarray

    @staticmethod
    def at(
        share: float, background: ScoreCounts, signal: ScoreCounts, random: np.random.Generator
    ) -> "EfficiencyDraws":
        ranks = np.maximum(random.binomial(signal.events, share, _DRAWS) - 1, 0)
        passed = background.at_least(signal.highest(ranks))
        inside, edge, outside = (
            random.standard_gamma(shape, _DRAWS) for shape in (passed, 1, background.events - passed)
        )
        total = inside + edge + outside
        return EfficiencyDraws(int(_passed(share, background, signal)), inside / total, (inside + edge) / total)

    def interval(self, least: np.ndarray | float = 1.0, most: np.ndarray | float = 1.0) -> tuple[float, float | None]:
        """At 95%, of a number between `least` and `most` over this efficiency."""
        return float(np.quantile(least / self.most, 0.025)), _ratio(1, np.quantile(self.least / most, 0.025))

    def against(self, name: str, rival: "EfficiencyDraws") -> RejectionRatio:
        """The interval takes the two rejections as independent, and so errs on the wide side."""
        interval = self.interval(rival.least, rival.most)
        return RejectionRatio(rival=name, value=_ratio(rival.passed, self.passed), interval=interval)


def _ratio(above: float, below: float) -> float | None:
    return float(above / below) if below else None


def _passed(efficiency: np.ndarray | float, background: ScoreCounts, signal: ScoreCounts) -> np.ndarray:
    """The background at or above the highest cut that keeps at least that share of the signal."""
    kept = np.ceil(np.round(np.multiply(efficiency, signal.events), 6)).astype(np.int64)
    return background.at_least(signal.highest(kept - 1))


def separation(
    background: np.ndarray, signal: np.ndarray, random: np.random.Generator
) -> tuple[Separation, dict[str, EfficiencyDraws]]:
    """The figures of these scores, and the draws at each working point, with which two models are compared."""
    whole = ScoreCounts.of(background), ScoreCounts.of(signal)
    folds = [(ScoreCounts.of(background[fold::FOLDS]), ScoreCounts.of(signal[fold::FOLDS])) for fold in range(FOLDS)]
    events, areas = np.array([fold.events for fold, _ in folds]), np.array([auc(*fold) for fold in folds])

    def rejection(efficiency: float, drawn: EfficiencyDraws) -> Rejection:
        passed = np.array([_passed(efficiency, *fold) for fold in folds])
        return Rejection(
            value=_ratio(len(background), drawn.passed),
            interval=drawn.interval(),
            passed=drawn.passed,
            passed_in_folds=passed.tolist(),
            # One fold that passes nothing makes the mean infinite, and leaving that fold out would bias it.
            mean=np.mean(events / passed) if passed.all() else None,
            deviation=np.std(events / passed, ddof=1) if passed.all() else None,
        )

    draws = {str(each): EfficiencyDraws.at(each, *whole, random) for each in WORKING_POINTS}
    return Separation(
        auc=Auc(value=auc(*whole), mean=areas.mean(), deviation=areas.std(ddof=1)),
        roc=Band.of(np.column_stack([_passed(ROC_EFFICIENCIES, *fold) for fold in folds]) / events),
        rejection={key: rejection(float(key), each) for key, each in draws.items()},
    ), draws
