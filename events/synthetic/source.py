"""The generator's stream as a source of events."""

import numpy as np

from qtrigger.events.layout import ADC2021, FEATURE_COUNT
from qtrigger.events.sources import Source, flat
from qtrigger.events.synthetic.generator import simulate
from qtrigger.events.synthetic.level1 import SyntheticContents


def synthetic_source(sample: str, count: int, seed: int, first: int = 0) -> Source:
    """Events `first` to `first + count` of the generator's stream."""

    def read(start: int, stop: int) -> np.ndarray:
        return flat(simulate(sample, stop - start, seed, first + start))

    contents = SyntheticContents(origin=f"synthetic {sample}", unit="GeV", layout=ADC2021, read=read)
    return Source(contents.origin, count, FEATURE_COUNT, read, synthetic=True, layout=ADC2021, contents=contents)
