"""Sets thresholds: on a trigger's integer scores, which are the hardware's, or on the scores of any other model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.histograms import keys_of
from qtrigger.calibration.rates import input_rate_hz, rate_hz
from qtrigger.calibration.search import ScoredChunk, Stream
from qtrigger.calibration.working_points import (
    CalibrationRequest,
    WorkingPoint,
    require_reach,
    set_points,
    target_efficiencies,
)
from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.events.files import expanded, score_array, score_source
from qtrigger.events.samples import Chunk, Events, Sample, as_sample
from qtrigger.events.sources import Source
from qtrigger.events.weights import PILEUP, WEIGHT, with_pileup, with_weights
from qtrigger.triggers.trigger import Threshold, Trigger

Values = str | Path | np.ndarray | None
_UNNAMED = "nominal"


@dataclass(frozen=True)
class Calibrated(WorkingPoint):
    """The first working point, all of them, and what else the run found.

    `weights` says where those came from. `training_files` names inputs that the training also drew from.
    """

    working_points: list[WorkingPoint]
    confidence: float | None
    input_rate_hz: float | None
    weights: str | None
    synthetic: bool
    offline_objects: bool
    saturated_values: int
    curve: list[dict[str, Any]]
    pileup: dict[str, Any] | None
    pure: bool = False
    program_hash: str | None = None
    training_files: Sequence[str] = ()
    port: int | None = None
    saved: bool = False


def trigger_stream(trigger: Trigger, sample: Sample) -> Stream:
    return lambda work: sample.map(trigger.inputs, lambda chunk: work(_batch(trigger, chunk)), "calibrating")


def _batch(trigger: Trigger, chunk: Chunk, left: np.ndarray | None = None) -> ScoredChunk:
    scores = trigger.emulator.scores(chunk.codes, threads=1)
    return ScoredChunk(keys_of(scores), chunk.extras.get(WEIGHT), chunk.extras.get(PILEUP), left, chunk.saturated)


def calibrate(
    trigger: Trigger | str | Path,
    events: Events,
    *,
    port: int = 0,
    save: bool = False,
    codes: bool = False,
    unit: str | None = None,
    menu: str | Path | None = None,
    **settings: Any,
) -> Calibrated:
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

    def stream(sample: Sample) -> Stream:
        if menu is None:
            return trigger_stream(trigger, sample)
        from qtrigger.menus.rates import beside_menu

        return beside_menu(menu, sample, trigger, partial(_batch, trigger))

    sample = as_sample(events, codes, trigger.reading(unit, background_only=True))
    sample.require_features(len(trigger.inputs.fields), trigger.inputs.objects)
    reused = trigger.trained_on(sample)
    if save and reused:
        raise InputError(
            f"{reused[0]}: {trigger.name} was trained on some of its events, so a threshold from it is not stored."
        )
    if all(settings.get(key) is None for key in ("efficiency", "rate")) and not settings.get("points"):
        settings["efficiency"] = trigger.record.recipe.get("calibration", {}).get("efficiency")

    def finish(done: Calibrated) -> None:
        for point in done.working_points:
            if point.threshold > program.score_format.range[1]:
                raise InputError(
                    f"{trigger.name}: the fitted tail puts the cut past the highest score that it can give."
                )
        for at, point in enumerate(done.working_points if save else (), port):
            shared = asdict(point).keys() & Threshold.__dataclass_fields__.keys()
            marks = {key: getattr(done, key) for key in ("confidence", "synthetic", "offline_objects", "pure")}
            trigger.with_threshold(Threshold(at, program.hash, **{key: getattr(point, key) for key in shared}, **marks))

    facts = {"pure": bool(menu), "program_hash": program.hash, "training_files": reused, "port": port, "saved": save}
    return _calibrate(sample, stream, 2.0**-program.score_format.fraction, facts, finish, **settings)


def calibrate_scores(scores: Events, *, column: str | None = None, **settings: Any) -> Calibrated:
    """Thresholds on one score an event, from any model: an array, or .npy files, tables or columns of event files.

    The target is `efficiency`, `rate`, or `points`, which maps names to efficiencies or to rates such as "300Hz".
    The other settings are `input_rate` or `bunches`, `confidence`, `weights`, `pileup`, `extrapolate`, `out` and
    `scheduler`; docs/thresholds.md describes them.
    """
    if isinstance(scores, np.ndarray):
        sample = Sample((score_array(scores),))
    else:
        files = expanded([scores] if isinstance(scores, str | Path) else scores)
        sample = Sample(tuple(score_source(file, column) for file in files))
    whole = all(np.can_cast(source.read(0, 1).dtype, np.int64) for source in sample.sources)

    def batch(source: Source, first: int, values: np.ndarray) -> ScoredChunk:
        if len(wrong := np.flatnonzero(~np.isfinite(values))):
            raise InputError(
                f"{source.name}: the score of event {first + wrong[0]:,} is {values[wrong[0]]}; it must be finite."
            )
        extras = source.extras(first, first + len(values))
        return ScoredChunk(
            keys_of(values if whole else values.astype(np.float64)), extras.get(WEIGHT), extras.get(PILEUP)
        )

    def stream(sample: Sample) -> Stream:
        def one_pass(work: Callable[[ScoredChunk], Any]) -> Iterator[Any]:
            return sample.map_values(
                lambda source, first, rows, _: work(batch(source, first, rows[:, 0])), "calibrating"
            )

        return one_pass

    return _calibrate(sample, stream, 1.0 if whole else None, {}, lambda done: None, **settings)


def _calibrate(
    sample: Sample,
    stream: Callable[[Sample], Stream],
    step: float | None,
    facts: dict[str, Any],
    finish: Callable[[Calibrated], None],
    *,
    efficiency: float | None = None,
    rate: str | float | None = None,
    points: Mapping[str, str | float] | None = None,
    input_rate: str | float | None = None,
    bunches: int | None = None,
    confidence: float | None = None,
    weights: Values = None,
    pileup: Values = None,
    extrapolate: bool = False,
    out: str | Path | None = None,
    scheduler: str | None = None,
) -> Calibrated:
    if (efficiency is not None) + (rate is not None) + bool(points) != 1:
        raise InputError("give one of --efficiency, --rate and --point.")
    input_hz = input_rate_hz(input_rate, bunches)
    points = points or {_UNNAMED: str(efficiency) if rate is None else f"{rate_hz(rate):.15g}Hz"}
    request = CalibrationRequest(
        target_efficiencies(points, input_hz), confidence, extrapolate, input_hz, step, sample.name
    )
    sample, weighted = with_weights(sample, weights)
    # Pile-up takes a second pass, so it is looked for only when there is a page to show it on.
    sample, piled = with_pileup(sample, pileup) if out or pileup is not None else (sample, None)
    require_reach(request, sample.count, bool(weighted))
    with ExitStack() as stack:
        if out:
            from qtrigger.thresholds.report import FILES, write_calibration

            folder = stack.enter_context(staged_folder(Path(out), FILES))
        with cluster(scheduler):
            found, curves, saturated = set_points(stream(sample), request, bool(piled))
        done = Calibrated(
            **vars(found[0]) | curves | facts,
            working_points=found,
            confidence=confidence,
            input_rate_hz=input_hz,
            weights=weighted,
            synthetic=sample.synthetic,
            offline_objects=sample.offline,
            saturated_values=saturated,
        )
        finish(done)
        if out:
            write_calibration(folder, asdict(done))
    return done
