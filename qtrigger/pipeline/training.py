"""Trains a recipe's detectors: classifiers on background and signal, and all others on background alone."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.alterations import smeared, with_random_objects
from qtrigger.events.codes import InputFormat
from qtrigger.events.samples import Chunk
from qtrigger.events.weights import drawn_by_weight
from qtrigger.kinds.base import ModelSettings
from qtrigger.kinds.detector import Detector, FeatureExtractor, LoweredModel
from qtrigger.models.encodings import (
    Encoding,
    StandardEncoding,
    SurpriseEncoding,
    raw_encoding,
    standard_encoding,
    surprise_encoding,
)
from qtrigger.models.examples import Examples
from qtrigger.models.floors import FloorCut
from qtrigger.models.networks.dense import layers_of
from qtrigger.models.networks.graph import Graph
from qtrigger.models.networks.settings import EmbeddingSettings
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.training import Losses
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Draft

_ALTERED_EVENTS = 200_000
_LOWERING_SAMPLES = 2048
_RANKED_EVENTS = 20_000
# Among restarts whose rank shift is within this factor of the least, the one with the fewest stages wins.
_STEADY_FACTOR = 1.3
_CHUNK = 1 << 16


@dataclass
class Trainer:
    """Trains models one by one, and each embedding once. A model's bits depend on the seed and its name alone."""

    recipe: Recipe
    inputs: InputFormat
    background: np.ndarray
    signal: np.ndarray | None = None
    _fronts: dict[str, tuple[FeatureExtractor, Examples, Losses]] = field(default_factory=dict)

    @staticmethod
    def of(recipe: Recipe, inputs: InputFormat, events: Sequence[Chunk]) -> "Trainer":
        """From the background and then any signals. Weights decide how often an event counts."""
        most = recipe.data.training_events
        background, *signals = (drawn_by_weight(chunk, most) for chunk in events)
        return Trainer(recipe, inputs, background, np.concatenate(signals) if signals else None)

    def train(self, name: str, model: ModelSettings, embedding: EmbeddingSettings | None) -> LoweredModel:
        front, examples, losses = self._front(embedding if model.embedded else None, model.scales_its_features)
        log.info(f"training {name}")
        restarts = [
            replace(self.lower(name, Detector(front, head)), losses=losses | {"head": curve})
            for head, curve in model.fit(name, examples, self._random(name))
        ]
        if len(restarts) == 1:
            return restarts[0]
        shifts = [self._rank_shift(each) for each in restarts]
        steady = [pair for pair in zip(shifts, restarts, strict=True) if pair[0] <= _STEADY_FACTOR * min(shifts)]
        return min(steady, key=lambda pair: (pair[1].pipeline.latency_cycles, pair[0]))[1]

    def _rank_shift(self, model: LoweredModel) -> float:
        """How far rounding moves the background's events in rank, on average.

        Many events have identical inputs. If two such groups score almost alike, rounding can swap their order and
        move the AUC.
        """
        codes = self.samples(_RANKED_EVENTS)[0]
        both = Emulator(model.program).scores(codes), model.detector.scores(codes)
        fixed, exact = (ScoreCounts.of(scores).share_above(scores) for scores in both)
        return float(np.mean(np.abs(fixed - exact)))

    def lower(self, name: str, detector: Detector) -> LoweredModel:
        try:
            return detector.lower(self.inputs, self.recipe.firmware, self.samples(_LOWERING_SAMPLES))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def samples(self, count: int) -> list[np.ndarray]:
        """About `count` events of the training background, and of any signal or altered events."""
        return [
            codes[:: max(len(codes) // count, 1)]
            for codes in np.split(self._codes, [len(self.background)])
            if len(codes)
        ]

    def _random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.recipe.seed, zlib.crc32(purpose.encode())])

    @cached_property
    def _codes(self) -> np.ndarray:
        """The background, smeared if the recipe asks, and then the signal or the altered events."""
        if self.signal is None and not self.inputs.layout:
            return self.background
        codes = np.concatenate([self.background, self._altered() if self.signal is None else self.signal])
        if smearing := self.recipe.data.smearing:
            random = self._random("smearing of events")
            chosen = np.flatnonzero(random.random(len(self.background)) < smearing.share)
            for rows in np.split(chosen, range(_CHUNK, len(chosen), _CHUNK)):
                values, key = self.inputs.values(codes[rows]), random.integers(1 << 64, dtype=np.uint64)
                values = smeared(values, self.inputs, np.arange(len(rows)), smearing.strength, smearing.relative, key)
                codes[rows] = self.inputs.digitise(values)[0]
        return codes

    def _altered(self) -> np.ndarray:
        random = self._random("altered events")
        rows = random.integers(len(self.background), size=min(_ALTERED_EVENTS, 20 * len(self.background)))
        values = with_random_objects(self.inputs.values(self.background[rows]), self.inputs, random)
        return self.inputs.digitise(values)[0]

    @cached_property
    def _floors(self) -> FloorCut | None:
        return FloorCut.of(self.inputs)

    @property
    def _model_inputs(self) -> InputFormat:
        return self._floors.model_inputs if self._floors else self.inputs

    def _encoding(self, summed: bool) -> Encoding:
        """`summed` is for an embedding, which can add surprises up. A head adds squares, so it gets their roots."""
        codes, settings = self._floors(self._codes) if self._floors else self._codes, self.recipe.encoding
        background, efficiency = codes[: len(self.background)], self.recipe.calibration.efficiency
        if isinstance(settings, StandardEncoding):
            return standard_encoding(background if self.signal is None else codes, settings)
        if not isinstance(settings, SurpriseEncoding):
            return raw_encoding(self._model_inputs)
        return surprise_encoding(background, self._model_inputs, settings, efficiency, root=not summed)

    def _front(
        self, embedding: EmbeddingSettings | None, scales_itself: bool
    ) -> tuple[FeatureExtractor, Examples, Losses]:
        """The feature extractor, its outputs for the training events, and the loss of its embedding."""
        raw = scales_itself and not embedding and isinstance(self.recipe.encoding, StandardEncoding)
        if (key := repr((embedding, raw))) not in self._fronts:
            encoding = raw_encoding(self._model_inputs) if raw else self._encoding(summed=embedding is not None)
            network, curve = self._embedding(embedding, encoding) if embedding else (None, [])
            front = FeatureExtractor(encoding, network, self._floors)
            self._fronts[key] = front, self._examples(front), {"embedding": curve} if embedding else {}
        return self._fronts[key]

    def _embedding(self, settings: EmbeddingSettings, encoding: Encoding) -> tuple[Graph, list[float]]:
        from qtrigger.models.networks.objectives import train_contrastive_embedding, train_geometric_embedding

        log.info("training the embedding")
        examples, random = self._examples(FeatureExtractor(encoding, None, self._floors)), self._random("the embedding")
        if settings.objective == "contrastive":
            return train_contrastive_embedding(examples, settings, random)[0]
        return train_geometric_embedding(examples, self._coordinates(examples), settings, random)[0]

    def _coordinates(self, examples: Examples) -> np.ndarray:
        """Points whose squared length is the event's surprise, less the surprise that nearly every event has."""
        if not isinstance(self.recipe.encoding, SurpriseEncoding):
            return examples.values
        surprises = examples.values.take(self._model_inputs.pt_columns, axis=1)
        totals = surprises.sum(axis=1)
        above = np.maximum(totals - np.quantile(totals[: examples.events], 0.01), 0)
        return np.sqrt(surprises * (above / np.maximum(totals, 1e-6))[:, None]).astype(np.float32)

    def _examples(self, front: FeatureExtractor) -> Examples:
        """The features as the firmware computes them, so that what comes next trains on what it will really get."""
        draft = Draft(self.inputs.low, self.inputs.high)
        features = front.lower(draft)[-1]
        emulator = Emulator(draft.finish(), [features.index])
        values = np.empty((len(self._codes), features.size), np.float32)
        for start in range(0, len(values), _CHUNK):
            values[start : start + _CHUNK] = emulator.run(self._codes[start : start + _CHUNK])
        values *= 2.0**-features.fraction
        signal = 0 if self.signal is None else len(self.signal)
        kept = layers_of(front.embedding)[1][-1].format if front.embedding else front.encoding.format
        altered = len(values) - len(self.background) - signal
        return Examples(values, kept, altered, signal, self.recipe.data.train_on_first)
