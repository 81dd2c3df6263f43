"""How a build's models were trained, and the designs that a budget search went through."""

from collections.abc import Mapping, Sequence

import numpy as np

from qtrigger.core.results import Result
from qtrigger.report.drawing import finished, panels
from qtrigger.report.parts import Plot

# The loss as training went on, of the "head" and of any "embedding".
Losses = dict[str, list[float]]


class SearchedModel(Result):
    latency_ns: float
    lut: int
    dsp: int
    loss: float


class SearchedDesign(Result):
    models: dict[str, SearchedModel]
    within_budget: bool


def loss_plot(models: Mapping[str, Losses], label: str) -> Plot:
    curves = {
        part if part == "embedding" else name: losses
        for name, parts in models.items()
        for part, losses in parts.items()
        if losses
    }
    figure, axes = panels(len(curves))
    for panel, (name, losses) in zip(axes, curves.items(), strict=True):
        panel.plot(np.linspace(0, 1, len(losses)), losses)
        scale = "log" if max(losses) > 10 * min(losses) > 0 else "linear"
        panel.set(title=name, xlabel="share of the training", ylabel="loss", yscale=scale)
    return finished(
        figure, f"Training{label}", "A network's loss rises as it is pruned, and again where it is quantised."
    )


def search_plot(designs: Sequence[SearchedDesign], label: str) -> Plot:
    figure, (area, latency) = panels(2)
    for name in designs[0].models:
        points = [design.models[name] for design in designs]
        for panel, costs in (
            (area, [point.lut for point in points]),
            (latency, [point.latency_ns for point in points]),
        ):
            panel.plot(costs, [point.loss for point in points], "o-", label=name)
            panel.plot(costs[-1], points[-1].loss, "o", markersize=13, fillstyle="none", color="black", label="chosen")
    area.set(xlabel="LUTs (estimate)", ylabel="loss")
    latency.set(xlabel="latency in ns (estimate)", ylabel="loss")
    note = (
        "Each point is a trained design. Loss is the rms change, from the first design, "
        "in the log of the background efficiency at which an event fires."
    )
    return finished(figure, f"The search for a design within budget{label}", note)
