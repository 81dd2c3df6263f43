"""How built triggers respond to a detector that drifts: pT smearing, a pT scale shift and a dead region."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.roc import auc
from qtrigger.calibration.thresholds import Passing
from qtrigger.datasets import open_datasets
from qtrigger.events.alterations import scaled, smeared, with_dead_region
from qtrigger.events.errors import InputError
from qtrigger.events.parallel import ordered_map
from qtrigger.events.samples import Sample, file_sample, progress
from qtrigger.outputs import staged_folder
from qtrigger.recipe_files import validated
from qtrigger.studies.results import spread, study_files, write_study
from qtrigger.studies.robustness_report import PLOTS, robustness_plots, robustness_tables
from qtrigger.trigger import Trigger, fingerprint

STRENGTHS = tuple(np.logspace(-4, 1, 11).tolist())
SCALES = (0.8, 0.9, 0.95, 0.98, 1.0, 1.02, 1.05, 1.1, 1.2)
DEAD_PHI_WIDTHS = (0.0, 0.2, 0.4, 0.8, 1.6, math.pi)
MAX_EVENTS = 10_000_000
ENGINES = ("fixed", "float")

_CHUNK = 4000
Change = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class _Bench:
    """The triggers, and the samples' values with the background first."""

    triggers: dict[str, Trigger]
    samples: list[np.ndarray]

    def scores(self, change: Change) -> list[np.ndarray]:
        """For each sample, the changed events' scores, indexed (trigger, engine, event)."""
        results = [np.empty((len(self.triggers), len(ENGINES), len(values))) for values in self.samples]
        for values, scores in zip(self.samples, results, strict=True):
            for start in range(0, len(values), _CHUNK):
                changed = change(values[start : start + _CHUNK])
                digitised = {
                    inputs: inputs.digitise(changed)[0] for inputs in {t.inputs for t in self.triggers.values()}
                }
                for row, trigger in zip(scores[:, :, start : start + _CHUNK], self.triggers.values(), strict=True):
                    codes, inputs = digitised[trigger.inputs], trigger.inputs
                    row[0] = trigger.program.score_values(trigger.emulator.scores(codes, threads=1))
                    # The float model sees each pT unrounded, or no smearing below half a step would show.
                    row[1] = trigger.detector.scores(_unrounded(codes, changed, inputs.steps, inputs.high))
        return results

    def measure(self, reference: list[np.ndarray], change: Change) -> np.ndarray:
        """Indexed (trigger, engine, sample, figure). The figures are Delta^2, the events that pass, and the AUC."""
        scores = self.scores(change)
        figures = np.empty((len(self.triggers), len(ENGINES), len(scores), 3))
        for number, trigger in enumerate(self.triggers.values()):
            cut = trigger.program.score_values(np.array(trigger.thresholds[0]))
            for engine in range(len(ENGINES)):
                counts = [ScoreCounts.of(sample[number, engine]) for sample in scores]
                for sample, (now, before) in enumerate(zip(scores, reference, strict=True)):
                    deviation = np.mean(np.square(now[number, engine] - before[number, engine]))
                    figures[number, engine, sample] = (
                        deviation,
                        counts[sample].at_least(cut),
                        auc(counts[0], counts[sample]) if sample else 0.5,
                    )
        return figures


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _unrounded(codes: np.ndarray, values: np.ndarray, steps: np.ndarray, high: np.ndarray) -> np.ndarray:
    result = np.empty(codes.shape)
    for event in range(len(codes)):
        for pt in range(0, codes.shape[1], 3):
            result[event, pt] = min(values[event, pt] / steps[pt], high[pt])
            result[event, pt + 1], result[event, pt + 2] = codes[event, pt + 1], codes[event, pt + 2]
    return result


def study_robustness(
    triggers: Sequence[Trigger | str | Path] | Trigger | str | Path,
    out: str | Path,
    *,
    background: Sequence[str | Path] = (),
    signals: Mapping[str, str | Path] | None = None,
    events: int = 1_000_000,
    strengths: Sequence[float] = STRENGTHS,
    realisations: int = 10,
    relative: bool = False,
    dead_eta: tuple[float, float] = (-3.0, -1.3),
    dead_phi: float = -1.2,
    seed: int = 0,
) -> dict[str, Any]:
    """Thresholds stay frozen. Without files, the events are the first trigger's test events and signals."""
    opened = [Trigger.open(each) for each in ([triggers] if isinstance(triggers, Trigger | str | Path) else triggers)]
    distinct = len({trigger.name for trigger in opened}) == len(opened)
    named = {trigger.name if distinct else str(trigger.folder): trigger for trigger in opened}
    for trigger in opened:
        if not trigger.inputs.objects:
            raise InputError(f"{trigger.folder}: takes plain features, which have no pT to smear.")
    if not (
        opened
        and 1 <= events <= MAX_EVENTS
        and realisations >= 1
        and len(strengths)
        and all(0 < s < math.inf for s in strengths)
    ):
        raise InputError(
            f"the study needs a trigger, 1 to {MAX_EVENTS:,} events, a realisation or more, and positive strengths."
        )
    test, by_name = _samples(opened[0], background, signals)
    samples, names = [sample.head(events) for sample in (test, *by_name.values())], list(by_name)

    with staged_folder(Path(out), study_files("robustness", PLOTS)) as folder:
        bench = _Bench(named, [sample.load_values(opened[0].inputs) for sample in samples])
        reference = bench.scores(partial(scaled, factor=1.0))
        strengths = sorted(strengths)

        def smearing(strength: float, *keys: int) -> Change:
            return partial(smeared, strength=strength, relative=relative, random=np.random.default_rng([seed, *keys]))

        scans: dict[str, tuple[Sequence[float], list[list[Change]]]] = {
            "smearing": (
                strengths,
                [[smearing(each, at, draw) for draw in range(realisations)] for at, each in enumerate(strengths)],
            ),
            "scale": (SCALES, [[partial(scaled, factor=factor)] for factor in SCALES]),
            "dead_region": (
                DEAD_PHI_WIDTHS,
                [
                    [partial(with_dead_region, eta=dead_eta, phi=(dead_phi - width / 2, dead_phi + width / 2))]
                    for width in DEAD_PHI_WIDTHS
                ],
            ),
        }
        results: dict[str, Any] = {
            "synthetic": any(sample.synthetic for sample in samples),
            "events": samples[0].count,
            "realisations": realisations,
            "relative": relative,
            "dead_eta": list(dead_eta),
            "dead_phi": dead_phi,
            "signals": names,
        }
        with progress("scanning", sum(len(row) for _, rows in scans.values() for row in rows), " passes") as bar:
            for scan, (points, rows) in scans.items():
                measured = []
                for figures in ordered_map(
                    partial(bench.measure, reference), (change for row in rows for change in row)
                ):
                    measured.append(figures)
                    bar.update()
                # To (trigger, engine, sample, figure, point, realisation).
                stacked = np.moveaxis(np.reshape(measured, (len(rows), -1, *figures.shape)), (0, 1), (-2, -1))
                by_trigger = {
                    name: {
                        engine: _summary(each, names, bench.samples) for engine, each in zip(ENGINES, both, strict=True)
                    }
                    for name, both in zip(named, stacked, strict=True)
                }
                results[scan] = {"points": list(points), "triggers": by_trigger}
        lead = f"{results['events']:,} {'synthetic ' * results['synthetic']}background events, at frozen thresholds."
        write_study(folder, "robustness", lead, results, robustness_tables(results), robustness_plots(results))
    return results


def _samples(
    trigger: Trigger, background: Sequence[str | Path], signals: Mapping[str, str | Path] | None
) -> tuple[Sample, dict[str, Sample]]:
    """The background and the signals. Of the files that the trigger was built from, only the test share is used."""
    recipe = validated(trigger.record.recipe, str(trigger.folder / "trigger.json"))
    given = {name: file_sample([path]) for name, path in (signals or {}).items()}
    if not background:
        built = open_datasets(recipe)
        return built.test, given or built.signals
    sample = file_sample(background)
    if [fingerprint(source) for source in sample.sources] == trigger.record.training_files and recipe.data.background:
        data = recipe.data.model_copy(update={"background": [Path(file) for file in background], "signals": {}})
        sample = open_datasets(recipe.model_copy(update={"data": data})).test
    return sample, given


def _summary(figures: np.ndarray, signals: list[str], samples: list[np.ndarray]) -> dict[str, Any]:
    parts = []
    for (deviation, passed, area), values in zip(figures, samples, strict=True):
        intervals = [list(Passing.of(round(mean), len(values)).interval) for mean in passed.mean(axis=1)]
        parts.append(
            {
                "delta_squared": spread(deviation),
                "efficiency": spread(passed / len(values)) | {"interval": intervals},
                "auc": spread(area),
            }
        )
    del parts[0]["auc"]
    return {"background": parts[0], "signals": dict(zip(signals, parts[1:], strict=True))}
