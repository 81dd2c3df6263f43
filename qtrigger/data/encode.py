"""From files of jet constituents to files of latent dijets, through the jet autoencoder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.events.files import Files, as_files, file_source
from qtrigger.events.jets import constituent_sample, write_latents
from qtrigger.events.samples import Rows, Sample
from qtrigger.events.sources import Source
from qtrigger.events.weights import warn_of_unused_weights
from qtrigger.models.jets.encoder import (
    JetEncoder,
    JetSettings,
    encode_events,
    fingerprints,
    load_encoder,
    save_encoder,
)
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot

ENTRIES = _ENCODER, _BACKGROUND, _SIGNALS, _PLOT = "encoder.npz", "background.h5", "signals", "latents.png"

_LEAST_TRAINING_EVENTS, _PLOTTED_EVENTS = 10, 20_000


@dataclass(frozen=True)
class LatentFiles:
    """`background` holds only events that the encoder has not learnt from; `left_out` counts the others."""

    encoder: Path
    background: Path
    signals: dict[str, Path]
    plot: Path
    background_events: int
    left_out: int


def encode_jets(
    background: Files,
    out: str | Path,
    *,
    signals: Mapping[str, str | Path] | None = None,
    encoder: str | Path | None = None,
    seed: int = 0,
    **settings: Any,
) -> LatentFiles:
    """Trains a jet autoencoder, or takes a stored `encoder`, and writes latents. `settings` go to JetSettings."""
    given = {key: value for key, value in settings.items() if value is not None}
    checked = JetSettings.checked(**given)
    stored = load_encoder(Path(encoder)) if encoder else None
    if stored and (unusable := [key for key in given if key != "columns" and given[key] != getattr(stored, key, None)]):
        raise InputError(
            f"{encoder}: is trained already, at latent size {stored.latent_size}. Leave out {unusable[0]}."
        )

    with staged_folder(Path(out), ENTRIES) as staged:
        written = encode_into(staged, as_files(background), signals or {}, checked, seed, stored)
    return replace(written, **_paths(Path(out), written.signals))


def encode_into(
    folder: Path,
    background: Sequence[str | Path],
    signals: Mapping[str, str | Path],
    settings: JetSettings,
    seed: int,
    encoder: JetEncoder | None = None,
) -> LatentFiles:
    """Writes ENTRIES in a folder that is staged already. Without an `encoder`, it trains one."""
    for name in signals:
        if not re.fullmatch(r"\w[\w.+-]{0,63}", name):
            raise InputError(f"the signal {name!r} names a file; use up to 64 letters, digits, _, -, + and dots.")
    if not background:
        raise InputError("no background is given. Name a file of constituents; `data simulate --sample qcd` makes one.")
    if not 0 <= seed < 1 << 32:
        raise InputError(f"the seed goes from 0 to 2**32 - 1; {seed} was given.")
    sample = constituent_sample(background, settings.columns)
    signal_samples = {name: constituent_sample([file], settings.columns) for name, file in signals.items()}
    warn_of_unused_weights([sample, *signal_samples.values()])
    if encoder is None:
        # A bad signal file is better found before the training than after it.
        for each in signal_samples.values():
            list(each.map_values(lambda *chunk: None, "checking"))
        encoder = _trained(sample, settings, seed)

    paths = _paths(folder, signals)
    (folder / _SIGNALS).mkdir(parents=True, exist_ok=True)
    save_encoder(encoder, paths["encoder"])
    count = _write(paths["background"], sample, encoder, encoder.seen)
    if not count:
        raise InputError(f"{sample.name}: the encoder has learnt from every event here. Add other background events.")
    for name, each in signal_samples.items():
        _write(paths["signals"][name], each, encoder, encoder.seen[:0])
    files = LatentFiles(**paths, background_events=count, left_out=sample.count - count)
    files.plot.write_bytes(latent_plot(files).png)
    return files


def _paths(folder: Path, signals: Mapping[str, object]) -> dict[str, Any]:
    paths = {"encoder": folder / _ENCODER, "background": folder / _BACKGROUND, "plot": folder / _PLOT}
    return paths | {"signals": {name: folder / _SIGNALS / f"{name}.h5" for name in signals}}


def _trained(background: Sample, settings: JetSettings, seed: int) -> JetEncoder:
    count = min(int(background.count * settings.share), settings.events)
    if count < _LEAST_TRAINING_EVENTS:
        raise InputError(
            f"{background.name}: a share of {settings.share:g} of {background.count:,} events is fewer than the "
            f"{_LEAST_TRAINING_EVENTS} that training needs. Add files; thousands of events make a useful encoder."
        )
    chunks = background.split([count], seed)[0].map_values(lambda source, first, values, rows: values[rows], "reading")
    events = np.concatenate(list(chunks))
    from qtrigger.models.jets.training import train_jet_encoder

    return train_jet_encoder(events, settings, seed)


def _write(path: Path, sample: Sample, encoder: JetEncoder, left_out: np.ndarray) -> int:
    def latents(source: Source, first: int, values: np.ndarray, rows: Rows) -> np.ndarray:
        return encode_events(encoder, values[~np.isin(fingerprints(values), left_out)])

    attributes: dict[str, str | int] = {"creator": "qtrigger", **({"synthetic": 1} if sample.synthetic else {})}
    return write_latents(path, sample.map_values(latents, "encoding"), attributes)


def latent_plot(files: LatentFiles) -> Plot:
    """The loss of each epoch, and how each latent value is distributed over the jets of each sample."""
    encoder = load_encoder(files.encoder)
    figure, (losses, *axes) = panels(1 + encoder.latent_size)
    for column, style, label in zip(encoder.losses.T, ("-", "--"), ("training", "validation"), strict=True):
        losses.plot(np.arange(len(column)) + 1, column, style, color="grey", marker=".", label=label)
    losses.set(xlabel="epoch", ylabel="Chamfer loss", yscale="log")

    sources = [file_source(path) for path in (files.background, *files.signals.values())]
    jets = [each.read(0, min(each.count, _PLOTTED_EVENTS)).reshape(-1, encoder.latent_size) for each in sources]
    for place, panel in enumerate(axes):
        edges = np.histogram_bin_edges(np.concatenate([values[:, place] for values in jets]).astype(float), 40)
        for number, (name, values) in enumerate(zip(("background", *files.signals), jets, strict=True)):
            shares = np.histogram(values[:, place], edges)[0] / len(values)
            panel.stairs(shares, edges, color=f"C{number - 1}" if number else "black", label=plain(name))
        panel.set(xlabel=f"latent {place + 1}", ylabel="share of jets")
    simulated = any(each.synthetic for each in sources)
    return finished(figure, "Jet autoencoder (simulated events)" if simulated else "Jet autoencoder")
