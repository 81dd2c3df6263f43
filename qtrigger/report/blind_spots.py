"""Whether triggers fire on events that were pushed to extremes."""

from collections.abc import Mapping

from qtrigger.core.results import OMITTED, Result
from qtrigger.report.drawing import finished, panels
from qtrigger.report.parts import Plot, Table, percent

# The title and the axis of each kind of scan.
_AXES = {
    "added": ("One {} added", "its pT (GeV)"),
    "raised": ("Leading {} raised", "its pT (GeV)"),
    "crowded": ("More {}s of 50 GeV", "objects added"),
    "moved": ("One feature moved to its {}", "share of the way"),
}


class FiringCurve(Result):
    """The share of the events that fire, at each point of a scan."""

    kind: str
    subject: str
    points: list[int | float]
    fires: list[float]


class BlindSpots(Result):
    """`least_firing` is the least share at any extreme point, and `blind` names the scans in which too few fire.

    `saturating` is, for each blind collection, the share of the background in which one of its objects saturates.
    """

    scans: list[FiringCurve]
    least_firing: float
    blind: list[str]
    saturating: dict[str, float] | None = OMITTED

    @property
    def cause(self) -> str:
        shares = ", ".join(f"{name} {share:.1e}" for name, share in (self.saturating or {}).items())
        return (
            f" A cut cannot keep more than it passes, and the background itself saturates: {shares}." if shares else ""
        )


def blind_spot_table(models: Mapping[str, BlindSpots], label: str) -> Table:
    rows = [[name, percent(found.least_firing), ", ".join(found.blind) or "none"] for name, found in models.items()]
    note = (
        "An extreme event is background with one object of 2 TeV up to the saturated code, "
        "or one plain feature at an end of its codes."
    ) + max((found.cause for found in models.values()), key=len, default="")
    return Table(f"Extreme events{label}", ["Trigger", "Least share that fires", "Blind spots (under 99%)"], rows, note)


def blind_spot_plot(models: Mapping[str, BlindSpots], label: str) -> Plot:
    scans = sorted(enumerate(next(iter(models.values())).scans), key=lambda pair: list(_AXES).index(pair[1].kind))
    figure, axes = panels(len(scans), columns=4)
    for panel, (index, scan) in zip(axes, scans, strict=True):
        for name, found in models.items():
            panel.plot(scan.points, found.scans[index].fires, label=name)
        title, axis = _AXES[scan.kind]
        panel.set_title("MET replaced" if scan.subject == "met" else title.format(scan.subject))
        panel.set(
            xlabel=axis, ylabel="share that fires", ylim=(-0.03, 1.03), xscale="log" if "pT" in axis else "linear"
        )
    note = "Each pT scan ends at the saturated code. A curve that falls again is a blind spot."
    return finished(figure, f"Blind-spot scan, on the emulator{label}", note)
