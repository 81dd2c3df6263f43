"""Dijets from Pythia 8 at 13 TeV, selected as in arXiv:2301.10780. No detector and no pile-up are simulated."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError, ToolError
from qtrigger.core.extras import require
from qtrigger.core.parallel import core_count
from qtrigger.core.progress import progress
from qtrigger.events.jets import CONSTITUENTS, EVENT_SHAPE, JETS, write_constituents
from qtrigger.events.synthetic.blocks import block_random, require_stream

MAX_DIJETS = 10_000_000
BLOCK_DIJETS = 200

_RADIUS, _LEAST_PT, _LARGEST_ETA, _LEAST_DIJET_MASS = 0.8, 200.0, 2.4, 1260.0
_PYTHIA_SEEDS = 900_000_000


def _graviton(mass: float, coupling: float) -> tuple[str, ...]:
    return (
        "ExtraDimensionsG*:all = on",
        f"ExtraDimensionsG*:kappaMG = {coupling}",
        f"5100039:m0 = {mass}",
        "5100039:onMode = off",
        "5100039:onIfMatch = 24 -24",
        "24:onMode = off",
        "24:onIfAny = 1 2 3 4 5",
        # Most of a broad resonance is made far below its mass, where it cannot pass the selection.
        "PhaseSpace:mHatMin = 1000",
    )


_PROCESSES = {
    # Looser than the selection, since radiation moves events across it.
    "qcd": ("HardQCD:all = on", "PhaseSpace:mHatMin = 1150", "PhaseSpace:pTHatMin = 180"),
    "graviton-narrow": _graviton(3500, 0.054),
    "graviton-broad": _graviton(1500, 2.7),
    "a-to-hz": (
        "Higgs:useBSM = on",
        "HiggsBSM:gg2A3 = on",
        "36:m0 = 3500",
        # With Pythia's couplings, its width would be larger than its mass.
        "36:mWidth = 1",
        "36:doForceWidth = on",
        "36:onMode = off",
        "36:onIfMatch = 23 25",
        "25:m0 = 400",
        "25:onMode = off",
        "25:onIfMatch = 23 23",
        "23:onMode = off",
        "23:onIfAny = 1 2 3 4 5",
    ),
}
DIJET_SAMPLES = tuple(_PROCESSES)
DIJET_SIGNALS = DIJET_SAMPLES[1:]


def write_dijets(path: Path, sample: str, count: int, seed: int, attributes: dict[str, str | int]) -> None:
    """Writes `count` selected events, marked as simulated."""
    generator = "Pythia 8, no detector simulation"
    attributes = attributes | {"synthetic": 1, "generator": generator, "sample": sample, "seed": seed}
    write_constituents(path, simulate_dijets(sample, count, seed), attributes)


def simulate_dijets(sample: str, count: int, seed: int, processes: int | None = None) -> Iterator[np.ndarray]:
    """Blocks of shape (events, 2, 100, 3), made on all cores. The number of processes changes no event."""
    require_stream(sample, DIJET_SAMPLES, seed)
    if not 1 <= count <= MAX_DIJETS:
        raise InputError(f"the number of Pythia events goes from 1 to {MAX_DIJETS:,}; {count:,} was asked for.")
    require("pythia8mc", "pythia")
    sizes = [min(BLOCK_DIJETS, count - start) for start in range(0, count, BLOCK_DIJETS)]
    # Pythia has few seeds. Consecutive ones cannot repeat within a file, as random ones would.
    first = int(block_random(sample, seed, 0).integers(_PYTHIA_SEEDS))
    # Importing joblib sets an environment variable, so it waits until it is needed.
    from joblib import Parallel, delayed

    tasks = (delayed(_block)(sample, 1 + (first + block) % _PYTHIA_SEEDS, size) for block, size in enumerate(sizes))
    with progress(f"simulating {sample}", count, " events") as bar:
        for events in Parallel(min(processes or core_count(), len(sizes)), return_as="generator")(tasks):
            bar.update(len(events))
            yield events


def selected_events(sample: str, pythia_seed: int) -> Iterator[tuple[Any, np.ndarray]]:
    """For each event that passes: Pythia's generator, which holds the event's record, and the jets' constituents."""
    module = require("pythia8mc", "pythia")
    # Pythia adapts its sampling as it runs, so a block depends on its seed alone only if it has a new generator.
    pythia = module.Pythia("", False)
    common = ("Print:quiet = on", "Beams:eCM = 13000", "Random:setSeed = on", f"Random:seed = {pythia_seed}")
    if not (all(pythia.readString(line) for line in (*common, *_PROCESSES[sample])) and pythia.init()):
        raise ToolError(f"Pythia does not start for {sample}. Install the version that the extra `pythia` names.")
    # The first argument chooses anti-kt; the last two, all visible particles with their own masses.
    finder = module.SlowJet(-1, _RADIUS, _LEAST_PT, 5.0, 2, 2)
    while True:
        if not (pythia.next() and finder.analyze(pythia.event)):
            continue
        jets = [jet for jet in range(finder.sizeJet()) if abs(finder.p(jet).eta()) < _LARGEST_ETA][:JETS]
        if len(jets) == JETS and (finder.p(jets[0]) + finder.p(jets[1])).mCalc() > _LEAST_DIJET_MASS:
            event = np.zeros(EVENT_SHAPE, np.float32)
            for rows, jet in zip(event, jets, strict=True):
                hardest = _constituents(finder.p(jet), [pythia.event[index] for index in finder.constituents(jet)])
                rows[: len(hardest)] = hardest
            yield pythia, event


def _constituents(axis: Any, particles: list[Any]) -> np.ndarray:
    rows = np.array([(each.eta() - axis.eta(), each.phi() - axis.phi(), each.pT()) for each in particles])
    rows[:, 1] = (rows[:, 1] + np.pi) % (2 * np.pi) - np.pi
    return rows[np.argsort(-rows[:, 2], kind="stable")[:CONSTITUENTS]]


def _block(sample: str, pythia_seed: int, count: int) -> np.ndarray:
    events = selected_events(sample, pythia_seed)
    with _no_output():
        return np.stack([next(events)[1] for _ in range(count)])


@contextmanager
def _no_output() -> Iterator[None]:
    """The jet finder writes its banner straight to standard output, and no setting stops it."""
    kept = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
