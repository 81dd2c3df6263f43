"""Compares a menu's emulated seeds with the bits that files have stored for them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.cluster import cluster
from qtrigger.core.errors import InputError
from qtrigger.core.results import Result
from qtrigger.events.columns import listed
from qtrigger.events.samples import Events, Measured
from qtrigger.menus.report import reason_table
from qtrigger.menus.samples import opened_for
from qtrigger.menus.seeds import open_menu
from qtrigger.menus.supplies import MenuChunk, Supplier, without_rows
from qtrigger.report.parts import Report, Table


class ComparedSeed(Result):
    """Of the `events` that it was compared on, those that fire it and those on which the two disagree."""

    bit: int | None
    events: int
    stored: int
    emulated: int
    differing: int


class MenuCheck(Report):
    """`other_menu` has the files whose numbered bits seem to be those of another menu."""

    stem = "check"

    events: int
    agreeing: int
    differing: int
    seeds: dict[str, ComparedSeed]
    not_compared: dict[str, str]
    other_menu: list[str]

    def lead(self) -> str:
        silent = sum(not (seed.stored or seed.emulated) for seed in self.seeds.values())
        text = (
            f"{self.agreeing} of {len(self.seeds)} seeds equal their stored bits on all of {self.events:,} events"
            f"{f', {silent} of them by never firing' if silent else ''}; {len(self.not_compared)} were not compared."
        )
        return text + (f" {listed(self.other_menu, 3)} seems to be of another menu." if self.other_menu else "")

    def tables(self) -> list[Table]:
        rows = [
            [name, "" if seed.bit is None else str(seed.bit)]
            + [f"{count:,}" for count in (seed.stored, seed.emulated, seed.differing)]
            for name, seed in self.seeds.items()
            if seed.differing
        ]
        differing = [Table("Seeds that differ", ["Seed", "Bit", "Stored", "Emulated", "Differing"], rows)]
        return [*reason_table("Not compared", self.not_compared), *(differing if rows else [])]


def check_menu(
    menu: str | Path,
    events: Events,
    *,
    triggers: Mapping[str, str | Path] | None = None,
    unit: str | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """How often each seed fires as stored and as emulated, and how often the two differ. No prescale applies."""
    opened, sample = opened_for(open_menu(menu, triggers), events, unit)
    opened = replace(opened, turn_ons={})
    opened.require_thresholds(opened.seeds)
    not_compared: dict[str, str] = {}
    sources, other_menu = [], []
    for source in sample.sources:
        supplier, reasons, stored = Supplier(opened, source), {}, {}
        for seed in opened.seeds:
            obstacle, column = supplier.obstacle(seed), supplier.stored_column(seed)
            if column and not obstacle:
                stored[seed.name] = column
            else:
                reasons[seed.name] = obstacle or "the file does not store its bit"
        not_compared |= reasons
        if any(name.casefold() != column.casefold() for name, column in stored.items()) and supplier.is_of_other_menu:
            other_menu.append(source.name)
        sources.append(without_rows(supplier.attached(reasons, stored)))

    def work(measured: Measured) -> np.ndarray:
        chunk, counts = MenuChunk(opened, measured.extras), np.zeros((len(opened.seeds), 4), np.int64)
        for seed, row in zip(opened.seeds, counts, strict=True):
            if seed.name in chunk.supply.stored:
                bits, fired = chunk.stored(seed), chunk.fires(seed)
                row[:] = [chunk.count, *(int(np.count_nonzero(each)) for each in (bits, fired, bits != fired))]
        return counts

    with cluster(scheduler):
        counts = np.array(sum(replace(sample, sources=tuple(sources)).map_measured(None, work, "checking the menu")))
    seeds = {
        seed.name: ComparedSeed(bit=seed.bit, events=count, stored=bits, emulated=fired, differing=differing)
        for seed, (count, bits, fired, differing) in zip(opened.seeds, counts.tolist(), strict=True)
        if count
    }
    if not seeds:
        name, reason = next(iter(not_compared.items()))
        raise InputError(f"{sample.name}: none of the seeds can be compared with a stored bit. For {name}, {reason}.")
    differing = sum(bool(seed.differing) for seed in seeds.values())
    return MenuCheck(
        events=sample.count,
        agreeing=len(seeds) - differing,
        differing=differing,
        seeds=seeds,
        not_compared={name: reason for name, reason in not_compared.items() if name not in seeds},
        other_menu=other_menu,
    ).as_json()
