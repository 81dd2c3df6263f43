"""From an HDF5 file to input codes on all cores: qtrigger's chunk decoder in threads, against h5py in processes.

h5py gets every advantage: its processes are running already, keep the file open, read whole stored chunks, digitise
what they read and send back one number. Each layout is timed with h5py's best of two ways to leave out the class.
"""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import h5py
import numpy as np
from common import OUT, Row

import qtrigger
from qtrigger.core.parallel import core_count
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.samples import file_sample

# The chunks that h5py picks for an array of the size of ADC2021's background.
STORED_CHUNK = h5py._hl.filters.guess_chunk((13_451_915, 19, 4), None, 8)
LAYOUTS = {
    "gzip": {"chunks": STORED_CHUNK, "compression": 4},
    "gzip with shuffle": {"chunks": STORED_CHUNK, "compression": 4, "shuffle": True},
    "contiguous": {},
}
EVENTS, REPEATS = 1_000_000, 5
INPUTS = shipped_format("default")


def write_file(path: Path, events: int, **layout: object) -> int:
    """Writes at least `events` in ADC2021's layout, and counts them. A stretch is compressed once and then repeated."""
    height = STORED_CHUNK[0]
    bands, stretch = -(-events // height), 3
    objects = qtrigger.simulate("background", stretch * height, 7)
    rows = np.dstack([objects, (objects[:, :, 0] > 0) * np.repeat([1, 2, 3, 4], [1, 4, 4, 10])])
    with h5py.File(path, "w") as file:
        stored = file.create_dataset("Particles", (bands * height, 19, 4), "f8", **layout)
        stored[: len(rows)] = rows
        file.flush()
        for band in range(stretch, bands):
            first = band % stretch * height
            if not stored.chunks:
                stored[band * height : (band + 1) * height] = rows[first : first + height]
                continue
            for slot in range(0, 19, STORED_CHUNK[1]):
                for field in range(0, 4, STORED_CHUNK[2]):
                    _, chunk = stored.id.read_direct_chunk((first, slot, field))
                    stored.id.write_direct_chunk((band * height, slot, field), chunk)
    return bands * height


@cache
def _dataset(path: Path) -> h5py.Dataset:
    return h5py.File(path, "r")["Particles"]


def _in_worker(path: Path, select_in_h5py: bool, height: int, start: int) -> tuple[int, float]:
    """The sum of some events' codes, and the CPU seconds that it took."""
    began, dataset, rows = time.process_time(), _dataset(path), slice(start, start + height)
    values = dataset[rows, :, :3] if select_in_h5py else dataset[rows][:, :, :3]
    return int(INPUTS.digitise(values.reshape(-1, 57))[0].sum()), time.process_time() - began


def _with_h5py(pool: ProcessPoolExecutor, path: Path, events: int, height: int, select: bool) -> tuple[int, float]:
    sums, seconds = zip(*pool.map(partial(_in_worker, path, select, height), range(0, events, height)), strict=True)
    return sum(sums), sum(seconds)


def _with_qtrigger(path: Path) -> tuple[int, float]:
    return sum(file_sample([path]).map(INPUTS, lambda chunk: int(chunk.codes.sum()))), 0.0


def _least_times(readers: list[Callable[[], tuple[int, float]]]) -> np.ndarray:
    """Each reader's least wall and CPU seconds. They alternate, and all must give the same codes."""
    times, sums = np.empty((1 + REPEATS, len(readers), 2)), set()
    for repeat, at in np.ndindex(times.shape[:2]):
        wall, cpu = time.perf_counter(), time.process_time()
        total, in_workers = readers[at]()
        times[repeat, at] = time.perf_counter() - wall, time.process_time() - cpu + in_workers
        sums.add(total)
    assert len(sums) == 1
    return times[1:].min(axis=0)


def hdf5_reading() -> Iterator[Row]:
    processes = ProcessPoolExecutor(core_count(), multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory(dir=OUT) as scratch, processes as pool:
        for name, layout in LAYOUTS.items():
            path = Path(scratch) / f"{name}.h5"
            events = write_file(path, EVENTS, **layout)
            peer = partial(_with_h5py, pool, path, events, STORED_CHUNK[0] if layout else 8192)
            times = _least_times([partial(_with_qtrigger, path), partial(peer, True), partial(peer, False)])
            (wall, cpu), (peer_wall, peer_cpu) = times[0], times[1:].min(axis=0)
            yield f"{events:,} events to codes, {name}", f"{wall:.2f} s, {cpu:.2f} CPU s", "", None
            what = f"  times h5py in {core_count()} processes ({peer_wall:.2f} s, {peer_cpu:.2f} CPU s)"
            yield what, f"{peer_wall / wall:.1f}, {peer_cpu / cpu:.1f} by CPU time", "", None
