"""Starts a run, or resumes one."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import locked
from qtrigger.core.progress import log, progress
from qtrigger.events.labelled import labelled_samples
from qtrigger.events.samples import Events, Sample
from qtrigger.events.weights import warn_of_unused_weights
from qtrigger.qpu.results import trained_machine
from qtrigger.qpu.runs import FORMAT_VERSION, RECORD, DeviceRun, RunRecord, RunRequest, differences, read_record
from qtrigger.qpu.selection import select
from qtrigger.qpu.sending import Quote, due_jobs, send
from qtrigger.quantum.devices.base import Device
from qtrigger.quantum.devices.mitigation import Mitigation, extrapolation_pays
from qtrigger.quantum.devices.names import open_device
from qtrigger.quantum.devices.plans import DevicePlan, Readout
from qtrigger.triggers.trigger import Trigger

MAX_SHOTS, MAX_CIRCUITS, MAX_JOBS = 1_000_000, 10_000_000, 10_000


@dataclass(frozen=True)
class Submitted:
    """What this call sent, or in a dry run would send; and how many of the run's jobs are now in each state."""

    quote: Quote
    jobs: dict[str, int]


def qpu_submit(
    trigger: Trigger | str | Path,
    events: Events | None,
    out: str | Path,
    *,
    backend: str = "local",
    shots: int = 4096,
    signals: Mapping[str, Events] | None = None,
    labelled: Sequence[str | Path] = (),
    fired: bool = False,
    top: int | None = None,
    first: int | None = None,
    readout: Readout = "direct",
    mitigation: Mitigation | None = None,
    gram: bool = False,
    machine: str | Path | None = None,
    seed: int = 0,
    job_circuits: int | None = None,
    resend_lost: bool = False,
    dry_run: bool = False,
    confirm: bool | Callable[[Quote], bool] = False,
    codes: bool = False,
    unit: str | None = None,
) -> Submitted:
    """Sends what the run in `out` still lacks. A paid device needs `confirm`: True, or a function that says so."""
    _check_settings(shots, seed, readout, mitigation, top=top, first=first, job_circuits=job_circuits)
    trigger, folder = Trigger.open(trigger), Path(out)
    if not (head := trigger.detector.head.as_quantum()):
        raise InputError(f"{trigger.folder}: {trigger.name} is a classical model, so it has no circuit for a device.")
    if readout not in head.readouts:
        raise InputError("--readout swap-test is for quantum autoencoders; other models have one way to be read.")
    samples = _samples(trigger, events, signals or {}, labelled, codes, unit)
    if (gram or machine) and not head.has_gram_matrix:
        raise InputError(f"{trigger.folder}: --gram and --machine are for quantum kernel machines.")
    if gram and (machine or len(samples) > 1):
        raise InputError("--gram takes the background events to train on, without --machine, signals or labels.")
    if machine:
        head = trained_machine(DeviceRun.open(machine), trigger)
    selected = select(trigger, samples, fired, top, first, head.angle_unit)
    plan = head.device_plan(selected.features, readout, gram)
    device = open_device(backend)
    if not device.noisy:
        mitigation = "none"
    elif mitigation is None and (folder / RECORD).exists():
        # The default depends on the device's calibration, which changes while a run waits.
        mitigation = read_record(folder).request.mitigation
    elif mitigation is None:
        mitigation = "readout"
        if head.suits_extrapolation(readout) and _has_gate_errors(plan, selected.features, device, shots):
            mitigation = "gates"
    request = RunRequest(
        backend=device.name,
        account=device.account,
        shots=int(shots),
        readout=readout,
        mitigation=mitigation,
        seed=int(seed),
        gram=gram,
        trigger=trigger.program.hash,
        samples=list(samples),
        events=selected.digest,
        model=head,
    )
    own_model, cuts = not (gram or machine), [cut.threshold_value for cut in trigger.record.thresholds]
    record = RunRecord(
        format_version=FORMAT_VERSION,
        id=uuid.uuid4().hex[:16],
        request=request,
        name=trigger.name,
        files=[sample.name for sample in samples.values()],
        synthetic=any(sample.synthetic for sample in samples.values()),
        compared=trigger.program.compared,
        threshold=min(cuts) if cuts and own_model else None,
        nu=trigger.recipe_setting("models", trigger.name, "nu") or 0.01,
        own_model=own_model,
        job_circuits=_job_sizes(plan, device, request, job_circuits),
    )
    with _locked_run_folder(folder):
        run = DeviceRun(folder, _resumed(folder, record), selected)
        jobs = due_jobs(run, device, resend_lost)
        quote = Quote.of(run, device, jobs)
        if not dry_run:
            _require_consent(quote, confirm)
            run.save()
            with progress(device.name, quote.circuits, " circuits") as bar:
                for job in jobs:
                    send(run, device, job)
                    bar.update(run.circuits(job))
        return Submitted(quote, run.job_counts())


def _check_settings(shots: int, seed: int, readout: str, mitigation: str | None, **counts: int | None) -> None:
    if not isinstance(shots, int | np.integer) or not 1 <= shots <= MAX_SHOTS:
        raise InputError(f"--shots is a whole number from 1 to {MAX_SHOTS:,}, not {shots}.")
    if seed < 0:
        raise InputError(f"--seed is 0 or more, not {seed}.")
    if readout not in get_args(Readout):
        raise InputError(f"--readout is {' or '.join(get_args(Readout))}, not {readout}.")
    if mitigation not in (None, *get_args(Mitigation)):
        raise InputError(f"--mitigation is one of {', '.join(get_args(Mitigation))}, not {mitigation}.")
    for name, count in counts.items():
        if count is not None and (not isinstance(count, int | np.integer) or count < 1):
            raise InputError(f"--{name.replace('_', '-')} is a whole number, 1 or more, not {count}.")


def _samples(
    trigger: Trigger,
    events: Events | None,
    signals: Mapping[str, Events],
    labelled: Sequence[str | Path],
    codes: bool,
    unit: str | None,
) -> dict[str, Sample]:
    """The first is the one that the others are judged against."""
    if (events is None) != bool(labelled):
        raise InputError("give files of events, or --labelled FILE; one of the two.")
    how = trigger.reading(unit)
    if events is None:
        table = labelled_samples(labelled, how.columns, how.label, weights=how.weights)
        samples = {"background": table.background, "signal": table.signal}
    else:
        name, own = ("background", how.of_background()) if signals else ("events", how)
        samples = {name: trigger.sample(events, codes, own)}
    if taken := set(samples) & set(signals):
        raise InputError(f"a signal cannot be called {taken.pop()}; choose another name.")
    samples |= {name: trigger.sample(each, codes, how.of_signal()) for name, each in signals.items()}
    if len(samples) > 1:
        warn_of_unused_weights(samples.values())
        for file in trigger.built_from(samples["background"]):
            log.warning(f"warning: {trigger.name} was trained on part of {file}, so its AUCs will be too good.")
    return samples


def _has_gate_errors(plan: DevicePlan, angles: np.ndarray, device: Device, shots: int) -> bool:
    """Whether they are large enough for extrapolation to be worth twice the circuits."""
    excitation = float(np.mean(np.sin(angles / 2) ** 2)) if angles.size else 0.0
    return extrapolation_pays(max(device.gate_error(each, excitation) for each in plan.measurements("none")), shots)


def _job_sizes(plan: DevicePlan, device: Device, request: RunRequest, most: int | None) -> list[int]:
    sizes, measurements = [], plan.measurements(request.mitigation)
    if not 0 < (circuits := plan.run_count * len(measurements)) <= MAX_CIRCUITS:
        raise InputError(
            f"a run takes 1 to {MAX_CIRCUITS:,} circuits, and these events need {circuits:,}. "
            "Choose the events with --fired, --top or --first."
        )
    for measurement in measurements:
        device.footprint(measurement)
        room = device.most_circuits(measurement, request.shots) - request.calibration_circuits
        if room < 1:
            raise InputError(
                f"a job of {device.name} has no room for {request.shots:,} shots a circuit. Ask for fewer."
            )
        sizes.append(int(min(room, most or room)))
    if (jobs := sum(-(-plan.run_count // size) for size in sizes)) > MAX_JOBS:
        raise InputError(f"a run takes at most {MAX_JOBS:,} jobs, and this needs {jobs:,}. Take fewer events or shots.")
    return sizes


@contextmanager
def _locked_run_folder(folder: Path) -> Iterator[None]:
    """Keeps other writers out. A folder that was made here and is still empty is removed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, and a run is a folder. Name another output.")
    made = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        try:
            yield
        finally:
            if made:
                with suppress(OSError):
                    folder.rmdir()


def _resumed(folder: Path, asked: RunRecord) -> RunRecord:
    """The folder's own record, if it has one."""
    if not (folder / RECORD).exists():
        if any(not entry.name.startswith(f".{RECORD}.") for entry in folder.iterdir()):
            raise InputError(f"{folder}: holds files, and is not a run. Name a new or an empty folder.")
        return asked
    stored = read_record(folder)
    if changed := differences(stored.request, asked.request):
        raise InputError(
            f"{folder}: is a run with other settings: {', '.join(changed)}.\n"
            "Repeat its command to resume it, or name another output for a new run."
        )
    return stored


def _require_consent(quote: Quote, confirm: bool | Callable[[Quote], bool]) -> None:
    if not quote.jobs:
        return
    log.info("%s", quote)
    if quote.paid and not (confirm(quote) if callable(confirm) else confirm):
        raise InputError(
            f"nothing was sent, since this costs money and was not confirmed. Pass --yes, or confirm=True.\n{quote}"
        )
