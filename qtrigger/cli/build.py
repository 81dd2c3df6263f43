from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options


@click.command("build")
@click.argument("recipe")
@options.folder
@options.background
@options.signals
@options.labelled
@options.models
@click.option("--efficiency", type=float, help="The share of the background that may pass, as in 1e-5.")
@click.option("--seed", type=int, help="One seed gives one build, to the bit.")
@options.inputs
@options.codes
@options.unit
@options.weights
@options.label
@options.as_json
def command(recipe: str, out: Path, as_json: bool, **overrides: Any) -> None:
    """Train, write firmware, verify, calibrate and report.

    RECIPE is a YAML file, or a shipped name: anomaly, anomaly-paper, susy or latent. Without files, here or in the
    recipe, the events are synthetic.
    """
    from qtrigger.report.triggers import BuildReport

    report = qtrigger.build(recipe, out, **overrides)
    options.show_report(BuildReport, report, as_json, f"Wrote {out / 'report.html'} and a folder for each trigger.")
