"""The errors that the command line shows as a message, without a traceback."""

import errno
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

Loaded = TypeVar("Loaded")
# In the name of every temporary folder.
PARTIAL = "qtrigger-partial-"


class InputError(Exception):
    """Something the user gave or asked for cannot be used. The message names it, the cause and the way out."""


class ToolError(InputError):
    """A program or service on the user's side failed. The message ends with what it said."""


class InternalError(Exception):
    """A check found that qtrigger's own result is wrong, so it was not written."""


_FILE_ERRORS = (InputError, OSError, ValueError, EOFError, KeyError, RuntimeError, zlib.error)
_NO_ROOM = {
    errno.ENOSPC: "the disk is full, there or where temporary files go. Free some space, or write elsewhere",
    errno.EDQUOT: "the disk quota is used up. Free some space, or write elsewhere",
    errno.EFBIG: "a file would be larger than `ulimit -f` or the file system allows. Raise the limit, or write less",
}


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'no such file'}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty.")


@contextmanager
def reading(path: Path | str, kind: str, *others: type[Exception]) -> Iterator[None]:
    """Turns what a library raises on a bad file of that kind, and the `others`, into an error that names the file."""
    try:
        yield
    except InputError:
        raise
    except _FILE_ERRORS + others as error:
        if _lack_of_room(error):
            raise
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path}: cannot be read as {kind}; it is truncated, damaged or of another kind ({cause})."
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a lack of room or of permission into an error that names the output, and not a temporary file."""
    try:
        yield
    except OSError as error:
        cause = _lack_of_room(error)
        if error.errno in (errno.EACCES, errno.EROFS) and PARTIAL in str(error.filename):
            cause = "its folder is read-only. Write elsewhere"
        # A file of a larger output is left for that output to name.
        if cause is None or PARTIAL in str(path):
            raise
        raise InputError(f"{path}: cannot be written, and earlier output is as it was; {cause}.") from None


def _lack_of_room(error: Exception) -> str | None:
    """By the error's text, since shutil.copytree keeps no more of those that it meets."""
    return next((cause for number, cause in _NO_ROOM.items() if f"[Errno {number}]" in str(error)), None)


def load_file(path: Path, parse: Callable[[bytes], Loaded]) -> Loaded:
    """Parses a file that qtrigger stored. Any failure names the file and the cause."""
    try:
        return parse(path.read_bytes())
    except (*_FILE_ERRORS, InternalError, TypeError, BadZipFile) as error:
        raise InputError(f"{path}: cannot be read; {_cause(error).rstrip('.')}.") from None


def _cause(error: Exception) -> str:
    """Of pydantic's errors, the first bad field and what is wrong with it."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
