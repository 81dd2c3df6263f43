"""Sets a build's thresholds, and judges its triggers on the held-out background and the signals."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.efficiencies import require_weight
from qtrigger.calibration.search import find_cuts
from qtrigger.calibration.sums import Moments
from qtrigger.calibration.working_points import DEFAULT_NAME, CalibrationRequest, Threshold, working_points
from qtrigger.core.parallel import over_rows
from qtrigger.core.progress import log
from qtrigger.events.samples import Chunk
from qtrigger.models.baselines import Baselines
from qtrigger.pipeline.datasets import Datasets
from qtrigger.pipeline.held_out import COMPARED_EVENTS, read_held_out
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.blind_spots import BlindSpots
from qtrigger.report.detection import Baseline, Detection, Distributions, Performance, SampleCounts
from qtrigger.report.robustness import Robustness
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Program
from qtrigger.triggers.blind_spots import Scan, make_scans, run_scans
from qtrigger.triggers.robustness import scan_robustness
from qtrigger.triggers.trigger import Trigger


class Evaluation:
    """Making one reads the held-out background and the signals. `ordinary` are the codes of some test events."""

    def __init__(self, recipe: Recipe, data: Datasets, programs: Mapping[str, Program], baselines: Baselines) -> None:
        self._recipe, self._data, self._programs, self._baselines = recipe, data, programs, baselines
        self._emulators = {name: Emulator(program) for name, program in programs.items()}
        efficiency, inputs = recipe.calibration.efficiency, baselines.inputs
        log.info(f"setting thresholds at {efficiency:g} on {data.calibration.count:,} other events")
        log.info(f"testing on {data.test.count:,} further events")
        self.held_out = read_held_out(data, inputs, self._scores, programs)
        self.signals = {name: each.head(COMPARED_EVENTS).load(inputs, "reading") for name, each in data.signals.items()}
        self._compared = [self.held_out.compared, *self.signals.values()]
        for sample, chunk in zip((data.test, *data.signals.values()), self._compared, strict=True):
            require_weight(Moments.of_all(chunk.weights, len(chunk.codes)), sample.name)
        self._counts = [
            {name: ScoreCounts.of(scores, chunk.weights) for name, scores in self._scores(chunk.codes, None).items()}
            for chunk in self._compared
        ]
        codes = self.held_out.compared.codes
        self.ordinary = codes[np.random.default_rng(recipe.seed).permutation(len(codes))[: recipe.verification.events]]

    def _scores(self, codes: np.ndarray, threads: int | None = 1) -> dict[str, np.ndarray]:
        fixed = {name: emulator.scores(codes, threads) for name, emulator in self._emulators.items()}
        return fixed | self._baselines.scores(codes)

    def threshold(self, name: str) -> Threshold:
        wanted, sample, program = self._recipe.calibration, self._data.calibration, self._programs[name]
        origin = f"{name} on {sample.name}" if self._data.weights else name
        request = CalibrationRequest({DEFAULT_NAME: wanted.efficiency}, wanted.confidence, program.score_step, origin)
        (point,) = working_points(self.held_out.surveys["calibration"][name], request)
        marks = {"confidence": wanted.confidence, "synthetic": sample.synthetic, "offline_objects": sample.offline}
        return Threshold.model_validate(vars(point) | marks | {"port": 0, "program_hash": program.hash})

    def special_events(self, name: str) -> dict[str, np.ndarray]:
        """Those that matter most to a trigger's verification."""
        count = self._recipe.verification.events // 8 // max(len(self.signals), 1)
        signals = np.concatenate([self.ordinary[:0], *(chunk.codes[:count] for chunk in self.signals.values())])
        return {"highest-scoring background": self.held_out.highest[name], "signals": signals}

    def baselines(self) -> dict[str, Baseline]:
        """Each at a cut of its own. Unlike a trigger's, it may pass nothing."""
        wanted, found = self._recipe.calibration, {}
        for name, survey in self.held_out.surveys["calibration"].items():
            if name not in self._programs and (cut := find_cuts(survey, [wanted.efficiency], wanted.confidence)[0]):
                found[name] = self._judged(name, cut.failing + 1)
        return found

    def detection(self, trigger: Trigger) -> Detection:
        name, cut = trigger.name, trigger.record.thresholds[0]
        exact = self._by_sample([_float_counts(trigger, chunk) for chunk in self._compared])
        tested = self.held_out.surveys["test"][name].spectrum.top()
        fixed = tested.counts(tested.shift), self._fixed_counts(name)[1]
        return Detection(
            **vars(self._judged(name, cut.threshold)),
            threshold=cut,
            float=Performance.at(exact, cut.threshold_value),
            distributions=Distributions.of(fixed, exact, trigger.program.score_step),
        )

    def _judged(self, name: str, threshold: int) -> Baseline:
        tested = self.held_out.surveys["test"][name]
        require_weight(tested.whole, self._data.test.name)
        return Baseline(
            test=tested.passing(threshold).passing(), fixed=Performance.at(self._fixed_counts(name), threshold)
        )

    def _fixed_counts(self, name: str) -> SampleCounts:
        return self._by_sample([counts[name] for counts in self._counts])

    def _by_sample(self, counts: list[ScoreCounts]) -> SampleCounts:
        return counts[0], dict(zip(self.signals, counts[1:], strict=True))

    def blind_spots(self, trigger: Trigger) -> BlindSpots | None:
        """A classifier is meant to find its signal, not every extreme event."""
        return None if self._recipe.supervised else run_scans(trigger, self._scans, self.held_out.compared.codes)

    @cached_property
    def _scans(self) -> list[Scan]:
        return make_scans(self._baselines.inputs, self.ordinary, np.random.default_rng(self._recipe.seed))

    def robustness(self, triggers: Mapping[str, Trigger]) -> Robustness | None:
        """Plain features of which none is a pT have nothing to smear."""
        settings, inputs = self._recipe.robustness, self._baselines.inputs
        if not settings or not len(inputs.pt_columns):
            return None
        log.info(f"smearing {settings.events:,} events of each sample")
        signals = {name: sample.head(settings.events) for name, sample in self._data.signals.items()}
        background, seed = self._data.test.head(settings.events), self._recipe.seed
        return scan_robustness(
            triggers, background, signals, realisations=settings.realisations, seed=seed, scans=["smearing"]
        )


def _float_counts(trigger: Trigger, chunk: Chunk) -> ScoreCounts:
    codes, detector = chunk.codes, trigger.detector
    scores = np.empty(len(codes))

    def work(rows: slice) -> None:
        scores[rows] = detector.scores(codes[rows])

    over_rows(work, len(codes))
    return ScoreCounts.of(scores, chunk.weights)
