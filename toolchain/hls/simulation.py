"""Compiles an hls4ml project with g++, and runs it: the C simulation."""

from pathlib import Path

from qtrigger.toolchain.tools import Simulator, require_compiler, run_tool


class CSimulator(Simulator):
    purpose = "the C simulation"

    def __init__(self, hls: Path, name: str) -> None:
        compiler = require_compiler()
        super().__init__()
        # One translation unit parses the fixed-point headers once, which takes most of the time.
        options = ["-std=c++14", "-O1", "-w", "-I", "firmware/ap_types", "-include", f"firmware/{name}.cpp"]
        run_tool([compiler, *options, f"{name}_test.cpp", "-o", self.bench], hls, self.purpose)
