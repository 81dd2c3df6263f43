"""Pushes ordinary events to extremes, and sees whether a trigger fires. Clipping or a periodic function can stop it."""

from dataclasses import dataclass

import numpy as np

from qtrigger.core.progress import log
from qtrigger.events.alterations import with_object
from qtrigger.events.codes import InputFormat
from qtrigger.report.blind_spots import BlindSpots, FiringCurve
from qtrigger.triggers.trigger import Trigger

EXTREME_PT = 2000.0
REQUIRED_SHARE = 0.99
_ADDED_PT = 50.0
_EVENTS = 2000


@dataclass(frozen=True)
class Scan:
    """The codes of some events at each point of a scan. A trigger should fire on them from `extreme` onwards."""

    kind: str
    subject: str
    points: np.ndarray
    codes: list[np.ndarray]
    extreme: float | None


def make_scans(inputs: InputFormat, background: np.ndarray, random: np.random.Generator) -> list[Scan]:
    codes = background[:_EVENTS]
    if not (layout := inputs.layout):
        return _feature_scans(inputs, codes, random)
    values, scans = inputs.values(codes), []
    for slots in layout.with_pt:
        kind, column = slots.name, layout.columns("pt", slots.name)[0]
        top = inputs.values(inputs.high)[column]
        points = np.unique(np.minimum([*np.geomspace(16, 8192, 28), EXTREME_PT], top))
        extreme = min(EXTREME_PT, top)
        added = [inputs.digitise(with_object(values, inputs, kind, pt, random))[0] for pt in points]
        scans.append(Scan("added", kind, points, added, extreme))
        if (having := values[values[:, column] > 0]).size and slots.kind == "objects":
            raised = (np.where(np.arange(layout.size) == column, np.maximum(having, pt), having) for pt in points)
            scans.append(Scan("raised", kind, points, [inputs.digitise(events)[0] for events in raised], extreme))
        if slots.kind == "objects":
            crowded = [values]
            for _ in range(slots.count):
                crowded.append(with_object(crowded[-1], inputs, kind, _ADDED_PT, random))
            scans.append(
                Scan("crowded", kind, np.arange(len(crowded)), [inputs.digitise(events)[0] for events in crowded], None)
            )
    return scans


def _feature_scans(inputs: InputFormat, codes: np.ndarray, random: np.random.Generator) -> list[Scan]:
    """Each event has one feature, picked at random, moved some of the way to an end of its codes."""
    rows, columns = np.arange(len(codes)), random.integers(codes.shape[1], size=len(codes))
    points, scans = np.linspace(0, 1, 21), []
    for subject, ends in (("highest code", inputs.high), ("lowest code", inputs.low)):
        moved = np.repeat(codes[None], len(points), axis=0)
        moved[:, rows, columns] = np.round(np.outer(1 - points, codes[rows, columns]) + np.outer(points, ends[columns]))
        scans.append(Scan("moved", subject, points, list(moved), 1.0))
    return scans


def run_scans(trigger: Trigger, scans: list[Scan], background: np.ndarray) -> BlindSpots:
    """`background` has the codes of as many events as there are, to tell how often they saturate."""
    curves, least = [], {}
    for scan in scans:
        fires = np.array([np.mean(trigger.emulator.scores(codes) >= trigger.thresholds[0]) for codes in scan.codes])
        curves.append(
            FiringCurve(kind=scan.kind, subject=scan.subject, points=scan.points.tolist(), fires=fires.tolist())
        )
        if scan.extreme is not None:
            least[scan.subject, scan.kind] = fires[scan.points >= scan.extreme].min()
    blind, inputs = [key for key, share in least.items() if share < REQUIRED_SHARE], trigger.inputs
    columns = {name: inputs.layout.columns("pt", name) for name, _ in blind} if inputs.layout else {}
    shares = {name: np.mean((background[:, at] == inputs.high[at]).any(axis=1)) for name, at in columns.items()}
    found = BlindSpots(
        scans=curves,
        least_firing=min(least.values()),
        blind=[f"{subject} ({kind})" for subject, kind in blind],
        saturating={name: share for name, share in shares.items() if share} or None,
    )
    if blind:
        log.warning(f"warning: {trigger.name} misses some extreme events: {', '.join(found.blind)}.{found.cause}")
    return found
