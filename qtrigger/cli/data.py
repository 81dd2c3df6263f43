import json
from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options

_recipe = click.option("--recipe", help="A recipe whose data.branches say where the objects are.")


@click.group("data")
def command() -> None:
    """Make, download, inspect or convert events."""


@command.command("simulate")
@click.option("--events", required=True, type=options.COUNT)
@click.option("--out", required=True, type=options.PATH, help="HDF5; test vectors as .txt or .txt.gz; CSV for susy.")
@click.option("--sample", default="background", show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--latent-size", default=8, show_default=True, help="Of the latent-* samples.")
def simulate(events: int, out: Path, sample: str, seed: int, latent_size: int) -> None:
    """Write synthetic events.

    \b
    background, a4l, h0, hch, lq                    objects, in the ADC2021 layout
    susy                                            a labelled table, for the susy recipe
    latent-background, -narrow, -broad, -cascade    latent dijets
    qcd, graviton-narrow, graviton-broad, a-to-hz   jets' constituents, from Pythia 8
    """
    qtrigger.simulate_to_file(out, events, sample=sample, seed=seed, latent_size=latent_size)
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


@command.command("inspect")
@click.argument("files", nargs=-1, required=True)
@_recipe
@options.unit
@options.as_json
def inspect(files: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Say what files hold, and how they will be read."""
    from qtrigger.data.inspection import InspectedFile

    found = qtrigger.inspect(files, **settings)
    options.show(found, as_json, lambda: [InspectedFile(**file).table() for file in found["files"]])


@command.command("convert")
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, type=options.PATH, help="The HDF5 file to write.")
@click.option("--lepton-filter", is_flag=True, help="Keep only events with a lepton above 23 GeV, as ADC2021 does.")
@_recipe
@options.unit
@options.weights
@options.label
@click.option("--hardware-order", is_flag=True, help="Keep Level-1 objects in their order, for a cms-run3 trigger.")
@options.as_json
def convert(files: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Write ROOT, Parquet or other events in the ADC2021 layout."""
    done = qtrigger.convert(files, out, **settings)
    notes = ", of offline objects" if done["offline_objects"] else ""
    notes += f", weighted by {done['weights']}" if done["weights"] else ""
    click.echo(json.dumps(done) if as_json else f"Wrote {done['events']:,} of {done['read']:,} events to {out}{notes}.")


@command.command("vectors")
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, type=options.PATH, help="The text file to write; gzipped if it ends in .gz.")
@click.option("--trigger", type=options.PATH, help="A trigger, whose fire bits go among the seeds.")
@click.option("--first-bit", type=int, help="The seed bit of its threshold port 0.")
@options.unit
@options.as_json
def vectors(files: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Write events as Global Trigger test vectors, for a board test."""
    done = qtrigger.write_vectors(files, out, **settings)
    fired = "".join(f" Bit {bit} is set in {count:,}." for bit, count in done.fired.items())
    rows = f"{done.events:,} {'synthetic ' if done.synthetic else ''}rows"
    click.echo(done.model_dump_json() if as_json else f"Wrote {rows} to {out}.{fired}")
