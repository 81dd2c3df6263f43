"""Trains a recipe's detectors: classifiers on background and signal, and all others on background alone."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.alterations import smeared, with_random_objects
from qtrigger.events.codes import InputFormat
from qtrigger.kinds.base import Taps
from qtrigger.kinds.detector import Detector, Front
from qtrigger.kinds.fitting import fit_heads
from qtrigger.kinds.settings import Model, Reuploading
from qtrigger.models.encodings import Encoding, raw_encoding, standard_encoding, surprise_encoding
from qtrigger.models.examples import Examples
from qtrigger.models.networks.settings import EmbeddingSettings, StandardEncoding, SurpriseEncoding
from qtrigger.recipes.recipe import Recipe
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Draft, Program
from qtrigger.toolchain.rtl.pipeline import Pipeline, pipeline
from qtrigger.toolchain.target import Target

_ALTERED_EVENTS = 200_000
_LOWERING_SAMPLES = 2048
_RANKED_EVENTS = 20_000
# Among restarts this near the least disorder, the one with the fewest stages wins.
_STEADY_FACTOR = 1.3
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Trained:
    detector: Detector
    program: Program
    taps: Taps
    target: Target
    losses: dict[str, list[float]]

    @cached_property
    def pipeline(self) -> Pipeline:
        return pipeline(self.program, self.target.clock_ns, self.target.interval)


@dataclass
class Trainer:
    """Trains models one by one, and each embedding once. A model's bits depend on the seed and its name alone."""

    recipe: Recipe
    inputs: InputFormat
    background: np.ndarray
    signal: np.ndarray | None = None
    _fronts: dict[str, tuple[Front, Examples, dict[str, list[float]]]] = field(default_factory=dict)

    def train(self, name: str, model: Model, embedding: EmbeddingSettings | None) -> Trained:
        front, examples, losses = self._front(embedding if model.embedded else None, isinstance(model, Reuploading))
        log.info("training %s", name)
        heads = fit_heads(name, model, examples, self._random(name))
        attempts = [self.lower(name, Detector(front, head), losses | {"head": each}) for head, each in heads]
        if len(attempts) == 1:
            return attempts[0]
        disorders = [self._disorder(each) for each in attempts]
        steady = [pair for pair in zip(disorders, attempts, strict=True) if pair[0] <= _STEADY_FACTOR * min(disorders)]
        return min(steady, key=lambda pair: (pair[1].pipeline.latency_cycles, pair[0]))[1]

    def _disorder(self, trained: Trained) -> float:
        """How far rounding moves the background's events in rank, on average.

        Many events share one code in every table, so a head that leaves two such crowds nearly tied lets a rounding
        swap them whole.
        """
        codes = self.samples(_RANKED_EVENTS)[0]
        fixed, exact = Emulator(trained.program).scores(codes), trained.detector.scores(codes)
        return float(
            np.mean(np.abs(ScoreCounts.of(fixed).share_above(fixed) - ScoreCounts.of(exact).share_above(exact)))
        )

    def lower(self, name: str, detector: Detector, losses: dict[str, list[float]]) -> Trained:
        target = self.recipe.firmware
        try:
            program, taps = detector.lower(self.inputs, target, self.samples(_LOWERING_SAMPLES))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return Trained(detector, program, taps, target, losses)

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
        if self.signal is None and not self.inputs.objects:
            return self.background
        codes = np.concatenate([self.background, self._altered() if self.signal is None else self.signal])
        if smearing := self.recipe.data.smearing:
            random = self._random("smearing of events")
            chosen = np.flatnonzero(random.random(len(self.background)) < smearing.share)
            for rows in np.split(chosen, range(_CHUNK, len(chosen), _CHUNK)):
                values = smeared(self.inputs.values(codes[rows]), smearing.strength, smearing.relative, random)
                codes[rows] = self.inputs.digitise(values)[0]
        return codes

    def _altered(self) -> np.ndarray:
        random = self._random("altered events")
        rows = random.integers(len(self.background), size=min(_ALTERED_EVENTS, 20 * len(self.background)))
        return self.inputs.digitise(with_random_objects(self.inputs.values(self.background[rows]), random))[0]

    def _encoding(self, summed: bool) -> Encoding:
        """`summed` is for an embedding, which can add surprises up. A head adds squares, so it gets their roots."""
        background, settings = self._codes[: len(self.background)], self.recipe.encoding
        if isinstance(settings, StandardEncoding):
            return standard_encoding(background if self.signal is None else self._codes, settings)
        if not isinstance(settings, SurpriseEncoding):
            return raw_encoding(self.inputs)
        return surprise_encoding(background, self.inputs, settings, self.recipe.calibration.efficiency, root=not summed)

    def _front(
        self, embedding: EmbeddingSettings | None, scales_itself: bool
    ) -> tuple[Front, Examples, dict[str, list[float]]]:
        """A head that scales its own features is spared the standard encoding, which would only add latency."""
        raw = scales_itself and not embedding and isinstance(self.recipe.encoding, StandardEncoding)
        key = repr((embedding, raw))
        if key not in self._fronts:
            front, losses = (
                Front(raw_encoding(self.inputs) if raw else self._encoding(summed=embedding is not None)),
                {},
            )
            if embedding:
                from qtrigger.models.networks.objectives import train_contrastive_embedding, train_geometric_embedding

                log.info("training the embedding")
                examples, random = self._examples(front), self._random("the embedding")
                if embedding.objective == "contrastive":
                    network, losses["embedding"] = train_contrastive_embedding(examples, embedding, random)[0]
                else:
                    coordinates = self._coordinates(examples)
                    network, losses["embedding"] = train_geometric_embedding(examples, coordinates, embedding, random)[
                        0
                    ]
                front = Front(front.encoding, network)
            self._fronts[key] = front, self._examples(front), losses
        return self._fronts[key]

    def _coordinates(self, examples: Examples) -> np.ndarray:
        """Points whose squared length is the event's surprise, less the surprise that nearly every event has."""
        if not isinstance(self.recipe.encoding, SurpriseEncoding):
            return examples.values
        surprises = examples.values[:, 0::3]
        totals = surprises.sum(axis=1)
        above = np.maximum(totals - np.quantile(totals[: examples.events], 0.01), 0)
        return np.sqrt(surprises * (above / np.maximum(totals, 1e-6))[:, None]).astype(np.float32)

    def _examples(self, front: Front) -> Examples:
        """The front's outputs as the firmware computes them, so that what comes next trains on the real thing."""
        draft = Draft(self.inputs.low, self.inputs.high)
        features = front.lower(draft)[-1]
        emulator = Emulator(draft.finish(), [features.index])
        values = np.empty((len(self._codes), features.size), np.float32)
        for start in range(0, len(values), _CHUNK):
            values[start : start + _CHUNK] = emulator.run(self._codes[start : start + _CHUNK])
        values *= 2.0**-features.fraction
        signal = 0 if self.signal is None else len(self.signal)
        return Examples(
            values, (front.embedding or front.encoding).format, len(values) - len(self.background) - signal, signal
        )
