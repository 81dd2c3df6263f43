"""The thresholds that triggers have stored."""

from collections.abc import Mapping, Sequence

from qtrigger.calibration.working_points import Threshold
from qtrigger.report.parts import Table, with_interval


def working_point_table(triggers: Mapping[str, Sequence[Threshold]]) -> Table:
    def marks(cut: Threshold) -> str:
        holds = {
            "synthetic events": cut.synthetic,
            "offline objects": cut.offline_objects,
            "extrapolated": cut.extrapolated,
            "pure": cut.pure,
        }
        return ", ".join(mark for mark in holds if holds[mark])

    def row(cut: Threshold) -> list[str]:
        score, target = f"{cut.threshold_value:.6g}", f"{cut.target_efficiency:.3g}"
        return [str(cut.port), cut.name, str(cut.threshold), score, target, with_interval(cut), f"{cut.events:,}"]

    rows = [[name, *row(cut), marks(cut)] for name, cuts in triggers.items() for cut in cuts]
    header = ["Trigger", "Port", "Name", "Threshold", "As a score", "Target", "Passes", "Of events", "Marks"]
    note = "Each is measured on the events that it was set on, with its 95% interval. Other ports never fire."
    return Table("Working points in use", header, rows, note)
