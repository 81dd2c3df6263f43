"""The plots of a menu: its rates, its overlaps and its turn-on curves."""

import numpy as np

from qtrigger.menus.report import KINDS, turn_on_samples
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot
from qtrigger.report.study_files import Report, caveats, draw_points

_SHOWN_SEEDS, _SHOWN_CURVES, _SHOWN_SAMPLES = 30, 10, 5
_LEAST_EVENTS = 10


def menu_plots(results: Report) -> dict[str, Plot]:
    rates = np.diag(results["overlaps_hz"])
    shown = [at for at in np.argsort(-rates, kind="stable")[:_SHOWN_SEEDS] if rates[at] > 0]
    plots = {"rates": _rates(results, shown), "overlaps": _overlaps(results, shown)} if shown else {}
    return plots | ({"turn-on": _turn_ons(results)} if results["turn_on"]["background"] else {})


def _labels(results: Report, shown: list[int]) -> list[str]:
    return [plain(list(results["seeds"])[at][:40]) for at in shown]


def _rates(results: Report, shown: list[int]) -> Plot:
    figure, (panel,) = panels(1)
    figure.set_size_inches(9, 2 + 0.35 * len(shown))
    seeds = list(results["seeds"].values())
    for number, kind in enumerate(KINDS):
        values, errors = ([seeds[at][kind][part] for at in shown] for part in ("rate_hz", "error_hz"))
        panel.barh(np.arange(len(shown)) + (number - 1) * 0.27, values, 0.27, xerr=errors, label=kind, ecolor="0.3")
    panel.set(xscale="log", xlabel="rate (Hz)")
    panel.set_yticks(range(len(shown)), _labels(results, shown))
    panel.invert_yaxis()
    return finished(figure, f"The highest rates{caveats(results)}")


def _overlaps(results: Report, shown: list[int]) -> Plot:
    figure, (panel,) = panels(1)
    figure.set_size_inches(5.5 + 0.22 * len(shown), 4.2 + 0.22 * len(shown))
    shared = np.array(results["overlaps_hz"])[np.ix_(shown, shown)]
    image = panel.imshow(shared / np.diag(shared)[:, None], vmin=0, vmax=1, cmap="Blues")
    panel.set_xticks(range(len(shown)), _labels(results, shown), rotation=60, ha="right", rotation_mode="anchor")
    panel.set_yticks(range(len(shown)), _labels(results, shown))
    panel.grid(False)
    figure.colorbar(image, label="share of the row's rate that the column keeps too")
    return finished(figure, f"Overlaps{caveats(results)}")


def _turn_ons(results: Report) -> Plot:
    samples = turn_on_samples(results)[:_SHOWN_SAMPLES]
    curves = [(sample, *each) for sample, found in samples for each in found.items()]
    figure, axes = panels(len(curves), columns=min(len(samples[0][1]), 3))
    for panel, (sample, quantity, curve) in zip(axes, curves, strict=True):
        events = [point["events"] for point in next(iter(curve["seeds"].values()))]
        shown = [at for at, count in enumerate(events) if count >= min(_LEAST_EVENTS, max(events))]
        centres = [sum(curve["bins"][at]) / 2 for at in shown]
        for name, points in list(curve["seeds"].items())[:_SHOWN_CURVES]:
            draw_points(
                panel,
                centres,
                [points[at] for at in shown],
                1.0,
                fmt="o-",
                markersize=2.5,
                linewidth=1,
                elinewidth=0.4,
                label=plain(name[:40]),
            )
        panel.set(title=plain(sample), xlabel=plain(quantity), ylabel="efficiency", ylim=(-0.03, 1.03))
    note = f"Of the first {_SHOWN_CURVES} seeds at most, before prescales, with 95% intervals."
    note += f" Bins of under {_LEAST_EVENTS} events are only in the CSV and the JSON."
    return finished(figure, f"Turn-on curves{caveats(results)}", note)
