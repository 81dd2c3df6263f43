"""Scores a sample chunk by chunk."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, Tally
from qtrigger.events.codes import InputFormat
from qtrigger.events.samples import Chunk, Sample

Scorers = Callable[[np.ndarray], dict[str, np.ndarray]]

HIGHEST_EVENTS = 500


@dataclass(frozen=True)
class Streamed:
    """For each score of a sample: its counts and, if asked for, the codes of its highest-scoring events."""

    counts: dict[str, ScoreCounts]
    highest: dict[str, np.ndarray]
    saturated_values: int


def stream_scores(
    sample: Sample, inputs: InputFormat, scorers: Scorers, label: str, keep_highest: tuple[str, ...] = ()
) -> Streamed:
    def top(scores: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        floor = np.partition(scores, -HIGHEST_EVENTS)[-HIGHEST_EVENTS] if len(scores) > HIGHEST_EVENTS else -np.inf
        rows = np.flatnonzero(scores >= floor)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:HIGHEST_EVENTS]]
        return scores[rows], codes[rows]

    def work(chunk: Chunk) -> tuple[dict[str, ScoreCounts], dict[str, tuple[np.ndarray, np.ndarray]], int]:
        scores = scorers(chunk.codes)
        counts = {name: ScoreCounts.of(each) for name, each in scores.items()}
        return counts, {name: top(scores[name], chunk.codes) for name in keep_highest}, chunk.saturated

    tallies: dict[str, Tally] = {}
    best: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    saturated = 0
    for counts, tops, clipped in sample.map(inputs, work, label):
        saturated += clipped
        for name, part in counts.items():
            tallies.setdefault(name, Tally()).add(part)
        for name, pair in tops.items():
            best[name] = top(*map(np.concatenate, zip(best[name], pair, strict=True))) if name in best else pair
    return Streamed(
        {name: tally.total() for name, tally in tallies.items()},
        {name: pair[1] for name, pair in best.items()},
        saturated,
    )
