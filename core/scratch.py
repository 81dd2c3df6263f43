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

# Its owner holds a lock on this file while it lives. Unlike a folder's, a file's lock also holds across NFS.
_LOCK = "lock"


@contextmanager
def scratch_folder(parent: Path | None = None, name: str = "") -> Iterator[Path]:
    """An empty, hidden folder in `parent` or among the system's temporary files, for work on the output `name`."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    _remove_abandoned(parent)
    while True:
        folder = Path(tempfile.mkdtemp(prefix=f".{name[:50]}.{PARTIAL}" if name else f".{PARTIAL}", dir=parent))
        try:
            handle = _claim(folder)
            if handle is None:
                continue
            try:
                (folder / "files").mkdir()
                yield folder / "files"
                return
            finally:
                os.close(handle)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _claim(folder: Path) -> int | None:
    """The locked file, or None if another process took the new folder for an abandoned one."""
    try:
        handle = os.open(folder / _LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        return None
    # Where a file system has no locks, no other process can take one either, and so none removes this folder.
    with suppress(OSError):
        fcntl.flock(handle, fcntl.LOCK_EX)
    if (folder / _LOCK).exists():
        return handle
    os.close(handle)
    return None


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f".*{PARTIAL}*"):
        with suppress(OSError):
            found = folder.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid():
                with (folder / _LOCK).open("ab") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
