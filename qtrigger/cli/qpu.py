import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from qtrigger.cli import options

UNFINISHED = 3
_NEXT_STEPS = {
    "queued": "Jobs are in the device's queue: qtrigger qpu collect --wait fetches them.",
    "unsent": "Jobs were not sent: the run's qpu submit command sends them.",
    "failed": "Jobs failed: the run's qpu submit command sends them again.",
    "unknown": "Jobs were cut off as they were sent: the run's qpu submit command resumes them. "
    "A paid PennyLane device may have charged for them, so it needs --resend-lost.",
}


@click.group("qpu")
def command() -> None:
    """Score events offline, on a quantum device."""


def _next_steps(jobs: dict[str, int]) -> list[str]:
    return [step for state, step in _NEXT_STEPS.items() if state in jobs]


def _ask(quote: object) -> bool:
    return sys.stdin.isatty() and click.confirm("This costs money. Send it?", err=True)


@command.command("submit")
@click.argument("trigger", type=options.PATH)
@click.argument("files", nargs=-1)
@click.option("--out", required=True, type=options.PATH, help="The run's folder. An existing run is resumed.")
@click.option("--backend", default="local", show_default=True, help="Or ibm_NAME, fake_NAME, or a PennyLane device.")
@click.option("--shots", type=options.COUNT, default=4096, show_default=True, help="Of each circuit.")
@options.signals
@options.labelled
@click.option("--first", type=options.COUNT, help="Only the first N events of each sample.")
@click.option("--fired", is_flag=True, help="Only the events that fire the trigger.")
@click.option("--top", type=options.COUNT, help="Only the N highest scores of each sample.")
@click.option(
    "--readout",
    type=click.Choice(["direct", "swap-test"]),
    default="direct",
    show_default=True,
    help="Of an autoencoder.",
)
@click.option(
    "--mitigation",
    type=click.Choice(["none", "readout", "gates"]),
    help="Of a noisy device's errors.  [default: readout, or gates where an autoencoder's gates are noisy]",
)
@click.option("--gram", is_flag=True, help="Measure the kernel's Gram matrix of these events.")
@click.option("--machine", type=options.PATH, help="Score with a machine trained on this run's Gram matrix.")
@click.option("--seed", default=0, show_default=True, help="Of a simulator's shots.")
@click.option("--job-circuits", type=options.COUNT, help="The most in a job.  [default: the device's limit]")
@click.option("--resend-lost", is_flag=True, help="Pay again for jobs that a PennyLane device was running at a kill.")
@click.option("--dry-run", is_flag=True, help="Show the jobs, shots and time, and send nothing.")
@click.option("--yes", is_flag=True, help="Send to a paid device without asking.")
@options.codes
@options.unit
@options.as_json
def submit(trigger: Path, files: tuple[str, ...], out: Path, yes: bool, as_json: bool, **settings: Any) -> None:
    """Send a trigger's circuits to a device, or resume a run."""
    from qtrigger.qpu.submitting import qpu_submit

    done = qpu_submit(trigger, files or None, out, confirm=yes or _ask, **settings)
    states = ", ".join(f"{count:,} {state}" for state, count in done.jobs.items())
    steps = _next_steps(done.jobs) or ["qtrigger qpu collect writes its scores and its report."]
    text = str(done.quote) if settings["dry_run"] else "\n".join([f"The jobs of {out}: {states}.", *steps])
    click.echo(json.dumps(asdict(done)) if as_json else text)


@command.command("collect")
@click.argument("run", type=options.PATH)
@click.option("--wait", is_flag=True, help="Wait for the jobs that are in a queue.")
@click.option("--threshold", type=float, help="The cut to judge, in the units of the scores.  [default: the trigger's]")
@options.as_json
def collect(run: Path, as_json: bool, **settings: Any) -> None:
    """Fetch a run's counts, and write its scores and its report.

    It never sends a job. It exits 3 if some jobs are not done.
    """
    from qtrigger.qpu.collecting import qpu_collect
    from qtrigger.qpu.report import RunReport

    report = qpu_collect(run, **settings).report
    closing = "\n".join([f"Wrote {run / 'scores.csv'} and {run / 'report.html'}.", *_next_steps(report["jobs"])])
    options.show_report(RunReport, report, as_json, closing)
    if not report["complete"]:
        sys.exit(UNFINISHED)
