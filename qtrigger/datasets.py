"""The events of a build: disjoint shares of the background, the signals, and the format of the inputs."""

import bisect
from dataclasses import dataclass

import numpy as np

from qtrigger.calibration.thresholds import allowed_events, events_needed, loosest_needed
from qtrigger.events.codes import Field, InputFormat, fitted_format
from qtrigger.events.errors import InputError
from qtrigger.events.samples import Sample, file_sample
from qtrigger.events.sources import Source, synthetic_source
from qtrigger.events.synthetic import SIGNALS
from qtrigger.recipe import ObjectInputs, Recipe

LEAST_TRAINING_EVENTS = 100


@dataclass(frozen=True)
class Datasets:
    """`training` fixes the models and all their ranges, `calibration` the thresholds, and `test` judges both."""

    training: Sample
    calibration: Sample
    test: Sample
    signals: dict[str, Sample]


def share_sizes(recipe: Recipe, events: int) -> list[int]:
    """Training takes its share up to its limit, and calibration and test halve the rest."""
    training = min(int(events * recipe.data.training_share), recipe.data.training_events)
    return [training, (events - training + 1) // 2, (events - training) // 2]


def open_datasets(recipe: Recipe) -> Datasets:
    """Opens the recipe's files, or without any background file the generator's streams. No events are read yet."""
    data = recipe.data
    signals = {name: file_sample([path], data.codes) for name, path in data.signals.items()}
    if data.background:
        background = file_sample(data.background, data.codes)
        sizes = share_sizes(recipe, background.count)
        if sizes[0] < LEAST_TRAINING_EVENTS or not sizes[2]:
            raise InputError(
                f"{background.name}: {background.count:,} events are too few. "
                f"Training takes {sizes[0]:,} of them and needs at least {LEAST_TRAINING_EVENTS}."
            )
        training, calibration, test = background.split(sizes, recipe.seed)
        return Datasets(training, calibration, test, signals)
    if not isinstance(recipe.inputs, ObjectInputs):
        raise InputError("there is no generator for plain features; give --background FILE.")
    sizes = [data.training_events, recipe.synthetic.calibration_events, recipe.synthetic.test_events]
    # The shares lie far apart in one stream, and far from its start, which is what `data simulate` writes.
    training, calibration, test = (
        Sample((synthetic_source("background", size, recipe.seed, part + 1 << 40),)) for part, size in enumerate(sizes)
    )
    generated = {
        name: Sample((synthetic_source(name, recipe.synthetic.signal_events, recipe.seed),)) for name in SIGNALS
    }
    return Datasets(training, calibration, test, signals or generated)


def require_calibration_events(recipe: Recipe, data: Datasets) -> None:
    efficiency, events = recipe.calibration.efficiency, data.calibration.count
    needed = events_needed(efficiency)
    if events < needed:
        what = f"a cut at {efficiency:g} needs at least {needed:,} background events that take no other part"
        if not recipe.data.background:
            raise InputError(f"{what}; synthetic.calibration_events is {events:,}. Raise it, or loosen the efficiency.")
        enough = 2 * needed + recipe.data.training_events + 1
        total = bisect.bisect_left(range(enough), needed, key=lambda count: share_sizes(recipe, count)[1])
        raise InputError(
            f"{what}, so {total:,} in all; {data.calibration.name} has {data.calibration.total:,}, "
            f"of which {events:,} are for the cut.\n{loosest_needed(events)}"
        )
    allowed_events(efficiency, events, recipe.calibration.confidence)


def input_format(recipe: Recipe, training: Sample) -> InputFormat:
    if isinstance(recipe.inputs, ObjectInputs):
        return recipe.inputs.as_format()
    if recipe.inputs.fields:
        return InputFormat(tuple(field.as_field() for field in recipe.inputs.fields), objects=False)
    if recipe.data.codes:
        raise InputError("codes of plain features need their format: list it under inputs.fields.")
    features = training.sources[0].features
    training.require_features(features, objects=False)
    any_finite = InputFormat((Field(1, 1.0),) * features, objects=False)

    def extremes(source: Source, first: int, values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        any_finite.digitise(values, source.name, first)
        return np.array([values[rows].min(axis=0, initial=np.inf), values[rows].max(axis=0, initial=-np.inf)])

    found = np.array(list(training.map_values(extremes, "finding ranges")), np.float64)
    return fitted_format(found[:, 0].min(axis=0), found[:, 1].max(axis=0), recipe.inputs.width)
