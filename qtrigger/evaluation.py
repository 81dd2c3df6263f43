"""Scores a build's held-out background and its signals, and sums up how each score does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, Tally
from qtrigger.calibration.roc import auc, roc_curve
from qtrigger.calibration.thresholds import Passing
from qtrigger.events.codes import InputFormat
from qtrigger.events.parallel import over_rows
from qtrigger.events.samples import Chunk, Sample
from qtrigger.trigger import Trigger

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


def float_counts(trigger: Trigger, codes: np.ndarray) -> ScoreCounts:
    scores, detector = np.empty(len(codes)), trigger.detector

    def work(rows: slice) -> None:
        scores[rows] = detector.scores(codes[rows])

    over_rows(work, len(codes))
    return ScoreCounts.of(scores)


def performance(background: ScoreCounts, signals: Mapping[str, ScoreCounts], threshold: float) -> dict[str, Any]:
    """The background that passes, and each signal's AUC, efficiency and ROC curve."""
    results = {
        name: {
            "auc": auc(background, signal),
            **vars(Passing.at(signal, threshold)),
            "roc": np.array(roc_curve(background, signal)).tolist(),
        }
        for name, signal in signals.items()
    }
    mean = float(np.mean([result["auc"] for result in results.values()])) if results else None
    return {"background": vars(Passing.at(background, threshold)), "signals": results, "mean_auc": mean}


def distributions(
    background: ScoreCounts, signals: Mapping[str, ScoreCounts], unit: float, edges: np.ndarray
) -> dict[str, Any]:
    """The share of each sample between neighbouring edges, the outer bins taking all that lies beyond."""

    def shares(counts: ScoreCounts) -> list[float]:
        return (-np.diff([counts.events, *counts.at_least(edges[1:-1] / unit), 0]) / counts.events).tolist()

    return {
        "edges": edges.tolist(),
        "background": shares(background),
        "signals": {name: shares(each) for name, each in signals.items()},
    }


def score_edges(background: ScoreCounts, signals: Mapping[str, ScoreCounts], unit: float) -> np.ndarray:
    """Logarithmic bins whose edges lie between integer scores, so that none is empty for being too narrow."""
    low = max(int(background.highest(int(0.999 * background.events))), 1)
    high = max(int(counts.scores[-1]) for counts in (background, *signals.values()))
    return (np.unique(np.round(np.geomspace(low, max(high, low) + 2, 30))) - 0.5) * unit
