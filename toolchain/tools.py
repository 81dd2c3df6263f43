"""Runs outside programs, and turns their absence or failure into a clear error."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from qtrigger.core.errors import InputError

_LOG_LINES = 30


def require_tool(name: str, purpose: str, remedy: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise InputError(f"{purpose} needs {name}, which is not on PATH. {remedy}")
    return path


def require_compiler() -> str:
    return require_tool("g++", "the C simulation", "Install it, for instance with `apt install g++`.")


def run_tool(command: Sequence[str | Path], folder: Path, purpose: str) -> str:
    """The program's output. If it fails, the error ends with the last of that."""
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    log = done.stdout.decode(errors="replace")
    if done.returncode:
        raise tool_error(f"{purpose} failed: {Path(command[0]).name} ended with status {done.returncode}", log)
    return log


def tool_error(what: str, log: str) -> InputError:
    return InputError(
        f"{what}. Its log ends:\n" + ("\n".join(log.strip().splitlines()[-_LOG_LINES:]) or "(it is empty)")
    )


class Simulator:
    """A test bench, compiled in a folder of its own, that turns a file of inputs into a file of outputs."""

    purpose = "the simulation"

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="qtrigger-")
        self.folder = Path(self._scratch.name)
        self.bench = self.folder / "bench"
        self.arguments: list[str] = []

    def run(self, codes: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """A row for each event, which starts with its score and its fire bits."""
        with tempfile.TemporaryDirectory(dir=self.folder) as run:
            inputs, outputs = Path(run) / "inputs.txt", Path(run) / "outputs.txt"
            np.savetxt(inputs, np.hstack([codes, thresholds]), "%d")
            run_tool([self.bench, *self.arguments, inputs, outputs], self.folder, self.purpose)
            return np.loadtxt(outputs, np.int64, ndmin=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._scratch.cleanup()
