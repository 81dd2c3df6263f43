"""The events of a latent study at each latent size: from files of latents or of constituents, or from the generator."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.data.encode import encode_into
from qtrigger.events.files import Files, as_files, expanded
from qtrigger.events.jets import JETS, holds_constituents
from qtrigger.events.reading import Reading, RowsRead
from qtrigger.events.repeats import Witnesses, digests, require_distinct
from qtrigger.events.samples import Sample, file_sample
from qtrigger.events.synthetic.latents import LATENT_SIGNALS, latent_source
from qtrigger.events.weights import warn_of_unused_weights
from qtrigger.models.jets.encoder import JetSettings, load_encoder
from qtrigger.quantum.kernel import MAX_TRAINING_EVENTS

# The first is the paper's reference.
LATENT_SIZES = (8, 4, 16)
_LARGEST = 1e6
_COMPARED_EVENTS = 100_000


@dataclass(frozen=True)
class LatentSamples:
    """Without `training`, the first events of the background train."""

    training: Sample | None
    background: Sample
    signals: dict[str, Sample]

    @property
    def synthetic(self) -> bool:
        return any(each.synthetic for each in (self.training, self.background, *self.signals.values()) if each)


def generated_latents(size: int, events: int, seed: int) -> LatentSamples:
    def sample(name: str, part: int) -> Sample:
        return Sample((latent_source(name, events, seed, part << 40, size),))

    signals = {name: sample(name, 0) for name in LATENT_SIGNALS}
    return LatentSamples(sample("background", 1), sample("background", 3), signals)


def stored_latents(training: Files, background: Files, signals: Mapping[str, str | Path]) -> dict[int, LatentSamples]:
    """The files, grouped by the number of values in an event. Each group of the background needs all the others."""
    backgrounds = _by_features(background)

    def matched(what: str, files: Files, rows: RowsRead) -> dict[int, Sample]:
        found = _by_features(files, rows)
        for features, sample in backgrounds.items():
            if features not in found:
                raise InputError(
                    f"{sample.name}: its events have {features} values, and those of {what} "
                    f"({', '.join(map(str, as_files(files)))}) have {' or '.join(map(str, found))}. "
                    "Give files of each shape, as a glob in quotes."
                )
        return found

    trained = matched("the training", training, "background") if training else {}
    by_name = {name: matched(f"the signal {name}", file, "signal") for name, file in signals.items()}
    for features in backgrounds.keys() & trained.keys():
        _require_untested(trained[features], backgrounds[features])
    return {
        features: LatentSamples(trained.get(features), sample, {name: each[features] for name, each in by_name.items()})
        for features, sample in sorted(backgrounds.items())
    }


def _require_untested(training: Sample, background: Sample) -> None:
    witnesses = Witnesses.of(read_events(training, 0, MAX_TRAINING_EVENTS))
    for file in filter(
        None, background.map_values(lambda source, _, rows, __: source.name if witnesses.appear_in(rows) else "")
    ):
        raise InputError(
            f"{file}: is in the test background, and has events of the training too. "
            "Leave out --training, and the first events of the background train while the rest test."
        )


def _by_features(files: Files, rows: RowsRead = "background") -> dict[int, Sample]:
    for file in filter(holds_constituents, expanded(files)):
        raise InputError(f"{file}: holds jet constituents, where latents are needed. `data encode` makes them.")
    sources = (sample := file_sample(files, how=Reading(rows=rows)).in_content_order()).sources
    warn_of_unused_weights([sample])
    firsts = {
        each.name: [digests(each.read(0, min(each.count, _COMPARED_EVENTS)))] for each in sources if len(sources) > 1
    }
    require_distinct(firsts)
    sizes = {source.features for source in sources}
    return {size: Sample(tuple(source for source in sources if source.features == size)) for size in sizes}


def latent_size(sample: Sample) -> int:
    if (features := sample.sources[0].features) % JETS:
        raise InputError(f"{sample.name}: its events have {features} values; latents have shape (events, 2, size).")
    return features // JETS


def by_latent_size(groups: Mapping[int, LatentSamples]) -> dict[int, LatentSamples]:
    """The paper's reference size comes first."""
    sized = {latent_size(samples.background): samples for samples in groups.values()}
    return {size: sized[size] for size in sorted(sized, key=lambda size: size != LATENT_SIZES[0])}


def encoded_latents(
    folder: Path, training: Files, background: Files, signals: Mapping[str, str | Path], jets: JetSettings, seed: int
) -> LatentSamples:
    """Trains an autoencoder on a share of the training files, or else of the background. That share goes no further."""
    log.info("training the autoencoder of latent size %d", jets.latent_size)
    learnt = encode_into(folder, as_files(training or background), signals, jets, seed)
    training_latents, test_latents = [], learnt.background
    if training:
        tested = encode_into(folder / "test", as_files(background), {}, jets, seed, load_encoder(learnt.encoder))
        training_latents, test_latents = [learnt.background], tested.background
    return stored_latents(training_latents, test_latents, learnt.signals)[JETS * jets.latent_size]


def read_events(sample: Sample, start: int, stop: int) -> np.ndarray:
    """Events `start` to `stop`, or as many as there are. Several files take turns, each in proportion to its size."""
    turns = [(np.arange(min(source.count, stop)) + 0.5) / source.count for source in sample.sources]
    order = np.argsort(np.concatenate(turns), kind="stable")[start:stop]
    events, first = np.empty((len(order), sample.sources[0].features)), 0
    for source, own in zip(sample.sources, turns, strict=True):
        places = np.flatnonzero((order >= first) & (order < first + len(own)))
        if len(places):
            low = int(order[places[0]]) - first
            events[places] = source.read(low, low + len(places))
            for event in np.flatnonzero(~(np.abs(events[places]) < _LARGEST).all(axis=1))[:1]:
                raise InputError(
                    f"{source.name}: event {low + event:,} has NaN, or a value beyond {_LARGEST:g}. Remove it."
                )
        first += len(own)
    return events
