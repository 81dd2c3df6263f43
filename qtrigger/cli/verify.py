import json
from pathlib import Path

import click

import qtrigger
from qtrigger.cli import options

_LISTED = 50


@click.command("verify")
@click.argument("trigger", type=options.PATH)
@click.argument("files", nargs=-1)
@click.option(
    "--recorded-scores",
    "scores",
    type=options.PATH,
    help="Compare with the scores that the hardware recorded for FILES.",
)
@click.option("--recorded-bits", "bits", type=options.PATH, help="Compare with its fire bits, a column for each port.")
@click.option(
    "--threshold", "thresholds", type=int, multiple=True, help="What each port was set to.  [default: as stored]"
)
@options.codes
@options.unit
@options.as_json
def command(
    trigger: Path,
    files: tuple[str, ...],
    scores: Path | None,
    bits: Path | None,
    thresholds: tuple[int, ...],
    codes: bool,
    unit: str | None,
    as_json: bool,
) -> None:
    """Compare the engines bit by bit; exit 1 if any differs.

    Without FILES, the events are the build's test vectors.
    """
    from qtrigger.report.firmware import verification_table
    from qtrigger.report.parts import Table

    if thresholds and not bits:
        raise click.UsageError("--threshold goes with --recorded-bits.")
    if scores or bits:
        if not files:
            raise click.UsageError("give the FILES of the events that were recorded.")
        comparison = qtrigger.compare_recorded(
            trigger, files, scores=scores, bits=bits, thresholds=thresholds, codes=codes, unit=unit
        )
        differences, passed = [vars(each) for each in comparison.differences], comparison.passed
        rows = [[json.dumps(cell) for cell in each.values()] for each in differences[:_LISTED]]
        table = Table(
            "Events that differ",
            ["Event", "Score", "Emulated", "Recorded"],
            rows,
            "--json lists them all." * (len(differences) > _LISTED),
        )
        results = {
            "passed": passed,
            "events": comparison.events,
            "differing": len(differences),
            "differences": differences,
        }
        options.show(
            results,
            as_json,
            lambda: [table] if rows else [],
            f"{len(differences):,} of {comparison.events:,} events differ from the recording.",
        )
    else:
        verification = qtrigger.verify(trigger, files or None, codes=codes, unit=unit)
        results, passed = verification.as_json(), verification.passed
        failed = [
            f"{name} differs on {check.differing:,} events, from {check.first}."
            for name, check in verification.checks.items()
            if check.differing
        ]
        options.show(
            results,
            as_json,
            lambda: [verification_table({str(trigger): verification})],
            "\n".join(failed) or "No bit differs.",
        )
    raise SystemExit(0 if passed else 1)
