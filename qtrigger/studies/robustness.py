"""How built triggers respond to a detector that drifts: pT smearing, a pT scale shift and a dead region."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.events.labelled import labelled_samples
from qtrigger.events.samples import Events, Sample, as_sample, fingerprint
from qtrigger.events.weights import with_signal_weights, with_weights
from qtrigger.pipeline.datasets import open_datasets, share_sizes
from qtrigger.recipes.files import validated
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.robustness import RobustnessReport
from qtrigger.report.writer import report_folder, write_report
from qtrigger.triggers.robustness import DEAD_ETA, DEAD_PHI, REALISATIONS, STRENGTHS, scan_robustness
from qtrigger.triggers.trigger import Trigger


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
    test, by_name = trigger_samples(opened[0], background, signals, labelled, unit)
    test, origin = with_weights(test.head(events), weights)
    by_name = {name: with_signal_weights(sample.head(events), weights) for name, sample in by_name.items()}
    with report_folder(out, RobustnessReport) as folder, cluster(scheduler):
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
) -> tuple[Sample, dict[str, Sample]]:
    """The background and the signals. Of the files that the trigger was built from, only the test share is used."""
    how, stored, files = trigger.reading(unit), trigger.record.recipe, isinstance(background, Path) or len(background)
    given = {name: as_sample(events, how=how) for name, events in (signals or {}).items()}
    if files and labelled:
        raise InputError("a labelled table brings its own background; give it without --background.")
    if files:
        sample, own = as_sample(background, how=replace(how, background_only=True)), {}
    elif labelled:
        table = labelled_samples(labelled, how.columns, how.label)
        sample, own = table.background, {"signal": table.signal}
    elif not stored:
        raise InputError(f"{trigger.folder}: was not built from a recipe, so it has no test events; give --background.")
    else:
        built = open_datasets(validated(stored, str(trigger.folder / "trigger.json")))
        return built.test, given or built.signals
    if (
        stored
        and [fingerprint(source) for source in sample.for_inputs(trigger.inputs).sources]
        == trigger.record.training_files
    ):
        recipe = validated(stored, str(trigger.folder / "trigger.json"))
        sample, own = _test_share(recipe, sample), {name: _test_share(recipe, each) for name, each in own.items()}
    return sample, own | given


def _test_share(recipe: Recipe, sample: Sample) -> Sample:
    return sample.split(share_sizes(recipe, sample.count), recipe.seed)[2]
