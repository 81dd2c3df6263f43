"""Runs outside programs, and turns their absence or failure into a clear error."""

import os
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


def run_tool(command: Sequence[str | Path], folder: Path, purpose: str, scratch: bool = False) -> str:
    """The program's output. If it fails, the error ends with the last of that."""
    status, log = try_tool(command, folder, scratch)
    if status:
        raise tool_error(f"{purpose} failed: {Path(command[0]).name} ended with status {status}", log)
    return log


def try_tool(command: Sequence[str | Path], folder: Path, scratch: bool = False) -> tuple[int, str]:
    """The program's status and output.

    In a `scratch` folder it keeps its temporary files there, by a relative path. Some tools hand their path to a shell
    unquoted, and the user's TMPDIR may hold any character.
    """
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"TMPDIR": "."} if scratch else None,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    return done.returncode, done.stdout.decode(errors="replace")


def tool_error(what: str, log: str) -> ToolError:
    ending = "\n".join(log.strip().splitlines()[-_LOG_LINES:]) or "(it is empty)"
    return ToolError(f"{what}. Its log ends:\n{ending}")
