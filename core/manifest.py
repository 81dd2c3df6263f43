"""The list of the files that qtrigger wrote in a folder. Their digests tell which were edited since."""

import hashlib
import json
from pathlib import Path

from qtrigger.core.errors import InputError

MANIFEST = ".qtrigger-files.json"
# The SHA-256 of each file, by its path from the folder. It is None in a manifest that only lists the paths.
Digests = dict[str, str | None]


def digest(source: Path | bytes) -> str:
    """Empty for a link, or for a file that is not there."""
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    if source.is_symlink() or not source.is_file():
        return ""
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Digests:
    path = folder / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        stored = None
    if isinstance(stored, list) and all(isinstance(file, str) for file in stored):
        stored = dict.fromkeys(stored)
    if not isinstance(stored, dict) or not all(file and isinstance(each, str | None) for file, each in stored.items()):
        raise InputError(
            f"{path}: is {'damaged' if path.stat().st_size else 'empty'}, so qtrigger cannot tell its own files in "
            "that folder from yours. Restore it, or name another output. If you delete it, the triggers there can "
            "still be calibrated and synthesised."
        )
    return stored


def manifest_text(digests: Digests) -> bytes:
    return json.dumps(digests, indent=0, sort_keys=True).encode()


def is_edited(folder: Path, file: str, digests: Digests) -> bool:
    """Whether the file is known to differ from what qtrigger wrote."""
    return bool(digests.get(file)) and (folder / file).exists() and digest(folder / file) != digests[file]
