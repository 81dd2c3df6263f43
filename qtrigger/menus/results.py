"""What running a menu finds. docs/menus.md describes the JSON that these make."""

from collections.abc import Collection, Iterator

from pydantic import Field

from qtrigger.calibration.efficiencies import Passing
from qtrigger.calibration.rates import rate_text
from qtrigger.core.results import OMITTED, Result
from qtrigger.events.columns import listed
from qtrigger.report.parts import caveats


class Efficiency(Result):
    """`error` is one standard deviation, and `interval` is at 95%. A whole menu's signal also has its `events`."""

    passed: int
    efficiency: float
    error: float
    interval: tuple[float, float]
    events: int | None = OMITTED


class MeasuredRate(Efficiency):
    rate_hz: float
    error_hz: float
    interval_hz: tuple[float, float]

    def __str__(self) -> str:
        if not self.passed:
            return f"< {rate_text(self.interval_hz[1])}"
        return f"{rate_text(self.rate_hz)} ± {rate_text(float(format(self.error_hz, '.2g')))}"


class SeedOnSignal(Result):
    """`gain` is what the seed adds to the rest of the menu."""

    total: Efficiency
    gain: Efficiency


class SeedRates(Result):
    threshold: int | float | None
    prescale: float
    unprescaled: MeasuredRate
    total: MeasuredRate
    pure: MeasuredRate
    proportional: MeasuredRate
    signals: dict[str, SeedOnSignal]

    @property
    def rates(self) -> dict[str, MeasuredRate]:
        return {"total": self.total, "pure": self.pure, "proportional": self.proportional}


class TurnOn(Result):
    """Each seed's efficiency in bins of one quantity, before prescales."""

    bins: list[list[int | float]]
    seeds: dict[str, list[Passing]]


class TurnOns(Result):
    """By quantity."""

    background: dict[str, TurnOn]
    signals: dict[str, dict[str, TurnOn]]

    def by_sample(self) -> list[tuple[str, dict[str, TurnOn]]]:
        return [("background", self.background), *self.signals.items()]


class SeedNotes(Result):
    """The seeds that are not simply emulated, each with the reason.

    The `stored` ones were read from the background. Those `left_out` are in no figure, and those
    `left_out_of_signals` never fire on that signal. The `soft` ones would see objects that the files lack.
    By trigger, `saturated_values` counts the background's inputs that lay past their range, and `training_files` names
    the files that hold some of its training events.
    """

    stored: dict[str, str]
    left_out: dict[str, str]
    left_out_of_signals: dict[str, list[str]]
    soft: dict[str, str]
    saturated_values: dict[str, int] = Field(default={})
    training_files: dict[str, list[str]] = Field(default={})

    def warnings(self, turned_on: Collection[str]) -> Iterator[str]:
        if self.stored:
            yield f"{len(self.stored)} seeds are not emulated, and use their stored bits: {listed(self.stored, 5)}."
        if self.left_out:
            on = [name for name in self.left_out if name in turned_on]
            yield (
                f"warning: {len(self.left_out)} seeds can be neither emulated nor read, and are left out. "
                + (
                    f"{len(on)} of them are on, so the total is too low: {listed(on)}."
                    if on
                    else f"All are off: {listed(self.left_out, 5)}."
                )
            )
        for signal, names in self.left_out_of_signals.items():
            yield f"warning: {signal} cannot give {listed(names, 5)}, which never fire on it."
        if self.soft:
            yield (
                "warning: the events are central NanoAOD's, which lacks the softer Level-1 objects. In hardware, "
                f"these seeds will have other rates: {listed(self.soft)}."
            )


class MenuRates(Result):
    input_rate_hz: float
    weights: str | None
    synthetic: bool
    offline_objects: bool
    events: int
    notes: SeedNotes
    total: MeasuredRate
    signals: dict[str, Efficiency]
    seeds: dict[str, SeedRates]
    overlaps_hz: list[list[float]]
    turn_on: TurnOns

    @property
    def label(self) -> str:
        return caveats(self.synthetic, self.offline_objects, self.weights)

    @property
    def total_title(self) -> str:
        count = len(self.notes.left_out)
        return f"Menu without {count} left-out seed{'s' if count > 1 else ''}" if count else "Whole menu"


class Limit(Result):
    """On the `total` or `pure` rate of a seed, or of the whole menu if that is None, and the rate that tuning gave."""

    seed: str | None
    kind: str
    limit_hz: float
    tuning_hz: float


class CheckedLimit(Limit):
    held_out: MeasuredRate
    verdict: str

    @staticmethod
    def of(limit: Limit, rates: MenuRates) -> "CheckedLimit":
        found = rates.total if limit.seed is None else rates.seeds[limit.seed].rates[limit.kind]
        over = "within its interval" if found.interval_hz[0] <= limit.limit_hz else "EXCEEDED"
        return CheckedLimit(**vars(limit), held_out=found, verdict="met" if found.rate_hz <= limit.limit_hz else over)

    def row(self) -> list[str]:
        rates = rate_text(self.limit_hz), rate_text(self.tuning_hz), str(self.held_out)
        return [self.seed or "Whole menu", self.kind, *rates, self.verdict]
