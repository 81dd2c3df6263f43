import pytest

from qtrigger.core.errors import InputError
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.synthesis.reports import read_hls_report, read_vivado_reports

BUILT = Hardware("estimate", "rtl", 4.0, 7, 1, 1, 1, 1, 1, 3.9)


def figures(used):
    return used.lut, used.ff, used.dsp, used.bram, used.latency_ns, used.initiation_interval, used.slowest_stage_ns


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hls4ml_myproject_csynth.xml", (2532, 7969, 73, 0, 50.0, 8, 4.049)),
        ("hls4ml_myproject_csynth.rpt", (2532, 7969, 73, 0, 50.0, 8, 4.049)),
        ("alkaid_vitis_csynth.rpt", (8851, 494, 20, 0, 15.0, 1, 4.9)),
    ],
)
def test_real_hls_reports_are_read(name, expected, shared_data):
    assert figures(read_hls_report(shared_data / "reports" / name, 4.0)) == expected


def test_real_vivado_reports_are_read(shared_data):
    folder = shared_data / "reports"
    routed = read_vivado_reports(
        [folder / "alkaid_post_route_timing.rpt", folder / "alkaid_post_route_util.rpt"], BUILT
    )
    assert figures(routed) == (5804, 3420, 80, 0, 35.0, 1, 4.178)
    assert routed.shares()["VU13P"]["die"]["lut"] == 5804 / 432_000
    assert figures(read_vivado_reports([folder / "hls4ml_vivado_synth.rpt"], BUILT)) == (
        1526,
        2428,
        66,
        0,
        28.0,
        1,
        None,
    )


@pytest.mark.parametrize("keep", [0, 900])
def test_a_cut_report_is_an_error_and_never_zeros(keep, shared_data, tmp_path):
    for report in (shared_data / "reports").iterdir():
        cut = tmp_path / report.name
        cut.write_bytes(report.read_bytes()[:keep])
        with pytest.raises(InputError, match=f"{report.name}: is not a whole"):
            read_hls_report(cut, 4.0) if "csynth" in report.name else read_vivado_reports([cut], BUILT)
