"""The plots of a menu: its rates, its overlaps and its turn-on curves."""

import numpy as np

from qtrigger.menus.results import MenuRates
from qtrigger.report.drawing import draw_efficiencies, finished, panels, plain
from qtrigger.report.parts import Plot

_SHOWN_SEEDS, _SHOWN_CURVES, _SHOWN_SAMPLES = 30, 10, 5
_LEAST_EVENTS = 10
_CURVE_STYLE = {"fmt": "o-", "markersize": 2.5, "linewidth": 1, "elinewidth": 0.4}


def menu_plots(results: MenuRates) -> dict[str, Plot]:
    rates = np.diag(results.overlaps_hz)
    shown = [at for at in np.argsort(-rates, kind="stable")[:_SHOWN_SEEDS] if rates[at] > 0]
    plots = {"rates": _rates(results, shown), "overlaps": _overlaps(results, shown)} if shown else {}
    return plots | ({"turn-on": _turn_ons(results)} if results.turn_on.background else {})


def _labels(results: MenuRates, shown: list[int]) -> list[str]:
    return [plain(list(results.seeds)[at][:40]) for at in shown]


def _rates(results: MenuRates, shown: list[int]) -> Plot:
    figure, (panel,) = panels(1)
    figure.set_size_inches(9, 2 + 0.35 * len(shown))
    seeds = list(results.seeds.values())
    for number, kind in enumerate(seeds[0].rates):
        values, errors = np.transpose([(seeds[at].rates[kind].rate_hz, seeds[at].rates[kind].error_hz) for at in shown])
        panel.barh(np.arange(len(shown)) + (number - 1) * 0.27, values, 0.27, xerr=errors, label=kind, ecolor="0.3")
    panel.set(xscale="log", xlabel="rate (Hz)")
    panel.set_yticks(range(len(shown)), _labels(results, shown))
    panel.invert_yaxis()
    return finished(figure, f"The highest rates{results.label}")


def _overlaps(results: MenuRates, shown: list[int]) -> Plot:
    figure, (panel,) = panels(1)
    figure.set_size_inches(5.5 + 0.22 * len(shown), 4.2 + 0.22 * len(shown))
    shared = np.array(results.overlaps_hz)[np.ix_(shown, shown)]
    image = panel.imshow(shared / np.diag(shared)[:, None], vmin=0, vmax=1, cmap="Blues")
    panel.set_xticks(range(len(shown)), _labels(results, shown), rotation=60, ha="right", rotation_mode="anchor")
    panel.set_yticks(range(len(shown)), _labels(results, shown))
    panel.grid(False)
    figure.colorbar(image, label="share of the row's rate that the column keeps too")
    return finished(figure, f"Overlaps{results.label}")


def _turn_ons(results: MenuRates) -> Plot:
    samples = results.turn_on.by_sample()[:_SHOWN_SAMPLES]
    curves = [(sample, *each) for sample, found in samples for each in found.items()]
    figure, axes = panels(len(curves), columns=min(len(samples[0][1]), 3))
    for panel, (sample, quantity, curve) in zip(axes, curves, strict=True):
        events = [point.events for point in next(iter(curve.seeds.values()))]
        shown = [at for at, count in enumerate(events) if count >= min(_LEAST_EVENTS, max(events))]
        centres = [sum(curve.bins[at]) / 2 for at in shown]
        for name, points in list(curve.seeds.items())[:_SHOWN_CURVES]:
            draw_efficiencies(panel, centres, [points[at] for at in shown], 1.0, label=plain(name[:40]), **_CURVE_STYLE)
        panel.set(title=plain(sample), xlabel=plain(quantity), ylabel="efficiency", ylim=(-0.03, 1.03))
    note = f"Of the first {_SHOWN_CURVES} seeds at most, before prescales, with 95% intervals."
    note += f" Bins of under {_LEAST_EVENTS} events are only in the CSV and the JSON."
    return finished(figure, f"Turn-on curves{results.label}", note)
