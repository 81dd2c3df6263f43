from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options


@click.group("study")
def command() -> None:
    """Study triggers and recipes."""


@command.command("robustness")
@click.argument("triggers", nargs=-1, required=True, type=options.PATH)
@options.folder
@options.background
@options.signals
@options.labelled
@click.option("--events", type=options.COUNT, help="The most events of each sample.  [default: 1e6]")
@click.option("--strength", "strengths", type=float, multiple=True, help="Repeatable.  [default: 11 from 1e-4 to 10]")
@click.option("--realisations", type=int, help="Of each strength.  [default: 10]")
@click.option("--relative", is_flag=True, help="Smear as pT (1 + strength N), not as pT + strength N.")
@click.option("--dead-eta", type=(float, float), help="The eta range of the dead region.  [default: -3 -1.3]")
@click.option("--dead-phi", type=float, help="Its centre in phi.  [default: -1.2]")
@click.option("--seed", type=click.IntRange(min=0))
@options.weights
@options.label
@options.unit
@options.scheduler
@options.as_json
def robustness(triggers: tuple[Path, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Smear pT, shift its scale and kill a region, at frozen thresholds.

    Without --background, the events are the first trigger's test events and signals.
    """
    from qtrigger.report.robustness import RobustnessReport

    given = {key: value for key, value in settings.items() if value not in (None, ())}
    results = qtrigger.study_robustness(triggers, out, **given)
    options.show_report(RobustnessReport, results, as_json, f"Wrote {out / 'robustness.html'}.")


@command.command("training-size")
@click.argument("recipe")
@options.folder
@options.background
@options.signals
@options.labelled
@options.models
@click.option(
    "--size", "sizes", type=options.COUNT, multiple=True, help="Training events. Repeatable.  [default: 100 to 1e5]"
)
@click.option("--seeds", default=3, show_default=True, help="How many seeds, counting up from the first.")
@click.option("--seed", type=int, help="The first seed.  [default: the recipe's]")
@options.codes
@options.unit
@options.weights
@options.label
@options.as_json
def training_size(recipe: str, out: Path, as_json: bool, **settings: Any) -> None:
    """AUC against the number of training events."""
    from qtrigger.studies.training_size import TrainingSizeReport

    results = qtrigger.study_training_size(recipe, out, **settings)
    options.show_report(TrainingSizeReport, results, as_json, f"Wrote {out / 'training-size.html'}.")


@command.command("surrogates")
@click.argument("trigger", type=options.PATH)
@options.folder
@click.option("--bits", type=int, multiple=True, help="A word length. Repeatable.  [default: a range for each form]")
@options.as_json
def surrogates(trigger: Path, out: Path, bits: tuple[int, ...], as_json: bool) -> None:
    """Error, latency and area of a circuit's three firmware forms."""
    from qtrigger.studies.surrogates import SurrogateReport

    results = qtrigger.study_surrogates(trigger, out, bits=bits)
    options.show_report(SurrogateReport, results, as_json, f"Wrote {out / 'surrogates.html'}.")
