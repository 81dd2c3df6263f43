"""The figures of a run's report: errors, AUCs, agreement at the cut, and the shots that a cut needs."""

import math
from functools import partial

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.qpu.report import (
    Agreement,
    CutAgreement,
    RunReport,
    ScoreErrors,
    SentCircuit,
    ShotsForDistance,
    ShotsNeeded,
)
from qtrigger.qpu.runs import DeviceRun
from qtrigger.quantum.devices.estimates import Z_95, output_range
from qtrigger.quantum.devices.measurements import measured_circuits
from qtrigger.quantum.devices.mitigation import ReadoutErrors

Columns = dict[str, np.ndarray]

_NEAREST_EVENTS = 25
_MARGINS, _SHARES = (0.3, 0.1, 0.03), (0.9, 0.99)


def run_report(run: DeviceRun, columns: Columns, variance: np.ndarray, threshold: float | None) -> RunReport:
    """From the columns of scores.csv for the compared output. Events that lack a job are left out."""
    record, request, done = run.record, run.record.request, ~np.isnan(columns["device"])
    columns, variance = {name: values[done] for name, values in columns.items()}, variance[done]
    threshold, jobs = record.threshold if threshold is None else threshold, run.job_counts()
    sent = [(job, attempts[-1]) for job in run.jobs if (attempts := run.attempts(job))]
    circuits = [SentCircuit(measurement=job.measurement, **vars(last.footprint)) for job, last in sent]
    report = partial(
        RunReport,
        complete=set(jobs) == {"done"},
        jobs=jobs,
        failures={job.number: last.failure for job, last in sent if run.state(job) == "failed"},
        trigger=record.name,
        backend=request.backend,
        shots=request.shots,
        mitigation=request.mitigation,
        readout=request.readout,
        gram=request.gram,
        synthetic=record.synthetic,
        samples=dict(zip(request.samples, record.files, strict=True)),
        selected=len(done),
        scored=int(done.sum()),
        circuits_per_score=run.plan.run_count * len(run.measurements) // len(done),
        circuits=list({repr(each): each for each in circuits}.values()),
        threshold=threshold,
        columns=columns,
    )
    if not done.any():
        return report()
    present = {"device": True, "unmitigated": request.mitigation != "none", "ideal": True, "firmware": record.own_model}
    kinds, ideal = [kind for kind in present if present[kind]], columns["ideal"]
    return report(
        # The allowance is for the rounding of an exact score that lies at the end of its range.
        coverage=float(np.mean((columns["low"] - 1e-12 <= ideal) & (ideal <= columns["high"] + 1e-12))),
        shot_noise=np.sqrt(variance.mean()),
        errors={kind: _errors(columns[kind] - ideal) for kind in kinds if kind != "ideal"},
        auc={} if request.gram else _aucs(request.samples, columns, kinds),
        cut=None if threshold is None else _agreement(columns, kinds, threshold),
        shots_needed=None if threshold is None else _shots_needed(run, columns, variance * request.shots, threshold),
    )


def _errors(differences: np.ndarray) -> ScoreErrors:
    return ScoreErrors(bias=differences.mean(), rms=np.sqrt(np.mean(differences**2)), largest=np.abs(differences).max())


def _aucs(names: list[str], columns: Columns, kinds: list[str]) -> dict[str, dict[str, float]]:
    def counts(kind: str, sample: int) -> ScoreCounts:
        return ScoreCounts.of(columns[kind][columns["sample"] == sample])

    present = np.unique(columns["sample"]).tolist()
    signals = present[1:] if 0 in present else []
    return {names[at]: {kind: auc(counts(kind, 0), counts(kind, at)) for kind in kinds} for at in signals}


def _agreement(columns: Columns, kinds: list[str], threshold: float) -> CutAgreement:
    """Against the firmware, or against the ideal scores if the model is not the firmware's."""
    fires = {kind: columns[kind] >= threshold for kind in kinds}
    reference = fires[kinds[-1]]
    rows = {
        kind: Agreement(
            fired=int(fired.sum()),
            lost=int(np.sum(reference & ~fired)),
            gained=int(np.sum(fired & ~reference)),
            agreement=np.mean(fired == reference),
        )
        for kind, fired in fires.items()
    }
    undecided = (columns["low"] < threshold) & (threshold <= columns["high"])
    return CutAgreement(reference=kinds[-1], undecided=int(undecided.sum()), scores=rows)


def _shots_needed(run: DeviceRun, columns: Columns, one_shot: np.ndarray, threshold: float) -> ShotsNeeded:
    """Shots a circuit for a 95% interval at the threshold that reaches a given distance.

    The variance of one shot is that of the events nearest the threshold. Where a shot has only two outcomes, the
    binomial law carries it from their scores to the threshold, however far that is.
    """
    plan, compared = run.plan, run.record.compared
    products = sum(bool(term.factors) for term in plan.circuit.outputs[compared])
    binomial = products == 1 and not plan.weighted
    ranges = [output_range(each, ReadoutErrors.none(len(each.measured))) for each in measured_circuits(plan.circuit)]
    low, high = np.sum(ranges, axis=0)[:, compared]

    def binomial_variance(scores: np.ndarray | float) -> np.ndarray:
        return np.maximum((scores - low) * (high - scores), 0) * binomial

    nearest = np.argsort(np.abs(columns["device"] - threshold))[:_NEAREST_EVENTS]
    excess = np.median((one_shot - binomial_variance(columns["device"]))[nearest])
    variance = float(binomial_variance(threshold) + max(excess, 0))

    def needed(share: float, distance: float) -> ShotsForDistance:
        shots = max(math.ceil(Z_95**2 * variance / distance**2), 1) if distance > 1e-12 else None
        return ShotsForDistance(share=share, distance=distance, shots=shots)

    distances, scale = np.abs(columns["ideal"] - threshold), abs(threshold) or float(columns["ideal"].std())
    return ShotsNeeded(
        margins=[needed(share, share * scale) for share in _MARGINS],
        events=[needed(share, float(np.quantile(distances, 1 - share))) for share in _SHARES],
    )
