"""What every study leaves: its figures as JSON, its plots as PNG, and a page with both."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.efficiencies import Passing
from qtrigger.report import drawing, parts
from qtrigger.report.parts import Plot, Table
from qtrigger.report.writer import _page as render_page

Report = dict[str, Any]
STYLES = {name: {"linestyle": style} for name, style in drawing.LINE_STYLES.items()}


def caveats(results: Report) -> str:
    return parts.caveats(results["synthetic"], results["offline_objects"], results.get("weights"))


def draw_points(panel: Any, places: Any, points: list[Report], scale: float, **style: Any) -> None:
    drawing.draw_efficiencies(panel, places, [Passing(**each) for each in points], scale, **style)


def study_files(study: str, plots: Sequence[str]) -> list[str]:
    return [f"{study}.json", f"{study}.html", *(f"{study}-{plot}.png" for plot in plots)]


def write_study(
    folder: Path, study: str, lead: str, results: dict[str, Any], tables: list[Table], plots: dict[str, Plot]
) -> None:
    (folder / f"{study}.json").write_text(json.dumps(results, allow_nan=False))
    (folder / f"{study}.html").write_bytes(
        render_page(f"qtrigger study: {study}", lead, {"Figures": tables, "Plots": list(plots.values())})
    )
    for name, plot in plots.items():
        (folder / f"{study}-{name}.png").write_bytes(plot.png)


def spread(values: Any) -> dict[str, Any]:
    """The mean and the standard deviation over the last axis."""
    values = np.asarray(values, np.float64)
    return {"mean": values.mean(axis=-1).tolist(), "deviation": values.std(axis=-1, ddof=values.shape[-1] > 1).tolist()}


def draw_band(
    panel: Any, points: Sequence[float], values: dict[str, Any], colour: str, label: str, **style: Any
) -> None:
    mean, deviation = np.array(values["mean"]), np.array(values["deviation"])
    panel.plot(points, mean, color=colour, label=label, **style)
    panel.fill_between(points, mean - deviation, mean + deviation, color=colour, alpha=0.18, linewidth=0)
