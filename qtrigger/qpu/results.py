"""A run's counts as scores with intervals, or as a Gram matrix and the machine that it trains."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

from qtrigger.core.errors import InputError
from qtrigger.kinds.base import QuantumHead
from qtrigger.qpu.runs import DeviceRun
from qtrigger.quantum.devices.estimates import Estimate, summed
from qtrigger.quantum.devices.mitigation import REPEAT_WEIGHTS, Mitigation, ReadoutErrors
from qtrigger.triggers.trigger import Trigger


@dataclass(frozen=True)
class Scores:
    """Each is indexed (event, output), and is NaN for an event that lacks a job. `low` to `high` is a 95% interval."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    variance: np.ndarray


def device_scores(run: DeviceRun, mitigation: Mitigation) -> Scores:
    """With the run's own mitigation, or with less."""
    plan = run.plan
    shape = plan.scores * plan.per_score, len(plan.circuit.outputs)
    total = Estimate(np.full(shape, plan.offset), np.zeros(shape), np.zeros(shape))
    for job in run.jobs:
        measurement = run.measurements[job.measurement]
        if not (share := REPEAT_WEIGHTS[mitigation].get(measurement.repeats)):
            continue
        numbers, circuit = np.array(job.runs), measurement.circuit
        sums = numbers // plan.per_sum
        rows = slice(sums[0], sums[-1] + 1)
        if run.state(job) != "done":
            total.mean[rows] = total.variance[rows] = np.nan
            continue
        counts, errors = run.counts(job), ReadoutErrors.none(len(circuit.measured))
        if mitigation != "none":
            errors = ReadoutErrors.of(counts.rows(slice(len(numbers), None)))
        weights = sparse.csr_array((share * plan.runs(numbers)[1], (sums - sums[0], numbers - numbers[0])))
        part = summed(circuit, counts.rows(slice(len(numbers))), errors, weights)
        total.mean[rows] += part.mean
        total.variance[rows] += part.variance
        total.third[rows] += part.third
    value, low, high, variance = (
        each.reshape(plan.scores, plan.per_score, -1) for each in (total.mean, *total.interval(), total.variance)
    )
    variance = np.take_along_axis(variance, value.argmin(axis=1, keepdims=True), axis=1)[:, 0]
    return Scores(value.min(axis=1), low.min(axis=1), high.min(axis=1), variance)


def as_gram(kernels: np.ndarray) -> np.ndarray:
    """The symmetric matrix. An event's kernel with itself is 1, and is not measured."""
    matrix = squareform(kernels, checks=False)
    np.fill_diagonal(matrix, 1)
    return matrix


def trained_machine(run: DeviceRun, trigger: Trigger) -> QuantumHead:
    """The one-class machine of a run's Gram matrix."""
    request = run.record.request
    if not request.gram:
        raise InputError(f"{run.folder}: is not the run of a Gram matrix. Make one with qpu submit --gram.")
    if request.trigger != trigger.program.hash:
        raise InputError(f"{run.folder}: is the Gram matrix of another trigger than {trigger.folder}.")
    if any(run.state(job) != "done" for job in run.jobs):
        raise InputError(f"{run.folder}: lacks some of its counts. Finish it with qpu collect.")
    gram = as_gram(device_scores(run, request.mitigation).value[:, 0])
    return request.model.retrained(run.events.features, gram, run.record.nu)
