"""The events of a build: disjoint shares of the background, the signals, and the format of the inputs."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from qtrigger.calibration.sample_sizes import events_needed, loosest_needed, require_events
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.checks import require_possible
from qtrigger.events.codes import Field, InputFormat, fitted_format
from qtrigger.events.columns import listed
from qtrigger.events.features import SUSY_COLUMNS
from qtrigger.events.input_formats import ObjectInputs
from qtrigger.events.labelled import labelled_samples, momenta_among
from qtrigger.events.layout import floors_of
from qtrigger.events.samples import Sample, file_sample
from qtrigger.events.sources import Source
from qtrigger.events.synthetic import SIGNALS
from qtrigger.events.synthetic.latents import LATENT_SIGNALS, latent_source
from qtrigger.events.synthetic.source import synthetic_source
from qtrigger.events.synthetic.susy import SUSY_SAMPLES, susy_source
from qtrigger.models.floors import with_floors
from qtrigger.recipes.recipe import FeatureInputs, Recipe

LEAST_TRAINING_EVENTS = 100


@dataclass(frozen=True)
class Datasets:
    """`training` fixes the models and all their ranges, `calibration` the thresholds, and `test` judges both.

    Classifiers also learn from the `training_signals`, which are disjoint from the `signals` that judge them.
    """

    training: Sample
    calibration: Sample
    test: Sample
    signals: dict[str, Sample]
    training_signals: dict[str, Sample] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    momenta: tuple[int, ...] = ()


def share_sizes(recipe: Recipe, events: int) -> list[int]:
    """Training takes its share up to its limit, and calibration and test halve the rest."""
    training = min(int(events * recipe.data.training_share), recipe.data.training_events)
    return [training, (events - training + 1) // 2, (events - training) // 2]


def open_datasets(recipe: Recipe) -> Datasets:
    """Opens the recipe's files, or without any the generator's streams. Only labelled tables are read at once."""
    data = recipe.data
    signals = {name: file_sample([path], data.codes, recipe.reading) for name, path in data.signals.items()}
    if data.labelled and (data.background or "signal" in signals):
        raise InputError("a labelled table brings its own background and signal; give it alone.")
    if data.labelled:
        table = labelled_samples(data.labelled, data.columns, data.label, data.momenta)
        shared = _shares(recipe, table.background, {"signal": table.signal} | signals)
        return replace(shared, columns=table.columns, momenta=table.momenta)
    if data.background:
        shared = _shares(
            recipe, file_sample(data.background, data.codes, replace(recipe.reading, strict=True)), signals
        )
        return replace(shared, columns=tuple(data.columns), momenta=momenta_among(data.columns, data.momenta))
    generated = _generated(recipe)
    return replace(generated, signals=signals or generated.signals)


def _shares(recipe: Recipe, background: Sample, signals: dict[str, Sample]) -> Datasets:
    def split(sample: Sample) -> list[Sample]:
        sizes = share_sizes(recipe, sample.count)
        if sizes[0] < LEAST_TRAINING_EVENTS or not sizes[2]:
            raise InputError(
                f"{sample.name}: {sample.count:,} events are too few. "
                f"Training takes {sizes[0]:,} of them and needs at least {LEAST_TRAINING_EVENTS}."
            )
        return sample.split(sizes, recipe.seed, sizes[0] * recipe.data.train_on_first)

    training, calibration, test = split(background)
    if not recipe.supervised:
        return Datasets(training, calibration, test, signals)
    if not signals:
        raise InputError("classifiers need signal to train on; give --labelled FILE, or --signal NAME=FILE too.")
    parts = {name: split(sample) for name, sample in signals.items()}
    judged, trained = ({name: each[share] for name, each in parts.items()} for share in (2, 0))
    return Datasets(training, calibration, test, judged, trained)


def _generated(recipe: Recipe) -> Datasets:
    counts, plain = recipe.synthetic, not isinstance(recipe.inputs, ObjectInputs)
    generator: Callable[[str, int, int, int], Source] = synthetic_source
    names: Sequence[str] = tuple(SIGNALS)
    columns: tuple[str, ...] = ()
    if plain and counts.latent_size:
        generator, names = partial(latent_source, latent_size=counts.latent_size), LATENT_SIGNALS
    elif plain and recipe.supervised:
        generator, names, columns = susy_source, SUSY_SAMPLES[1:], SUSY_COLUMNS
    elif plain:
        raise InputError("there is no generator for these plain features; give --background FILE.")

    # The shares lie far apart in one stream, and far from its start, which is what `data simulate` writes.
    def share(name: str, count: int, part: int) -> Sample:
        return Sample((generator(name, count, recipe.seed, part << 40),))

    sizes = [recipe.data.training_events, counts.calibration_events, counts.test_events]
    training, calibration, test = (share("background", size, part) for part, size in enumerate(sizes, 1))
    signals = {name: share(name, counts.signal_events, 0) for name in names}
    trained = {name: share(name, sizes[0] // len(names), 1) for name in names if recipe.supervised}
    return Datasets(training, calibration, test, signals, trained, columns, momenta_among(columns))


def require_calibration_events(recipe: Recipe, data: Datasets) -> None:
    efficiency, events = recipe.calibration.efficiency, data.calibration.count
    needed = events_needed(efficiency)
    if events < needed:
        what = f"a cut at {efficiency:g} needs at least {needed:,} background events that take no other part"
        if not (recipe.data.background or recipe.data.labelled):
            raise InputError(f"{what}; synthetic.calibration_events is {events:,}. Raise it, or loosen the efficiency.")
        enough = 2 * needed + recipe.data.training_events + 1
        total = bisect.bisect_left(range(enough), needed, key=lambda count: share_sizes(recipe, count)[1])
        raise InputError(
            f"{what}, so {total:,} in all; {data.calibration.name} has {data.calibration.total:,}, "
            f"of which {events:,} are for the cut.\n{loosest_needed(events)}"
        )
    require_events(efficiency, events, recipe.calibration.confidence, data.calibration.name)


def input_format(recipe: Recipe, data: Datasets) -> InputFormat:
    if isinstance(recipe.inputs, ObjectInputs):
        return _object_format(recipe.inputs, bool(recipe.data.branches), data.training)
    if recipe.inputs.fields:
        fields = tuple(each.as_field() for each in recipe.inputs.fields)
    elif recipe.data.codes:
        raise InputError("codes of plain features need their format: list it under inputs.fields.")
    else:
        fields = _fitted_fields(recipe.inputs, [data.training, *data.training_signals.values()])
    return InputFormat(fields, columns=data.columns, momenta=data.momenta)


def _object_format(declared: ObjectInputs, mapped: bool, background: Sample) -> InputFormat:
    """What the background does not hold gets no port, or in hardware the trigger would see what it never met."""
    inputs, floors = declared.as_format(), declared.whole().floors
    lacking = [source.contents.lacking(inputs.slots) for source in background.sources if source.contents]
    missing = {(name, field) for each in lacking for name, fields in each.items() for field in fields}
    asked = {*declared.collections, *declared.fields, *declared.scalars}
    if missing := {each for each in missing if each[0] not in asked and (mapped or declared.format == "cms-ugt")}:
        inputs = inputs.without(missing)
        names = sorted({f"{name}.{field}" if name in inputs.slots else name for name, field in missing})
        log.warning(f"{background.sources[0].name}: has no {listed(names, 30)}, so the trigger gets no ports for them.")
    if reduced := background.floors:
        log.warning("These are central NanoAOD's reduced objects, so the firmware applies the same floors.")
        for slots in inputs.slots.objects:
            name, least, own = slots.name, floors_of(reduced, slots.name), floors.get(slots.name, {})
            if "quality" in least and name != "muon":
                raise InputError(f"{name} holds central NanoAOD's muons. Call it muon, so that it gets their floors.")
            floors = floors | {name: own | {field: max(value, own.get(field, 0)) for field, value in least.items()}}
    return with_floors(inputs, floors) if floors else inputs


def _fitted_fields(settings: FeatureInputs, samples: list[Sample]) -> tuple[Field, ...]:
    features = samples[0].sources[0].features

    def extremes(source: Source, first: int, values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        require_possible(values, None, source.name, first)
        return np.array([values[rows].min(axis=0, initial=np.inf), values[rows].max(axis=0, initial=-np.inf)])

    for sample in samples:
        sample.require_features(features)
    found = np.array([each for sample in samples for each in sample.map_values(extremes, "finding ranges")], np.float64)
    if not settings.range:
        return fitted_format(found[:, 0].min(axis=0), found[:, 1].max(axis=0), settings.width).fields
    (low, high), least, most = settings.range, found[:, 0].min(), found[:, 1].max()
    if least < low or most > high:
        raise InputError(
            f"{samples[0].name}: its values go from {least:.4g} to {most:.4g}, past the recipe's inputs.range of "
            f"{low:g} to {high:g}. Widen that, or leave it out."
        )
    return (Field(settings.width, (high - low) / 2**settings.width, True, (low + high) / 2),) * features
