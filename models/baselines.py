"""Scores that need no training. A detector is worth its rate only if it does better than these."""

from dataclasses import dataclass

import numba
import numpy as np

from qtrigger.events.codes import InputFormat
from qtrigger.events.layout import LEPTON_SLOTS
from qtrigger.models.encodings import StandardEncoding, standard_encoding

_FOR_OBJECTS = ("object count", "lepton count", "scalar pT sum")
_DISTANCE = "standardised distance"
_FIRST_LEPTON, _FIRST_JET = LEPTON_SLOTS.start, LEPTON_SLOTS.stop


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
        scores = _scores(codes, self.inputs.steps, self.gains, self.offsets, self.inputs.objects)
        return (dict(zip(_FOR_OBJECTS, scores, strict=False)) if self.inputs.objects else {}) | {_DISTANCE: scores[3]}


@numba.njit(cache=True, nogil=True)
def _scores(codes: np.ndarray, steps: np.ndarray, gains: np.ndarray, offsets: np.ndarray, objects: bool) -> np.ndarray:
    scores = np.zeros((4, len(codes)), np.int64)
    for event in range(len(codes)):
        square = total = 0.0
        for column in range(codes.shape[1]):
            square += (codes[event, column] * gains[column] + offsets[column]) ** 2
        for slot in range(codes.shape[1] // 3 if objects else 0):
            pt = codes[event, 3 * slot]
            scores[0, event] += (pt > 0) & (slot > 0)
            scores[1, event] += (pt > 0) & (_FIRST_LEPTON <= slot < _FIRST_JET)
            total += pt * steps[3 * slot]
        scores[2, event], scores[3, event] = round(2 * total), round(256 * np.sqrt(square))
    return scores
