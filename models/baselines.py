"""Scores that need no training. A detector is worth its rate only if it does better than these."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.models.encodings import StandardEncoding, standard_encoding

_NAMES = ("object count", "lepton count", "scalar pT sum", "standardised distance")


@dataclass(frozen=True)
class Baselines:
    inputs: InputFormat
    gains: np.ndarray
    offsets: np.ndarray

    @staticmethod
    def fit(codes: np.ndarray, inputs: InputFormat) -> "Baselines":
        standard = standard_encoding(codes, StandardEncoding(kind="standard"))
        return Baselines(inputs, standard.gains, standard.offsets)

    def scores(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        """Integers, like a trigger's: the pT sum (MET included) in half GeV, and the distance in 1/256."""
        inputs = self.inputs
        scores = _scores(codes, self.gains, self.offsets, *self._columns, inputs.steps, inputs.offsets)
        usable = [*map(len, self._columns), True]
        return {name: each for name, each, has_columns in zip(_NAMES, scores, usable, strict=True) if has_columns}

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        """The pT of the objects, of the leptons, and of all that is summed."""
        if not (layout := self.inputs.layout):
            return [np.zeros(0, np.int64)] * 3
        objects = [slots.name for slots in layout.objects]
        return [layout.columns("pt", names) for names in (objects, ["electron", "muon"], ["met", *objects])]


@numba.njit(cache=True, nogil=True)
def _scores(
    codes: np.ndarray,
    gains: np.ndarray,
    shifts: np.ndarray,
    objects: np.ndarray,
    leptons: np.ndarray,
    summed: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    scores = np.zeros((4, len(codes)), np.int64)
    for event, row in enumerate(codes):
        square = total = 0.0
        for column in range(len(row)):
            square += (row[column] * gains[column] + shifts[column]) ** 2
        for column in objects:
            scores[0, event] += row[column] > 0
        for column in leptons:
            scores[1, event] += row[column] > 0
        for column in summed:
            total += max(row[column] * steps[column] + offsets[column], 0.0)
        scores[2, event], scores[3, event] = round(2 * total), round(256 * np.sqrt(square))
    return scores
