"""Hardware figures, each with where it comes from and what it describes, and the sizes of the parts."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from typing import Any, Literal

from qtrigger.toolchain.target import BUNCH_CROSSING_NS


@dataclass(frozen=True)
class Resources:
    """Block RAM is counted in 18 kb halves."""

    lut: int
    ff: int
    dsp: int
    bram: int

    @staticmethod
    def total(parts: Iterable["Resources"]) -> "Resources":
        return Resources(*map(sum, zip((0, 0, 0, 0), *map(astuple, parts), strict=True)))


@dataclass(frozen=True)
class Part:
    name: str
    resources: Resources
    dies: int


# From AMD's product tables, by the start of the part's name.
PARTS = {
    "xcvu9p": Part("VU9P", Resources(1_182_240, 2_364_480, 6_840, 4_320), 3),
    "xcvu13p": Part("VU13P", Resources(1_728_000, 3_456_000, 12_288, 5_376), 4),
    "xc7vx690t": Part("Virtex-7 690T", Resources(433_200, 866_400, 3_600, 2_940), 1),
}


def part_named(name: str) -> Part:
    """A part that we do not know is taken to be as large as the largest that we do."""
    return next((part for start, part in PARTS.items() if name.lower().startswith(start)), PARTS["xcvu13p"])


@dataclass(frozen=True)
class Hardware:
    """`source` gave the resources and the slowest stage, and `latency_source` the latency."""

    source: Literal["estimate", "yosys", "vitis", "vivado"]
    describes: Literal["rtl", "hls"]
    clock_ns: float
    latency_cycles: int
    initiation_interval: int
    lut: int
    ff: int
    dsp: int
    bram: int
    slowest_stage_ns: float | None = None
    latency_source: Literal["estimate", "simulation", "vitis"] = "estimate"
    # Yosys times a design only with the cell delays of the older 7 series, and without routing.
    series7_stage_ns: float | None = None
    layers: dict[str, Resources] = field(default_factory=dict)
    tool: str = ""

    @staticmethod
    def of(used: Resources, **figures: Any) -> "Hardware":
        return Hardware(**vars(used), **figures)

    @property
    def latency_ns(self) -> float:
        return self.latency_cycles * self.clock_ns

    @property
    def meets_clock(self) -> bool | None:
        """Unknown where the source gives no timing for this part."""
        return None if self.slowest_stage_ns is None else self.slowest_stage_ns <= self.clock_ns + 1e-6

    def shares(self) -> dict[str, dict[str, dict[str, float]]]:
        """For each known part, the share of each resource that is used of all of it and of one die."""
        return {
            part.name: {
                scope: {name: getattr(self, name) * divisor / size for name, size in vars(part.resources).items()}
                for scope, divisor in (("part", 1), ("die", part.dies))
            }
            for part in PARTS.values()
        }

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "latency_ns": self.latency_ns,
            "meets_clock": self.meets_clock,
            "latency_bunch_crossings": self.latency_ns / BUNCH_CROSSING_NS,
            "layers": {name: vars(used) for name, used in self.layers.items()},
            "shares": self.shares(),
        }
