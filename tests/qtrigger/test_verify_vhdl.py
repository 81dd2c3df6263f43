"""`verify` on a trigger whose VHDL was edited. Only GHDL's engine runs, with the C simulation."""

import re

import numpy as np
import pytest
from click.testing import CliRunner

import qtrigger
from qtrigger.cli import command
from qtrigger.report.firmware import Check
from qtrigger.toolchain.back_ends import BACK_ENDS
from support import needs


@pytest.fixture
def vhdl(copied, monkeypatch):
    needs("ghdl")
    for engine in ("rtl", "library"):
        monkeypatch.delitem(BACK_ENDS, engine)
    return copied / "qae-wide/rtl/vhdl/qae_wide_trigger.vhd"


def test_a_plus_changed_to_a_minus_exits_1(vhdl):
    vhdl.write_text(" - ".join(vhdl.read_text().rsplit(" + ", 1)))
    done = CliRunner().invoke(command, ["verify", str(vhdl.parents[2])])
    assert done.exit_code == 1 and "vhdl differs from the emulator" in done.output


def test_a_changed_table_entry_fails_though_the_events_pass(vhdl):
    text, entries = vhdl.read_text(), list(re.finditer(r'\d+ => \d+x"(\w+)"', vhdl.read_text()))
    last = entries[-1]
    vhdl.write_text(f"{text[: last.start(1)]}{int(last[1], 16) ^ 1:x}{text[last.end(1) :]}")
    found = qtrigger.verify(vhdl.parents[2], np.zeros((3, 57)))
    assert not any(check.differing for check in found.checks.values())
    assert not found.passed and re.match(r"Entry \d+ of table", *found.failures())
    assert "the edits to rtl/vhdl/, on any events but these" in found.not_checked


def test_events_that_were_left_out_are_not_counted_and_keep_their_numbers():
    some = np.ma.masked_array([False, True, True, False], mask=[False, True, False, True])
    assert Check().extended(some).extended(some) == Check(events=4, differing=2, first=[2, 6], left_out=4)
