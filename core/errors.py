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


_FILE_ERRORS = (InputError, OSError, ValueError, EOFError, KeyError, RuntimeError, zlib.error)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'no such file'}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty.")


@contextmanager
def reading(path: Path | str, kind: str | None, *others: type[Exception]) -> Iterator[None]:
    """Turns what a library raises on a bad file, and the `others`, into an error that names the file.

    With a `kind`, such as "HDF5", it says that the file is damaged or not of that kind. With None, it gives the cause
    alone, and puts the file's name before an InputError too.
    """
    try:
        yield
    except _FILE_ERRORS + others as error:
        if kind is None:
            raise InputError(f"{path}: cannot be read; {_cause(error).rstrip('.')}.") from None
        if isinstance(error, InputError):
            raise
        cause = " ".join(_cause(error).split())[:200]
        raise InputError(
            f"{path}: cannot be read as {kind}; it is truncated, damaged or of another kind ({cause})."
        ) from error


def _cause(error: Exception) -> str:
    """Of pydantic's errors, the first bad field and what is wrong with it."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
