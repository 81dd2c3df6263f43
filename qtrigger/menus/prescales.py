"""Prescale tables as CMS keeps them: Index, Name, and a column for each scenario."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import is_number, number, simplified
from qtrigger.events.columns import listed
from qtrigger.events.formats.text import open_table
from qtrigger.menus.settings import MAX_BIT, checked_prescale

_NAME_TITLES = ("name", "seed", "seedname", "algorithm", "algoname", "l1algoname")
_INDEX_TITLES = ("index", "bit", "id", "")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@dataclass(frozen=True)
class PrescaleRow:
    name: str
    bit: int | None
    prescale: float


@dataclass(frozen=True)
class Prescales:
    """A table as its user wrote it, and its `seeds` in one scenario, by their names in lower case.

    `names`, `indexes` and `chosen` are the numbers of its columns, and `scenarios` those of all the scenarios.
    """

    header: tuple[str, ...] = ("Index", "Name", "tuned")
    rows: tuple[tuple[str, ...], ...] = ()
    seeds: dict[str, PrescaleRow] = field(default_factory=dict)
    indexes: int | None = 0
    names: int = 1
    chosen: int = 2
    scenarios: tuple[int, ...] = (2,)
    delimiter: str = ","
    decimal: str = "."

    @property
    def title(self) -> str:
        return self.header[self.chosen]

    def row_of(self, name: str, bit: int | None, origin: str | Path) -> PrescaleRow | None:
        """That of a menu's seed, which must not have another index than the seed's own bit."""
        row = self.seeds.get(name.casefold())
        if row and None not in (row.bit, bit) and row.bit != bit:
            raise InputError(f"{origin}: gives {name} the index {row.bit}, and the menu bit {bit}. Is it this menu's?")
        return row


def read_prescales(path: Path, column: str | float | None) -> Prescales:
    table = open_table(path, _NAME_TITLES)
    titles = [simplified(title) for title in table.header]
    names = next((at for at, title in enumerate(titles) if title in _NAME_TITLES), None)
    if names is None:
        raise InputError(f"{path}: a prescale table has a header, with Name and a column for each scenario.")
    scenarios = [at for at in table.numeric if at != names and titles[at] not in _INDEX_TITLES]
    chosen = [at for at in scenarios if column is None or _is_called(table.header[at], column)]
    if len(chosen) != 1:
        raise InputError(
            f"{path}: {'' if column is None else f'{column} is not one of its columns; it '}has the scenarios "
            f"{listed(table.header[at] for at in scenarios)}. Name one with --prescale-column, or prescales.column."
        )
    numbers = {titles[at]: at for at in reversed(table.numeric) if titles[at]}
    indexes = next((numbers[title] for title in _INDEX_TITLES if title in numbers), None)
    seeds: dict[str, PrescaleRow] = {}
    owners: dict[float, str] = {}
    rows = []
    for line, cells in table.rows():
        rows.append(tuple(cells))
        # A bit that is not in use has no name.
        if not (name := cells[names].removeprefix("'")):
            continue
        if name.casefold() in seeds:
            raise InputError(f"{path}, line {line}: {name} is listed twice.")
        bit = table.number(cells, indexes, line) if indexes is not None and cells[indexes] else None
        if bit is not None and (bit % 1 or not 0 <= bit <= MAX_BIT):
            raise InputError(f"{path}, line {line}: {name} has the index {bit}; a bit is from 0 to {MAX_BIT}.")
        if bit is not None and owners.setdefault(bit, name) != name:
            raise InputError(f"{path}, line {line}: {name} has the index {bit}, as {owners[bit]} does.")
        try:
            prescale = checked_prescale(float(table.number(cells, chosen[0], line)))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {name} has {cells[chosen[0]]}; {error}.") from None
        seeds[name.casefold()] = PrescaleRow(name, None if bit is None else int(bit), prescale)
    if not seeds:
        raise InputError(f"{path}: its column {table.header[names]} names no seed.")
    columns = indexes, names, chosen[0], tuple(scenarios)
    return Prescales(table.header, tuple(rows), seeds, *columns, table.delimiter, table.decimal or ".")


def _is_called(title: str, column: str | float) -> bool:
    """YAML reads a name such as 2E34 as a number."""
    if isinstance(column, str):
        return title.casefold().split() == column.casefold().split()
    return is_number(title) and number(title, ".") == column


def write_prescales(path: Path, table: Prescales, seeds: Iterable[PrescaleRow]) -> None:
    """Only the chosen column changes. A new seed takes its bit's empty row or a new one, and is off elsewhere."""
    rows = [list(row) for row in table.rows]
    named = {row[table.names].removeprefix("'").casefold(): row for row in rows}
    unused = {row[table.indexes]: row for row in rows if table.indexes is not None and not row[table.names]}
    for seed in seeds:
        if earlier := table.seeds.get(seed.name.casefold()):
            row = named[seed.name.casefold()]
        else:
            if str(seed.bit) not in unused:
                rows.append([""] * max(map(len, (table.header, *rows[:1]))))
            row = unused.get(str(seed.bit), rows[-1])
            cells = dict.fromkeys(table.scenarios, "0") | {table.names: _as_text(seed.name)}
            for at, cell in (cells | ({} if table.indexes is None else {table.indexes: str(seed.bit)})).items():
                row[at] = cell
        if not earlier or earlier.prescale != seed.prescale:
            row[table.chosen] = str(seed.prescale if seed.prescale % 1 else int(seed.prescale)).replace(
                ".", table.decimal
            )
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=table.delimiter, lineterminator="\n").writerows([table.header, *rows])


def _as_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
