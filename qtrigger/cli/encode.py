from pathlib import Path
from typing import Any

import click

from qtrigger.cli import options


@click.command("encode")
@options.folder
@options.background
@options.signals
@click.option("--latent-size", type=int, help="Values for each jet.  [default: 8]")
@click.option("--columns", metavar="A,B,C", help="The order of d_eta, d_phi and pt, in files that do not name it.")
@click.option("--share", type=float, help="The share of the background to train on.  [default: 0.5]")
@click.option("--events", type=options.COUNT, help="Train on no more events than this.  [default: 50000]")
@click.option("--epochs", type=int, help="[default: 40]")
@click.option("--encoder", type=options.PATH, help="Take this encoder.npz, and train nothing.")
@click.option("--seed", default=0, show_default=True)
def command(background: tuple[Path, ...], out: Path, columns: str | None, **others: Any) -> None:
    """Turn jet constituents into latent dijets, with the jet autoencoder.

    The background's latents leave out the events that the autoencoder has learnt from.
    """
    from qtrigger.data.encode import encode_jets

    files = encode_jets(background, out, columns=columns and columns.replace(" ", "").split(","), **others)
    click.echo(
        f"Wrote {files.background_events:,} events to {files.background}, "
        f"without the {files.left_out:,} that the encoder has learnt from."
    )
    click.echo(f"Wrote {', '.join(map(str, (*files.signals.values(), files.encoder)))} and {files.plot}.")
