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
from qtrigger.events.weights import with_signal_weights, with_weights
from qtrigger.models.floors import with_floors
from qtrigger.recipes.recipe import FeatureInputs, Recipe

LEAST_TRAINING_EVENTS = 100


@dataclass(frozen=True)
class Datasets:
    """`training` fixes the models and all their ranges, `calibration` the thresholds, and `test` judges both.

    Classifiers also learn from the `training_signals`, which are disjoint from the `signals` that judge them.
    All carry their weights, and `weights` says where those of the background came from.
    """

    training: Sample
    calibration: Sample
    test: Sample
    signals: dict[str, Sample]
    training_signals: dict[str, Sample] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    momenta: tuple[int, ...] = ()
    weights: str | None = None


def open_datasets(recipe: Recipe) -> Datasets:
    """Opens the recipe's files, or without any the generator's streams."""
    data = recipe.data
    if not (data.labelled or data.background):
        generated = generated_datasets(recipe)
        return replace(generated, signals=open_signals(recipe, generated.columns) or generated.signals)
    if data.labelled and (data.background or "signal" in data.signals):
        raise InputError("a labelled table brings its own background and signal; give it alone.")
    if data.labelled:
        table = labelled_samples(data.labelled, data.columns, data.label, data.momenta, data.weights)
        background, own = table.background, {"signal": table.weighted_signal(data.weights)}
    else:
        how = replace(recipe.reading, strict=True).of_background(data.label)
        background, own = file_sample(data.background, data.codes, how), {}
    background, weights = with_weights(background, data.weights)
    # A split goes by the events' places, so the files get an order that does not depend on how they were given.
    background = background if data.train_on_first else background.in_content_order()
    columns = tuple(data.columns) or background.feature_names
    signals = {name: each.in_order_of(background) for name, each in own.items()} | open_signals(recipe, columns)
    columns = columns or next(filter(None, (each.feature_names for each in signals.values())), ())
    if isinstance(recipe.inputs, FeatureInputs):
        _require_features(data.columns, background, list(signals.values()))
    shared = _shares(recipe, background, signals)
    return replace(shared, columns=columns, momenta=momenta_among(columns, data.momenta), weights=weights)


def open_signals(recipe: Recipe, columns: tuple[str, ...]) -> dict[str, Sample]:
    """Plain features are matched by name to those `columns`, or without any to the first signal that has names."""
    data, signals = recipe.data, {}
    for name, path in data.signals.items():
        sample = file_sample([path], data.codes, replace(recipe.reading.of_signal(), columns=columns))
        signals[name] = with_signal_weights(sample, data.weights).in_content_order()
        columns = columns or sample.feature_names
    return signals


def _require_features(named: Sequence[str], background: Sample, signals: Sequence[Sample]) -> None:
    """An array cannot give columns by name, and a column that only keeps the books must not be trained on."""
    for source in (source for sample in (background, *signals) for source in sample.sources):
        if named and not source.feature_columns and (len(named) != source.features or named[0].isdecimal()):
            raise InputError(
                f"{source.name}: is an array of {source.features} values an event, so data.columns cannot pick among "
                "them. Give a name for each in their order, or save only the wanted ones."
            )
    if named or not background.feature_names:
        return
    first, *others = (each.sources[0].read(0, min(each.sources[0].count, 1000)) for each in (background, *signals))
    for name, values, *in_signals in zip(background.feature_names, first.T, *(each.T for each in others), strict=False):
        counts = len(values) >= LEAST_TRAINING_EVENTS and (np.diff(values) > 0).all()
        apart = any(each.min() > values.max() or each.max() < values.min() for each in in_signals)
        if (counts or apart) and all((each == np.round(each)).all() for each in (values, *in_signals)):
            cause = "rises from row to row" if counts else "alone tells signal from background"
            raise InputError(
                f"{background.sources[0].name}: {name} holds whole numbers and {cause}, so it may number the events or "
                "their samples. Name the features in data.columns."
            )


def _shares(recipe: Recipe, background: Sample, signals: dict[str, Sample]) -> Datasets:
    def split(sample: Sample) -> list[Sample]:
        sizes = recipe.data.share_sizes(sample.count)
        if sizes[0] < LEAST_TRAINING_EVENTS or not sizes[2]:
            raise InputError(
                f"{sample.name}: {sample.count:,} events are too few. "
                f"Training takes {sizes[0]:,} of them and needs at least {LEAST_TRAINING_EVENTS}."
            )
        return recipe.split(sample)

    training, calibration, test = split(background)
    if not recipe.supervised:
        return Datasets(training, calibration, test, signals)
    if not signals:
        raise InputError("classifiers need signal to train on; give --labelled FILE, or --signal NAME=FILE too.")
    parts = {name: split(sample) for name, sample in signals.items()}
    judged, trained = ({name: each[share] for name, each in parts.items()} for share in (2, 0))
    return Datasets(training, calibration, test, judged, trained)


def generated_datasets(recipe: Recipe) -> Datasets:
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
        total = bisect.bisect_left(range(enough), needed, key=lambda count: recipe.data.share_sizes(count)[1])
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
