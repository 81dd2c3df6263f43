"""The hls4ml project, run by compiling it with g++: the C simulation."""

from qtrigger.toolchain.firmware import BackEnd, Firmware, NewFirmware
from qtrigger.toolchain.tools import require_compiler, run_tool


class Hls(BackEnd):
    purpose = "the C simulation"

    @staticmethod
    def write(firmware: NewFirmware) -> None:
        from qtrigger.toolchain.hls.project import write_hls

        write_hls(firmware)

    def __init__(self, firmware: Firmware) -> None:
        compiler, top = require_compiler(), firmware.top
        super().__init__(firmware)
        # One translation unit parses the fixed-point headers once, which takes most of the time.
        options = ["-std=c++14", "-O1", "-w", "-I", "firmware/ap_types", "-include", f"firmware/{top}.cpp"]
        run_tool([compiler, *options, f"{top}_test.cpp", "-o", self.bench], firmware.folder / "hls", self.purpose)
