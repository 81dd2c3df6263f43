"""The key under which a reader caches what it knows of a file, so that a file that is written again is read anew."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FileVersion:
    path: Path
    changed_ns: int
    size_bytes: int


def file_version(path: Path) -> FileVersion:
    status = path.stat()
    return FileVersion(path.absolute(), status.st_mtime_ns, status.st_size)
