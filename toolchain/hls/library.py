"""The firmware's C++ as a shared library, in the form that CMS software loads."""

import re
import shutil
from dataclasses import replace

import numpy as np

from qtrigger.firmware_templates import FOLDER, render
from qtrigger.toolchain.firmware import BackEnd, Firmware, NewFirmware
from qtrigger.toolchain.hls.cmssw import adapter, reads_axol1tl_inputs
from qtrigger.toolchain.tools import require_compiler, run_tool
from qtrigger.toolchain.vectors import Vectors

_OPTIONS = (
    *("-std=c++17", "-O1", "-w", "-s", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-gnu-unique"),
    # Some of CMS's loaders close the library while its model is still in use.
    "-Wl,-z,nodelete",
    *("-Wl,--version-script=exports.map", "-I../hls/firmware", "-I../hls/firmware/ap_types", "model.cpp"),
)


class EmulatorLibrary(BackEnd):
    """It wraps the hls4ml project, and has no thresholds. Its bench can load `others` too, whose outputs follow."""

    purpose = "the emulator library"

    @staticmethod
    def write(firmware: NewFirmware) -> None:
        folder, top, program = firmware.folder / "emulator", firmware.top, firmware.program
        folder.mkdir()
        for file in ("interface.h", "exports.map"):
            shutil.copyfile(FOLDER / "emulator" / file, folder / file)
        own = (f"{top}.h", "defines.h", "parameters.h", f"{top}.cpp")
        text = "".join((firmware.folder / "hls" / "firmware" / file).read_text() for file in own)
        included = re.findall(r"#include (\S+)", text)
        headers = dict.fromkeys(found for found in included if found[1:-1] not in own and "weights/" not in found)
        names = {"name": firmware.name, "top": top, "namespace": f"{top}_{program.hash[:8]}", "hash": program.hash}
        ports = {"low": program.bounds[0].low, "high": program.bounds[0].high, "ports": program.threshold_ports}
        scores = {"outputs": program.outputs, "fraction": program.score_format.fraction}
        inputs = firmware.inputs
        axol1tl = {"axol1tl": bool(inputs and reads_axol1tl_inputs(inputs)), "compared": program.compared}
        model = render("emulator/model.cpp", headers=headers, **names, **ports, **scores, **axol1tl)
        (folder / "model.cpp").write_text(model)
        if inputs and (header := adapter(firmware, inputs)):
            (folder / "cmssw.h").write_text(header)
        (folder / "Makefile").write_text(render("emulator/Makefile", name=firmware.name, options=_OPTIONS))

    @staticmethod
    def compile(firmware: Firmware) -> None:
        command = [require_compiler(), *_OPTIONS, "-o", f"{firmware.name}.so"]
        run_tool(command, firmware.folder / "emulator", "compiling the emulator library")

    def __init__(self, firmware: Firmware, *others: Firmware) -> None:
        super().__init__(firmware)
        host = FOLDER / "emulator" / "host.cpp"
        run_tool([require_compiler(), "-std=c++17", host, "-ldl", "-o", self.bench], self.folder, self.purpose)
        libraries = [(each.folder / "emulator" / f"{each.name}.so").resolve() for each in (firmware, *others)]
        self.arguments = [*map(str, [firmware.program.bounds[0].size, firmware.program.outputs, *libraries])]

    def run(self, codes: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        return super().run(codes, thresholds[:, :0])

    def differs(self, vectors: Vectors) -> np.ndarray:
        return super().differs(replace(vectors, expected=vectors.expected[:, : self.firmware.program.outputs]))
