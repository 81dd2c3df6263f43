"""The default build, start-up included, on all cores."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from common import OUT, Row


def _resident_bytes(process: int) -> int:
    """Of the process and all below it."""
    try:
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = [
            int(child)
            for file in Path(f"/proc/{process}/task").glob("*/children")
            for child in file.read_text().split()
        ]
    except OSError:
        return 0
    return pages * 4096 + sum(map(_resident_bytes, children))


def build() -> Iterator[Row]:
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([sys.executable, "-m", "qtrigger", "build", "anomaly", "--out", OUT / "default"]) as process:
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process.pid))
            time.sleep(0.2)
    if process.returncode:
        sys.exit("the default build failed")
    taken = time.perf_counter() - start
    yield "Default build", f"{taken:.0f} s", "360 s", taken < 360
    yield "Its peak memory, compilers included", f"{peak / 1e9:.1f} GB", "4 GB", peak < 4e9
