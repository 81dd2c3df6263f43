"""Sends a run's jobs and fetches their counts, so that a kill at any point loses nothing and repeats nothing."""

import time
from dataclasses import dataclass, replace

import numpy as np

from qtrigger.core.errors import ToolError
from qtrigger.core.progress import log
from qtrigger.qpu.runs import Attempt, DeviceRun, Job
from qtrigger.quantum.devices.base import CircuitBatch, Device, Failure, Immediate, Queued

_LOOK_SECONDS = 10.0
# IBM's client gives up on a submission after this long.
_SENDING_SECONDS = 900.0


@dataclass(frozen=True)
class Quote:
    """What is about to be sent. `seconds` estimates the device's own time, where the device gives its timings."""

    backend: str
    paid: bool
    jobs: int
    repeated_jobs: int
    circuits: int
    shots: int
    seconds: float | None

    @staticmethod
    def of(run: DeviceRun, device: Device, jobs: list[Job]) -> "Quote":
        shots = [run.circuits(job) * run.record.request.shots for job in jobs]
        times = [device.footprint(each).shot_seconds for each in run.measurements]
        seconds = sum(
            device.job_overhead_seconds + count * (times[job.measurement] or 0)
            for job, count in zip(jobs, shots, strict=True)
        )
        repeated, circuits = sum(run.state(job) != "unsent" for job in jobs), sum(map(run.circuits, jobs))
        return Quote(
            device.name, device.paid, len(jobs), repeated, circuits, sum(shots), seconds if all(times) else None
        )

    def __str__(self) -> str:
        again = f" ({self.repeated_jobs:,} tried before)" if self.repeated_jobs else ""
        jobs = f"{self.jobs:,} job{'' if self.jobs == 1 else 's'}{again}"
        text = f"{self.backend}: {jobs}, {self.circuits:,} circuits, {self.shots:,} shots"
        if self.seconds is None:
            return f"{text}; the device gives no timings, so its time is unknown." if self.paid else f"{text}."
        span = f"{self.seconds:.0f} s" if self.seconds < 120 else f"{self.seconds / 60:,.0f} min"
        return f"{text}; an estimated {span} on the {'device, after its queue' if self.paid else 'real device'}."


def refresh(run: DeviceRun, device: Queued) -> None:
    """Finds the jobs whose submission was cut off, and fetches those that have ended. It sends nothing."""
    for job in run.jobs:
        if run.state(job) == "unknown":
            _look_up(run, device, job)
        if run.state(job) == "queued":
            attempt = run.attempts(job)[-1]
            outcome = device.fetch(str(attempt.id))
            if isinstance(outcome, Failure):
                run.save_attempt(job, replace(attempt, failure=outcome.reason))
            elif outcome:
                run.save_counts(job, outcome)


def due_jobs(run: DeviceRun, device: Device, resend_lost: bool) -> list[Job]:
    """Those never sent and those that failed. A paid job whose fate cannot be looked up is due only on request."""
    if isinstance(device, Queued):
        refresh(run, device)
    safe = isinstance(device, Queued) or not device.paid or resend_lost
    due = ("unsent", "failed", "unknown") if safe else ("unsent", "failed")
    return [job for job in run.jobs if run.state(job) in due]


def send(run: DeviceRun, device: Device, job: Job) -> None:
    request, measurement = run.record.request, run.measurements[job.measurement]
    number = len(run.attempts(job))
    if isinstance(device, Queued) and run.state(job) == "unknown":
        if _arrives_late(run, device, job):
            return
        # A submission that never arrived keeps its tag, so that the job would still be found.
        number -= 1
    attempt = Attempt(
        f"{run.record.id}-{job.number}-{number}", time.time() + _SENDING_SECONDS, device.footprint(measurement)
    )
    seed = int(np.random.SeedSequence([request.seed, job.number]).generate_state(1)[0] >> 1)
    batch = CircuitBatch(
        measurement, run.plan.runs(np.array(job.runs))[0], request.shots, bool(request.calibration_circuits), seed
    )
    run.save_attempt(job, attempt)
    try:
        if isinstance(device, Queued):
            run.save_attempt(job, replace(attempt, id=device.send(batch, attempt.tag)))
        elif isinstance(device, Immediate):
            run.save_counts(job, device.run(batch))
    except ToolError as error:
        run.save_attempt(job, replace(attempt, ends=time.time()))
        raise ToolError(f"{error}\n{run.folder} keeps what was sent. Run the same command again to resume.") from None


def _look_up(run: DeviceRun, device: Queued, job: Job) -> bool:
    attempt = run.attempts(job)[-1]
    if found := device.find(attempt.tag):
        run.save_attempt(job, replace(attempt, id=found))
    return bool(found)


def _arrives_late(run: DeviceRun, device: Queued, job: Job) -> bool:
    """The service may still be taking in a job whose submission was cut off a moment ago."""
    end = min(run.attempts(job)[-1].ends, time.time()) + device.settling_seconds
    if end > time.time():
        log.info("job %d was cut off as it was sent; watching for it for %.0f s", job.number, end - time.time())
    while True:
        left = end - time.time()
        if _look_up(run, device, job):
            return True
        if left <= 0:
            return False
        time.sleep(min(left, _LOOK_SECONDS))
