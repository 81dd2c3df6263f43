"""The back ends that a build writes and verifies, by the names of their engines, in the order that they are written."""

from qtrigger.toolchain.firmware import BackEnd
from qtrigger.toolchain.hls.back_end import Hls
from qtrigger.toolchain.hls.library import EmulatorLibrary
from qtrigger.toolchain.rtl.back_end import Rtl
from qtrigger.toolchain.rtl.vhdl import Vhdl

BACK_ENDS: dict[str, type[BackEnd]] = {"rtl": Rtl, "csim": Hls, "library": EmulatorLibrary, "vhdl": Vhdl}
