import json
from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options


@click.command("score")
@click.argument("trigger", type=options.PATH)
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, type=options.PATH, help="A .npy file; or .parquet or .csv, with the fire bits.")
@click.option("--engine", default="emulator", show_default=True, help="Or float, csim, rtl, vhdl or library.")
@options.codes
@options.unit
@options.scheduler
@options.as_json
def command(trigger: Path, files: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Write one float64 score for each event."""
    scored = qtrigger.score_to_file(trigger, files, out, **settings)
    origin = ", from offline objects," if scored.offline_objects else ""
    text = f"Wrote {scored.events:,} scores{origin} to {out}; {scored.saturated_values:,} input values saturated."
    click.echo(json.dumps(vars(scored)) if as_json else text)
