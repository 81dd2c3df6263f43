"""The firmware's C++ as a shared library, in the form that CMS software loads."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from qtrigger.firmware_templates import FOLDER, render
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.tools import Simulator, require_compiler, run_tool

_OPTIONS = (
    *("-std=c++17", "-O1", "-w", "-s", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-gnu-unique"),
    *("-Wl,--version-script=exports.map", "-I../hls/firmware", "-I../hls/firmware/ap_types", "model.cpp"),
)


def write_library(folder: Path, name: str, top: str, program: Program) -> None:
    """Writes and compiles `name`.so in a folder beside the hls4ml project whose top function is `top`."""
    folder.mkdir()
    for file in ("interface.h", "exports.map"):
        shutil.copyfile(FOLDER / "emulator" / file, folder / file)
    ranges = {"low": program.bounds[0].low, "high": program.bounds[0].high, "fraction": program.score_format.fraction}
    names = {"name": name, "top": top, "namespace": f"{top}_{program.hash[:8]}", "hash": program.hash}
    own = (f"{top}.h", "defines.h", "parameters.h", f"{top}.cpp")
    text = "".join((folder.parent / "hls" / "firmware" / file).read_text() for file in own)
    headers = [
        found for found in re.findall(r"#include (\S+)", text) if found[1:-1] not in own and "weights/" not in found
    ]
    (folder / "model.cpp").write_text(
        render(
            "emulator/model.cpp",
            headers=dict.fromkeys(headers),
            ports=program.threshold_ports,
            outputs=program.outputs,
            **names,
            **ranges,
        )
    )
    (folder / "Makefile").write_text(render("emulator/Makefile", name=name, options=_OPTIONS))
    run_tool([require_compiler(), *_OPTIONS, "-o", f"{name}.so"], folder, "compiling the emulator library")


class LibraryHost(Simulator):
    """Loads the libraries into one process. An event's row holds the outputs of each."""

    purpose = "the emulator library"

    def __init__(self, libraries: Sequence[Path], inputs: int, outputs: int = 1) -> None:
        super().__init__()
        run_tool(
            [require_compiler(), "-std=c++17", FOLDER / "emulator" / "host.cpp", "-ldl", "-o", self.bench],
            self.folder,
            self.purpose,
        )
        self.arguments = [str(inputs), str(outputs), *(str(library.resolve()) for library in libraries)]
