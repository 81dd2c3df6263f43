"""The errors that the command line shows as a message, without a traceback."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """Something the user gave or asked for cannot be used. The message names it, the cause and the way out."""


class ToolError(InputError):
    """A program or service on the user's side failed. The message ends with what it said."""


class InternalError(Exception):
    """A check found that qtrigger's own result is wrong, so it was not written."""


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'no such file'}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty.")


@contextmanager
def reading(path: Path | str, kind: str, *others: type[Exception]) -> Iterator[None]:
    """Turns what a library raises on a bad file into an error that names the file."""
    caught: tuple[type[Exception], ...] = (OSError, ValueError, EOFError, KeyError, RuntimeError, zlib.error, *others)
    try:
        yield
    except InputError:
        raise
    except caught as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path}: cannot be read as {kind}; it is truncated, damaged or of another kind ({cause})."
        ) from error
