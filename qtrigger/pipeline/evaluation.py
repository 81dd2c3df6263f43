"""Sets a build's thresholds, and judges its triggers on the held-out background and the signals."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.efficiencies import Weighed
from qtrigger.calibration.sums import Moments
from qtrigger.calibration.thresholds import Passing, allowed_events, find_threshold, lowest_threshold
from qtrigger.calibration.working_points import CalibrationRequest, set_points
from qtrigger.core.parallel import over_rows
from qtrigger.core.progress import log
from qtrigger.events.samples import Chunk, Sample
from qtrigger.events.weights import WEIGHT, with_weights
from qtrigger.models.baselines import Baselines
from qtrigger.pipeline.datasets import Datasets
from qtrigger.pipeline.streaming import stream_scores
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.figures import distributions, performance, score_edges
from qtrigger.thresholds.calibrate import trigger_stream
from qtrigger.triggers.blind_spots import make_scans, run_scans
from qtrigger.triggers.robustness import scan_robustness
from qtrigger.triggers.trigger import Threshold, Trigger

# Float and fixed point are compared on this many test events; rates use them all.
COMPARED_EVENTS = 1_000_000


class Evaluation:
    """`triggers` have their thresholds stored. `ordinary` are the codes of some test events."""

    def __init__(self, recipe: Recipe, data: Datasets, triggers: dict[str, Trigger], baselines: Baselines) -> None:
        self._recipe, self._data, self._baselines = recipe, data, baselines
        self._emulators = {name: trigger.emulator for name, trigger in triggers.items()}
        inputs, wanted = baselines.inputs, recipe.calibration
        log.info("setting thresholds at %g on %s other events", wanted.efficiency, f"{data.calibration.count:,}")
        self._calibration = stream_scores(data.calibration, inputs, self._scores, "calibrating", tuple(triggers))
        self._weighted, self._weights = with_weights(data.calibration, recipe.data.weights)
        self.triggers = {name: trigger.with_threshold(self._threshold(trigger)) for name, trigger in triggers.items()}
        log.info("testing on %s further events", f"{data.test.count:,}")
        self._test = stream_scores(data.test, inputs, self._scores, "testing")
        self._compared = data.test.head(COMPARED_EVENTS).load(inputs, "reading").codes
        self._signals = {
            name: sample.head(COMPARED_EVENTS).load(inputs, "reading") for name, sample in data.signals.items()
        }
        self._compared_counts = self._counts(self._compared) if data.test.count > COMPARED_EVENTS else self._test.counts
        self._signal_counts = {name: self._counts(chunk.codes) for name, chunk in self._signals.items()}
        rows = np.random.default_rng(recipe.seed).permutation(len(self._compared))
        self.ordinary = self._compared[rows[: recipe.verification.events]]
        # A classifier is meant to find its signal, not every extreme event.
        self._scans = [] if recipe.supervised else make_scans(inputs, self.ordinary, np.random.default_rng(recipe.seed))

    def _threshold(self, trigger: Trigger) -> Threshold:
        """All triggers' plain counts come from one pass. With weights, each takes a pass of its own."""
        efficiency, confidence = self._recipe.calibration.efficiency, self._recipe.calibration.confidence
        sample, unit = self._weighted, 2.0**-trigger.program.score_format.fraction
        if self._weights:
            request = CalibrationRequest({trigger.name: efficiency}, confidence, False, None, unit, sample.name)
            (point,), *_ = set_points(trigger_stream(trigger, sample), request, pileup=False)
            threshold, found = (
                int(point.threshold),
                Passing(point.events, point.passed, point.efficiency, point.interval),
            )
        else:
            counts = self._calibration.counts[trigger.name]
            threshold = find_threshold(counts, efficiency, confidence, trigger.name)
            found = Passing.at(counts, threshold)
        facts: dict[str, Any] = vars(found) | {"synthetic": sample.synthetic, "offline_objects": sample.offline}
        return Threshold(0, trigger.program.hash, efficiency, confidence, threshold, threshold * unit, **facts)

    def _weighted_test(self, trigger: Trigger) -> Passing:
        def fired(chunk: Chunk) -> Moments:
            fires = trigger.emulator.scores(chunk.codes, threads=1) >= trigger.thresholds[0]
            return Moments.of(chunk.extras[WEIGHT], fires.astype(np.int64), 2)

        sample = with_weights(self._data.test, self._recipe.data.weights)[0]
        total = reduce(operator.add, sample.map(trigger.inputs, fired, "testing"))
        return Weighed.of(total[1], total[0] + total[1]).passing()

    def _scores(self, codes: np.ndarray, threads: int | None = 1) -> dict[str, np.ndarray]:
        fixed = {name: emulator.scores(codes, threads) for name, emulator in self._emulators.items()}
        return fixed | self._baselines.scores(codes)

    def _counts(self, codes: np.ndarray) -> dict[str, ScoreCounts]:
        return {name: ScoreCounts.of(scores) for name, scores in self._scores(codes, None).items()}

    def _of_signals(self, name: str) -> dict[str, ScoreCounts]:
        return {signal: counts[name] for signal, counts in self._signal_counts.items()}

    def _judged(self, name: str, threshold: float) -> dict[str, Any]:
        return {
            "test": vars(Passing.at(self._test.counts[name], threshold)),
            "fixed": performance(self._compared_counts[name], self._of_signals(name), threshold),
        }

    def section(self, name: str) -> dict[str, Any]:
        """A trigger's part of the report."""
        trigger, background, signals = self.triggers[name], self._test.counts[name], self._of_signals(name)
        cut, unit = trigger.record.thresholds[0], 2.0**-trigger.program.score_format.fraction
        exact = _float_counts(trigger, self._compared)
        exact_signals = {signal: _float_counts(trigger, chunk.codes) for signal, chunk in self._signals.items()}
        edges = score_edges(background, signals, unit)
        return {
            "threshold": vars(cut),
            **self._judged(name, cut.threshold),
            **({"test": vars(self._weighted_test(trigger))} if self._weights else {}),
            "float": performance(exact, exact_signals, cut.threshold_value),
            "distributions": {
                "fixed": distributions(background, signals, unit, edges),
                "float": distributions(exact, exact_signals, 1.0, edges),
            },
            "blind_spots": run_scans(trigger, self._scans) if self._scans else None,
        }

    def special_events(self, name: str) -> dict[str, np.ndarray]:
        """Those that matter most to a trigger's verification."""
        count = self._recipe.verification.events // 8 // max(len(self._signals), 1)
        signals = np.concatenate([self.ordinary[:0], *(chunk.codes[:count] for chunk in self._signals.values())])
        return {"highest-scoring background": self._calibration.highest[name], "signals": signals}

    def overview(self, saturated_in_training: int) -> dict[str, Any]:
        """The parts of the report that belong to no one trigger."""
        data, wanted = self._data, self._recipe.calibration
        allowed = allowed_events(wanted.efficiency, data.calibration.count, wanted.confidence)
        return {
            "efficiency": wanted.efficiency,
            "weights": self._weights,
            "robustness": self._robustness(),
            "background": {
                "training": _described(data.training, saturated_in_training),
                "calibration": _described(data.calibration, self._calibration.saturated_values),
                "test": _described(data.test, self._test.saturated_values),
            },
            "signals": {
                name: _described(data.signals[name].head(COMPARED_EVENTS), chunk.saturated)
                for name, chunk in self._signals.items()
            },
            "baselines": {
                name: self._judged(name, lowest_threshold(counts, allowed))
                for name, counts in self._calibration.counts.items()
                if name not in self.triggers
            },
        }

    def _robustness(self) -> dict[str, Any] | None:
        """Plain features of which none is a pT have nothing to smear."""
        settings, inputs = self._recipe.robustness, self._baselines.inputs
        if not settings or not (inputs.objects or inputs.momenta):
            return None
        log.info("smearing %s events of each sample", f"{settings.events:,}")
        signals = {name: sample.head(settings.events) for name, sample in self._data.signals.items()}
        background, seed = self._data.test.head(settings.events), self._recipe.seed
        return scan_robustness(
            self.triggers, background, signals, realisations=settings.realisations, seed=seed, scans=["smearing"]
        )


def _described(sample: Sample, saturated: int) -> dict[str, Any]:
    return {
        "source": sample.name,
        "synthetic": sample.synthetic,
        "offline_objects": sample.offline,
        "events": sample.count,
        "saturated_values": saturated,
    }


def _float_counts(trigger: Trigger, codes: np.ndarray) -> ScoreCounts:
    scores, detector = np.empty(len(codes)), trigger.detector

    def work(rows: slice) -> None:
        scores[rows] = detector.scores(codes[rows])

    over_rows(work, len(codes))
    return ScoreCounts.of(scores)
