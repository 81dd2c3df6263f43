"""The rules that find a text table's separator, header and columns of numbers. docs/events.md states them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from statistics import mode

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import is_number, simplified
from qtrigger.events.columns import LABEL_NAMES, SCORE_NAMES, WEIGHT_NAMES

BLANKS, ONE_COLUMN = " ", "\x1f"
SEPARATORS = ("\t", ";", "|", ",", BLANKS, ONE_COLUMN)
_USUAL_NAMES = set(map(simplified, (*SCORE_NAMES, *LABEL_NAMES, *WEIGHT_NAMES)))
# One numeral with no word before it, as in (1.5), 5% or 12 GeV. A date has several.
_DRESSED_NUMBER = re.compile(r"\W*\d+([.,]\d+)*\D*")

# A line's number, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Division:
    """The first lines of a file under one separator: those that could be the header, and the data from `start` on."""

    separator: str
    rows: list[Row]
    start: int
    headers: list[int]

    @property
    def all_numbers(self) -> bool:
        """-0 and 07 are the halves of a number that was cut at its decimal comma."""
        cells = (cell for _, row in self.rows[self.start :] if not is_comment(row) for cell in row if cell)
        return all(is_number(cell) and not re.fullmatch(r"-0|0\d+", cell) for cell in cells)

    def names(self, at: int) -> list[str]:
        first, *others = self.rows[at][1]
        return trimmed(others if first == "#" and self.separator == BLANKS else [first.lstrip("# "), *others])


def split(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    """Without the empty rows. A row of "" is not one: that is how a missing value is written."""
    lines = [single_blanks(line) if separator == BLANKS else line for line in io.StringIO(text)]
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for row in reader:
        cells = [cell.strip(" \t\N{NO-BREAK SPACE}\ufeff\x1a") for cell in row]
        if any(cells) or '"' in lines[start]:
            yield first_line + start, cells
        start = reader.line_num


def single_blanks(text: str) -> str:
    if not any(blanks in f"\n{text}\n" for blanks in ("  ", "\t", "\n ", " \n")):
        return text
    return "\n".join(" ".join(line.split()) for line in text.split("\n"))


def trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def is_comment(cells: list[str]) -> bool:
    """A spreadsheet's error, such as #DIV/0!, is not a comment."""
    return cells[0].startswith(("#", "```")) and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cells[0])


def holds_text(cells: Collection[str]) -> bool:
    """Whether a column has some text, and nothing that was meant as a number."""
    filled = set(filter(None, cells))
    return bool(filled) and not any(is_number(cell) or _DRESSED_NUMBER.fullmatch(cell) for cell in filled)


def divided(head: str, header_names: Collection[str]) -> Division | None:
    """Of the separators that find numbers in most rows, the first that gives a header, or else nothing but numbers."""
    rows = {separator: list(split(head, separator)) for separator in SEPARATORS}
    data = {
        separator: [
            cells
            for _, cells in each
            if (len(cells) > 1 or separator == ONE_COLUMN) and not is_comment(cells) and any(map(is_number, cells))
        ]
        for separator, each in rows.items()
    }
    most = max(map(len, data.values()))
    found = (_division(key, rows[key], data[key], header_names) for key in SEPARATORS if 2 * len(data[key]) > most)
    return max(found, key=lambda each: 2 if each.headers else each.all_numbers, default=None)


def _division(separator: str, rows: list[Row], data: list[list[str]], header_names: Collection[str]) -> Division:
    """The data start no later than the first row with numbers, or gaps, where most rows have their numbers."""
    usual = mode(tuple(at for at, cell in enumerate(cells) if is_number(cell)) for cells in reversed(data))
    width = mode(len(trimmed(cells)) for cells in reversed(data))
    filled = {at for cells in data[len(data) // 2 :] for at, cell in enumerate(cells[:width]) if cell and at}

    def is_data(cells: list[str]) -> bool:
        fitting = len(cells) > usual[-1] and all(is_number(cells[at]) or not cells[at] for at in usual)
        return fitting and not is_comment(cells) and any(map(is_number, cells))

    found = Division(separator, rows, next(at for at, (_, cells) in enumerate(rows) if is_data(cells)), [])
    for at in range(found.start + 1):
        names = found.names(at)
        fits = len(names) == width if separator == BLANKS else len(names) >= width and all(names[k] for k in filled)
        if len(names) > 1 and not set(map(simplified, names)).isdisjoint(header_names):
            return Division(separator, rows, found.start, [at])
        # A word such as No or missing reads as a number too, but may well be a name.
        has_numeral = any(is_number(name) and re.search(r"\d", name) for name in names)
        if fits and at < found.start and not has_numeral and not (separator == ONE_COLUMN and "," in names[0]):
            found.headers.append(at)
    return found


def header_and_start(table: Division, origin: str) -> tuple[list[str], int]:
    """The header, which may be empty, and the place of the first row of data. Every row after a header is data."""
    rows = table.rows
    if headers := [at for at in table.headers if not is_comment(rows[at][1])] or table.headers[-1:]:
        usual = [at for at in headers if _USUAL_NAMES.intersection(map(simplified, table.names(at)))]
        # An empty line ends the titles.
        headers = [at for at in headers if rows[headers[-1]][0] - rows[at][0] == headers[-1] - at]
        if usual or len(headers) == 1:
            at = (usual or headers)[0]
        elif table.separator == ONE_COLUMN and not re.search(r"\b\d|^#", rows[headers[-1]][1][0]):
            at = headers[-1]
        else:
            lines = " and ".join(str(rows[at][0]) for at in headers[-2:])
            raise InputError(f"{origin}: lines {lines} could each be the header. Delete the one that is not.")
        return table.names(at), at + 1
    (line, first), width = rows[table.start], len(trimmed(rows[-1][1]))
    if _is_numbering(trimmed(first)):
        if width > 2 or not first[0]:
            return [], table.start + 1
        if (
            not any(cells[0].isdecimal() for _, cells in rows[table.start + 1 : table.start + 20])
            and rows[-1][0] > line
        ):
            raise InputError(
                f"{origin}, line {line}: may be an event, or the header that pandas gives to unnamed columns. "
                "Put names in its place, or above it."
            )
    if table.start and (names := _loose_header(table, width)):
        return names, table.start
    above = [at for at in range(table.start) if not is_comment(rows[at][1])]
    # A title is text in one cell, or any words where blanks separate. All else is a row with a fault.
    titles = (at for at in above if not is_number(rows[at][1][0]) and _is_title(trimmed(rows[at][1]), table, width))
    return [], min({*above, table.start} - set(titles))


def _loose_header(table: Division, width: int) -> list[str]:
    """The line above the numbers, if it names their columns with another separator, or as R does, without the index."""
    line = re.sub(r"^\w+:\s", "", table.separator.join(table.names(table.start - 1)))
    names = re.split(r"\s*[,;|\t]\s*" if re.search(r"[,;|\t]", line) else " ", line)
    if width < 2 or not all(names) or any(map(is_number, names)):
        return []
    counted = [cells[0] for _, cells in table.rows[table.start :]]
    if len(names) == width - 1 and counted == [str(at + 1) for at in range(len(counted))] and width > 2:
        return ["", *names]
    return names if len(names) == width else []


def _is_title(cells: list[str], table: Division, width: int) -> bool:
    return len(cells) != width if table.separator == BLANKS else len(cells) == 1


def _is_numbering(cells: list[str]) -> bool:
    named = cells if cells[0] else cells[1:]
    return named == [str(at) for at in range(len(named))]


def columns_of(rows: list[Row], header: list[str]) -> list[tuple[str, ...]]:
    """The cells of each column, as far as the header or most rows reach."""
    data = [cells for _, cells in rows if not is_comment(cells) and trimmed(cells) != header]
    width = len(header) or mode(len(trimmed(cells)) for cells in reversed(data))
    return list(zip_longest(*data, [""] * width, fillvalue=""))[:width]
