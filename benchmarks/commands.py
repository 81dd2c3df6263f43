"""Whole commands, start-up included, on all cores."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from common import OUT, Row, best_seconds, command, default_build, seconds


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


def commands() -> Iterator[Row]:
    trigger = default_build() / "qae-local"
    (helping,) = best_seconds(partial(command, "--help"))
    yield "`--help`", f"{helping:.2f} s", "0.5 s", helping < 0.5
    for events in (10_000, 10_000_000):
        file = OUT / "events.h5"
        making = seconds(partial(command, "data", "simulate", "--events", events, "--seed", 77, "--out", file))
        scoring, cutting = best_seconds(
            partial(command, "score", trigger, file, "--out", OUT / "scores.npy"),
            partial(command, "calibrate", trigger, file, "--efficiency", 1e-3),
            repeats=2,
        )
        yield (
            f"`data simulate`, `score`, `calibrate`: {events:,} events",
            f"{making:.1f} s, {scoring:.1f} s, {cutting:.1f} s",
            "",
            None,
        )
        file.unlink()
    yield "`verify`", f"{seconds(partial(command, 'verify', trigger)):.0f} s", "", None
    scanning = seconds(partial(command, "study", "robustness", trigger, "--out", OUT / "robustness"))
    yield (
        "`study robustness`: 11 strengths, 10 realisations, 1e6 events and four signals",
        f"{scanning:.0f} s",
        "120 s",
        scanning < 120,
    )
