"""What all plots share. Matplotlib is imported with the first figure, so that printing tables does not wait for it."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from qtrigger.calibration.efficiencies import Passing
from qtrigger.core.results import Result
from qtrigger.report.parts import Plot

LINE_STYLES = {"fixed": "-", "float": ":"}


class Band(Result):
    """The mean and the standard deviation of a figure, at each point of a curve."""

    mean: list[float]
    deviation: list[float]

    @staticmethod
    def of(repeats: Any) -> "Band":
        """From figures that are indexed (point, repeat)."""
        values = np.asarray(repeats, np.float64)
        return Band(mean=values.mean(axis=1).tolist(), deviation=values.std(axis=1, ddof=values.shape[1] > 1).tolist())

    def draw(self, panel: Any, points: Sequence[float], color: str, **style: Any) -> None:
        mean, deviation = np.array(self.mean), np.array(self.deviation)
        panel.plot(points, mean, color=color, **style)
        panel.fill_between(points, mean - deviation, mean + deviation, color=color, alpha=0.18, linewidth=0)


def panels(count: int, columns: int = 3, **shared: Any) -> tuple[Any, list[Any]]:
    """A figure and its axes."""
    from matplotlib.figure import Figure

    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(min(4.6 * columns, 12.5) + 0.5, 3.1 * rows + 0.5), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for each in axes:
        each.grid(alpha=0.25)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def finished(figure: Any, title: str, note: str = "") -> Plot:
    """The figure with its title and, if any curve has a label, one legend below the panels."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = min(len(entries), 6 if figure.get_figwidth() > 9 else 3)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    figure.suptitle(plain(title), fontsize=11)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return Plot(title, image.getvalue(), note)


def plain(text: str) -> str:
    """A user's text as a label: Matplotlib reads $ as mathematics, and hides a label that starts with _."""
    return (f" {text}" if text.startswith("_") else text).replace("$", r"\$")


def draw_efficiencies(panel: Any, places: Any, points: Sequence[Passing], scale: float, **style: Any) -> None:
    """Each with its interval as an error bar."""
    values = np.array([[point.efficiency, *point.interval] for point in points]).reshape(-1, 3).T * scale
    panel.errorbar(places, values[0], np.abs(values[1:] - values[0]), **{"fmt": "o", "markersize": 4} | style)
