from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options

_OF_TRIGGERS = ("save", "port", "codes", "unit", "menu")


@click.command("calibrate")
@click.argument("paths", nargs=-1, required=True, metavar="TRIGGER FILE... | SCORES...")
@click.option("--efficiency", type=float, help="The share of these events that may pass.  [default: the build's]")
@click.option("--rate", help="The rate that may pass, as in 300Hz or 1.5kHz. Needs --input-rate or --bunches.")
@click.option(
    "--point",
    "points",
    multiple=True,
    metavar="NAME=TARGET",
    callback=options.named_values,
    help="A working point, as in Tight=300Hz or Loose=1e-4. Repeatable.",
)
@options.input_rate
@options.bunches
@options.confidence
@click.option("--menu", type=options.PATH, help="Make the targets pure: what the trigger adds to this menu.")
@click.option("--extrapolate", is_flag=True, help="Fit the tail where the events are too few for a target.")
@options.weights
@options.label
@click.option("--pileup", metavar="NAME", help="The column of pile-up, or a .npy file.  [default: by name, with --out]")
@click.option("--column", metavar="NAME", help="The column of a table that holds the scores.")
@click.option("--out", type=options.PATH, help="A folder for the plots against threshold and pile-up.")
@click.option("--save", is_flag=True, help="Store the thresholds in the trigger's folder.")
@click.option("--port", default=0, show_default=True, help="The threshold port for the first of them.")
@options.codes
@options.unit
@options.scheduler
@options.as_json
def command(paths: tuple[str, ...], column: str | None, as_json: bool, **settings: Any) -> None:
    """Set thresholds on background events, or on files of scores from any model."""
    if Path(paths[0]).is_dir():
        if column or len(paths) == 1:
            raise click.UsageError("a trigger takes FILES of background events, and no --column.")
        done = qtrigger.calibrate(paths[0], paths[1:], **settings)
        closing = f"{done.saturated_values:,} input values saturated. " + (
            f"Stored from port {done.port}." if done.saved else "Not stored; --save does that."
        )
    else:
        if given := [key for key in _OF_TRIGGERS if settings.pop(key)]:
            raise click.UsageError(f"--{given[0]} needs a trigger, and {paths[0]} is not a folder.")
        done, closing = qtrigger.calibrate_scores(paths, column=column, **settings), ""
    closing += f" Wrote {settings['out'] / 'calibration.html'}." if settings["out"] else ""
    options.show(done.as_json(), as_json, done.tables, closing.strip())
