"""From Pythia's jets through the autoencoder to a detector. Jets that are in the output folder already are kept."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import OUT, Row, best_seconds, one_core

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.core.outputs import staged_file
from qtrigger.core.parallel import core_count
from qtrigger.data.encode import encode_jets
from qtrigger.events.files import file_source
from qtrigger.events.jets import constituent_source
from qtrigger.events.synthetic.dijets import BLOCK_DIJETS, DIJET_SIGNALS, simulate_dijets, write_dijets
from qtrigger.models.jets.encoder import encode_events, load_encoder
from qtrigger.quantum.architectures import feature_map
from qtrigger.quantum.kernel import KernelMachine

COUNTS = {"qcd": 5000} | dict.fromkeys(DIJET_SIGNALS, 600)
DETECTOR_EVENTS = 600


def latents(path: Path) -> np.ndarray:
    source = file_source(path)
    return source.read(0, source.count)


def jets(folder: Path = OUT / "jets") -> Iterator[Row]:
    files = {sample: folder / f"{sample}.h5" for sample in COUNTS}
    for sample, path in files.items():
        start, count = time.perf_counter(), BLOCK_DIJETS * core_count() if path.exists() else COUNTS[sample]
        if path.exists():
            list(simulate_dijets(sample, count, 0))
        else:
            with staged_file(path) as staged:
                write_dijets(staged, sample, count, 0, {"creator": "qtrigger"})
        rate = count / (time.perf_counter() - start)
        yield f"Pythia, {sample}, {core_count()} cores", f"{rate:.0f} selected events/s", "", None

    start, background = time.perf_counter(), files.pop("qcd")
    written = encode_jets(background, folder / "latents", signals=files)
    took, encoder = time.perf_counter() - start, load_encoder(written.encoder)
    epochs = len(encoder.losses)
    yield (
        f"`data encode`, {epochs} epochs of {written.left_out:,} events, start-up and validation included",
        f"{took:.0f} s, {2 * written.left_out * epochs / took:,.0f} jets/s",
        "",
        None,
    )
    events = constituent_source(background).read(0, 2000)
    with one_core():
        (took,) = best_seconds(lambda: encode_events(encoder, events), repeats=3)
    yield "The trained encoder, one core", f"{len(events) / took:,.0f} events/s", "", None

    def summed_pt(path: Path) -> ScoreCounts:
        source = constituent_source(path)
        return ScoreCounts.of(source.read(0, source.count)[:, 2::3].sum(1))

    training, test = np.split(latents(written.background), [DETECTOR_EVENTS])
    machine = KernelMachine.fit(feature_map(training.shape[1], 3), training)
    for name, path in written.signals.items():
        scores = [machine.scores(events) for events in (test, latents(path))]
        yield f"Quantum kernel, L = 3, {name}", f"AUC {auc(*map(ScoreCounts.of, scores)):.3f}", "", None
        scores = [((events - training.mean(0)) ** 2).sum(1) for events in (test, latents(path))]
        yield f"Distance to the training mean, {name}", f"AUC {auc(*map(ScoreCounts.of, scores)):.3f}", "", None
        yield (
            f"Summed pT, no autoencoder, {name}",
            f"AUC {auc(summed_pt(background), summed_pt(files[name])):.3f}",
            "",
            None,
        )
