"""How the values in a CMS menu become codes: by the menu's own scales, or else by the standard ones."""

import math
from dataclasses import dataclass, field

import numpy as np

from qtrigger.events.hardware import scale_of

# CMS's name for each collection.
KINDS_OF_OBJECT = {"MU": "muon", "EG": "electron", "TAU": "tau", "JET": "jet"}
KINDS_OF_SUM = {
    "ETM": "met",
    "HTM": "mht",
    "ETMHF": "met_hf",
    "HTMHF": "mht_hf",
    "HTT": "ht",
    "ETT": "sum_et",
    "ETTEM": "ecal_et",
}
KINDS_OF_COUNT = {
    "TOWERCOUNT": "tower_count",
    **{f"MBT{level}HF{side[0].upper()}": f"min_bias_{side}{level}" for level in (0, 1) for side in ("plus", "minus")},
}
COLLECTION_OF = KINDS_OF_OBJECT | KINDS_OF_SUM | KINDS_OF_COUNT
SCALED_FIELDS = {"ET": "pt", "ETA": "eta", "PHI": "phi", "UPT": "unconstrained_pt"}


@dataclass(frozen=True)
class MenuScales:
    """`bins` has rows of (code, lower edge, upper edge) for keys such as (MU, ETA).

    `precisions` has the decimals of the firmware's tables, for keys such as EG-MU-Math.
    """

    bins: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    precisions: dict[str, int] = field(default_factory=dict)

    def _bins(self, kind: str, scale: str) -> np.ndarray:
        return self.bins[kind, scale] if (kind, scale) in self.bins else _standard_bins(kind, scale)

    def threshold(self, kind: str, scale: str, value: float) -> int | None:
        """The code of the bin that holds a value, or None if it is past the scale."""
        codes, low, high = self._bins(kind, scale).T
        inside = (low <= value) & (value < high)
        if not inside.any() and value == high.max():
            return int(codes[high.argmax()]) + 1
        return int(codes[inside.argmax()]) if inside.any() else None

    def window(self, kind: str, scale: str, minimum: float, maximum: float) -> tuple[int, int]:
        """The first and the last code. A window's ends are edges of bins."""
        codes, low, high = self._bins(kind, scale).T
        return int(codes[np.abs(low - minimum).argmin()]), int(codes[np.abs(high - maximum).argmin()])


def _standard_bins(kind: str, scale: str) -> np.ndarray:
    """A muon's eta code is the centre of its bin. Every other code is the lower edge."""
    known = scale_of(COLLECTION_OF[kind], SCALED_FIELDS[scale])
    step, offset = known.steps[0], known.offsets[0]
    codes = np.arange(round(math.tau / step)) if scale == "PHI" else np.arange(known.low[0], known.high[0] + 1)
    low = offset + step * (codes - (0.5 if (kind, scale) == ("MU", "ETA") else 0))
    return np.column_stack([codes, low, low + step])
