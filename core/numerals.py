"""Numbers and names as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

_MISSING = ("na", "n/a", "#n/a", "<na>", "null", "none", "missing", "-", "--", "?")
_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0} | dict.fromkeys(_MISSING, math.nan)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}' ]\d{{3}})+(\{mark}\d*)?") for mark, group in (".,", ",.")}
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class AmbiguousNumber(ValueError):
    """Such as 1,234, which may be a little over one or over a thousand."""


def simplified(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def number(cell: str, decimal: str | None = None) -> int | float:
    """Decimal, 0x hexadecimal, true or false. `decimal` is the file's decimal mark, if that is known."""
    word = unicodedata.normalize("NFKC", cell).strip().lower().replace("\N{MINUS SIGN}", "-")
    if word in _WORDS:
        return _WORDS[word]
    if word.lstrip("+-").startswith("0x"):
        return int(word, 16)
    if decimal is None and _AMBIGUOUS.fullmatch(word):
        raise AmbiguousNumber(word)
    for mark in (",", ".") if decimal == "," else (".", ","):
        if _GROUPED[mark].fullmatch(word) and (mark == decimal or not _AMBIGUOUS.fullmatch(word)):
            word = re.sub(rf"[^-\d{mark}]", "", word)
            break
    return int(word) if word.lstrip("+-").isdecimal() else float(word.replace(",", "."))


def is_number(cell: str) -> bool:
    try:
        number(cell, ".")
    except ValueError:
        return False
    return True


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Which of "." and "," some cell uses as a decimal mark, where it cannot be a separator of thousands."""
    found = (re.fullmatch(r"[^.,]*(?:[.,].*)?([.,])[^.,]*", cell) for cell in cells if not _AMBIGUOUS.fullmatch(cell))
    return {each[1] for each in found if each and each[0].count(each[1]) == 1 and is_number(each[0])}
