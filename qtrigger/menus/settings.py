"""What a menu may say. docs/menus.md describes each key."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from ruamel.yaml import YAML

from qtrigger.calibration.decisions import MAX_SEEDS
from qtrigger.calibration.rates import parsed_rate_hz
from qtrigger.core.settings import OneOrMore, Positive, Settings, Weight
from qtrigger.events.reading import Branches

MAX_CUTS = 4096
MAX_PRESCALES = 12
MAX_BIT = 4095


def _rate(rate: Any) -> float:
    if (hz := parsed_rate_hz(rate)) is None:
        raise ValueError("should be a positive rate, such as 300Hz, 1.5kHz or 30.9MHz")
    return hz


def checked_prescale(prescale: float) -> float:
    if not (prescale == 0 or 1 <= prescale <= 1e15):
        raise ValueError("a prescale is 0, for off, or at least 1")
    return prescale


Rate = Annotated[float, BeforeValidator(_rate)]
Prescale = Annotated[float, AfterValidator(checked_prescale)]


class Tuning(Settings):
    """The thresholds to choose among: a list, or the multiples of `step` from `min` to `max`."""

    thresholds: list[float] = Field(default=[], max_length=MAX_CUTS)
    min: float | None = None
    max: float | None = None
    step: Positive | None = None
    prescales: list[Prescale] = Field(default=[], max_length=MAX_PRESCALES)

    @model_validator(mode="after")
    def _one_way(self) -> "Tuning":
        if self.thresholds and (self.min, self.max, self.step) != (None, None, None):
            raise ValueError("give a list of thresholds, or min, max and step, not both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self


class SeedSettings(Settings):
    """A `cut`, a `trigger`, both, or with neither the stored bit of the seed's name.

    With a `bit`, it is a seed of a real menu, whose stored bit stands in wherever it cannot be emulated.
    """

    bit: int | None = Field(default=None, ge=0, le=MAX_BIT)
    not_emulated: str | None = None
    cut: str | None = None
    trigger: str | None = None
    threshold: int | float | None = None
    threshold_value: float | None = None
    working_point: str | None = None
    program_hash: str | None = None
    prescale: Prescale | None = None
    rate: Rate | None = None
    pure_rate: Rate | None = None
    tune: Annotated[
        Tuning | None, BeforeValidator(lambda tune: {True: {}, False: None}[tune] if isinstance(tune, bool) else tune)
    ] = Tuning()

    @model_validator(mode="after")
    def _one_threshold(self) -> "SeedSettings":
        if sum(each is not None for each in (self.threshold, self.threshold_value, self.working_point)) > 1:
            raise ValueError("give one of threshold, threshold_value and working_point")
        if not self.trigger and (self.threshold_value is not None or self.working_point or self.program_hash):
            raise ValueError("threshold_value, working_point and program_hash go with a trigger")
        if self.not_emulated and (self.cut or self.trigger):
            raise ValueError("not_emulated is the reason why a seed has no cut and no trigger; remove it")
        if self.trigger and self.threshold is not None and self.threshold % 1:
            raise ValueError(
                "a trigger's threshold is the integer of its port; threshold_value is in the score's units"
            )
        return self


def _seed(given: Any) -> Any:
    if isinstance(given, int | float):
        raise ValueError("should be a cut or a mapping (`prescale: 0` turns a seed off, and `prescale: N` scales it)")
    return {"cut": given} if isinstance(given, str) else {} if given is None else given


class PrescaleTable(Settings):
    table: Path
    column: str | float | None = None


class MenuSettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal[1] = 1
    input_rate: Rate | None = None
    bunches: int | None = None
    budget: Rate | None = None
    branches: Branches | None = None
    triggers: dict[str, Path] = Field(default={})
    prescales: Annotated[
        PrescaleTable | None, BeforeValidator(lambda given: {"table": given} if isinstance(given, str) else given)
    ] = None
    stored: Annotated[list[str], OneOrMore] = Field(default=[])
    seeds: dict[
        str,
        Annotated[SeedSettings, BeforeValidator(_seed)],
    ] = Field(default={}, max_length=MAX_SEEDS)
    signal_weights: dict[str, Weight] = Field(default={})
    turn_on: Annotated[list[str], OneOrMore] = Field(default=[], max_length=8)
    turn_on_edges: list[float] = Field(default=[], max_length=200)

    @model_validator(mode="after")
    def _usable(self) -> "MenuSettings":
        if not self.seeds and not self.stored:
            raise ValueError("seeds: a menu needs some, or stored bits")
        if len(self.turn_on_edges) == 1 or self.turn_on_edges != sorted(set(self.turn_on_edges)):
            raise ValueError("turn_on_edges: needs two or more, in rising order")
        owners: dict[int, str] = {}
        for name, seed in self.seeds.items():
            if seed.bit is not None and owners.setdefault(seed.bit, name) != name:
                raise ValueError(f"seeds: {owners[seed.bit]} and {name} both have bit {seed.bit}")
        return self


def write_menu(path: Path, document: dict[str, Any], heading: str = "") -> None:
    """Each cut stays on one line."""
    yaml = YAML()
    yaml.width = 1 << 20
    with path.open("w", encoding="utf-8") as file:
        file.write(heading)
        yaml.dump(document, file)
