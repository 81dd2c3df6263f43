"""Finds edits to the Verilog or the VHDL without running it."""

import hashlib
import re
from pathlib import Path

_FILE = "checksums.txt"
# A table's name and an address.
_Entries = dict[tuple[str, int], int]


def write_checksums(rtl: Path, languages: list[str]) -> None:
    (rtl / _FILE).write_text("".join(f"{_checksum(rtl, language)}\n" for language in languages))


def is_edited(rtl: Path, language: str) -> bool | None:
    """Unknown where no checksums were kept."""
    if not (rtl / _FILE).is_file():
        return None
    return _checksum(rtl, language) not in (rtl / _FILE).read_text(errors="replace").splitlines()


def table_faults(rtl: Path) -> list[str]:
    """Both languages hold the same tables, so a changed entry shows even if no test event reads it."""
    verilog, vhdl = _verilog_entries(_text(rtl, "verilog")), _vhdl_entries(_text(rtl, "vhdl"))
    unequal = sorted(key for key in verilog.keys() & vhdl.keys() if verilog[key] != vhdl[key])
    return [
        f"Entry {address} of {table} is {verilog[table, address]:#x} in rtl/verilog/ and {vhdl[table, address]:#x} in "
        f"rtl/vhdl/. Entries that differ: {len(unequal):,}."
        for table, address in unequal[:1]
    ]


def _text(rtl: Path, language: str) -> str:
    return "".join(file.read_text(errors="replace") for file in sorted((rtl / language).rglob("*")) if file.is_file())


def _checksum(rtl: Path, language: str) -> str:
    return f"{hashlib.sha256(_text(rtl, language).encode()).hexdigest()}  {language}/"


def _vhdl_entries(text: str) -> _Entries:
    return {
        (table, int(address)): int(entry, 16)
        for table, body in re.findall(r"constant (table\d+) :([^;]*);", text)
        for address, entry in re.findall(r'(\d+) => \d+x"([0-9a-fA-F]+)"', body)
    }


def _verilog_entries(text: str) -> _Entries:
    listed = re.findall(r"\b(table\d+)\[(\d+)\] = \d+'h([0-9a-fA-F]+);", text)
    entries = {(table, int(address)): int(entry, 16) for table, address, entry in listed}
    # A shared table is a module, with one long number for each bit of its entries.
    for table, body in re.findall(r"module \w+_(table\d+) \((.*?)endmodule", text, re.DOTALL):
        for bit, size, plane in re.findall(r"BIT(\d+) = (\d+)'h([0-9a-fA-F]+);", body):
            for address, digit in enumerate(reversed(f"{int(plane, 16):0{size}b}")):
                entries[table, address] = entries.get((table, address), 0) | int(digit) << int(bit)
    return entries
