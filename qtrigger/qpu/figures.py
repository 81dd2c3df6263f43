"""The figures of a run's report: errors, AUCs, agreement at the cut, and the shots that a cut needs."""

import math
from dataclasses import asdict

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.qpu.runs import DeviceRun
from qtrigger.quantum.devices.estimates import Z_95, output_range
from qtrigger.quantum.devices.measurements import measured_circuits
from qtrigger.quantum.devices.mitigation import ReadoutErrors
from qtrigger.report.study_files import Report

Columns = dict[str, np.ndarray]

_NEAREST_EVENTS = 25
_MARGINS, _SHARES = (0.3, 0.1, 0.03), (0.9, 0.99)


def run_figures(run: DeviceRun, columns: Columns, variance: np.ndarray, threshold: float | None) -> Report:
    """From the columns of scores.csv for the compared output. Events that lack a job are left out."""
    record, request, done = run.record, run.record.request, ~np.isnan(columns["device"])
    threshold = record.threshold if threshold is None else threshold
    sent = [(job, attempts[-1]) for job in run.jobs if (attempts := run.attempts(job))]
    used = [{"measurement": job.measurement, **asdict(last.footprint)} for job, last in sent]
    figures: Report = {
        "trigger": record.name,
        "backend": request.backend,
        "shots": request.shots,
        "mitigation": request.mitigation,
        "readout": request.readout,
        "gram": request.gram,
        "synthetic": record.synthetic,
        "samples": dict(zip(request.samples, record.files, strict=True)),
        "selected": len(done),
        "scored": int(done.sum()),
        "circuits_per_score": run.plan.run_count * len(run.measurements) // len(done),
        "circuits": list({repr(each): each for each in used}.values()),
        "threshold": threshold,
    }
    if not done.any():
        return figures
    columns = {name: values[done] for name, values in columns.items()}
    kinds = ["device", *["unmitigated"] * (request.mitigation != "none"), "ideal", *["firmware"] * record.own_model]
    ideal = columns["ideal"]
    # The allowance is for the rounding of an exact score that lies at the end of its range.
    covered = (columns["low"] - 1e-12 <= ideal) & (ideal <= columns["high"] + 1e-12)
    figures |= {"coverage": float(covered.mean()), "shot_noise": float(np.sqrt(variance[done].mean()))}
    figures["errors"] = {kind: _errors(columns[kind] - ideal) for kind in kinds if kind != "ideal"}
    figures["auc"] = {} if request.gram else _aucs(request.samples, columns, kinds)
    if threshold is not None:
        figures["cut"] = _agreement(columns, kinds, threshold)
        figures["shots_needed"] = _shots_needed(run, columns, variance[done] * request.shots, threshold)
    return figures


def _errors(differences: np.ndarray) -> Report:
    return {
        "bias": float(differences.mean()),
        "rms": float(np.sqrt(np.mean(differences**2))),
        "largest": float(np.abs(differences).max()),
    }


def _aucs(names: list[str], columns: Columns, kinds: list[str]) -> Report:
    def counts(kind: str, sample: int) -> ScoreCounts:
        return ScoreCounts.of(columns[kind][columns["sample"] == sample])

    present = np.unique(columns["sample"]).tolist()
    signals = present[1:] if 0 in present else []
    return {names[at]: {kind: auc(counts(kind, 0), counts(kind, at)) for kind in kinds} for at in signals}


def _agreement(columns: Columns, kinds: list[str], threshold: float) -> Report:
    """Against the firmware, or against the ideal scores if the model is not the firmware's."""
    fires = {kind: columns[kind] >= threshold for kind in kinds}
    reference = fires[kinds[-1]]
    rows = {
        kind: {
            "fired": int(fired.sum()),
            "lost": int(np.sum(reference & ~fired)),
            "gained": int(np.sum(fired & ~reference)),
            "agreement": float(np.mean(fired == reference)),
        }
        for kind, fired in fires.items()
    }
    undecided = (columns["low"] < threshold) & (threshold <= columns["high"])
    return {"reference": kinds[-1], "undecided": int(undecided.sum()), "scores": rows}


def _shots_needed(run: DeviceRun, columns: Columns, one_shot: np.ndarray, threshold: float) -> Report:
    """Shots a circuit for a 95% interval at the threshold that reaches a given distance.

    The variance of one shot is that of the events nearest the threshold. Where a shot has only two outcomes, the
    binomial law carries it from their scores to the threshold, however far that is.
    """
    plan, compared = run.plan, run.record.compared
    products = sum(bool(term.factors) for term in plan.circuit.outputs[compared])
    binomial = products == 1 and not plan.weighted
    ranges = [output_range(each, ReadoutErrors.none(len(each.measured))) for each in measured_circuits(plan.circuit)]
    low, high = np.sum(ranges, axis=0)[:, compared]

    def law(scores: np.ndarray | float) -> np.ndarray:
        return np.maximum((scores - low) * (high - scores), 0) * binomial

    nearest = np.argsort(np.abs(columns["device"] - threshold))[:_NEAREST_EVENTS]
    variance = float(law(threshold) + max(np.median((one_shot - law(columns["device"]))[nearest]), 0))

    def row(distance: float) -> Report:
        return {
            "distance": distance,
            "shots": max(math.ceil(Z_95**2 * variance / distance**2), 1) if distance > 1e-12 else None,
        }

    distances, scale = np.abs(columns["ideal"] - threshold), abs(threshold) or float(columns["ideal"].std())
    return {
        "margins": [{"share": share, **row(share * scale)} for share in _MARGINS],
        "events": [{"share": share, **row(float(np.quantile(distances, 1 - share)))} for share in _SHARES],
    }
