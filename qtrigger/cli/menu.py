from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import qtrigger
from qtrigger.cli import options

_menu = click.argument("menu", type=options.PATH)
_prescale_column = click.option("--prescale-column", metavar="NAME", help="Its scenario, as in 2p0E34.")


def _triggers(text: str) -> Any:
    return click.option(
        "--trigger", "triggers", multiple=True, metavar="NAME=FOLDER", callback=options.named_files, help=text
    )


_other_trigger = _triggers("Another folder for one of the menu's triggers.")
_SHARED = (
    _menu,
    click.argument("files", nargs=-1),
    click.option("--out", type=options.PATH, help="A folder for the page, the JSON and the CSV files."),
    options.signals,
    options.input_rate,
    options.bunches,
    click.option("--prescales", type=options.PATH, help="A prescale table, in place of the menu's."),
    _prescale_column,
    _other_trigger,
    click.option(
        "--events",
        "synthetic_events",
        type=options.COUNT,
        help="Without FILES, how many synthetic events.  [default: 1e6]",
    ),
    options.weights,
    options.label,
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
    """Import a trigger menu, check or evaluate it, or fit it to a rate budget."""


@command.command("import")
@_menu
@click.option("--out", type=options.PATH, required=True, help="The YAML file to write.")
@click.option("--prescales", type=options.PATH, help="A prescale table for the menu to use.")
@_prescale_column
@_triggers("The trigger that emulates a model, as in axo=FOLDER.")
@options.as_json
def import_(menu: Path, out: Path, as_json: bool, **settings: Any) -> None:
    """Write a CMS menu as one of ours.

    MENU is its XML or JSON, plain or gzipped. Seeds keep their names and bits.
    """
    from qtrigger.menus.importing import ImportedMenu

    results = qtrigger.import_menu(menu, out, **settings)
    options.show_report(ImportedMenu, results, as_json, f"{ImportedMenu(**results).lead()} Wrote {out}.")


@command.command("check")
@_menu
@click.argument("files", nargs=-1, required=True)
@_other_trigger
@options.unit
@options.scheduler
@options.as_json
def check_(menu: Path, files: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Compare the emulated seeds with the bits that FILES store. It exits with 1 if any differs."""
    from qtrigger.menus.check import MenuCheck

    results = qtrigger.check_menu(menu, files, **settings)
    options.show_report(MenuCheck, results, as_json, MenuCheck(**results).lead())
    if results["differing"]:
        raise SystemExit(1)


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
