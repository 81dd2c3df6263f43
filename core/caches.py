"""A place for the libraries' caches on a machine where the home folder cannot be written, as in many batch jobs."""

import atexit
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def place_compiled_code() -> None:
    """numba refuses to define a cached function if it can write neither beside the source nor in the home folder."""
    places = os.environ.get("NUMBA_CACHE_DIR", ""), Path(__file__).with_name("__pycache__"), _user_folder("cache")
    if not any(_can_write(Path(place)) for place in places):
        import numba

        numba.config.CACHE_DIR = str(_private_folder() / "numba")


def cache_variables() -> dict[str, str]:
    """The environment variables that take the other libraries' files out of a home folder that cannot hold them."""
    homes = {
        "MPLCONFIGDIR": (_user_folder("config") / "matplotlib", _user_folder("cache") / "matplotlib"),
        "YOWASP_CACHE_DIR": (_user_folder("cache") / "YoWASP",),
        "KERAS_HOME": (Path(os.path.expanduser("~/.keras")),),  # noqa: PTH111
    }
    return {
        name: str(_private_folder() / places[0].name)
        for name, places in homes.items()
        if name not in os.environ and not all(map(_can_write, places))
    }


def _user_folder(kind: str) -> Path:
    # Path.expanduser raises for a user without a home. This gives a relative path, which counts as unwritable.
    return Path(os.environ.get(f"XDG_{kind.upper()}_HOME") or os.path.expanduser(f"~/.{kind}"))  # noqa: PTH111


def _can_write(folder: Path) -> bool:
    """Whether files can be written in it, once it is made."""
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK) or path == path.parent)
    return folder.is_absolute() and os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


@cache
def _private_folder() -> Path:
    """Caches hold code, so one that another user could have written is never used."""
    folder = Path(tempfile.gettempdir()) / f"qtrigger-cache-{os.getuid()}"
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    found = folder.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022:
        return folder
    folder = Path(tempfile.mkdtemp(prefix="qtrigger-cache-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
