"""Runs outside programs, and turns their absence or failure into a clear error."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from qtrigger.core.errors import ToolError

_LOG_LINES = 30


def require_tool(name: str, purpose: str, remedy: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise ToolError(f"{purpose} needs {name}, which is not on PATH. {remedy}")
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


def tool_error(what: str, log: str) -> ToolError:
    ending = "\n".join(log.strip().splitlines()[-_LOG_LINES:]) or "(it is empty)"
    return ToolError(f"{what}. Its log ends:\n{ending}")
