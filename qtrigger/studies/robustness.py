"""How built triggers respond to a detector that drifts: pT smearing, a pT scale shift and a dead region."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.events.labelled import labelled_samples
from qtrigger.events.samples import Events, Sample, as_sample
from qtrigger.events.weights import Given, with_signal_weights, with_weights
from qtrigger.pipeline.datasets import generated_datasets
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.robustness import RobustnessReport
from qtrigger.report.writer import report_folder, write_report
from qtrigger.triggers.robustness import DEAD_ETA, DEAD_PHI, REALISATIONS, STRENGTHS, scan_robustness
from qtrigger.triggers.trigger import Trigger
from qtrigger.triggers.unseen import files_trained_on, held_out_shares, recipe_of, require_unseen


def study_robustness(
    triggers: Sequence[Trigger | str | Path] | Trigger | str | Path,
    out: str | Path | None,
    *,
    background: Events = (),
    signals: Mapping[str, Events] | None = None,
    labelled: Sequence[str | Path] = (),
    events: int = 1_000_000,
    unit: str | None = None,
    weights: str | None = None,
    label: str | None = None,
    scheduler: str | None = None,
    strengths: Sequence[float] = STRENGTHS,
    realisations: int = REALISATIONS,
    relative: bool = False,
    dead_eta: tuple[float, float] = DEAD_ETA,
    dead_phi: float = DEAD_PHI,
    seed: int = 0,
) -> dict[str, Any]:
    """Thresholds stay frozen. Without files, the events are the first trigger's test events and signals."""
    opened = [Trigger.open(each) for each in ([triggers] if isinstance(triggers, Trigger | str | Path) else triggers)]
    if not opened or events < 1:
        raise InputError("the study needs a trigger, and at least one event.")
    distinct = len({trigger.name for trigger in opened}) == len(opened)
    named = {trigger.name if distinct else str(trigger.folder): trigger for trigger in opened}
    test, by_name, origin = trigger_samples(opened[0], background, signals, labelled, unit, weights, label)
    test, by_name = test.head(events), {name: sample.head(events) for name, sample in by_name.items()}
    with report_folder(out, RobustnessReport) as folder, cluster(scheduler):
        for sample in (test, *by_name.values()):
            require_unseen(opened, sample)
        scans = scan_robustness(
            named,
            test,
            by_name,
            strengths=strengths,
            realisations=realisations,
            relative=relative,
            dead_eta=dead_eta,
            dead_phi=dead_phi,
            seed=seed,
        )
        return write_report(folder, RobustnessReport(**vars(scans), weights=origin))


def trigger_samples(
    trigger: Trigger,
    background: Events = (),
    signals: Mapping[str, Events] | None = None,
    labelled: Sequence[str | Path] = (),
    unit: str | None = None,
    weights: Given = None,
    label: str | None = None,
) -> tuple[Sample, dict[str, Sample], str | None]:
    """The background, the signals, and the source of the weights. Of a build's own files, only the test share."""
    has_files, codes = isinstance(background, Path) or len(background) > 0, False
    recipe = recipe_of(trigger) if trigger.record.recipe else None
    if has_files and labelled:
        raise InputError("a labelled table brings its own background; give it without --background.")
    if not (has_files or labelled):
        if not recipe:
            raise InputError(
                f"{trigger.folder}: was not built from a recipe, so it has no test events; give --background."
            )
        data = recipe.data
        background, labelled, signals = data.background, data.labelled, signals or data.signals
        codes, unit, weights = data.codes, unit or recipe.reading.unit, weights or data.weights
        has_files = bool(background)
    how = trigger.reading(unit)
    given = {
        name: with_signal_weights(as_sample(events, codes, how.of_signal(label)), weights or how.weights)
        for name, events in (signals or {}).items()
    }
    given = {name: _unseen_signal(trigger, recipe, each.in_content_order()) for name, each in given.items()}
    if recipe and not (has_files or labelled):
        generated = generated_datasets(recipe)
        return generated.test, given or generated.signals, None

    table = labelled_samples(labelled, how.columns, label or how.label, weights=how.weights) if labelled else None
    sample = table.background if table else as_sample(background, codes, how.of_background(label))
    weights = trigger.weights_for(sample, weights)
    sample, origin = with_weights(sample, weights)
    own = {"signal": table.weighted_signal(weights)} if table else {}
    if not (shares := held_out_shares(trigger, sample)):
        return sample.in_content_order(), own | given, origin
    if recipe and recipe.supervised:
        own = {name: recipe.split(each.in_order_of(shares[1]))[2] for name, each in own.items()}
    return shares[1], own | given, origin


def _unseen_signal(trigger: Trigger, recipe: Recipe | None, signal: Sample) -> Sample:
    """Only its test share, if a classifier was or may have been trained on it."""
    if not (recipe and recipe.supervised and (recipe.data.signals or recipe.data.labelled)):
        return signal
    return recipe.split(signal)[2] if not trigger.witnesses or files_trained_on(trigger, signal) else signal
