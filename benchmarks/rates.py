"""Thresholds and menus at scale, on synthetic events and on all cores."""

import json
import operator
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path

import h5py
import numpy as np
from common import ROOT, Row, best_seconds, default_build, seconds
from hdf5_reading import LAYOUTS, write_file

import qtrigger
from qtrigger.calibration.decisions import count_decisions, packed
from qtrigger.calibration.tuning import tune
from qtrigger.core.parallel import ordered_map
from qtrigger.events.columns import CHUNK_EVENTS

FILE_EVENTS, MENU_EVENTS = 4_000_000, 10_000_000

_WITH_PEAK = """
import atexit, re, sys
from qtrigger.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def measured(*arguments: object) -> tuple[float, float, dict]:
    """A command's seconds, its peak memory in GB, and its JSON."""
    lines: list[str] = []
    words = [sys.executable, "-c", _WITH_PEAK, *map(str, arguments), "--json"]
    taken = seconds(lambda: lines.extend(subprocess.check_output(words, text=True).splitlines()))
    return taken, int(lines[-1]) * 1024 / 1e9, json.loads(lines[0])


def _file_to_threshold(trigger: Path, path: Path, events: int) -> Iterator[Row]:
    import keras

    # The published embedding and autoencoder, in float32.
    layers = [keras.layers.Dense(size, "relu") for size in (32, 16, 8, 8, 6, 4, 6, 8, 8)]
    given = keras.Input((57,))
    embedded = keras.Sequential(layers[:3])(given)
    model = keras.Model(given, keras.ops.mean((keras.Sequential(layers[3:])(embedded) - embedded) ** 2, axis=1))

    def peer() -> float:
        with h5py.File(path) as file:
            values = file["Particles"].astype("f4")[:, :, :3].reshape(events, 57)
        return np.quantile(model.predict(values, batch_size=1 << 14, verbose=0), 1 - 1e-4)

    ours, theirs = best_seconds(partial(qtrigger.calibrate, trigger, path, efficiency=1e-4), peer, repeats=1)
    yield f"From a gzip file of {events:,} events to a threshold", f"{ours:.2f} s", "", None
    what = f"  times h5py, Keras predict and numpy.quantile ({theirs:.1f} s), imports left out"
    yield what, f"{theirs / ours:.1f}", "3", theirs >= 3 * ours


def _scale(trigger: Path, path: Path, events: int) -> Iterator[Row]:
    names = [path.with_name(f"run{number}.h5") for number in range(-(-100_000_000 // events))]
    for number, name in enumerate(names):
        # Exact copies would be refused, so each gets some padding of its own.
        with shutil.copyfile(path, name).open("ab") as file:
            file.write(bytes(number))
    measured("calibrate", trigger, path, "--efficiency", 1e-4)
    (few, _, tenth), (many, peak, whole) = (
        measured("calibrate", trigger, *files, "--efficiency", 1e-4) for files in (names[: len(names) // 8], names)
    )
    growth = many / whole["events"] / (few / tenth["events"])
    yield f"`calibrate` on {whole['events']:,} events", f"{many:.1f} s, {peak:.2f} GB", "1 GB", peak < 1
    yield f"  its time an event, over that for {tenth['events']:,}", f"{growth:.2f}", "1.1", growth < 1.1

    scores = np.lib.format.open_memmap(path.with_name("scores.npy"), "w+", np.float64, (100_000_000,))
    for seed, part in enumerate(np.split(scores, 100)):
        part[:] = np.random.default_rng(seed).exponential(size=len(part))
    taken, peak, _ = measured("calibrate", scores.filename, "--point", "Tight=1e-5", "--point", "Loose=1e-3")
    yield "`calibrate` on 1e8 distinct float scores", f"{taken:.1f} s, {peak:.2f} GB", "1 GB", peak < 1


def _rates() -> Iterator[Row]:
    random = np.random.default_rng(0)
    probabilities = random.choice([1, 1, 1, 0.5, 0.01], 500)
    for highest, weighted in ((0.03, False), (0.03, True), (0.5, False)):
        # Busy events fire many seeds at once. The work is the same for chunks that repeat.
        activity, shares = random.exponential(size=CHUNK_EVENTS), np.geomspace(highest / 1e4, highest, 500)
        bits = np.array([packed(random.random(CHUNK_EVENTS) < share * activity) for share in shares])
        weights = random.lognormal(size=CHUNK_EVENTS).astype(np.float32).astype(float) if weighted else None
        count = partial(count_decisions, events=CHUNK_EVENTS, probabilities=probabilities, weights=weights)
        count(bits)
        chunks = (bits.copy() for _ in range(-(-MENU_EVENTS // CHUNK_EVENTS)))
        taken = seconds(partial(reduce, operator.add, ordered_map(count, chunks)))
        fired = np.bitwise_count(bits).sum() / CHUNK_EVENTS
        what = f"Rates and overlaps of 500 seeds on 1e7 {'weighted ' * weighted}events, {fired:.0f} firing in each"
        yield what, f"{taken:.1f} s", "10 s", taken < 10


def _tuning(trigger: Path, folder: Path) -> Iterator[Row]:
    levels = [f"pt({kind}, {rank})" for kind in ("muon", "electron", "lepton") for rank in (1, 2)]
    levels += [f"pt(jet, {rank})" for rank in (1, 2, 3, 4)] + ["met", "sum(jet)", "sum(jet[abs(eta) < 2.5])"]
    cuts = [f"{level} >= threshold" for level in (*levels, "mass(jet[pt > 40])", "mass(lepton)")]
    cuts += [
        f"pt({kind}) >= 30 and {level} >= threshold" for kind in ("muon", "jet") for level in ("met", "sum(lepton)")
    ]
    seeds = {f"Seed{number}": {"cut": cut} for number, cut in enumerate(cuts)}
    seeds |= {"Anomaly": {"trigger": str(trigger), "pure_rate": "10kHz"}}
    seeds["Seed0"] |= {"rate": "20kHz", "tune": {"prescales": [1, 2, 10]}}
    (folder / "menu.yaml").write_text(json.dumps({"bunches": 2748, "budget": "100kHz", "seeds": seeds}))
    taken, peak, found = measured(
        "menu", "tune", folder / "menu.yaml", "--events", MENU_EVENTS, "--out", folder / "menu"
    )
    yield (
        f"`menu tune`, {len(seeds)} seeds on 1e7 events, made on the way",
        f"{taken:.0f} s, {peak:.2f} GB",
        "60 s",
        taken < 60,
    )
    yield "  held-out rate, for a budget of 100 kHz", f"{found['total']['rate_hz'] / 1e3:.1f} kHz", "", None

    sys.path.append(str(ROOT / "tests" / "helpers"))
    from menus import exhaustive, small_menu

    pairs = [(tune(*menu).gain, exhaustive(*menu)) for menu in map(small_menu, range(100, 120))]
    worst = min(found / best for found, best in pairs if best > 0)
    yield f"Tuning over exhaustive search, the worst of {len(pairs)} small menus", f"{worst:.4f}", "0.99", worst >= 0.99


def rates() -> Iterator[Row]:
    trigger = default_build() / "ae"
    with tempfile.TemporaryDirectory(dir=trigger.parents[1]) as scratch:
        path = Path(scratch) / "background.h5"
        events = write_file(path, FILE_EVENTS, **LAYOUTS["gzip"])
        yield from _scale(trigger, path, events)
        yield from _rates()
        yield from _tuning(trigger, Path(scratch))
        yield from _file_to_threshold(trigger, path, events)
