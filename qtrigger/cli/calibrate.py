import json
from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options


@click.command("calibrate")
@click.argument("trigger", type=options.PATH)
@click.argument("files", nargs=-1, required=True)
@click.option("--efficiency", type=float, help="The share of these events that may pass.  [default: the build's]")
@click.option("--rate", help="The rate that may pass, as in 300Hz or 1.5kHz. Needs --input-rate.")
@click.option("--input-rate", help="The rate at which events like these arrive, as in 30.9MHz.")
@click.option("--confidence", type=float, help="Make the upper limit at this confidence meet the target.")
@click.option("--save", is_flag=True, help="Store the threshold in the trigger's folder.")
@click.option("--port", default=0, show_default=True, help="The threshold port to store it for.")
@options.codes
@options.as_json
def command(trigger: Path, files: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Set a threshold on background events."""
    cut = qtrigger.calibrate(trigger, files, **settings)
    for file in cut.training_files:
        click.echo(f"warning: the trigger was trained on part of {file}, so this threshold cannot be stored.", err=True)
    if as_json:
        click.echo(json.dumps(vars(cut)))
        return
    click.echo(
        f"Threshold {cut.threshold} (score {cut.threshold_value:.6g}) "
        f"passes {cut.passed:,} of {cut.events:,}{' synthetic' * cut.synthetic} events."
    )
    rate = "" if cut.rate_hz is None else f", or {cut.rate_hz:,.4g} Hz"
    click.echo(
        f"That is {cut.efficiency:.3g}{rate}; the 95% interval is {cut.interval[0]:.3g} to {cut.interval[1]:.3g}."
    )
    click.echo(
        f"{cut.saturated_values:,} input values saturated. "
        + (f"Stored for port {cut.port}." if cut.saved else "Not stored; --save does that.")
    )
