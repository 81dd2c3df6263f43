"""Sets thresholds: on a trigger's integer scores, which are the hardware's, or on the scores of any other model."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.histograms import keys_of
from qtrigger.calibration.pileup import pileup_curves
from qtrigger.calibration.rates import input_rate_hz, rate_hz
from qtrigger.calibration.search import ScoredChunk, Stream, Survey
from qtrigger.calibration.working_points import (
    DEFAULT_EFFICIENCY,
    DEFAULT_NAME,
    CalibrationRequest,
    Threshold,
    require_enough_events,
    target_efficiencies,
    threshold_curve,
    working_points,
)
from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.files import checked_sources, expanded
from qtrigger.events.reading import Reading
from qtrigger.events.samples import PILEUP, WEIGHT, Chunk, Events, Sample
from qtrigger.events.scores import score_array, score_source
from qtrigger.events.sources import Source
from qtrigger.events.weights import with_pileup, with_weights
from qtrigger.report.calibration import Calibration
from qtrigger.report.writer import report_folder, write_report
from qtrigger.triggers.trigger import Trigger


def calibrate(
    trigger: Trigger | str | Path,
    events: Events,
    *,
    port: int = 0,
    save: bool = False,
    codes: bool = False,
    unit: str | None = None,
    label: str | None = None,
    menu: str | Path | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> Calibration:
    """The lowest thresholds that meet the targets on background events. The settings are `calibrate_scores`'s.

    With no target, the efficiency is the one that the trigger was built for. With a `menu`, targets are pure: what the
    trigger adds to that menu. `save` stores the working points for `port` and the ports after it.
    """
    trigger = Trigger.open(trigger)
    program, count = trigger.program, len(settings.get("points") or [None])
    if not 0 <= port <= program.threshold_ports - (count if save else 1):
        raise InputError(
            f"{trigger.folder}: has the threshold ports 0 to {program.threshold_ports - 1}, "
            f"not {port if port < 0 or not save else port + count - 1}."
        )
    sample = trigger.sample(events, codes, trigger.reading(unit).of_background(label))
    settings["weights"] = trigger.weights_for(sample, settings.get("weights"))
    if reduced := not trigger.inputs.applies(sample.floors):
        cause = (
            f"{next(each.name for each in sample.sources if each.floors)}: has central NanoAOD's reduced Level-1 "
            f"objects. In hardware {trigger.name} also sees the softer ones, and fires several times as often"
        )
        if save:
            raise InputError(
                f"{cause}, so a threshold from it is not stored. Use files with all the objects, or a trigger that "
                "applies the same floors, as one built from such files does."
            )
        log.warning(f"warning: {cause}. Do not use these thresholds.")
    reused: list[str] = []

    def note_trained_on(file: str) -> None:
        if save:
            raise InputError(
                f"{file}: {trigger.name} was trained on some of its events, so a threshold from it is not stored."
            )
        if file not in reused:
            reused.append(file)
            log.warning(f"warning: the trigger was trained on part of {file}, so this threshold cannot be stored.")

    for file in trigger.built_from(sample):
        note_trained_on(file)
    if all(settings.get(key) is None for key in ("efficiency", "rate")) and not settings.get("points"):
        settings["efficiency"] = trigger.recipe_setting("calibration", "efficiency") or DEFAULT_EFFICIENCY

    facts = {"pure": bool(menu), "program_hash": program.hash, "training_files": reused, "port": port, "saved": save}
    facts["reduced_objects"] = reduced or None
    with report_folder(out, Calibration) as folder:
        stream = partial(_trigger_stream, trigger, menu, save, note_trained_on)
        done = _calibrate(sample, stream, program.score_step, bool(out), **settings).model_copy(update=facts)
        if any(point.threshold > program.score_format.range[1] for point in done.working_points):
            raise InputError(f"{trigger.name}: the fitted tail puts the cut past the highest score that it can give.")
        if save:
            # A threshold takes the fields that it has from the run and from its own working point.
            fields = (vars(done) | vars(point) | {"port": at} for at, point in enumerate(done.working_points, port))
            trigger.store_thresholds(list(map(Threshold.model_validate, fields)))
        write_report(folder, done)
    return done


def _trigger_stream(
    trigger: Trigger, menu: str | Path | None, save: bool, note_trained_on: Callable[[str], None], sample: Sample
) -> Stream:
    witnesses, missed = trigger.witnesses, None
    if menu is not None:
        from qtrigger.menus.rates import beside_menu

        sample, missed = beside_menu(menu, sample, trigger, save)

    def stream(work: Callable[[ScoredChunk], Any]) -> Iterator[Any]:
        def scored(chunk: Chunk) -> tuple[Any, str | None]:
            scores, left = trigger.emulator.scores(chunk.codes, threads=1), missed(chunk) if missed else None
            result = work(ScoredChunk(scores, chunk.weights, chunk.extras.get(PILEUP), left, chunk.saturated))
            return result, chunk.origin if witnesses and witnesses.appear_in(chunk.codes) else None

        for result, trained_on in sample.map(trigger.inputs, scored, "calibrating"):
            if trained_on:
                note_trained_on(trained_on)
            yield result

    return stream


def calibrate_scores(
    scores: Events,
    *,
    column: str | None = None,
    label: str | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> Calibration:
    """Thresholds on one score an event, from any model: an array, or .npy files, tables or columns of event files.

    The target is `efficiency`, `rate`, or `points`, which maps names to efficiencies or to rates such as "300Hz".
    The other settings are `input_rate` or `bunches`, `confidence`, `weights`, `pileup`, `extrapolate` and `scheduler`;
    docs/thresholds.md describes them. Of a file with a `label`, only the rows of label 0 count.
    """
    if isinstance(scores, np.ndarray):
        sample = Sample((score_array(scores),))
    else:
        weights = settings.get("weights")
        how = Reading(objects=False, weights=weights if isinstance(weights, str) else None).of_background(label)
        sample = Sample(checked_sources((score_source(file, column, how) for file in expanded(scores)), how, "scores"))
    integers = all(np.can_cast(source.read(0, 1).dtype, np.int64) for source in sample.sources)

    def scored(source: Source, first: int, values: np.ndarray) -> ScoredChunk:
        if len(wrong := np.flatnonzero(~np.isfinite(values))):
            raise InputError(
                f"{source.name}: the score of event {first + wrong[0]:,} is {values[wrong[0]]}; it must be finite."
            )
        extras, keys = source.extras(first, first + len(values)), keys_of(values if integers else values.astype(float))
        return ScoredChunk(keys, extras.get(WEIGHT), extras.get(PILEUP))

    def stream(sample: Sample) -> Stream:
        return lambda work: sample.map_values(
            lambda source, first, rows, _: work(scored(source, first, rows[:, 0])), "calibrating"
        )

    with report_folder(out, Calibration) as folder:
        write_report(folder, done := _calibrate(sample, stream, 1.0 if integers else None, bool(out), **settings))
    return done


def _calibrate(
    sample: Sample,
    stream_of: Callable[[Sample], Stream],
    step: float | None,
    plotted: bool,
    *,
    efficiency: float | None = None,
    rate: str | float | None = None,
    points: Mapping[str, str | float] | None = None,
    input_rate: str | float | None = None,
    bunches: int | None = None,
    confidence: float | None = None,
    weights: str | Path | np.ndarray | None = None,
    pileup: str | Path | np.ndarray | None = None,
    extrapolate: bool = False,
    scheduler: str | None = None,
) -> Calibration:
    if (efficiency is not None) + (rate is not None) + bool(points) != 1:
        raise InputError("give one of --efficiency, --rate and --point.")
    input_hz = input_rate_hz(input_rate, bunches)
    points = points or {DEFAULT_NAME: str(efficiency) if rate is None else f"{rate_hz(rate):.15g}Hz"}
    request = CalibrationRequest(
        target_efficiencies(points, input_hz), confidence, step, sample.name, extrapolate, input_hz
    )
    sample, weighted = with_weights(sample, weights)
    # Pile-up takes a second pass, so it is looked for only when there is a page to show it on.
    sample, has_pileup = with_pileup(sample, pileup) if plotted or pileup is not None else (sample, None)
    require_enough_events(request, sample.count, bool(weighted))
    with cluster(scheduler):
        survey = Survey.of(stream := stream_of(sample))
        found = working_points(survey, request, stream)
        curves = pileup_curves(stream, [point.key for point in found]) if has_pileup else []
    return Calibration(
        **vars(found[0]),
        working_points=found,
        confidence=confidence,
        input_rate_hz=input_hz,
        weights=weighted,
        synthetic=sample.synthetic,
        offline_objects=sample.offline,
        saturated_values=survey.saturated,
        curve=threshold_curve(survey, request),
        pileup=dict(zip(request.targets, curves, strict=True)) if curves else None,
    )
