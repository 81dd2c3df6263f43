from pathlib import Path

import click

import qtrigger
from qtrigger.cli import options


@click.command("init")
@click.argument("name")
@click.option("--out", type=options.PATH, help="The file to write.  [default: NAME.yaml]")
def command(name: str, out: Path | None) -> None:
    """Write a shipped recipe, commented, for editing.

    NAME is anomaly, anomaly-paper, susy or latent.
    """
    path = qtrigger.write_recipe(name, out)
    click.echo(f"Wrote {path}. Edit it, and give it to `qtrigger build`.")
