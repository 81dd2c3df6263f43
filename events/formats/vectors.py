"""The CMS Global Trigger's test vectors: text with a row for each bunch crossing, in hexadecimal words.

The columns are `bx`, `bit_0` to `bit_511` for the seeds, and hardware.COLLECTION.FIELD for each field's codes.
"""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError, require_file
from qtrigger.events.columns import Column, ColumnReader, Columns, Lists
from qtrigger.events.formats.text import SYNTHETIC_TITLE, opened_text
from qtrigger.events.formats.versions import FileVersion, file_version

KIND = "Global Trigger test vectors"
SEED_BITS, ORBIT_CROSSINGS = 512, 3564
MAX_ROWS = 2_000_000
# The comment above the rows for each way in which they are not what the hardware saw.
TITLES = {
    "synthetic": SYNTHETIC_TITLE,
    "offline": "# Offline objects written by qtrigger\n",
    "reduced": "# Central NanoAOD's reduced objects written by qtrigger\n",
}

_HEAD_CHARACTERS = 1 << 13
_PARSING = threading.Lock()
_SEPARATORS = re.compile(r"[\s,;|\"']+")
_SEED_WORD = re.compile(r"(?<![0-9a-f])[0-9a-f]{128}(?![0-9a-f])", re.IGNORECASE)
# Each field's lowest bit and width. An eta is signed.
_CALORIMETER = {"pt": (0, 9), "eta": (9, 8), "phi": (17, 8), "isolation": (25, 2)}
_MISSING_SUM = {"pt": (0, 12), "phi": (12, 8)}
_MUON = {"phi": (0, 10), "pt": (10, 9), "quality": (19, 4), "eta": (23, 9), "isolation": (32, 2)}
_MUON |= {"charge_sign": (34, 1), "charge_valid": (35, 1), "index": (36, 7)}
_RUN3_MUON = {"raw_phi": (43, 10), "unconstrained_pt": (53, 8), "impact_parameter": (62, 2)}


@dataclass(frozen=True)
class RowFormat:
    """`digits` are those of each word. `fields` has the words of each collection, and its fields' bits."""

    digits: list[int]
    fields: dict[str, tuple[range, dict[str, tuple[int, int]]]]


def _row_format(taus: int, sum_words: int) -> RowFormat:
    jets, sums, run3 = 21 + taus, 33 + taus, sum_words > 4

    def word(number: int, fields: dict[str, tuple[int, int]]) -> tuple[range, dict[str, tuple[int, int]]]:
        return range(number, number + 1), fields

    fields = {
        "muon": (range(1, 9), _MUON | (_RUN3_MUON if run3 else {})),
        "electron": (range(9, 21), _CALORIMETER),
        "tau": (range(21, jets), _CALORIMETER),
        "jet": (range(jets, sums), {"pt": (0, 11), "eta": (11, 8), "phi": (19, 8), "displaced": (27, 1)}),
        "sum_et": word(sums, {"pt": (0, 12)}),
        "ht": word(sums + 1, {"pt": (0, 12)}),
        "met": word(sums + 2, _MISSING_SUM),
        "mht": word(sums + 3, _MISSING_SUM),
    }
    for number, name in enumerate(("plus0", "minus0", "plus1", "minus1")):
        fields[f"min_bias_{name}"] = word(sums + number, {"value": (28, 4)})
    if run3:
        fields |= {"met_hf": word(sums + 4, _MISSING_SUM), "mht_hf": word(sums + 5, _MISSING_SUM)}
        fields |= {"ecal_et": word(sums, {"pt": (12, 12)}), "tower_count": word(sums + 1, {"value": (12, 13)})}
        # The showers borrow a bit from the words of muons 0, 2 and 3.
        fields |= {f"muon_shower{at}": word(1 + muon, {"value": (61, 1)}) for at, muon in enumerate((0, 2, 3))}
    return RowFormat([4, *[16] * 8, *[8] * (24 + taus + sum_words), 64, SEED_BITS // 4, 1], fields)


RUN3 = _row_format(taus=12, sum_words=12)
_FORMATS = {len(each.digits): each for each in (RUN3, _row_format(taus=8, sum_words=4))}


@dataclass(frozen=True)
class Rows:
    """`words` has the crossing's number and the objects' words. The others are rows of bytes, from the lowest."""

    words: np.ndarray
    external: np.ndarray
    seeds: np.ndarray

    @property
    def is_run3(self) -> bool:
        return self.words.shape[1] + 3 == len(RUN3.digits)


def recognises(path: Path) -> bool:
    with opened_text(path) as file:
        head = file.read(_HEAD_CHARACTERS)
    return any(_SEED_WORD.search(line) and len(_SEPARATORS.split(line)) > 30 for line in head.splitlines())


def read_columns(path: Path, tree: str | None) -> Columns:
    absolute = path.absolute()
    count, words = stored_rows(absolute).words.shape
    fields = _FORMATS[words + 3].fields
    names = ["bx", *(f"bit_{bit}" for bit in range(SEED_BITS))]
    names += [f"hardware.{name}.{field}" for name, (_, own) in fields.items() for field in own]

    def column(name: str, rows: Rows, events: slice) -> Column:
        if name == "bx":
            return rows.words[events, 0].astype(np.int64)
        if name.startswith("bit_"):
            return rows.seeds[events, int(name[4:]) // 8] >> int(name[4:]) % 8 & 1 > 0
        _, collection, field = name.split(".")
        places, (lowest, width) = fields[collection][0], fields[collection][1][field]
        codes = (rows.words[events, places.start : places.stop] >> lowest & (1 << width) - 1).astype(np.int16)
        codes -= codes >> width - 1 << width if field == "eta" else 0
        return Lists(np.full(len(codes), len(places)), codes.ravel())

    def select(chosen: Sequence[str]) -> ColumnReader:
        def read(start: int, stop: int) -> list[Column]:
            rows = stored_rows(absolute)
            return [column(name, rows, slice(start, stop)) for name in chosen]

        return ColumnReader(count, read)

    marks: dict[str, Any] = marks_of(path)
    return Columns(str(path), KIND, tuple(names), select, **marks)


def marks_of(path: Path) -> dict[str, bool]:
    with opened_text(path) as file:
        head = file.read(_HEAD_CHARACTERS)
    return {mark: title.strip() in head for mark, title in TITLES.items()}


def stored_rows(path: Path) -> Rows:
    """Cached, so that a file's chunks share one parse."""
    require_file(path)
    with _PARSING:
        return _parsed(file_version(path))


@lru_cache(maxsize=4)
def _parsed(version: FileVersion) -> Rows:
    path, parsed = version.path, bytearray()
    digits: list[int] = []
    for count, (line, words) in enumerate(_lines(path), 1):
        if not digits and len(words) in _FORMATS:
            digits = _FORMATS[len(words)].digits
        if len(words) != len(digits):
            expected = f"the first row has {len(digits)}" if digits else "Run 3 has 60, and 2016 has 48"
            raise InputError(f"{path}, line {line}: has {len(words)} words; {expected}.")
        if count > MAX_ROWS:
            raise InputError(f"{path}: test vectors have at most {MAX_ROWS:,} rows in a file.")
        try:
            if list(map(len, words[1:-1])) != digits[1:-1]:
                at = next(at for at in range(1, len(digits)) if len(words[at]) != digits[at])
                raise ValueError(f"word {at} has {len(words[at])} digits, not {digits[at]}")
            parsed += int(words[0]).to_bytes(8) + bytes.fromhex("".join(words[1:-1]))
        except (ValueError, OverflowError) as error:
            raise InputError(f"{path}, line {line}: is not a row of test vectors ({error}).") from None
    if not digits:
        raise InputError(f"{path}: has no row of test vectors.")
    rows = np.frombuffer(parsed, np.uint8).reshape(-1, 8 + sum(digits[1:-1]) // 2)
    long, short, external, seeds = np.hsplit(rows, [8 * 9, -96, -64])
    objects = np.hstack([long.view(">u8"), short.view(">u4")], dtype=np.uint64)
    return Rows(objects, external[:, ::-1].copy(), seeds[:, ::-1].copy())


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The words of each row. Comments and empty lines are passed over, and so are any titles above the first row."""
    started = False
    with opened_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(1 << 13), ""), 1):
            words = line.split()
            if len(words) not in _FORMATS or not line.replace(" ", "").strip().isalnum():
                words = [word for word in _SEPARATORS.split(line.strip("\ufeff\x1a")) if word]
            started = started or bool(re.search("[0-9a-fA-F]{16}", line) and not line.lstrip().startswith("#"))
            if started and words and not words[0].startswith("#"):
                yield number, words


def packed_rows(codes: Mapping[tuple[str, str], np.ndarray], first: int) -> Rows:
    """Run 3 rows from number `first` with no seed set, given the codes of each (collection, field) as (row, slot)."""
    count = len(next(iter(codes.values())))
    words = np.zeros((count, len(RUN3.digits) - 3), np.uint64)
    words[:, 0] = np.arange(first, first + count) % ORBIT_CROSSINGS
    for (name, field), each in codes.items():
        places, (lowest, width) = RUN3.fields[name][0], RUN3.fields[name][1][field]
        words[:, places.start : places.stop] |= (each.astype(np.int64) & (1 << width) - 1).astype(np.uint64) << lowest
    return Rows(words, np.zeros((count, 32), np.uint8), np.zeros((count, SEED_BITS // 8), np.uint8))


def row_lines(rows: Rows) -> Iterator[str]:
    """As CMS writes them. The last word is the OR of the seeds."""
    pattern = " ".join(["%04d", *(f"%0{digits}x" for digits in RUN3.digits[1:-3]), "%s %s %d\n"])
    for words, external, seeds in zip(rows.words, rows.external, rows.seeds, strict=True):
        yield pattern % (*words.tolist(), external[::-1].tobytes().hex(), seeds[::-1].tobytes().hex(), seeds.any())
