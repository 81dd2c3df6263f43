"""A menu's figures as tables, CSV files and a page."""

from pathlib import Path

import numpy as np

from qtrigger.calibration.rates import rate_text
from qtrigger.menus.prescales import write_csv
from qtrigger.report.parts import Table, percent
from qtrigger.report.study_files import Report, caveats

RATE_FILES = (
    *(f"menu.{kind}" for kind in ("json", "html", "csv")),
    *(f"menu-{table}.csv" for table in ("overlaps", "turn-on")),
    *(f"menu-{plot}.png" for plot in ("rates", "overlaps", "turn-on")),
)
KINDS = ("total", "pure", "proportional")
_LISTED_OVERLAPS = 10


def _rate(figure: Report) -> str:
    if not figure["passed"]:
        return f"< {rate_text(figure['interval_hz'][1])}"
    error = float(format(figure["error_hz"], ".2g"))
    return f"{rate_text(figure['rate_hz'])} ± {rate_text(error)}"


def menu_tables(results: Report) -> list[Table]:
    seeds, tuned = results["seeds"], "limits" in results
    rows = [
        [
            name,
            "" if seed["threshold"] is None else f"{seed['threshold']:.12g}",
            f"{seed['prescale']:g}",
            f"{seed['total']['passed']:,}",
        ]
        + [_rate(seed[kind]) if seed["prescale"] else "off" for kind in KINDS]
        for name, seed in seeds.items()
    ]
    rows.append(["Whole menu", "", "", f"{results['total']['passed']:,}", _rate(results["total"]), "", ""])
    tables = [
        Table(
            f"Rates on {results['events']:,} {'held-out ' * tuned}events "
            f"at {rate_text(results['input_rate_hz'])}{caveats(results)}",
            ["Seed", "Threshold", "Prescale", "Fired", "Total", "Pure", "Proportional"],
            rows,
            "Errors are one standard deviation. Where no event counts, the 95% interval's upper end is shown.",
        )
    ]
    if results["signals"]:
        rows = [
            [
                name,
                *(
                    f"{percent(each['total']['efficiency'])} (+{percent(each['gain']['efficiency'])})"
                    for each in seed["signals"].values()
                ),
            ]
            for name, seed in seeds.items()
        ]
        rows.append(["Whole menu", *(percent(each["efficiency"]) for each in results["signals"].values())])
        note = "In brackets is what the seed gains over the rest of the menu."
        if tuned:
            means = (percent(results[key]) for key in ("signal_efficiency", "tuning_signal_efficiency"))
            note += " The weighted mean is {}, and {} on the tuning events.".format(*means)
        tables.append(
            Table(f"Signal efficiency{caveats(results | {'weights': None})}", ["Seed", *results["signals"]], rows, note)
        )
    if tuned:
        rows = [
            [
                each["seed"] or "Whole menu",
                each["kind"],
                rate_text(each["limit_hz"]),
                rate_text(each["tuning_hz"]),
                _rate(each["held_out"]),
                each["verdict"],
            ]
            for each in results["limits"]
        ]
        header = ["Seed", "Rate", "Limit", f"On {results['tuning_events']:,} tuning events", "Held out", "Verdict"]
        tables.append(Table(f"Limits{caveats(results)}", header, rows))
    return tables


def overlap_table(results: Report) -> Table:
    names, shared = list(results["seeds"]), np.array(results["overlaps_hz"])
    largest = np.unravel_index(
        np.argsort(-np.triu(shared, 1), axis=None, kind="stable")[:_LISTED_OVERLAPS], shared.shape
    )
    rows = [
        [names[a], names[b], rate_text(shared[a, b]), *(percent(shared[a, b] / shared[at, at]) for at in (a, b))]
        for a, b in zip(*largest, strict=True)
        if a < b and min(shared[a, b], shared[a, a], shared[b, b]) > 0
    ]
    return Table(
        f"Largest overlaps{caveats(results)}", ["Seed", "With", "Shared rate", "Of the first", "Of the second"], rows
    )


def write_rates(folder: Path, results: Report) -> None:
    from qtrigger.menus.plots import menu_plots
    from qtrigger.report.study_files import write_study

    seeds, label = results["seeds"], caveats(results).strip(" ()")
    header = [
        "seed",
        "threshold",
        "prescale",
        "fired",
        *(f"{kind}_{part}" for kind in KINDS for part in ("hz", "error_hz")),
    ]
    header += [f"{signal}_{part}" for signal in results["signals"] for part in ("efficiency", "gain")]
    rows = [
        [name, seed["threshold"], seed["prescale"], seed["total"]["passed"]]
        + [seed[kind][part] for kind in KINDS for part in ("rate_hz", "error_hz")]
        + [each[part]["efficiency"] for each in seed["signals"].values() for part in ("total", "gain")]
        for name, seed in seeds.items()
    ]
    total = results["total"]
    rows.append(["Whole menu", None, None, total["passed"], total["rate_hz"], total["error_hz"], *[None] * 4])
    rows[-1] += [part for each in results["signals"].values() for part in (each["efficiency"], None)]
    write_csv(folder / "menu.csv", [[*header, "events"], *([*row, label] for row in rows)])
    overlaps = ([name, *row] for name, row in zip(seeds, results["overlaps_hz"], strict=True))
    write_csv(folder / "menu-overlaps.csv", [[f"shared_hz{caveats(results)}", *seeds], *overlaps])
    points = (
        [sample, quantity, name, *edges, point["events"], point["passed"], point["efficiency"], *point["interval"]]
        for sample, curves in turn_on_samples(results)
        for quantity, curve in curves.items()
        for name, found in curve["seeds"].items()
        for edges, point in zip(curve["bins"], found, strict=True)
    )
    header = ["sample", "quantity", "seed", "from", "to", "events", "passed", "efficiency", "low", "high"]
    write_csv(folder / "menu-turn-on.csv", [header, *points])
    lead = f"{len(seeds)} seeds, with a total rate of {_rate(total)}{caveats(results)}."
    write_study(folder, "menu", lead, results, [*menu_tables(results), overlap_table(results)], menu_plots(results))


def turn_on_samples(results: Report) -> list[tuple[str, Report]]:
    return [("background", results["turn_on"]["background"]), *results["turn_on"]["signals"].items()]
