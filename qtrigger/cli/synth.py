from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options


@click.command("synth")
@click.argument("trigger", type=options.PATH)
@click.option("--tool", type=click.Choice(["yosys", "vitis", "vivado"]), default="yosys", show_default=True)
@click.option(
    "--report",
    "reports",
    multiple=True,
    type=options.PATH,
    help="Read this report of a vendor's run, and run nothing. Repeatable.",
)
@click.option("--timing/--no-timing", default=True, help="Whether Yosys also times the design, in a second run.")
@options.as_json
def command(trigger: Path, as_json: bool, **settings: Any) -> None:
    """Measure the firmware with a synthesis tool."""
    from qtrigger.report.tables import hardware_table, layer_table, share_table

    opened = qtrigger.Trigger.open(trigger)
    used, built = qtrigger.synthesise(opened, **settings).as_json(), opened.built_hardware().as_json()
    tables = [
        hardware_table([(opened.name, built), (opened.name, used)]),
        share_table(opened.name, used),
        layer_table(opened.name, used if used["layers"] else built),
    ]
    options.show(used, as_json, lambda: tables)
