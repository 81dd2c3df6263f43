"""What one file supplies to a menu: which seeds are emulated on it, which are read from it, and its events."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.events.collections import Collections, Contents
from qtrigger.events.columns import listed
from qtrigger.events.extras import with_columns
from qtrigger.events.hardware import has_scale
from qtrigger.events.layout import Floors, Layout
from qtrigger.events.samples import Sample
from qtrigger.events.schemes import nanoaod_floors
from qtrigger.events.sources import Source
from qtrigger.menus.evaluator import CutEvaluator
from qtrigger.menus.expressions import Expression, Vocabulary
from qtrigger.menus.floors import floors_text, soft_collections
from qtrigger.menus.quantities import Scope
from qtrigger.menus.seeds import Menu, Seed
from qtrigger.menus.terms import needed_fields, with_threshold

# The key of a chunk's `extras`. The space keeps it apart from the names of columns.
MENU_EVENTS = " menu"
BIT_COLUMN = "bit_{}"
# A file is of another menu if, on its first events, more than this share of the seeds that fire differ from their bits.
PROBED_EVENTS, OTHER_MENU_SHARE = 4096, 0.1
OTHER_MENU = "the file's bits are those of another menu"
_LOWEST = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Supply:
    """By seed: why it is not emulated, and the column of its stored bit. A seed with only a reason never fires."""

    contents: Contents | None
    layouts: dict[str, Layout] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    stored: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MenuEvents:
    count: int
    lists: Collections
    columns: dict[str, np.ndarray]
    supply: Supply

    def __getitem__(self, rows: np.ndarray | slice) -> "MenuEvents":
        if isinstance(rows, slice) and rows == slice(None):
            return self
        lists = {name: each[rows] for name, each in self.lists.items()}
        columns = {name: each[rows] for name, each in self.columns.items()}
        return MenuEvents(len(np.arange(self.count)[rows]), lists, columns, self.supply)


class MenuChunk:
    """A menu's seeds on one chunk of events, given that chunk's `extras`. `codes` and `saturated` are by trigger."""

    def __init__(self, menu: Menu, extras: Mapping[str, object]) -> None:
        events = extras[MENU_EVENTS]
        assert isinstance(events, MenuEvents)
        self.count, self.supply, self.columns = events.count, events.supply, events.columns
        contents, named = events.supply.contents, dict(events.columns)
        self.lists, self.codes, self.saturated = events.lists, {}, {}
        self._scores, digitised, on_grid = {}, {}, bool(contents and contents.on_grid)
        for key, layout in self.supply.layouts.items():
            assert contents
            trigger = menu.triggers[key]
            if (same := repr(trigger.inputs)) not in digitised:
                values = trigger.inputs.from_gev(contents.slotted(layout, events.lists))
                digitised[same] = trigger.inputs.digitise(values, on_grid=on_grid)
            self.codes[key], self.saturated[key] = digitised[same][0], int(digitised[same][1].sum())
            self._scores[key] = trigger.emulator.scores(self.codes[key], threads=1)
            named[key] = trigger.program.score_values(self._scores[key])
        hardware = {name for name in events.lists if contents and contents.is_hardware(name)}
        self._evaluator = CutEvaluator(Scope(self.count, events.lists, named, hardware, on_grid))

    def stored(self, seed: Seed) -> np.ndarray:
        column = self.columns[self.supply.stored[seed.name]]
        return column if column.dtype == bool else column > 0

    def fires(self, seed: Seed) -> np.ndarray:
        if seed.name in self.supply.reasons:
            return self.stored(seed) if seed.name in self.supply.stored else np.zeros(self.count, bool)
        if seed.trigger:
            return self.levels(seed) >= seed.threshold
        assert seed.cut
        return self._evaluator.of_events(with_threshold(seed.cut.term, seed.threshold))

    def levels(self, seed: Seed) -> np.ndarray:
        """The highest threshold at which each event fires it."""
        if not seed.trigger:
            assert seed.cut
            return self.values(seed.cut)
        scores = self._scores[seed.trigger]
        return np.where(self.values(seed.cut), scores, _LOWEST) if seed.cut else scores

    def values(self, expression: Expression) -> np.ndarray:
        return self._evaluator.of_events(expression.term)

    def missed(self, seeds: Sequence[Seed]) -> np.ndarray:
        """The probability that none of those seeds keeps each event."""
        left = np.ones(self.count)
        for seed in (seed for seed in seeds if seed.prescale):
            left[self.fires(seed)] *= 1 - seed.probability
        return left


@dataclass(frozen=True)
class Supplier:
    """Looks into one file for a menu."""

    menu: Menu
    source: Source

    def _column(self, name: str) -> str | None:
        return self.source.columns.find(name) if self.source.columns else None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        contents, columns = self.source.contents, self.source.columns

        @cache
        def is_list(name: str) -> bool:
            column = self._column(name)
            return bool(columns and column and columns.holds_lists(column))

        @cache
        def is_field(collection: str, name: str) -> bool:
            has = bool(contents and contents.has("muon" if collection == "lepton" else collection, name))
            return has and (has_scale(collection, name) or not self._column(name) or is_list(name))

        def is_scalar(name: str) -> bool:
            return bool(contents and contents.has(name, "value"))

        return Vocabulary(self.menu.triggers, lambda name: bool(self._column(name)), is_field, is_list, is_scalar)

    @cached_property
    def _has(self) -> dict[tuple[str, str], bool]:
        contents = self.source.contents
        needed = {each for expression in self.menu.expressions for each in needed_fields(expression.term)}
        return {each: bool(contents and contents.has(*each)) for each in needed}

    def lacking(self, expression: Expression) -> list[str]:
        """The collections and fields that it needs and the file does not have."""
        missing = sorted(each for each in needed_fields(expression.term) if not self._has[each])
        whole = {collection for collection, name in missing if name in ("pt", "value")}
        return sorted(whole) + [f"{collection}.{name}" for collection, name in missing if collection not in whole]

    def _layout(self, key: str) -> Layout:
        trigger, own = self.menu.triggers[key], self.source.layout
        layout = trigger.inputs.layout or (own if own and own.size == len(trigger.inputs.fields) else None)
        if not layout:
            raise InputError(
                f"{trigger.folder}: takes plain features, so nothing says which objects of {self.source.name} it "
                "reads, or in which units. Give its model a layout with `qtrigger compile --inputs`."
            )
        return layout

    @cached_property
    def floors(self) -> Floors:
        """Those of the file's objects, and of any columns or collections that cuts call by NanoAOD's own names."""
        named, columns = self.menu.floors_of_nanoaod_names, self.source.columns
        return (self.source.floors or {}) | (named if named and columns and nanoaod_floors(columns) else {})

    def soft(self, seed: Seed, threshold: float | None) -> str | None:
        """How the seed depends on objects that the file lacks, if it does."""
        if not (floors := self.floors):
            return None
        for key in seed.triggers:
            if not self.menu.triggers[key].inputs.applies(floors):
                return f"the trigger {self.menu.triggers[key].name} reads objects that are softer than the file's"
        found = soft_collections(with_threshold(seed.cut.term, threshold), floors) if seed.cut else []
        return f"it sees softer objects than the file's {floors_text(found, floors)}" if found else None

    def obstacle(self, seed: Seed) -> str | None:
        """Why the seed cannot be emulated as the hardware runs it."""
        if not (seed.cut or seed.trigger):
            return seed.settings.not_emulated or "it has no cut"
        lacking, contents = self.lacking(seed.cut) if seed.cut else [], self.source.contents
        lacking += [name for name in (seed.cut.columns if seed.cut else ()) if not self._column(name)]
        for key in seed.triggers:
            fields = contents.lacking(self._layout(key)) if contents else {"objects": []}
            lacking += [f"{name} ({', '.join(each)})" if each else name for name, each in fields.items()]
        if lacking:
            return f"the file has no {listed(lacking, 4)}"
        if self.source.offline and self._column(seed.name):
            return "the file's objects are offline ones"
        return self.soft(seed, math.inf if seed.threshold is None else seed.threshold)

    def stored_column(self, seed: Seed) -> str | None:
        """By its name, or else by its bit's number."""
        return self._column(seed.name) or (None if seed.bit is None else self._column(BIT_COLUMN.format(seed.bit)))

    @cached_property
    def is_of_other_menu(self) -> bool:
        """Seeds that are tuned may have changed since, so they are no evidence."""
        seeds = [seed for seed in self.menu.seeds if seed.cut and not seed.triggers and not seed.is_tuned]
        seeds = [seed for seed in seeds if seed.threshold is not None or not seed.has_threshold]
        stored = {
            seed.name: column for seed in seeds if (column := self.stored_column(seed)) and not self.obstacle(seed)
        }
        probe = replace(self.menu, seeds=tuple(seed for seed in seeds if seed.name in stored), turn_ons={})
        if not probe.seeds:
            return False
        source = Supplier(probe, self.source).attached({}, stored)
        chunk = MenuChunk(probe, source.extras(0, min(source.count, PROBED_EVENTS)))
        pairs = [(chunk.fires(seed), chunk.stored(seed)) for seed in probe.seeds]
        differing = sum(bool((emulated != bits).any()) for emulated, bits in pairs)
        return differing > OTHER_MENU_SHARE * sum(bool((emulated | bits).any()) for emulated, bits in pairs)

    def plan(self, tuning: bool = False) -> tuple[dict[str, str], dict[str, str]]:
        """The `reasons` and `stored` of a supply. Only a seed with a `bit` falls back, and not while it is tuned."""
        reasons, stored = {}, {}
        for seed in self.menu.seeds:
            may_fall_back = seed.is_imported and not (tuning and seed.is_tuned)
            if not (may_fall_back or not (seed.cut or seed.trigger)) or not (reason := self.obstacle(seed)):
                continue
            column = self.stored_column(seed)
            if column and not self._column(seed.name) and self.is_of_other_menu:
                if not seed.is_imported:
                    raise InputError(f"{self.source.name}: cannot give {seed.name}, as {OTHER_MENU}.")
                reason = f"{reason}; {OTHER_MENU}"
            elif column or not seed.is_imported:
                stored[seed.name] = column or seed.name
            else:
                reason = f"{reason}; the file does not store its bit"
            reasons[seed.name] = reason
        return reasons, stored

    def attached(self, reasons: dict[str, str], stored: dict[str, str]) -> Source:
        """The source, whose `extras` now have all that the menu reads. Whatever else it lacks is an error."""
        source, contents = self.source, self.source.contents
        emulated = [seed for seed in self.menu.seeds if seed.name not in reasons]
        users = {seed.name: seed.cut for seed in emulated if seed.cut} | self.menu.turn_ons
        wanted: dict[str, set[str]] = {}
        for user, expression in users.items():
            if lacking := self.lacking(expression):
                raise InputError(
                    f"{source.name}: has no {listed(lacking, 8)}, which {user} needs. It has "
                    f"{listed(contents.mapping) if contents else 'no objects'}; other columns go under `branches`."
                )
            for collection, name in needed_fields(expression.term):
                wanted.setdefault(collection, set()).add(name)
        keys = {key for seed in emulated for key in seed.triggers}
        keys |= {key for each in self.menu.turn_ons.values() for key in each.scores}
        layouts = {key: self._layout(key) for key in sorted(keys)}
        for layout in layouts.values():
            contents = contents or source.in_layout(layout).contents
            assert contents
            for collection, fields in contents.fields_for(layout).items():
                wanted.setdefault(collection, set()).update(fields)
        read = (
            contents.reader({name: sorted(each) for name, each in sorted(wanted.items())})
            if contents and wanted
            else None
        )
        names = sorted({*stored.values(), *(name for each in users.values() for name in each.columns)})
        columns = with_columns(Sample((replace(source, extras=lambda start, stop: {}),)), names).sources[0].extras
        supply = Supply(contents, layouts, reasons, stored)

        def extras(start: int, stop: int) -> dict[str, Any]:
            events = MenuEvents(stop - start, read(start, stop) if read else {}, columns(start, stop), supply)
            return source.extras(start, stop) | {MENU_EVENTS: events}

        return replace(source, extras=extras)


def without_rows(source: Source) -> Source:
    """A menu reads whole collections, so any rows of slots need not be read as well."""
    return replace(source, features=0, layout=None, read=lambda start, stop: np.empty((stop - start, 0)))
