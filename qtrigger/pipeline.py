"""The build: train, lower, calibrate, write firmware, verify and report."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.blind_spots import make_scans, run_scans
from qtrigger.budget import meet_budgets
from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.thresholds import Passing, allowed_events, lowest_threshold
from qtrigger.cuts import set_threshold
from qtrigger.datasets import Datasets, input_format, open_datasets, require_calibration_events
from qtrigger.evaluation import distributions, float_counts, performance, score_edges, stream_scores
from qtrigger.events.codes import InputFormat
from qtrigger.firmware import verification_events, write_and_verify
from qtrigger.models.baselines import Baselines
from qtrigger.outputs import staged_folder
from qtrigger.recipe import Recipe
from qtrigger.recipe_files import load_recipe, recipe_text
from qtrigger.report.files import REPORT_FILES, REPORT_VERSION, write_report
from qtrigger.toolchain.tools import require_compiler
from qtrigger.training import Trained, Trainer
from qtrigger.trigger import FORMAT_VERSION, Record, Trigger, fingerprint

# Float and fixed point are compared on this many test events; rates use them all.
COMPARED_EVENTS = 1_000_000

_log = logging.getLogger("qtrigger")


def build(
    recipe: str | Path | Recipe,
    out: str | Path,
    *,
    background: Sequence[str | Path] | str | Path = (),
    signals: Mapping[str, str | Path] | None = None,
    models: Sequence[str] | str = (),
    efficiency: float | None = None,
    seed: int | None = None,
    codes: bool = False,
) -> dict[str, Any]:
    """Writes a trigger folder for each model and a report into `out`, and gives the contents of report.json."""
    recipe = load_recipe(
        recipe, background=background, signals=signals, models=models, efficiency=efficiency, seed=seed, codes=codes
    )
    require_compiler()
    data = open_datasets(recipe)
    inputs = input_format(recipe, data.training)
    for sample in (data.training, *data.signals.values()):
        sample.require_features(len(inputs.fields), inputs.objects)
    require_calibration_events(recipe, data)
    with staged_folder(Path(out), [*recipe.models, *REPORT_FILES, "built-recipe.yaml"]) as folder:
        return _build(recipe, data, inputs, folder)


def _build(recipe: Recipe, data: Datasets, inputs: InputFormat, folder: Path) -> dict[str, Any]:
    _log.info("reading %s training events from %s", f"{data.training.count:,}", data.training.name)
    training = data.training.load(inputs, "reading")
    signals = {name: sample.head(COMPARED_EVENTS).load(inputs, "reading") for name, sample in data.signals.items()}
    baselines = Baselines.fit(training.codes, inputs)
    recipe, trained, search = meet_budgets(Trainer(recipe, inputs, training.codes))
    files = [fingerprint(source) for source in data.training.sources]
    triggers = {name: _save(folder / name, recipe, inputs, each, files) for name, each in trained.items()}
    emulators = {name: trigger.emulator for name, trigger in triggers.items()}

    def scorers(codes: np.ndarray) -> dict[str, np.ndarray]:
        return {name: emulator.scores(codes, threads=1) for name, emulator in emulators.items()} | baselines.scores(
            codes
        )

    def counts_of(codes: np.ndarray) -> dict[str, ScoreCounts]:
        return {name: ScoreCounts.of(scores) for name, scores in scorers(codes).items()}

    wanted = recipe.calibration
    _log.info("setting thresholds at %g on %s other events", wanted.efficiency, f"{data.calibration.count:,}")
    calibration = stream_scores(data.calibration, inputs, scorers, "calibrating", tuple(triggers))
    for name, trigger in triggers.items():
        cut = set_threshold(
            name,
            trigger.program,
            calibration.counts[name],
            wanted.efficiency,
            wanted.confidence,
            data.calibration.synthetic,
        )
        triggers[name] = trigger.with_threshold(cut)

    _log.info("testing on %s further events", f"{data.test.count:,}")
    test = stream_scores(data.test, inputs, scorers, "testing")
    compared = data.test.head(COMPARED_EVENTS).load(inputs, "reading").codes
    compared_counts, signal_counts = (
        counts_of(compared),
        {name: counts_of(chunk.codes) for name, chunk in signals.items()},
    )
    ordinary = compared[np.random.default_rng(recipe.seed).permutation(len(compared))[: recipe.verification.events]]
    scans = make_scans(inputs, ordinary, np.random.default_rng(recipe.seed))

    def judged(name: str, threshold: float) -> dict[str, Any]:
        fixed = {signal: counts[name] for signal, counts in signal_counts.items()}
        rate = vars(Passing.at(test.counts[name], threshold))
        return {"test": rate, "fixed": performance(compared_counts[name], fixed, threshold)}

    sections = {}
    for name, trigger in triggers.items():
        cut, unit = trigger.record.thresholds[0], 2.0**-trigger.program.score_format.fraction
        fixed = {signal: counts[name] for signal, counts in signal_counts.items()}
        exact, exact_signals = (
            float_counts(trigger, compared),
            {signal: float_counts(trigger, chunk.codes) for signal, chunk in signals.items()},
        )
        edges = score_edges(test.counts[name], fixed, unit)
        sections[name] = {
            "kind": recipe.models[name].kind,
            "program_hash": trigger.program.hash,
            "threshold": vars(cut),
            **judged(name, cut.threshold),
            "float": performance(exact, exact_signals, cut.threshold_value),
            "distributions": {
                "fixed": distributions(test.counts[name], fixed, unit, edges),
                "float": distributions(exact, exact_signals, 1.0, edges),
            },
            "blind_spots": run_scans(trigger, scans),
            "losses": trained[name].losses,
        }

    _log.info("writing firmware, and comparing it with the emulator on %s events", f"{recipe.verification.events:,}")
    signal_codes, count = [chunk.codes for chunk in signals.values()], recipe.verification.events
    jobs = [
        (
            trigger,
            trained[name].pipeline,
            verification_events(trigger, ordinary, calibration.highest[name], signal_codes, count),
        )
        for name, trigger in triggers.items()
    ]
    for section, checked in zip(sections.values(), write_and_verify(jobs), strict=True):
        section.update(checked)

    allowed = allowed_events(wanted.efficiency, data.calibration.count, wanted.confidence)
    parts = {
        "training": (data.training, data.training.count, training.saturated),
        "calibration": (data.calibration, data.calibration.count, calibration.saturated_values),
        "test": (data.test, data.test.count, test.saturated_values),
    }
    signal_parts = {name: (data.signals[name], len(chunk.codes), chunk.saturated) for name, chunk in signals.items()}
    described = [
        {
            name: {"source": sample.name, "synthetic": sample.synthetic, "events": events, "saturated_values": clipped}
            for name, (sample, events, clipped) in group.items()
        }
        for group in (parts, signal_parts)
    ]
    report = {
        "format_version": REPORT_VERSION,
        "seed": recipe.seed,
        "efficiency": wanted.efficiency,
        "part": recipe.firmware.part,
        "background": described[0],
        "signals": described[1],
        "models": sections,
        "baselines": {
            name: judged(name, lowest_threshold(counts, allowed))
            for name, counts in calibration.counts.items()
            if name not in triggers
        },
        "search": search,
    }
    (folder / "built-recipe.yaml").write_text(recipe_text(recipe), encoding="utf-8")
    return write_report(folder, report)


def _save(folder: Path, recipe: Recipe, inputs: InputFormat, trained: Trained, files: list[str]) -> Trigger:
    record = Record(
        FORMAT_VERSION,
        folder.name,
        trained.program.hash,
        inputs,
        recipe.firmware,
        trained.taps,
        recipe.model_dump(mode="json"),
        files,
    )
    Trigger(folder, record, trained.program).save(trained.detector)
    # From here on, everything works on what was read back from the folder.
    return Trigger.open(folder)
