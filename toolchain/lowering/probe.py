"""Reads values from inside a Program."""

from collections.abc import Callable, Iterable

import numpy as np

from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.program import Program


def outputs_of(program: Program) -> Callable[[np.ndarray], np.ndarray]:
    """From codes to rows of outputs, in the model's units."""
    emulator = Emulator(program)
    return lambda codes: program.score_values(emulator.run(codes))


class Probe:
    """The emulator's results of several operations, by their numbers. The last operation is also number -1."""

    def __init__(self, program: Program, operations: Iterable[int]) -> None:
        self._bounds = {index: program.bounds[index] for index in operations}
        self._emulator = Emulator(program, list(self._bounds))

    def codes(self, codes: np.ndarray) -> dict[int, np.ndarray]:
        ends = np.cumsum([bounds.size for bounds in self._bounds.values()])[:-1]
        return dict(zip(self._bounds, np.hsplit(self._emulator.run(codes), ends), strict=True))

    def values(self, found: dict[int, np.ndarray], index: int) -> np.ndarray:
        """One of those results as exact floats."""
        return np.ldexp(found[index], -self._bounds[index].fraction)
