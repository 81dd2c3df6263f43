import json
from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options


@click.command("export")
@click.argument("trigger", type=options.PATH)
@click.option("--out", required=True, type=options.PATH, help="The .onnx file to write.")
@click.option("--format", type=click.Choice(["onnx", "qonnx"], case_sensitive=False), default="onnx", show_default=True)
@click.option("--codes", is_flag=True, help="The model reads integer input codes, not measured values.")
@click.option(
    "--unit",
    type=click.Choice(["GeV", "MeV"], case_sensitive=False),
    help="Of the pT that the model reads.  [default: GeV, unless it was compiled on MeV]",
)
@options.as_json
def command(trigger: Path, out: Path, as_json: bool, **settings: Any) -> None:
    """Write a trigger as an ONNX or QONNX model that gives the same bits."""
    done = qtrigger.export(trigger, out, **settings)
    unit = f" (pT in {done.unit})" if done.unit else ""
    text = (
        f"Wrote {out}, from {done.input}{unit} to {', '.join(done.outputs)}. "
        f"It gave the emulator's bits on {done.checked_events:,} events."
    )
    click.echo(json.dumps(vars(done)) if as_json else text)
