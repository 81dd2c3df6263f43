"""Sets a trigger's thresholds on the emulator's integer scores, which are the hardware's."""

from dataclasses import dataclass
from pathlib import Path

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.calibration.rates import rate_hz
from qtrigger.calibration.thresholds import Passing, allowed_events, find_threshold, require_events
from qtrigger.events.errors import InputError
from qtrigger.streaming import stream_scores
from qtrigger.toolchain.program import Program
from qtrigger.trigger import Events, Threshold, Trigger, as_sample


@dataclass(frozen=True)
class Calibrated(Threshold):
    """A threshold with what else its run found. `training_files` names inputs that the training also drew from."""

    rate_hz: float | None
    saturated_values: int
    training_files: list[str]
    saved: bool


def set_threshold(
    name: str,
    program: Program,
    counts: ScoreCounts,
    efficiency: float,
    confidence: float | None,
    synthetic: bool,
    port: int = 0,
) -> Threshold:
    threshold = find_threshold(counts, efficiency, confidence, name)
    value = threshold * 2.0**-program.score_format.fraction
    return Threshold(
        port,
        program.hash,
        efficiency,
        confidence,
        threshold,
        value,
        **vars(Passing.at(counts, threshold)),
        synthetic=synthetic,
    )


def calibrate(
    trigger: Trigger | str | Path,
    events: Events,
    *,
    efficiency: float | None = None,
    rate: str | float | None = None,
    input_rate: str | float | None = None,
    confidence: float | None = None,
    port: int = 0,
    save: bool = False,
    codes: bool = False,
) -> Calibrated:
    """The lowest threshold that passes at most `efficiency` of the background events, or `rate` of `input_rate`.

    With neither, the efficiency is the one that the trigger was built for. `save` stores the threshold for `port`.
    """
    trigger, sample = Trigger.open(trigger), as_sample(events, codes)
    input_hz = None if input_rate is None else rate_hz(input_rate)
    if rate is not None:
        if efficiency is not None:
            raise InputError("give --efficiency or --rate, not both.")
        if input_hz is None:
            raise InputError(
                "--rate needs --input-rate, the rate at which events like these arrive; it is never assumed."
            )
        if rate_hz(rate) >= input_hz:
            raise InputError(f"the rate, {rate}, must be below the input rate, {input_rate}.")
        efficiency = rate_hz(rate) / input_hz
    elif efficiency is None:
        efficiency = trigger.record.recipe["calibration"]["efficiency"]
    if not 0 <= port < trigger.program.threshold_ports:
        raise InputError(
            f"{trigger.folder}: has the threshold ports 0 to {trigger.program.threshold_ports - 1}, not {port}."
        )
    sample.require_features(len(trigger.inputs.fields), trigger.inputs.objects)
    require_events(efficiency, sample.count, sample.name)
    allowed_events(efficiency, sample.count, confidence)
    reused = trigger.trained_on(sample)
    if save and reused:
        raise InputError(
            f"{reused[0]}: {trigger.name} was trained on some of its events, so a threshold from it is not stored."
        )

    name, emulator = trigger.name, trigger.emulator
    scored = stream_scores(sample, trigger.inputs, lambda rows: {name: emulator.scores(rows, threads=1)}, "calibrating")
    cut = set_threshold(name, trigger.program, scored.counts[name], efficiency, confidence, sample.synthetic, port)
    if save:
        trigger.with_threshold(cut)
    achieved_hz = None if input_hz is None else cut.efficiency * input_hz
    return Calibrated(
        **vars(cut), rate_hz=achieved_hz, saturated_values=scored.saturated_values, training_files=reused, saved=save
    )
