"""How often each circuit of a job gave each bit string."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Counts:
    """`strings[s, b]` is the bit of the b-th lowest measured qubit. `table` is indexed (circuit, string).

    A string that no circuit gave is not listed.
    """

    strings: np.ndarray
    table: sparse.csr_array

    @staticmethod
    def of(circuits: np.ndarray, bits: np.ndarray, shots: np.ndarray) -> "Counts":
        """From a circuit's number, a row of bits and a number of shots for each entry. Entries may repeat."""
        packed = np.packbits(bits, axis=1)
        words = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(">u8")
        _, first, which = np.unique(words, True, True, axis=0 if words.shape[1] > 1 else None)
        return Counts(
            bits[first].astype(np.uint8), sparse.csr_array((shots.astype(np.int64), (circuits, which.ravel())))
        )

    @staticmethod
    def of_shots(samples: Sequence[np.ndarray]) -> "Counts":
        """From each circuit's bits, indexed (shot, bit)."""
        circuits = np.repeat(np.arange(len(samples), dtype=np.int32), [len(each) for each in samples])
        return Counts.of(circuits, np.concatenate(samples), np.ones(len(circuits), np.int8))

    @staticmethod
    def joined(parts: Sequence["Counts"]) -> "Counts":
        """The circuits of each, one after another."""
        entries = sparse.block_diag([part.table for part in parts], "coo")
        return Counts.of(entries.row, np.concatenate([part.strings for part in parts])[entries.col], entries.data)

    @property
    def shots(self) -> np.ndarray:
        return self.table.sum(axis=1)

    def rows(self, circuits: slice) -> "Counts":
        return Counts(self.strings, self.table[circuits])
