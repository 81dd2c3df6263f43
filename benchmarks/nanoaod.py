"""Opening a NanoAOD file and reading some objects and Level-1 seeds, against uproot's own open and read.

Every run gets new copies of the file, so that nothing is cached. Times are CPU seconds, and include the collection of
the garbage that a run leaves.
"""

import gc
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import uproot
from common import DATA, OUT, Row

from qtrigger.core.parallel import ordered_map
from qtrigger.events.formats import file_columns

FILE = DATA / "root" / "nano_tt_v15.root"
TARGET, REPEATS = 1.3, 3


def _with_qtrigger(paths: list[Path], names: list[str]) -> None:
    """As a command does it: all files are opened first, and then read in threads."""
    tables = [file_columns(path) for path in paths]
    readers = [table.select([table.require(name) for name in names]) for table in tables]
    list(ordered_map(lambda reader: reader.read(0, reader.count), readers))


def _with_uproot(paths: list[Path], names: list[str]) -> None:
    for path in paths:
        with uproot.open(path) as file:
            tree = file["Events"]
            for name in names:
                tree[name].array()


def _cpu_seconds(read: Callable[[list[Path], list[str]], None], files: int, names: list[str]) -> float:
    with tempfile.TemporaryDirectory(dir=OUT) as scratch:
        paths = [shutil.copyfile(FILE, Path(scratch) / f"{number}.root") for number in range(files)]
        gc.collect()
        start = time.process_time()
        read(paths, names)
        gc.collect()
        return time.process_time() - start


def nanoaod() -> Iterator[Row]:
    every = file_columns(FILE).names
    objects = [f"{kind}_{field}" for kind in ("Electron", "Muon", "Jet") for field in ("pt", "eta", "phi")]
    names = objects + [name for name in every if name.startswith("L1_")][:20]
    for files, what in ((1, "One NanoAOD file"), (8, "8 copies")):
        runs = [[_cpu_seconds(read, files, names) for read in (_with_qtrigger, _with_uproot)] for _ in range(REPEATS)]
        ours, theirs = map(min, zip(*runs, strict=True))
        yield (
            f"{what}, {len(names)} of {len(every):,} branches, times uproot ({theirs:.2f} CPU s)",
            f"{ours / theirs:.2f}",
            f"at most {TARGET}",
            ours <= TARGET * theirs,
        )
