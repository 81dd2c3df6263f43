"""Options and printing that several commands share."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from qtrigger.report.parts import Report, Table

PATH = click.Path(path_type=Path)


class _WholeNumber(click.ParamType):
    """A whole number, which physicists also write as 1e6."""

    name = "N"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = click.FLOAT.convert(value, param, ctx)
        if not number.is_integer():
            self.fail(f"{value} is not a whole number.", param, ctx)
        return int(number)


COUNT = _WholeNumber()


def named_values(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    named = {}
    for value in values:
        name, _, given = value.partition("=")
        if not name or not given or name in named:
            raise click.BadParameter(f"{value!r}: write {parameter.metavar}, with each name once.")
        named[name] = given
    return named


def named_files(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, Path]:
    return {name: Path(file).expanduser() for name, file in named_values(context, parameter, values).items()}


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
codes = click.option("--codes", is_flag=True, help="The files hold integer input codes, not measured values.")
inputs = click.option(
    "--inputs", metavar="FORMAT", help="The layout of the inputs: default, cms-run3, cms-ugt or a YAML file."
)
unit = click.option(
    "--unit", type=click.Choice(["GeV", "MeV"], case_sensitive=False), help="Of pT in the files.  [default: GeV]"
)
weights = click.option(
    "--weights",
    metavar="NAME",
    help="The column of event weights, a .npy file of them, or none.  [default: found by name]",
)
label = click.option(
    "--label",
    metavar="NAME",
    help="The column that is 0 for background and 1 for signal, or none.  [default: found by name]",
)
input_rate = click.option("--input-rate", help="The rate at which events like these arrive, as in 30.9MHz.")
bunches = click.option("--bunches", type=int, help="Colliding bunches, which give the input rate of zero-bias events.")
confidence = click.option("--confidence", type=float, help="Make the upper limit at this confidence meet the target.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, not on this machine's cores."
)
background = click.option("--background", multiple=True, type=PATH, help="A file of background events. Repeatable.")
labelled = click.option(
    "--labelled", multiple=True, type=PATH, help="A table of features, labelled 0 (background) or 1. Repeatable."
)
signals = click.option(
    "--signal",
    "signals",
    multiple=True,
    metavar="NAME=FILE",
    callback=named_files,
    help="A file of signal events. Repeatable.",
)
models = click.option(
    "--model", "models", multiple=True, metavar="NAME", help="Only this model of the recipe. Repeatable."
)
folder = click.option("--out", required=True, type=PATH, help="The folder to write.")


def show_report(kind: type["Report"], results: dict[str, Any], as_json: bool, closing: str = "") -> None:
    """`results` are those of a report of that kind, as the Python API gives them."""
    show(results, as_json, lambda: kind.model_validate(results).tables(), closing)


def show(results: dict[str, Any], as_json: bool, tables: Callable[[], Iterable["Table"]], closing: str = "") -> None:
    if as_json:
        click.echo(json.dumps(results))
        return
    from qtrigger.report.writer import show_tables

    show_tables(tables())
    if closing:
        click.echo(closing)
