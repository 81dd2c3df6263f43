from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options

_SHARED = (
    click.argument("menu", type=options.PATH),
    click.argument("files", nargs=-1),
    click.option("--out", type=options.PATH, help="A folder for the page, the JSON and the CSV files."),
    options.signals,
    options.input_rate,
    options.bunches,
    click.option("--prescales", type=options.PATH, help="A prescale table, in place of the menu's."),
    click.option("--prescale-column", metavar="NAME", help="Its scenario, as in 2p0E34."),
    click.option(
        "--trigger",
        "triggers",
        multiple=True,
        metavar="NAME=FOLDER",
        callback=options.named_files,
        help="Another folder for one of the menu's triggers.",
    ),
    click.option(
        "--events",
        "synthetic_events",
        type=options.COUNT,
        help="Without FILES, how many synthetic events.  [default: 1e6]",
    ),
    options.weights,
    options.unit,
    options.scheduler,
    options.as_json,
)


def _shared(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        function = option(function)
    return function


@click.group("menu")
def command() -> None:
    """Evaluate a trigger menu, or fit it to a rate budget."""


@command.command("rates")
@_shared
def rates(menu: Path, files: tuple[str, ...], out: Path | None, as_json: bool, **settings: Any) -> None:
    """Total, pure and proportional rates, overlaps, signal gains and turn-on curves.

    FILES are background events. Without any, the events are synthetic.
    """
    from qtrigger.menus.report import MenuReport

    results = qtrigger.menu_rates(menu, files or None, out, **settings)
    options.show_report(MenuReport, results, as_json, f"Wrote {out / 'menu.html'}." if out else "")


@command.command("tune")
@_shared
@click.option("--budget", help="The most that the whole menu may take, as in 100kHz.  [default: the menu's]")
@options.confidence
@click.option("--check", multiple=True, metavar="FILE", help="Background to check on.  [default: half of FILES]")
def tune(
    menu: Path, files: tuple[str, ...], out: Path | None, check: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Choose thresholds and prescales for the best signal efficiency within the limits.

    FILES are background events. Without any, the events are synthetic.
    """
    from qtrigger.menus.report import TunedMenuReport

    results = qtrigger.tune_menu(menu, files or None, out, check=check or None, **settings)
    written = f"Wrote tuned-menu.yaml, prescales.csv, thresholds.json and menu.html in {out}."
    options.show_report(TunedMenuReport, results, as_json, written if out else "Nothing is written without --out.")
