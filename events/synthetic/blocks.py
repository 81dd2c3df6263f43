"""Endless streams of events that NumPy draws in blocks, each from its own seed, so that chunking changes nothing."""

from collections.abc import Callable, Collection
from zlib import crc32

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.sources import Source

BLOCK_EVENTS = 1 << 13


def require_stream(sample: str, samples: Collection[str], seed: int) -> None:
    if sample not in samples:
        raise InputError(f"there is no sample {sample!r} of this kind. Choose one of {', '.join(samples)}.")
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must be a whole number from 0 to 2**63 - 1, not {seed!r}.")


def block_random(stream: str, seed: int, block: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(crc32(stream.encode()), block)))


def block_source(
    name: str, features: int, draw: Callable[[np.random.Generator], np.ndarray], count: int, seed: int, first: int
) -> Source:
    """Events `first` to `first + count` of the stream that `name` and `seed` fix. `draw` makes one block."""
    if count < 1 or first < 0:
        raise InputError(f"{name}: needs 1 or more events from event 0 or later, not {count:,} from event {first:,}.")

    def read(start: int, stop: int) -> np.ndarray:
        low, skipped = divmod(first + start, BLOCK_EVENTS)
        blocks = range(low, low + (skipped + stop - start - 1) // BLOCK_EVENTS + 1)
        events = [draw(block_random(name, seed, block)) for block in blocks or [low]]
        return np.concatenate(events, dtype=np.float32)[skipped : skipped + stop - start]

    return Source(name, count, features, read, synthetic=True)
