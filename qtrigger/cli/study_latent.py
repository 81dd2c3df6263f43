from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options

latent_sizes = click.option(
    "--latent-size", "latent_sizes", type=int, multiple=True, help="Repeatable.  [default: 8, 4, 16, or the files']"
)
layers = click.option("--layers", type=int, multiple=True, help="Of the feature map. Repeatable.  [default: 3, 1 to 6]")
entanglements = click.option(
    "--entanglement", "entanglements", multiple=True, metavar="NAME", help="Repeatable.  [default: chain, ne0, ne1, fe]"
)


@click.command("latent")
@options.folder
@click.option(
    "--training", multiple=True, type=options.PATH, help="Background to train on.  [default: the background's first]"
)
@options.background
@options.signals
@options.models
@latent_sizes
@click.option(
    "--training-size", "training_sizes", type=options.COUNT, multiple=True, help="Repeatable.  [default: 600, 10, 6000]"
)
@layers
@entanglements
@click.option("--rank", "ranks", type=int, multiple=True, help="Cut the kernel's observable to it.  [default: 16]")
@click.option("--shots", type=options.COUNT, help="Of each circuit of qkmeans and qkmedians.  [default: exact]")
@click.option("--events", type=options.COUNT, help="The most test events of each sample.  [default: 50000]")
@click.option("--wide-events", type=options.COUNT, help="The same, past 12 qubits.  [default: 2000]")
@click.option("--columns", metavar="A,B,C", help="The order of d_eta, d_phi and pt, if constituents do not name it.")
@click.option("--epochs", type=int, help="Of the autoencoders, for constituents.  [default: 40]")
@click.option("--seed", default=0, show_default=True)
@options.as_json
def command(out: Path, columns: str | None, as_json: bool, **settings: Any) -> None:
    """Quantum and classical detectors on latent dijets.

    Files hold latents, which are grouped by their size, or jet constituents, for which each size gets an autoencoder.
    Without files, the latents are synthetic. Each scan holds the other settings at their first value.
    """
    from qtrigger.studies.latent_report import LatentReport

    results = qtrigger.study_latent(out, columns=columns.replace(" ", "").split(",") if columns else None, **settings)
    options.show_report(LatentReport, results, as_json, f"Wrote {out / 'latent.html'}.")
