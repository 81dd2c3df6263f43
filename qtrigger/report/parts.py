"""What a report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from qtrigger.calibration.efficiencies import Passing
from qtrigger.core.results import Result


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


@dataclass(frozen=True)
class Plot:
    title: str
    png: bytes
    note: str = ""


Sections = dict[str, Sequence[Table | Plot]]


class Report(Result):
    """A command's whole result. It is written as `stem`.json, `stem`.html and a `stem`-NAME.png for each plot."""

    stem: ClassVar[str]
    plot_names: ClassVar[tuple[str, ...]] = ()

    def title(self) -> str:
        return f"qtrigger study: {self.stem}"

    def lead(self) -> str:
        """The sentence under the page's title."""
        raise NotImplementedError

    def tables(self) -> list[Table]:
        """What the terminal shows."""
        raise NotImplementedError

    def plots(self) -> dict[str, Plot]:
        """Those of `plot_names` that this result has."""
        return {}

    def sections(self, plots: dict[str, Plot]) -> Sections:
        """What the page shows, under each heading."""
        return {"Figures": self.tables(), "Plots": list(plots.values())}


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def with_interval(passing: Passing) -> str:
    return f"{passing.efficiency:.2e} [{passing.interval[0]:.2e}, {passing.interval[1]:.2e}]"


def caveats(synthetic: bool, offline_objects: bool = False, weights: str | None = None) -> str:
    """What the reader of a figure must know about the events behind it, to follow a title."""
    marks = {"synthetic events": synthetic, "offline objects": offline_objects, f"weighted by {weights}": weights}
    return f" ({', '.join(mark for mark, holds in marks.items() if holds)})" if any(marks.values()) else ""
