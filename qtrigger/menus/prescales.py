"""Prescale tables as CMS keeps them: Index, Name, and a column for each scenario."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import is_number, number, simplified
from qtrigger.events.columns import listed
from qtrigger.events.formats.text import open_table
from qtrigger.menus.settings import checked_prescale

_NAME_TITLES = ("name", "seed", "seedname", "algorithm", "algoname", "l1algoname")
_INDEX_TITLES = ("index", "bit", "id", "")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def read_prescales(path: Path, column: str | float | None) -> dict[str, float]:
    table = open_table(path, _NAME_TITLES)
    titles = [simplified(title) for title in table.header]
    names = next((at for at, title in enumerate(titles) if title in _NAME_TITLES), None)
    if names is None:
        raise InputError(f"{path}: a prescale table has a header, with Name and a column for each scenario.")
    scenarios = [at for at in table.numeric if at != names and titles[at : at + 1] and titles[at] not in _INDEX_TITLES]
    chosen = [at for at in scenarios if column is None or _is_called(table.header[at], column)]
    if len(chosen) != 1:
        raise InputError(
            f"{path}: {'' if column is None else f'{column} is not one of its columns; it '}has the scenarios "
            f"{listed(table.header[at] for at in scenarios)}. Name one with --prescale-column, or prescales.column."
        )
    prescales: dict[str, float] = {}
    for line, cells in table.rows():
        name = cells[names].removeprefix("'")
        # A bit that is not in use has no name.
        if not name:
            continue
        if name in prescales:
            raise InputError(f"{path}, line {line}: {name} is listed twice.")
        try:
            prescales[name] = checked_prescale(float(table.number(cells, chosen[0], line)))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {name} has {cells[chosen[0]]}; {error}.") from None
    if not prescales:
        raise InputError(f"{path}: its column {table.header[names]} names no seed.")
    return prescales


def _is_called(title: str, column: str | float) -> bool:
    """YAML reads a name such as 2E34 as a number."""
    if isinstance(column, str):
        return title.casefold().split() == column.casefold().split()
    return is_number(title) and number(title, ".") == column


def write_prescales(path: Path, prescales: Mapping[str, float], column: str) -> None:
    rows = ((at, name, int(each) if each % 1 == 0 else each) for at, (name, each) in enumerate(prescales.items()))
    write_csv(path, [("Index", "Name", column), *rows])


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
            for row in rows
        )
