"""Temporary folders. A killed process cannot remove its own, so the next one to work in that place does."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qtrigger.core.errors import PARTIAL

# A folder's owner holds the file of this suffix beside it locked. Unlike a folder's lock, a file's holds across NFS.
_LOCK = ".lock"


@contextmanager
def scratch_folder(parent: Path | None = None, name: str = "") -> Iterator[Path]:
    """An empty, hidden folder in `parent` or among the system's temporary files, for work on the output `name`."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    _remove_abandoned(parent)
    handle, lock = _new_lock(parent, f".{name[:50]}.{PARTIAL}" if name else f".{PARTIAL}")
    try:
        lock.with_suffix("").mkdir(0o700)
        yield lock.with_suffix("")
    finally:
        _remove(lock)
        os.close(handle)


def _new_lock(parent: Path, prefix: str) -> tuple[int, Path]:
    while True:
        handle, name = tempfile.mkstemp(_LOCK, prefix, parent)
        # Where a file system has no locks, no other process can take one either, and so none removes this folder.
        with suppress(OSError):
            fcntl.flock(handle, fcntl.LOCK_EX)
        # Until it was locked, another process could take it for an abandoned one.
        if os.fstat(handle).st_nlink:
            return handle, Path(name)
        os.close(handle)


def make_writable(folder: Path) -> None:
    """What is copied from a read-only install is read-only too, and could then be neither edited nor removed."""
    for path in () if folder.is_symlink() else folder.rglob("*"):
        if not (mode := path.lstat().st_mode) & stat.S_IWUSR and not stat.S_ISLNK(mode):
            path.chmod(mode | stat.S_IWUSR)


def _remove(lock: Path) -> None:
    with suppress(OSError):
        make_writable(lock.with_suffix(""))
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    lock.unlink(missing_ok=True)


def _remove_abandoned(parent: Path) -> None:
    for found in list(parent.glob(f".*{PARTIAL}*")):
        lock = found.with_name(found.name.removesuffix(_LOCK) + _LOCK)
        with suppress(OSError):
            if found.lstat().st_uid == os.getuid():
                with os.fdopen(os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(lock)
