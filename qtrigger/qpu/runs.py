"""A run folder: what was asked for, what became of each job, and the counts. Each file is whole and on disk."""

import io
import json
import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import TypeAdapter
from scipy import sparse

from qtrigger.core.errors import InputError, load_file
from qtrigger.core.outputs import staged_file
from qtrigger.kinds.base import AnyQuantumHead
from qtrigger.qpu.selection import Selected
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.measurements import Footprint, Measurement
from qtrigger.quantum.devices.mitigation import CALIBRATION_CIRCUITS, Mitigation
from qtrigger.quantum.devices.plans import DevicePlan, Readout

FORMAT_VERSION = 1
RECORD = "run.json"

State = Literal["unsent", "unknown", "queued", "failed", "done"]


@dataclass(frozen=True)
class RunRequest:
    """All that decides a run's results. `events` is the digest of events.npz."""

    backend: str
    account: str
    shots: int
    readout: Readout
    mitigation: Mitigation
    seed: int
    gram: bool
    trigger: str
    samples: list[str]
    events: str
    model: AnyQuantumHead

    @property
    def calibration_circuits(self) -> int:
        """Of each job."""
        return 0 if self.mitigation == "none" else CALIBRATION_CIRCUITS


@dataclass(frozen=True)
class RunRecord:
    """The contents of run.json. `job_circuits` is the size of each measurement's jobs, in circuits."""

    format_version: int
    id: str
    request: RunRequest
    name: str
    files: list[str]
    synthetic: bool
    compared: int
    threshold: float | None
    nu: float
    own_model: bool
    job_circuits: list[int]


@dataclass(frozen=True)
class Job:
    number: int
    measurement: int
    runs: range


@dataclass(frozen=True)
class Attempt:
    """Stored before the job is sent. Sending is over by the time `ends`, in seconds since 1970."""

    tag: str
    ends: float
    footprint: Footprint
    id: str | None = None
    failure: str | None = None


@dataclass(frozen=True)
class DeviceRun:
    folder: Path
    record: RunRecord
    events: Selected

    @staticmethod
    def open(folder: str | Path) -> "DeviceRun":
        folder = Path(folder)
        record = read_record(folder)
        if not (folder / "events.npz").exists():
            raise InputError(f"{folder}: was stopped before anything was sent. Run qpu submit again.")
        events = load_file(folder / "events.npz", lambda data: Selected(**np.load(io.BytesIO(data))))
        if events.digest != record.request.events:
            raise InputError(f"{folder}: events.npz is not that of {RECORD}. Run qpu submit again, which restores it.")
        return DeviceRun(folder, record, events)

    def save(self) -> None:
        """The record comes first: it marks the folder as a run."""
        if not (self.folder / RECORD).exists():
            _store(self.folder / RECORD, _RECORD.dump_json(self.record))
        _store(self.folder / "events.npz", _packed(**vars(self.events)))

    @cached_property
    def plan(self) -> DevicePlan:
        request = self.record.request
        return request.model.device_plan(self.events.features, request.readout, request.gram)

    @cached_property
    def measurements(self) -> list[Measurement]:
        return self.plan.measurements(self.record.request.mitigation)

    @cached_property
    def jobs(self) -> list[Job]:
        runs = range(self.plan.run_count)
        parts = [
            (at, runs[start : start + size])
            for at, size in enumerate(self.record.job_circuits)
            for start in runs[::size]
        ]
        return [Job(number, *part) for number, part in enumerate(parts)]

    def circuits(self, job: Job) -> int:
        return len(job.runs) + self.record.request.calibration_circuits

    def attempts(self, job: Job) -> list[Attempt]:
        path = self._path("jobs", job, "json")
        return load_file(path, _ATTEMPTS.validate_json) if path.exists() else []

    def save_attempt(self, job: Job, attempt: Attempt) -> None:
        """In place of the attempt with the same tag."""
        attempts = {each.tag: each for each in (*self.attempts(job), attempt)}
        _store(self._path("jobs", job, "json"), _ATTEMPTS.dump_json(list(attempts.values()), indent=1))

    def state(self, job: Job) -> State:
        if self._path("counts", job, "npz").exists():
            return "done"
        if not (attempts := self.attempts(job)):
            return "unsent"
        return "failed" if attempts[-1].failure else "queued" if attempts[-1].id else "unknown"

    def job_counts(self) -> dict[str, int]:
        """How many jobs are in each state."""
        return dict(Counter(map(self.state, self.jobs)))

    def save_counts(self, job: Job, counts: Counts) -> None:
        """Counts that are not of this job's shape make it a failed one."""
        shape = len(counts.shots), counts.strings.shape[1]
        wanted = self.circuits(job), len(self.measurements[job.measurement].circuit.measured)
        if shape != wanted or not counts.shots.all():
            reason = f"its results have the (circuits, bits) {shape}, not {wanted}, or lack shots"
            self.save_attempt(job, replace(self.attempts(job)[-1], failure=reason))
            return
        entries = counts.table.tocoo()
        packed = _packed(strings=counts.strings, circuit=entries.row, string=entries.col, shots=entries.data)
        _store(self._path("counts", job, "npz"), packed)

    def counts(self, job: Job) -> Counts:
        def parse(data: bytes) -> Counts:
            stored = np.load(io.BytesIO(data))
            return Counts(stored["strings"], sparse.csr_array((stored["shots"], (stored["circuit"], stored["string"]))))

        return load_file(self._path("counts", job, "npz"), parse)

    def _path(self, kind: str, job: Job, suffix: str) -> Path:
        return self.folder / kind / f"{job.number:05}.{suffix}"


_RECORD, _REQUEST, _ATTEMPTS = TypeAdapter(RunRecord), TypeAdapter(RunRequest), TypeAdapter(list[Attempt])


def read_record(folder: Path) -> RunRecord:
    def parse(data: bytes) -> RunRecord:
        if (version := json.loads(data)["format_version"]) != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, and this qtrigger reads version {FORMAT_VERSION}")
        return _RECORD.validate_json(data)

    if not (folder / RECORD).is_file():
        raise InputError(f"{folder}: is not a run; it has no {RECORD}. qpu submit makes one.")
    return load_file(folder / RECORD, parse)


def differences(stored: RunRequest, asked: RunRequest) -> list[str]:
    old, new = (_REQUEST.dump_python(request, mode="json") for request in (stored, asked))
    shown = ("backend", "shots", "readout", "mitigation", "seed", "gram")
    return [f"{key} ({old[key]}, not {new[key]})" if key in shown else key for key in old if old[key] != new[key]]


def _packed(**arrays: np.ndarray) -> bytes:
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def _store(path: Path, content: bytes) -> None:
    """On disk when this returns, with the entries that lead to it: a power cut must not lose a paid job's record."""
    with staged_file(path, lambda path: True) as staged:
        staged.write_bytes(content)
        _flush(staged)
    for folder in path.resolve().parents[:2]:
        _flush(folder)


def _flush(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
