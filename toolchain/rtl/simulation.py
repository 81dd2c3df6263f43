"""Runs a trigger's Verilog in Verilator."""

import shutil
from pathlib import Path

from qtrigger.core.parallel import core_count
from qtrigger.toolchain.tools import Simulator, require_compiler, require_tool, run_tool


def has_verilator() -> bool:
    return shutil.which("verilator") is not None


class RtlSimulator(Simulator):
    """After its fire bits, each event's row holds the clock cycles that it took from port to port."""

    purpose = "the RTL simulation"

    def __init__(self, rtl: Path, name: str) -> None:
        verilator = require_tool(
            "verilator", self.purpose, "Install version 5 from your system's packages or conda-forge."
        )
        require_compiler()
        super().__init__()
        # Verilator's makefiles cannot take paths with spaces, so it sees only short relative ones.
        shutil.copytree(rtl / "verilog", self.folder / "verilog")
        shutil.copyfile(rtl / "bench" / "bench.cpp", self.folder / "bench.cpp")
        sources = sorted(file.relative_to(self.folder) for file in (self.folder / "verilog").glob("*.v"))
        options = ["--cc", "--exe", "--build", "-j", str(core_count()), "-Wno-fatal", "-Wno-lint", "-Wno-style"]
        # Compiling takes longer than running, so it is one file, unoptimised. Don't-care table entries become ones.
        options += [
            "--x-assign",
            "1",
            "--output-split",
            "0",
            "-MAKEFLAGS",
            "VM_PARALLEL_BUILDS=0 OPT_FAST=-O0 OPT_GLOBAL=-O0 CXX=g++ LINK=g++ AR=ar",
        ]
        run_tool(
            [verilator, *options, "--top-module", name, "--Mdir", ".", "-o", "bench", *sources, "bench.cpp"],
            self.folder,
            self.purpose,
        )
