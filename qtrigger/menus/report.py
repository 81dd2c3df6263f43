"""A menu's figures as tables, CSV files and a page."""

from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.rates import rate_text
from qtrigger.menus.plots import menu_plots
from qtrigger.menus.prescales import write_csv
from qtrigger.menus.results import CheckedLimit, MenuRates
from qtrigger.report.parts import Plot, Report, Sections, Table, caveats, percent
from qtrigger.report.writer import write_report

CSV_FILES = ("menu.csv", "menu-overlaps.csv", "menu-turn-on.csv")
_LISTED_OVERLAPS = 10


class MenuReport(MenuRates, Report):
    stem = "menu"
    plot_names = "rates", "overlaps", "turn-on"

    def lead(self) -> str:
        without = f" It lacks the {len(self.notes.left_out)} seeds that are left out." if self.notes.left_out else ""
        return f"{len(self.seeds)} seeds, with a total rate of {self.total}{self.label}.{without}"

    def tables(self) -> list[Table]:
        return [*self._note_tables(), self._rate_table("events"), *self._signal_tables()]

    def plots(self) -> dict[str, Plot]:
        return menu_plots(self)

    def sections(self, plots: dict[str, Plot]) -> Sections:
        return super().sections(plots) | {"Figures": [*self.tables(), self._overlap_table()]}

    def _note_tables(self) -> list[Table]:
        notes = self.notes
        unfired = [[signal, ", ".join(names)] for signal, names in notes.left_out_of_signals.items()]
        trained = [[key, ", ".join(files)] for key, files in notes.training_files.items()]
        saturated = [[key, f"{values:,}"] for key, values in notes.saturated_values.items()]
        others = [
            Table("Seeds that a signal cannot give, and never fires", ["Signal", "Seeds"], unfired),
            Table(
                "Triggers that were trained on these events, so their figures may be too good",
                ["Trigger", "In"],
                trained,
            ),
            Table("Input values that saturated", ["Trigger", "Values"], saturated),
        ]
        return [
            *reason_table("Seeds that use their stored bits", notes.stored),
            *reason_table("Seeds that are left out of every figure", notes.left_out),
            *reason_table("Seeds whose rates will differ in hardware", notes.soft),
            *(table for table in others if table.rows),
        ]

    def _rate_table(self, events: str) -> Table:
        rows = [
            [name, _threshold_text(seed.threshold), f"{seed.prescale:g}", f"{seed.total.passed:,}"]
            + [str(rate) if seed.prescale else "off" for rate in seed.rates.values()]
            for name, seed in self.seeds.items()
        ]
        rows.append([self.total_title, "", "", f"{self.total.passed:,}", str(self.total), "", ""])
        title = f"Rates on {self.events:,} {events} at {rate_text(self.input_rate_hz)}{self.label}"
        note = "Errors are one standard deviation. Where no event counts, the 95% interval's upper end is shown."
        return Table(title, ["Seed", "Threshold", "Prescale", "Fired", "Total", "Pure", "Proportional"], rows, note)

    def _signal_tables(self, closing: str = "") -> list[Table]:
        rows = [
            [
                name,
                *(f"{percent(on.total.efficiency)} (+{percent(on.gain.efficiency)})" for on in seed.signals.values()),
            ]
            for name, seed in self.seeds.items()
        ]
        rows.append([self.total_title, *(percent(signal.efficiency) for signal in self.signals.values())])
        title = f"Signal efficiency{caveats(self.synthetic, self.offline_objects)}"
        note = f"In brackets is what the seed gains over the rest of the menu.{closing}"
        return [Table(title, ["Seed", *self.signals], rows, note)] if self.signals else []

    def _overlap_table(self) -> Table:
        names, shared = list(self.seeds), np.array(self.overlaps_hz)
        largest = np.argsort(-np.triu(shared, 1), axis=None, kind="stable")[:_LISTED_OVERLAPS]
        rows = [
            [names[a], names[b], rate_text(shared[a, b]), *(percent(shared[a, b] / shared[at, at]) for at in (a, b))]
            for a, b in zip(*np.unravel_index(largest, shared.shape), strict=True)
            if a < b and min(shared[a, b], shared[a, a], shared[b, b]) > 0
        ]
        header = ["Seed", "With", "Shared rate", "Of the first", "Of the second"]
        return Table(f"Largest overlaps{self.label}", header, rows)


class TunedMenuReport(MenuReport):
    """Its rates are on the held-out events. `firmware` is the contents of thresholds.json."""

    tuning_events: int
    signal_efficiency: float
    tuning_signal_efficiency: float
    limits: list[CheckedLimit]
    firmware: dict[str, Any]

    def tables(self) -> list[Table]:
        means = map(percent, (self.signal_efficiency, self.tuning_signal_efficiency))
        signals = self._signal_tables(" The weighted mean is {}, and {} on the tuning events.".format(*means))
        rows = [each.row() for each in self.limits]
        header = ["Seed", "Rate", "Limit", f"On {self.tuning_events:,} tuning events", "Held out", "Verdict"]
        return [
            *self._note_tables(),
            self._rate_table("held-out events"),
            *signals,
            Table(f"Limits{self.label}", header, rows),
        ]


def reason_table(title: str, reasons: dict[str, str]) -> list[Table]:
    """A row for each reason with its seeds, or no table if there are none."""
    grouped: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        grouped.setdefault(reason, []).append(name)
    rows = [[", ".join(names), reason] for reason, names in grouped.items()]
    return [Table(f"{title} ({len(reasons)})", ["Seeds", "Because"], rows)] if rows else []


def _threshold_text(threshold: float | None) -> str:
    return "" if threshold is None else f"{threshold:.12g}"


def write_menu_report(folder: Path | None, report: MenuReport) -> dict[str, Any]:
    if folder:
        for file, rows in zip(CSV_FILES, (_rate_rows, _overlap_rows, _turn_on_rows), strict=True):
            write_csv(folder / file, rows(report))
    return write_report(folder, report)


def _rate_rows(menu: MenuRates) -> list[list[Any]]:
    header = ["seed", "threshold", "prescale", "fired"]
    header += [f"{kind}_{part}" for kind in ("total", "pure", "proportional") for part in ("hz", "error_hz")]
    header += [f"{signal}_{part}" for signal in menu.signals for part in ("efficiency", "gain")]
    rows = [
        [name, seed.threshold, seed.prescale, seed.total.passed]
        + [part for rate in seed.rates.values() for part in (rate.rate_hz, rate.error_hz)]
        + [part.efficiency for signal in seed.signals.values() for part in (signal.total, signal.gain)]
        for name, seed in menu.seeds.items()
    ]
    rows.append([menu.total_title, None, None, menu.total.passed, menu.total.rate_hz, menu.total.error_hz, *[None] * 4])
    rows[-1] += [part for signal in menu.signals.values() for part in (signal.efficiency, None)]
    return [[*header, "events"], *([*row, menu.label.strip(" ()")] for row in rows)]


def _overlap_rows(menu: MenuRates) -> list[list[Any]]:
    rows = zip(menu.seeds, menu.overlaps_hz, strict=True)
    return [[f"shared_hz{menu.label}", *menu.seeds], *([name, *row] for name, row in rows)]


def _turn_on_rows(menu: MenuRates) -> list[list[Any]]:
    return [["sample", "quantity", "seed", "from", "to", "events", "passed", "efficiency", "low", "high"]] + [
        [sample, quantity, name, *edges, point.events, point.passed, point.efficiency, *point.interval]
        for sample, curves in menu.turn_on.by_sample()
        for quantity, curve in curves.items()
        for name, points in curve.seeds.items()
        for edges, point in zip(curve.bins, points, strict=True)
    ]
