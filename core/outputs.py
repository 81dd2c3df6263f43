"""Output that appears whole or not at all, and never replaces a file that qtrigger did not write."""

import fcntl
import json
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qtrigger.core.errors import InputError

MANIFEST = ".qtrigger-files.json"
_PARTIAL = ".qtrigger-partial-"


def _not_ours(path: Path) -> InputError:
    cause = "is already there, and qtrigger did not write it or cannot tell"
    return InputError(f"{path}: {cause}. Move it away, or name another output.")


@contextmanager
def staged_file(path: Path, is_ours: Callable[[Path], bool] = lambda path: False) -> Iterator[Path]:
    """A temporary path, which replaces `path` on success. Only an empty file or one that `is_ours` is replaced."""
    path = path.resolve() if path.is_symlink() else path
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_ours(path))):
        raise _not_ours(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        yield Path(scratch) / path.name
        (Path(scratch) / path.name).replace(path)


def rewrite(path: Path, content: bytes) -> None:
    """Replaces one of qtrigger's own files."""
    with staged_file(path, lambda path: True) as staged:
        staged.write_bytes(content)


@contextmanager
def staged_folder(folder: Path, entries: Iterable[str]) -> Iterator[Path]:
    """A folder to write `entries` in, which on success replace those of the same names in `folder`.

    Everything else stays, and so do files that others have put inside those entries.
    """
    if folder.exists() and not folder.is_dir():
        raise _not_ours(folder)
    made = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder):
            ours = written_by_us(folder)
            for entry in entries:
                if os.path.lexists(folder / entry) and not any(Path(file).parts[0] == entry for file in ours):
                    raise _not_ours(folder / entry)
            for abandoned in folder.glob(f"{_PARTIAL}*"):
                shutil.rmtree(abandoned)
            with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder) as scratch:
                yield Path(scratch).resolve()
                _commit(Path(scratch), folder, ours)
    except BaseException:
        if made:
            with suppress(OSError):
                folder.rmdir()
        raise


def written_by_us(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    return set(json.loads(manifest.read_bytes())) if manifest.exists() else set()


def _files(root: Path, entries: Iterable[str]) -> set[str]:
    paths = (path for entry in entries for path in (root / entry, *(root / entry).rglob("*")))
    return {path.relative_to(root).as_posix() for path in paths if path.is_symlink() or path.is_file()}


def _commit(staged: Path, folder: Path, ours: set[str]) -> None:
    entries = sorted(entry.name for entry in staged.iterdir())
    new, old = _files(staged, entries), _files(folder, entries)
    for file in sorted(old - ours):
        if (staged / file).exists():
            raise _not_ours(folder / file)
        (staged / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / file, staged / file, follow_symlinks=False)
    with _uninterrupted():
        # If the process is killed during these renames, the earlier files are still in this folder.
        earlier = Path(tempfile.mkdtemp(prefix="earlier-", dir=folder))
        rewrite(folder / MANIFEST, json.dumps(sorted(ours - old | new), indent=0).encode())
        for entry in entries:
            if os.path.lexists(folder / entry):
                (folder / entry).rename(earlier / entry)
            (staged / entry).rename(folder / entry)
        shutil.rmtree(earlier)


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Locks the folder itself, so there is no lock file to leave behind, and the lock ends with the process."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise InputError(f"{folder}: another qtrigger is writing there.") from None
        yield
    finally:
        os.close(handle)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM wait for the end of the block. Python delivers them to the main thread only."""
    stops = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    caught: list[int] = []
    handlers = [signal.signal(stop, lambda number, frame: caught.append(number)) for stop in stops]
    try:
        yield
    finally:
        for stop, handler in zip(stops, handlers, strict=True):
            signal.signal(stop, handler)
        for number in caught:
            signal.raise_signal(number)
