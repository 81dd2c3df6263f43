"""Fetches what a run's jobs have given, and writes its scores and its report. Nothing here can send a job."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import locked, staged_folder
from qtrigger.core.progress import log
from qtrigger.qpu.figures import run_report
from qtrigger.qpu.report import RunReport
from qtrigger.qpu.results import as_gram, device_scores
from qtrigger.qpu.runs import DeviceRun
from qtrigger.qpu.sending import refresh
from qtrigger.quantum.devices.base import Queued
from qtrigger.quantum.devices.names import open_device
from qtrigger.report.writer import report_files, write_report

_POLL_SECONDS = 30


@dataclass(frozen=True)
class Collected:
    """The contents of report.json, the columns of scores.csv and, for the run of one, the Gram matrix."""

    report: dict[str, Any]
    scores: dict[str, np.ndarray]
    gram: np.ndarray | None = None

    @property
    def complete(self) -> bool:
        return bool(self.report["complete"])


def qpu_collect(run: str | Path, *, wait: bool = False, threshold: float | None = None) -> Collected:
    """Reports on the events whose jobs are done. With `wait`, it first waits for every job that is in a queue.

    `threshold` stands in for the trigger's own, in the units of the scores.
    """
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold is a finite number, not {threshold}.")
    opened = DeviceRun.open(run)
    _fetch(opened, wait)
    record = opened.record
    files = [*report_files(RunReport), "report.png", "scores.csv", *(["gram.npy"] if record.request.gram else [])]
    with staged_folder(opened.folder, files) as folder:
        columns, variance = _columns(opened)
        compared = {name: values[:, record.compared] for name, values in columns.items()}
        report = run_report(opened, compared, variance[:, record.compared], threshold)
        scores = {name: values.ravel() for name, values in columns.items()}
        (folder / "report.png").write_bytes(report.plot.png)
        (folder / "scores.csv").write_bytes(_as_csv(scores))
        gram = as_gram(scores["device"]) if record.request.gram else None
        if gram is not None:
            np.save(folder / "gram.npy", gram)
        return Collected(write_report(folder, report), scores, gram)


def _as_csv(columns: dict[str, np.ndarray]) -> bytes:
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in (columns, *rows)).encode()


def _fetch(run: DeviceRun, wait: bool) -> None:
    request = run.record.request
    # Only a device with a queue has an account.
    if not request.account or not {"unknown", "queued"} & set(run.job_counts()):
        return
    device = open_device(request.backend)
    if not isinstance(device, Queued) or device.account != request.account:
        raise InputError(
            f"{run.folder}: was sent through another account or instance of {request.backend}. Use that one."
        )
    earlier = 0
    while True:
        with locked(run.folder, wait):
            refresh(run, device)
        queued = run.job_counts().get("queued", 0)
        if not (wait and queued):
            return
        if queued != earlier:
            log.info("waiting for %d of %d jobs", earlier := queued, len(run.jobs))
        time.sleep(_POLL_SECONDS)


def _columns(run: DeviceRun) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Those of scores.csv, and the variance of the device's scores: each indexed (event, output)."""
    record, events = run.record, run.events
    unmitigated = device_scores(run, "none")
    found = unmitigated if record.request.mitigation == "none" else device_scores(run, record.request.mitigation)
    if record.request.gram:
        pairs = np.triu_indices(len(events.event), 1)
        columns = {name: events.event[rows, None] for name, rows in zip(("event", "other"), pairs, strict=True)}
    else:
        columns = {"sample": events.sample[:, None], "event": events.event[:, None]}
    if found.value.shape[1] > 1:
        columns["output"] = np.arange(found.value.shape[1])
    columns |= {"device": found.value, "low": found.low, "high": found.high, "unmitigated": unmitigated.value}
    columns["ideal"] = run.plan.ideal().reshape(found.value.shape)
    if record.own_model:
        columns["firmware"] = events.firmware
    return {name: np.broadcast_to(values, found.value.shape) for name, values in columns.items()}, found.variance
