"""Text tables as people save them. pyarrow reads the regular rows, and the csv module all others."""

import csv
import gzip
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from qtrigger.core.errors import InputError, reading, require_file
from qtrigger.core.numerals import AmbiguousNumber, decimal_marks, is_number, number, simplified
from qtrigger.core.parallel import ordered_map
from qtrigger.events.columns import ColumnReader, Columns, listed, memory_reader
from qtrigger.events.formats import text_rules
from qtrigger.events.formats.text_rules import BLANKS, Row, is_comment, trimmed

MAX_BYTES = 4_000_000_000
MAX_VALUES = 200_000_000
SYNTHETIC_TITLE = "# Synthetic events written by qtrigger\n"

_HEAD_LINES, _HEAD_CHARACTERS = 200, 1 << 17
_BLOCK_CHARACTERS = 1 << 22


@dataclass(frozen=True)
class TextTable:
    """`header` is empty if there is none. `numeric` and `text` are columns; an unnamed index is in neither.

    A row of fewer than `least_cells` lacks a number somewhere, so its other numbers may be in the wrong columns.
    """

    path: Path
    delimiter: str
    decimal: str | None
    first_line: int
    header: tuple[str, ...]
    width: int
    numeric: tuple[int, ...]
    text: tuple[int, ...]
    least_cells: int
    names_may_be_prose: bool

    def title(self, column: int) -> str:
        return (self.header[column] if column < len(self.header) else "") or f"column {column}"

    def rows(self) -> Iterator[Row]:
        """The rows of data."""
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

    def _rows(self, first: int, block: str, least_cells: int = 0) -> Iterator[Row]:
        with reading(self.path, "a text table", csv.Error):
            for line, cells in text_rules.split(block, self.delimiter, first):
                filled = trimmed(cells)
                # Files that were joined end to end repeat their header.
                if filled and tuple(filled) == self.header:
                    continue
                if is_comment(cells):
                    self._require_comment(line, filled)
                    continue
                if len(filled) > self.width or len(cells) < least_cells:
                    raise InputError(
                        f"{self.path}, line {line}: has {len(filled) or len(cells)} cells; the table has {self.width}."
                    )
                yield line, filled + [""] * (self.width - len(filled))

    def _require_comment(self, line: int, cells: list[str]) -> None:
        words = tuple(re.split(r"[\s,;|]+", " ".join(cells).lstrip("# ")))
        if words != self.header and sorted(words) == sorted(self.header):
            raise InputError(f"{self.path}, line {line}: names the columns in another order. Split the file there.")
        is_full = len(cells) == self.width > 1 and all(is_number(cells[at]) for at in self.numeric if at)
        if is_full and max(self.numeric, default=0) and not re.match(r"#( |$)", cells[0]):
            raise InputError(
                f"{self.path}, line {line}: starts with {cells[0][:20]}, and may be a comment or an event. "
                "Put a space after the # of a comment, or take the # out."
            )

    def _numbers(self, columns: Sequence[int], first: int, block: str) -> np.ndarray:
        import pyarrow
        from pyarrow import csv as arrow

        names = [str(column) for column in columns]
        if self.decimal and "#" not in block:
            try:
                table = arrow.read_csv(
                    pyarrow.py_buffer(
                        (text_rules.single_blanks(block) if self.delimiter == BLANKS else block).encode()
                    ),
                    arrow.ReadOptions(use_threads=False, column_names=[str(each) for each in range(self.width)]),
                    arrow.ParseOptions(delimiter=self.delimiter),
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
        found = self._rows(first, block, self.least_cells)
        rows = [[self.number(cells, column, line) for column in columns] for line, cells in found]
        with reading(self.path, "a text table", OverflowError):
            return np.array(rows, np.float64).reshape(len(rows), len(columns))


def read_columns(path: Path, tree: str | None) -> Columns:
    table = open_table(path)
    names = tuple(table.title(column) if table.header else str(at) for at, column in enumerate(table.numeric))
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{path}: has more than one column called {listed(twice)}.")

    parsed: dict[str, np.ndarray] = {}

    def select(chosen: Sequence[str]) -> ColumnReader:
        if new := [name for name in dict.fromkeys(chosen) if name not in parsed]:
            parsed.update(zip(new, table.numbers([table.numeric[names.index(name)] for name in new]).T, strict=True))
        return memory_reader([parsed[name] for name in chosen])

    return Columns(
        str(path),
        "text table",
        names,
        select,
        named=bool(table.header),
        synthetic=is_synthetic_table(path),
        unreadable=tuple(map(table.title, table.text)),
        names_may_be_prose=table.names_may_be_prose,
    )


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


def open_table(path: Path, header_names: Collection[str] = ()) -> TextTable:
    """A row that holds one of the simplified `header_names` is the header, even if its other cells are numbers."""
    require_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a text table has at most {MAX_BYTES:,} bytes; save it as Parquet.")
    with opened_text(path) as file:
        lines = (file.read(_HEAD_CHARACTERS) + file.readline(_HEAD_CHARACTERS)).split("\n")
        head = "\n".join(lines[:_HEAD_LINES])
        if "\0" in head:
            raise ValueError("it is not text; save a spreadsheet as CSV")
        if not (found := text_rules.divided(head, header_names)):
            raise InputError(f"{path}: has no row of numbers in its first {_HEAD_LINES} lines.")
    header, start = text_rules.header_and_start(found, str(path))
    if start == len(found.rows):
        raise InputError(f"{path}: has no row of numbers below its header.")
    columns = text_rules.columns_of(found.rows[start:], header)
    titles = header or (found.rows[start - 1][1] if start > found.start else [])
    # pandas writes its index with no name, and calls it Unnamed: 0 once it has read that back.
    unnamed = [at for at, title in enumerate(titles) if re.fullmatch(r"(unnamed\d+)?", simplified(title))]
    kept = [at for at, cells in enumerate(columns) if at not in unnamed or (at and any(cells))]
    text = [at for at in kept if text_rules.holds_text(columns[at])]
    numeric = [at for at in kept if at not in text]
    marks = decimal_marks(cell for at in numeric for cell in columns[at])
    commas = found.separator == ";" or any("," in cell for at in numeric for cell in columns[at])
    return TextTable(
        path,
        found.separator,
        decimal=marks.pop() if len(marks) == 1 else None if commas else ".",
        first_line=found.rows[start][0],
        header=tuple(header),
        width=len(columns),
        numeric=tuple(numeric),
        text=tuple(text),
        least_cells=max((at + 1 for at in numeric if any(columns[at])), default=0),
        names_may_be_prose=found.separator == BLANKS or not found.headers,
    )


@contextmanager
def opened_text(path: Path) -> Iterator[TextIO]:
    with reading(path, "a text table", csv.Error), path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        encoding = "utf-16" if file.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        yield io.TextIOWrapper(file, encoding, errors="replace")
