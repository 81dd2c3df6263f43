"""Ports that are fixed before a user's model is lowered, and how their codes become the values that it reads."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from qtrigger.core.errors import InputError
from qtrigger.events.codes import Field, InputFormat
from qtrigger.models.floors import FloorCut
from qtrigger.models.importing.builder import Builder, Value


@dataclass(frozen=True)
class Decoding:
    """From codes to measured values: `code * step + offset`, after any jumps.

    Jump i adds `jumps[i]` to the code in `columns[i]`, if that is `edges[i]` or more. So a field that counts from one
    loses 1 from code 1 on, and a phi loses a full circle from pi on.
    """

    steps: np.ndarray
    offsets: np.ndarray
    columns: np.ndarray
    edges: np.ndarray
    jumps: np.ndarray

    @staticmethod
    def of(inputs: InputFormat, phi_from_zero: bool = False) -> "Decoding":
        """Each phi is from -pi to pi, or else from 0 to 2 pi. A code past the full circle stays where it is."""
        found = [(column, 1, -1) for column in np.flatnonzero(inputs.from_one)]
        for column in np.flatnonzero(inputs.phi_periods):
            field, period = inputs.fields[column], inputs.phi_periods[column]
            low, high = (limits[column] for limits in inputs.code_limits)
            # The model's circle starts at this code. A step is 2 pi / period only to a few digits.
            first = math.ceil((0 if phi_from_zero else -period / 2) - field.offset / field.step - 0.01)
            if first < low:
                found += [(column, first + period, -period), (column, high + 1, period)]
            elif first > low:
                found += [(column, low, period), (column, first, -period)]
        reached = [jump for jump in found if jump[1] <= inputs.high[jump[0]]]
        columns, edges, jumps = np.array(reached, np.int64).reshape(-1, 3).T
        return Decoding(inputs.steps, np.where(inputs.from_one, 0, inputs.offsets), columns, edges, jumps)

    @property
    def _jump_matrix(self) -> sparse.csc_array:
        count = len(self.jumps)
        return sparse.csc_array((self.jumps, (np.arange(count), self.columns)), (count, len(self.steps)), np.float64)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """In float32, as the graph and the frameworks compute."""
        moved = (codes + (codes[:, self.columns] >= self.edges) @ self._jump_matrix).astype(np.float32)
        return (moved * self.steps.astype(np.float32) + self.offsets.astype(np.float32)).astype(np.float64)

    def trace(self, builder: Builder, values: list[Value]) -> list[Value]:
        def decoded(row: Value) -> Value:
            if len(self.jumps):
                # Saturating `code - edge + 1` to one bit is the comparison.
                above = builder.arithmetic(Value(row.node, row.elements[:, self.columns]), "add", 1 - self.edges)
                matrix = sparse.vstack([sparse.eye_array(len(self.steps)), self._jump_matrix])
                row = builder.weighted([row, builder.floor(above, 0, 1)], matrix, row.shape)
            return builder.arithmetic(builder.arithmetic(row, "multiply", self.steps), "add", self.offsets)

        with builder.layer("decoding", "input codes"):
            return builder.as_one_row(values, decoded)


@dataclass(frozen=True)
class Ports:
    """The trigger's input format. Its model reads the codes, or if it is `measured` the values that they stand for."""

    format: InputFormat
    measured: bool = False
    phi_from_zero: bool = False

    @cached_property
    def floors(self) -> FloorCut | None:
        return FloorCut.of(self.format)

    @property
    def model_inputs(self) -> InputFormat:
        """The fields that the model reads, which are those left after any floors."""
        return self.floors.model_inputs if self.floors else self.format

    @cached_property
    def grid(self) -> InputFormat:
        """The same fields as plain integers."""
        return InputFormat(tuple(Field(field.width, 1.0, field.signed) for field in self.model_inputs.fields))

    @cached_property
    def decoding(self) -> Decoding | None:
        return Decoding.of(self.model_inputs, self.phi_from_zero) if self.measured else None

    @property
    def description(self) -> str:
        """Of what the model reads."""
        if not self.measured:
            return "codes"
        circle = "0 to 2 pi" if self.phi_from_zero else "-pi to pi"
        return f"measured values, with phi from {circle}" if self.format.phi_periods.any() else "measured values"

    def require_features(self, count: int) -> None:
        if layout := self.model_inputs.layout:
            parts = ", ".join(f"{slots.name} {slots.count} x {len(slots.fields)}" for slots in layout.collections)
            if count != layout.size:
                raise InputError(f"it reads {count} values an event, but the layout has {layout.size} ({parts})")

    def at_ports(self, codes: np.ndarray) -> np.ndarray:
        """Events in which the model reads those codes, where they pass the floors."""
        return self.floors.at_ports(codes) if self.floors else codes
