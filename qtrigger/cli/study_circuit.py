from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options, study_latent


@click.command("circuit")
@click.argument("circuits", nargs=-1)
@options.folder
@options.background
@options.signals
@study_latent.latent_sizes
@study_latent.layers
@study_latent.entanglements
@click.option("--events", type=options.COUNT, help="The most states of each sample.  [default: 20000]")
@click.option("--seed", default=0, show_default=True)
@options.as_json
def command(circuits: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Expressibility, entanglement capability and kernel variance.

    A circuit is a trigger folder, or the name of an untrained one: qae-local, qae-nonlocal, reupload-N, qkmeans,
    qkmedians, or kernel. That is the default, and scans the feature map's depth, entanglement and width.
    """
    from qtrigger.studies.circuit_report import CircuitReport

    results = qtrigger.study_circuit(circuits, out, **settings)
    options.show_report(CircuitReport, results, as_json, f"Wrote {out / 'circuit.html'}.")
