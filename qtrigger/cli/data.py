from pathlib import Path

import click

import qtrigger
from qtrigger.cli import options


@click.group("data")
def command() -> None:
    """Make or download events."""


@command.command("simulate")
@click.option("--events", required=True, type=options.COUNT)
@click.option("--out", required=True, type=options.PATH, help="The HDF5 file to write.")
@click.option("--sample", default="background", show_default=True, help="Or a signal: a4l, h0, hch or lq.")
@click.option("--seed", default=0, show_default=True)
def simulate(events: int, out: Path, sample: str, seed: int) -> None:
    """Write synthetic events in the ADC2021 layout."""
    qtrigger.simulate_to_file(out, events, sample=sample, seed=seed)
    click.echo(f"Wrote {events:,} synthetic {sample} events to {out}.")


@command.command("fetch")
@click.argument("names", nargs=-1)
@options.folder
@click.option("--mirror", metavar="URL", help="Take the files from this address, not from Zenodo.")
def fetch(names: tuple[str, ...], out: Path, mirror: str | None) -> None:
    """Download the ADC2021 files, and check them.

    NAMES are among background, a4l, h0, hch and lq; without any, all five.
    """
    from qtrigger.events.download import DATA_SETS

    for path in qtrigger.fetch(names or list(DATA_SETS), out, mirror):
        click.echo(path)
