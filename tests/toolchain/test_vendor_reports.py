import re
from dataclasses import replace

import pytest
from vendor_reports import rewritten

from qtrigger.core.errors import InputError
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.parts import PARTS
from qtrigger.toolchain.synthesis.reports import UNNAMED_PROGRAM, SynthesisedDesign
from qtrigger.toolchain.synthesis.vitis_reports import read_hls_report
from qtrigger.toolchain.synthesis.vivado_reports import read_vivado_reports

BUILT, HASH, VU13P = Hardware("estimate", "rtl", 5.0, 7, 1, 1, 1, 1, 1, 3.9), "ab" * 32, "xcvu13p-flga2577-2-e"
XML, FUNCTION, SUMMARY = "hls4ml_myproject_csynth.xml", "hls4ml_myproject_csynth.rpt", "alkaid_vitis_csynth.rpt"
ROUTED, TIMING, SYNTHESISED = "alkaid_post_route_util.rpt", "alkaid_post_route_timing.rpt", "hls4ml_vivado_synth.rpt"
DESIGNS = {
    **dict.fromkeys((XML, FUNCTION, SYNTHESISED), SynthesisedDesign("myproject", "xc7z020clg400-1", HASH, BUILT)),
    **dict.fromkeys((ROUTED, TIMING), SynthesisedDesign("vmodel", VU13P, HASH, BUILT)),
    SUMMARY: SynthesisedDesign("hmodel_fn", VU13P, HASH, BUILT),
}


@pytest.fixture
def read(shared_data, tmp_path):
    def read(name, *replacements, **changes):
        path, design = (
            rewritten(shared_data / "reports" / name, tmp_path, *replacements),
            replace(DESIGNS[name], **changes),
        )
        if "csynth" in name:
            return read_hls_report(path, design)
        return read_vivado_reports([path, shared_data / "reports" / ROUTED] if name == TIMING else [path], design)

    return read


def figures(used):
    return used.lut, used.ff, used.dsp, used.bram, used.latency_ns, used.initiation_interval, used.slowest_stage_ns


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (XML, (2532, 7969, 73, 0, 50.0, 8, 4.669)),
        (FUNCTION, (2532, 7969, 73, 0, 50.0, 8, 4.669)),
        (SUMMARY, (8851, 494, 20, 0, 15.0, 1, 4.9)),
        (TIMING, (5804, 3420, 80, 0, 35.0, 1, 4.178)),
        (SYNTHESISED, (1526, 2428, 66, 0, 35.0, 1, None)),
    ],
)
def test_real_reports_are_read(read, name, expected):
    assert figures(read(name)) == expected
    assert read(name).failures() == []


@pytest.mark.parametrize(("name", "part"), [(XML, "xc7z020"), (SYNTHESISED, "xc7z020"), (ROUTED, "xcvu13p")])
def test_the_table_of_parts_has_what_the_tools_call_available(read, name, part):
    assert read(name).part.resources == PARTS[part].resources


@pytest.mark.parametrize(
    ("clock", "uncertainty", "estimate", "slack", "meets"),
    [
        (10.0, "2.70", "5.300", "2.00", True),
        (10.0, "2.70", "7.800", "-0.50", False),
        # The limit is 3.6427 ns, and the printed uncertainty would make it 3.64.
        (4.99, "1.35", "3.642", "0.00", True),
        (4.99, "1.35", "3.644", "-0.00", False),
    ],
)
def test_every_report_of_one_vitis_run_gives_one_verdict(read, clock, uncertainty, estimate, slack, meets):
    built, timing = (
        replace(BUILT, clock_ns=clock),
        [("5.00", f"{clock:.2f}"), ("0.62", uncertainty), ("4.049", estimate)],
    )
    found = [read(name, *timing, built=built) for name in (XML, FUNCTION)]
    found.append(read(SUMMARY, ("  0.10|", f"{slack:>6}|"), ("15.000", f"{3 * clock:.3f}"), built=built))
    assert [each.meets_clock for each in found] == [meets] * 3
    assert [round(each.slowest_stage_ns, 2) for each in found] == [round(clock - float(slack), 2)] * 3


def swapped(line, first, second):
    cells = line.split("|")
    cells[first], cells[second] = cells[second], cells[first]
    return "|".join(cells)


@pytest.mark.parametrize(
    ("name", "start", "first", "second"),
    [
        (SUMMARY, r" *\|(   Modules|   & Loops|\+ hmodel_fn)", -3, -4),
        (SUMMARY, r" *\|(   Modules|   & Loops|\+ hmodel_fn)", -8, -9),
        (FUNCTION, r" *\|(  Clock|ap_clk)", 3, 4),
        (FUNCTION, r"\|( +Name +\| BRAM|Total  |Available)", 2, 5),
        (ROUTED, r"\|.*\|.*\|.*\|.*\|.*\|.*\|$", 2, 3),
    ],
)
def test_columns_are_read_by_name(read, shared_data, name, start, first, second):
    lines = {line for line in (shared_data / "reports" / name).read_text().splitlines() if re.match(start, line)}
    assert len(lines) > 1
    assert read(name, *((f"{line}\n", f"{swapped(line, first, second)}\n") for line in lines)) == read(name)


def test_timing_columns_are_read_by_name(read):
    assert read(TIMING, ("WNS(ns)", "@"), ("WHS(ns)", "WNS(ns)"), ("@", "WHS(ns)")).slowest_stage_ns == 5.267


@pytest.mark.parametrize("name", DESIGNS)
def test_the_report_of_another_top_or_part_is_refused(read, name):
    part = DESIGNS[name].part
    with pytest.raises(InputError, match=f"{name}: is the report of another design: its top is .*, not ae_trigger"):
        read(name, top="ae_trigger")
    for other in ("xcvu9p-flga2104-2L-e", part.replace("-1", "-3").replace("-2-", "-1-")):
        with pytest.raises(InputError, match=f"{name}: .* its part is .*, not {other}"):
            read(name, part=other)
    assert figures(read(name, part=part[:7].upper())) == figures(read(name))


@pytest.mark.parametrize("name", [XML, FUNCTION, SUMMARY, TIMING])
def test_the_report_of_another_clock_is_refused(read, name):
    with pytest.raises(InputError, match=r"its clock is 5 ns, not 4\.990"):
        read(name, built=replace(BUILT, clock_ns=1000 / 200.395))


def test_a_report_that_names_its_program_is_held_to_it_and_another_says_that_it_was_not(read):
    stamp = "Table of Contents", f"Program {HASH}\n"
    assert UNNAMED_PROGRAM in read(ROUTED).not_checked
    assert read(ROUTED, stamp).not_checked == ["the clock, since no timing summary was given"]
    with pytest.raises(InputError, match="its Program is abababababab, not cdcdcdcdcdcd"):
        read(ROUTED, stamp, program_hash="cd" * 32)


@pytest.mark.parametrize(
    ("name", "old", "new", "failure"),
    [
        (XML, ">73<", ">221<", "221 DSPs where the .* has 220"),
        (FUNCTION, "2532|", "53201|", "53,201 LUTs where the .* has 53,200"),
        (SYNTHESISED, "| 2428 |", "| 106401 |", "106,401 flip-flops"),
        (TIMING, " 0.822", "-0.822", r"a stage takes 5\.822 ns, and 200 MHz leaves 5\.000"),
        (TIMING, " 1.968", "-0.100", r"a stage takes 5\.100 ns"),
    ],
)
def test_a_design_that_misses_or_does_not_fit_fails(read, name, old, new, failure):
    (found,) = read(name, (old, new)).failures()
    assert re.search(failure, found)


def test_the_reports_of_two_vivado_runs_are_not_mixed(shared_data):
    with pytest.raises(InputError, match="2 utilisation reports and 0 timing"):
        read_vivado_reports([shared_data / "reports" / ROUTED] * 2, DESIGNS[ROUTED])


@pytest.mark.parametrize("keep", [0, 900])
@pytest.mark.parametrize("name", DESIGNS)
def test_a_cut_report_is_an_error_and_never_zeros(read, shared_data, name, keep):
    text = (shared_data / "reports" / name).read_text()
    with pytest.raises(InputError, match=f"{name}: is not a whole"):
        read(name, (text, text[:keep]))
