"""Text tables as people save them. The layout is guessed from the first lines, and pyarrow reads the regular rows."""

import csv
import gzip
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from qtrigger.core.errors import InputError, reading, require_file
from qtrigger.core.numerals import AmbiguousNumber, decimal_marks, is_number, number, simplified
from qtrigger.core.parallel import ordered_map
from qtrigger.events.columns import ColumnReader, Columns, listed, memory_reader

MAX_BYTES = 4_000_000_000
MAX_VALUES = 200_000_000
SYNTHETIC_TITLE = "# Synthetic events written by qtrigger\n"

_HEAD_CHARACTERS = 1 << 17
_BLOCK_CHARACTERS = 1 << 22


@dataclass(frozen=True)
class TextTable:
    """`header` is empty if there is none. `numeric` are the columns of numbers, an unnamed index left out."""

    path: Path
    delimiter: str
    decimal: str | None
    first_line: int
    header: tuple[str, ...]
    width: int
    numeric: tuple[int, ...]

    def title(self, column: int) -> str:
        return (self.header[column] if column < len(self.header) else "") or f"column {column}"

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells of each row of data."""
        for line, block in self._blocks():
            yield from self._rows(line, block)

    def number(self, cells: list[str], column: int, line: int) -> int | float:
        cell = cells[column]
        try:
            return number(cell, self.decimal)
        except AmbiguousNumber:
            cause = f"is {cell}, whose mark may be a decimal one or separate thousands; save it without separators"
        except ValueError:
            cause = f"is {cell[:40]!r}, not a number" if cell else "is empty"
        raise InputError(f"{self.path}, line {line}: {self.title(column)} {cause}.")

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Those columns of every row, as float64."""
        parts, values = [], 0
        for part in ordered_map(lambda block: self._numbers(columns, *block), self._blocks()):
            parts.append(part)
            values += part.size
            if values > MAX_VALUES:
                raise InputError(f"{self.path}: a text table gives at most {MAX_VALUES:,} values; save it as Parquet.")
        return np.concatenate(parts)

    def _blocks(self) -> Iterator[tuple[int, str]]:
        line = self.first_line
        with opened_text(self.path) as file:
            for _ in range(line - 1):
                file.readline()
            while block := file.read(_BLOCK_CHARACTERS) + file.readline(_HEAD_CHARACTERS):
                yield line, block
                line += block.count("\n")

    def _rows(self, first: int, block: str) -> Iterator[tuple[int, list[str]]]:
        with reading(self.path, "a text table", csv.Error):
            for line, cells in _split(block, self.delimiter, first):
                # Files that were joined end to end repeat their header.
                if cells and not _is_comment(cells) and tuple(cells) != self.header:
                    if len(cells) > self.width:
                        raise InputError(
                            f"{self.path}, line {line}: has {len(cells)} cells; the table has {self.width}."
                        )
                    yield line, cells + [""] * (self.width - len(cells))

    def _numbers(self, columns: Sequence[int], first: int, block: str) -> np.ndarray:
        import pyarrow
        from pyarrow import csv as arrow

        names = [str(column) for column in columns]
        if self.decimal and "#" not in block:
            try:
                table = arrow.read_csv(
                    pyarrow.py_buffer(block.encode()),
                    arrow.ReadOptions(use_threads=False, column_names=[str(each) for each in range(self.width)]),
                    arrow.ParseOptions(delimiter=self.delimiter or "\t"),
                    arrow.ConvertOptions(
                        column_types=dict.fromkeys(names, pyarrow.float64()),
                        include_columns=list(dict.fromkeys(names)),
                        decimal_point=self.decimal,
                        null_values=[],
                    ),
                )
                return np.column_stack([table[name].to_numpy() for name in names])
            except pyarrow.ArrowInvalid:
                pass
        # Cell by cell, which accepts more forms of numbers and can name the line of a bad one.
        rows = [[self.number(cells, column, line) for column in columns] for line, cells in self._rows(first, block)]
        with reading(self.path, "a text table", OverflowError):
            return np.array(rows, np.float64).reshape(len(rows), len(columns))


def read_columns(path: Path, tree: str | None) -> Columns:
    table = open_table(path)
    names = tuple(table.title(column) if table.header else str(at) for at, column in enumerate(table.numeric))
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{path}: has more than one column called {listed(twice)}.")

    def select(chosen: Sequence[str]) -> ColumnReader:
        return memory_reader(list(table.numbers([table.numeric[names.index(name)] for name in chosen]).T))

    return Columns(str(path), "text table", names, select, bool(table.header), is_synthetic_table(path))


def is_synthetic_table(path: Path) -> bool:
    with opened_text(path) as file:
        return file.read(len(SYNTHETIC_TITLE)) == SYNTHETIC_TITLE


def read_numbers(path: Path) -> np.ndarray:
    """Every column of numbers. Those named fire1, fire0 and the like are taken in the order of their numbers."""
    table = open_table(path)
    numbered = {at: int(found[0]) for at in table.numeric if (found := re.search(r"\d+$", table.title(at)))}
    columns = sorted(numbered, key=numbered.__getitem__) if len(numbered) == len(table.numeric) else table.numeric
    # Cell by cell, since an integer may have more bits than a float keeps.
    return np.array([[table.number(cells, column, line) for column in columns] for line, cells in table.rows()])


def open_table(path: Path, header_names: Iterable[str] = ()) -> TextTable:
    """A row that holds one of `header_names` is the header, even if its other cells look like numbers."""
    require_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a text table has at most {MAX_BYTES:,} bytes; save it as Parquet.")
    with opened_text(path) as file:
        head = file.read(_HEAD_CHARACTERS) + file.readline(_HEAD_CHARACTERS)
        if "\0" in head:
            raise ValueError("it is not text; save a spreadsheet as CSV")
        delimiter = _delimiter(head)
        rows = [(line, cells) for line, cells in _split(head, delimiter) if cells]
    counts = [0 if _is_comment(cells) else sum(map(is_number, cells)) for _, cells in rows]
    if not any(counts):
        raise InputError(f"{path}: has no row of numbers.")
    wanted, usual = set(map(simplified, header_names)), _commonest(count for count in counts if count)
    named = [at + 1 for at, (_, cells) in enumerate(rows[:-1]) if len(cells) > 1 and wanted & {*map(simplified, cells)}]
    start = named[0] if named else next(at for at, count in enumerate(counts) if 2 * count > usual)
    if start > 1 and len(rows[start][1]) == 1 and _is_bad_value(rows[start - 1][1]):
        start -= 1
    above = [cells for _, cells in rows[:start]]
    header = above[-1] if named else None
    if not start and len(rows) > 1 and _is_numbering(rows[0][1]):
        start = 1
    data = [cells for _, cells in rows[start:] if not _is_comment(cells)]
    width = _commonest(map(len, data))
    header = header or _header(above, width)
    width = max(width, len(header))
    columns = list(itertools.zip_longest(*data, fillvalue=""))[:width]
    numeric = [
        at for at, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) >= max(sum(map(bool, cells)), 1)
    ]
    if len(numeric) > 1 and simplified((header or rows[0][1])[0]) in ("", "unnamed0") and (header or start):
        numeric = [at for at in numeric if at]
    marks = decimal_marks(cell for at in numeric for cell in columns[at])
    commas = delimiter == ";" or any("," in cell for at in numeric for cell in columns[at])
    decimal = marks.pop() if len(marks) == 1 else None if commas else "."
    return TextTable(path, delimiter, decimal, rows[start][0], tuple(header), width, tuple(numeric))


@contextmanager
def opened_text(path: Path) -> Iterator[TextIO]:
    with reading(path, "a text table", csv.Error), path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        encoding = "utf-16" if file.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        yield io.TextIOWrapper(file, encoding, errors="replace")


def _split(text: str, delimiter: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells, without the empty ones at its end. The delimiter "" leaves one column."""
    lines = (re.sub(r"[ \t]+", " ", line.strip()) if delimiter == " " else line for line in io.StringIO(text))
    reader, line = csv.reader(lines, delimiter=delimiter or "\x1f", skipinitialspace=True), first
    for row in reader:
        cells = [cell.strip(" \t\N{NO-BREAK SPACE}\ufeff\x1a") for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield line, cells
        line = first + reader.line_num


def _delimiter(head: str) -> str:
    head = "\n".join(head.split("\n")[:200])
    splits = {mark: [cells for _, cells in _split(head, mark) if cells] for mark in ("\t", ";", "|", ",", "", " ")}

    def fit(mark: str) -> float:
        """The share of the cells that are numbers in rows of the usual width."""
        rows = [cells for cells in splits[mark] if not _is_comment(cells)]
        width = _commonest(len(cells) for cells in rows if any(map(is_number, cells)))
        filled = sum(bool(cell) for cells in rows for cell in cells)
        return sum(sum(map(is_number, cells)) for cells in rows if len(cells) == width) / max(filled, 1)

    for mark in ("\t", ";", "|"):
        if 2 * sum(mark in line for line in head.split("\n")) > len(splits[mark]) and fit(mark) > fit(" ") / 2:
            return mark
    lines = [cells[0] for cells in splits[""]]
    start = next((at for at, line in enumerate(lines) if is_number(line)), 0)
    # Under a header of one name, 0,5 is one number; under one of two names, it is two.
    if start and not any(" " in line for line in lines[start:]):
        if "," in lines[start - 1] and all("," in line for line in lines[start:]):
            return ","
        if all(map(is_number, lines[start:])):
            return ""
    return max((",", " "), key=fit)


def _header(above: list[list[str]], width: int) -> list[str]:
    """Of the rows above the data, the last with a name for each column. A row with repeats, as of units, loses."""
    rows = [[cells[0].lstrip("#").strip(), *cells[1:]] if cells[0] != "#" else cells for cells in above]
    rows = [cells[1:] if cells[0] == "#" and len(cells) == width + 1 else cells for cells in rows]
    rows = [cells for cells in reversed(rows) if len(cells) >= width]
    return max(rows, key=lambda cells: min(len(set(cells)), width), default=[])


def _is_bad_value(cells: list[str]) -> bool:
    """Whether a row between a lone column's name and its numbers is a bad first value, and not a title."""
    return not _is_comment(cells) and bool(re.search(r"^#|\d[.,]\d|^\d", cells[0]))


def _is_numbering(cells: list[str]) -> bool:
    """Whether the row is 0, 1, 2..., the header that pandas gives to unnamed columns."""
    named = cells if cells[0] else cells[1:]
    return named == [str(at) for at in range(len(named))] and (len(cells) > 2 or not cells[0])


def _is_comment(cells: list[str]) -> bool:
    """A spreadsheet's error, such as #DIV/0!, is not a comment."""
    return cells[0].startswith(("#", "```")) and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cells[0])


def _commonest(values: Iterable[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)
