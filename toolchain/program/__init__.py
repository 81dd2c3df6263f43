"""The Program: one fixed-point description of a trigger, from input codes to a score, that every back end runs."""

import copy
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter

from qtrigger.core.errors import InputError, InternalError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.toolchain.program.operations import MAX_WIDTH, Affine, Bounds, InputCodes, Operation


@dataclass(frozen=True)
class Program:
    """Operations that read earlier ones. The first is the input, and the last gives the outputs.

    The score is output number `compared`. Fire bit i is `score >= threshold i`, for each of `threshold_ports` further
    inputs. Each of the `loops` lists iterations that can share hardware, as (first operation, one past the last).
    """

    operations: tuple[Operation, ...]
    threshold_ports: int = 5
    compared: int = 0
    loops: tuple[tuple[tuple[int, int], ...], ...] = ()

    def __post_init__(self) -> None:
        if [at for at in range(len(self.bounds)) if isinstance(self.operations[at], InputCodes)] != [0]:
            raise InternalError("a Program has one input, which comes first")
        if not 0 <= self.compared < self.outputs:
            raise InputError(f"there is no output {self.compared}; the outputs are 0 to {self.outputs - 1}")
        if self.threshold_format.width > MAX_WIDTH:
            raise InputError(f"the thresholds would need {self.threshold_format.width} bits; the limit is {MAX_WIDTH}")

    @cached_property
    def bounds(self) -> tuple[Bounds, ...]:
        found: list[Bounds] = []
        for operation in self.operations:
            found.append(_bounds(operation, found))
        return tuple(found)

    @property
    def outputs(self) -> int:
        return self.bounds[-1].size

    @property
    def score_format(self) -> FixedFormat:
        return self.bounds[-1].format

    @property
    def threshold_format(self) -> FixedFormat:
        return replace(self.score_format, width=self.score_format.width + 1)

    @property
    def never(self) -> int:
        """The threshold that no score reaches."""
        return self.threshold_format.range[1]

    @property
    def score_step(self) -> float:
        """What one count of the integer score is worth in the model's own units."""
        return 2.0**-self.score_format.fraction

    def score_values(self, scores: np.ndarray) -> np.ndarray:
        """Integer scores in the model's own units."""
        return scores * self.score_step

    def sources(self, operation: Operation) -> list[Bounds]:
        return [self.bounds[source] for source in operation.sources]

    def operation_counts(self) -> dict[str, int]:
        """How many scalar operations of each kind an event takes."""
        counts: Counter[str] = Counter()
        for operation, bounds in zip(self.operations[1:], self.bounds[1:], strict=True):
            if isinstance(operation, Affine):
                terms = np.diff(operation.starts) + (operation.bias != 0)
                magnitudes = np.abs(operation.weights)
                counts["add"] += int(np.maximum(terms - 1, 0).sum())
                counts["multiply by constant"] += int(np.count_nonzero(magnitudes & (magnitudes - 1)))
            else:
                counts[operation.kind] += bounds.size // 2 if operation.kind == "cordic" else bounds.size
        return {**counts, "compare": self.threshold_ports}

    def to_json(self) -> bytes:
        return _ADAPTER.dump_json(self)

    @staticmethod
    def from_json(text: bytes) -> "Program":
        return _ADAPTER.validate_json(text)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.to_json()).hexdigest()


_ADAPTER = TypeAdapter(Program)


def _bounds(operation: Operation, earlier: Sequence[Bounds]) -> Bounds:
    """A user's settings can ask for too many bits. Any other broken rule is the fault of the lowering."""
    place = f"{operation.kind} operation {len(earlier)} in layer {operation.layer}"
    try:
        if not all(0 <= source < len(earlier) for source in operation.sources):
            raise InternalError("it reads an operation that does not come before it")
        bounds = operation.bounds(*(earlier[source] for source in operation.sources))
    except InternalError as error:
        raise InternalError(f"{place}: {error}.") from None
    if (width := bounds.format.width) > MAX_WIDTH:
        raise InputError(f"{place}: it needs {width} bits and the limit is {MAX_WIDTH}; use fewer bits before it.")
    return bounds


@dataclass(frozen=True)
class Tensor:
    """The result of operation `index` in a Program that is being written."""

    index: int
    bounds: Bounds

    @property
    def size(self) -> int:
        return self.bounds.size

    @property
    def fraction(self) -> int:
        return self.bounds.fraction


class Draft:
    """A Program that is being written."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.operations: list[Operation] = []
        self._bounds: list[Bounds] = []
        self._loops: dict[str, list[tuple[int, int]]] = {}
        self.input = self.add(InputCodes("input", (), np.asarray(low, np.int64), np.asarray(high, np.int64)))

    def add(self, operation: Operation) -> Tensor:
        self._bounds.append(_bounds(operation, self._bounds))
        self.operations.append(operation)
        return Tensor(len(self.operations) - 1, self._bounds[-1])

    def copy(self) -> "Draft":
        twin = copy.copy(self)
        twin.operations, twin._bounds = list(self.operations), list(self._bounds)
        twin._loops = copy.deepcopy(self._loops)
        return twin

    @contextmanager
    def iteration(self, loop: str) -> Iterator[None]:
        """Marks one iteration of a loop. Iterations may differ only in their inputs and affine constants."""
        start = len(self.operations)
        yield
        self._loops.setdefault(loop, []).append((start, len(self.operations)))

    def finish(self, threshold_ports: int = 5, compared: int = 0) -> Program:
        loops = tuple(tuple(iterations) for iterations in self._loops.values() if len(iterations) > 1)
        return Program(tuple(self.operations), threshold_ports, compared, loops)
