"""The one pass over the background that a build did not train on. It serves calibration and the test alike."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from qtrigger.calibration.histograms import Spectrum
from qtrigger.calibration.search import ScoredChunk, Survey
from qtrigger.events.codes import InputFormat
from qtrigger.events.samples import WEIGHT, Chunk, Sample, joined_chunks
from qtrigger.pipeline.datasets import Datasets

# Float and fixed point are compared on this many test events; rates use them all.
COMPARED_EVENTS = 1_000_000
_HIGHEST_EVENTS = 500

# The scores of some events, and their codes.
_Scored = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class HeldOut:
    """`surveys` are by share ("calibration" or "test") and then by score.

    `highest` has the codes of each trigger's highest-scoring calibration events, and `compared` some test events.
    """

    surveys: dict[str, dict[str, Survey]]
    highest: dict[str, np.ndarray]
    compared: Chunk


def read_held_out(
    data: Datasets,
    inputs: InputFormat,
    score: Callable[[np.ndarray], dict[str, np.ndarray]],
    triggers: Collection[str],
) -> HeldOut:
    """`score` gives all integer scores by name. Some are those of `triggers`, and the others those of baselines."""

    def work(share: str, chunk: Chunk) -> tuple[dict[str, tuple], dict[str, _Scored], list[Chunk]]:
        if share == "compared":
            return {}, {}, [chunk]
        scores, weight = score(chunk.codes), chunk.extras.get(WEIGHT)
        summaries = {
            name: ScoredChunk(each, weight, saturated=chunk.saturated).summary() for name, each in scores.items()
        }
        return summaries, {name: _highest(scores[name], chunk.codes) for name in triggers if share == "calibration"}, []

    surveys: dict[str, dict[str, Survey]] = defaultdict(lambda: defaultdict(lambda: Survey(Spectrum(complete=True))))
    best: dict[str, _Scored] = {}
    compared: list[Chunk] = []
    samples = {"calibration": data.calibration, "test": data.test, "compared": data.test.head(COMPARED_EVENTS)}
    # Shares of the same files are read together. The generator has a stream for each.
    for sources, names in groupby(samples, key=lambda name: samples[name].sources):
        whole = Sample(sources)
        shares = {name: samples[name].share for name in names}
        for share, (summaries, highest, chunks) in whole.map_shares(shares, inputs, work, "calibrating and testing"):
            for name, summary in summaries.items():
                surveys[share][name].add(*summary)
            for name, new in highest.items():
                best[name] = _highest(*map(np.concatenate, zip(best[name], new, strict=True))) if name in best else new
            compared += chunks
    return HeldOut(surveys, {name: codes for name, (_, codes) in best.items()}, joined_chunks(compared))


def _highest(scores: np.ndarray, codes: np.ndarray) -> _Scored:
    floor = np.partition(scores, -_HIGHEST_EVENTS)[-_HIGHEST_EVENTS] if len(scores) > _HIGHEST_EVENTS else -np.inf
    rows = np.flatnonzero(scores >= floor)
    rows = rows[np.argsort(-scores[rows], kind="stable")[:_HIGHEST_EVENTS]]
    return scores[rows], codes[rows]
