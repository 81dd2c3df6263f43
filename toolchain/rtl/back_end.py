"""The Verilog and VHDL. Verilator runs the Verilog."""

import shutil

import numpy as np

from qtrigger.core.parallel import core_count
from qtrigger.toolchain.firmware import BackEnd, Firmware, NewFirmware
from qtrigger.toolchain.tools import require_compiler, require_tool, run_tool
from qtrigger.toolchain.vectors import Vectors

# Compiling takes longer than running, so it is one file, unoptimised. Don't-care table entries become ones.
_OPTIONS = (
    *("--cc", "--exe", "--build", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--x-assign", "1", "--output-split", "0"),
    *("-MAKEFLAGS", "VM_PARALLEL_BUILDS=0 OPT_FAST=-O0 OPT_GLOBAL=-O0 CXX=g++ LINK=g++ AR=ar", "--Mdir", "."),
)


class Rtl(BackEnd):
    """After its fire bits, each event's row holds the clock cycles that it took from port to port."""

    purpose = "the RTL simulation"

    @staticmethod
    def write(firmware: NewFirmware) -> None:
        from qtrigger.toolchain.rtl.project import write_rtl

        write_rtl(firmware)

    @staticmethod
    def unavailable() -> str | None:
        return None if shutil.which("verilator") else "Verilator is not on PATH"

    def __init__(self, firmware: Firmware) -> None:
        remedy = "Install version 5 from your system's packages or conda-forge."
        verilator = require_tool("verilator", self.purpose, remedy)
        require_compiler()
        super().__init__(firmware)
        # Verilator's makefiles cannot take paths with spaces, so it sees only short relative ones.
        shutil.copytree(firmware.folder / "rtl" / "verilog", self.folder / "verilog")
        shutil.copyfile(firmware.folder / "rtl" / "bench" / "bench.cpp", self.folder / "bench.cpp")
        sources = sorted(file.relative_to(self.folder) for file in (self.folder / "verilog").glob("*.v"))
        options = [*_OPTIONS, "-j", str(core_count()), "--top-module", firmware.top, "-o", "bench"]
        run_tool([verilator, *options, *sources, "bench.cpp"], self.folder, self.purpose)

    def differs(self, vectors: Vectors) -> np.ndarray:
        """An event also differs if it does not take as long as the first."""
        rows = self.run(vectors.codes, vectors.thresholds)
        self.latency_cycles = int(rows[0, -1])
        return (rows[:, :-1] != vectors.expected).any(axis=1) | (rows[:, -1] != self.latency_cycles)
