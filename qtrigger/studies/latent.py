"""The latent-space detectors against their rivals, over signal, latent size, training size, depth and entanglement."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.core.progress import log
from qtrigger.events.files import Files, as_files, expanded
from qtrigger.events.jets import holds_constituents
from qtrigger.models.jets.encoder import JetSettings
from qtrigger.quantum.architectures import Entanglement
from qtrigger.quantum.kernel import MAX_QUBITS, MAX_TRAINING_EVENTS
from qtrigger.quantum.metrics import LEAST_EVENTS
from qtrigger.recipes.files import load_recipe
from qtrigger.report.writer import report_files, write_report
from qtrigger.studies.latent_events import (
    LATENT_SIZES,
    LatentSamples,
    by_latent_size,
    encoded_latents,
    generated_latents,
    read_events,
    stored_latents,
)
from qtrigger.studies.latent_figures import FOLDS, ROC_EFFICIENCIES, EfficiencyDraws, Separation, separation
from qtrigger.studies.latent_report import DISTANCE, SHARED_SCANS, LatentReport, MeasuredPoint, ScanPoint
from qtrigger.studies.latent_settings import ENTANGLEMENTS, LAYERS, MAX_SIGNALS, LatentStudy

TRAINING_SIZES, RANKS = (600, 10, 6000), (16,)
# Past this many qubits, an event costs the quantum kernel a hundred times what it does at 8.
NARROW_QUBITS = 12
_BATCH, _LATENTS = 4096, "latents"

# A model's figures for each signal, and the draws behind them.
_BySignal = dict[str, tuple[Separation, dict[str, EfficiencyDraws]]]


def study_latent(
    out: str | Path,
    *,
    training: Files = (),
    background: Files = (),
    signals: Mapping[str, str | Path] | None = None,
    models: Sequence[str] = (),
    latent_sizes: Sequence[int] = (),
    training_sizes: Sequence[int] = (),
    layers: Sequence[int] = (),
    entanglements: Sequence[Entanglement] = (),
    ranks: Sequence[int] = (),
    shots: int | None = None,
    events: int | None = None,
    wide_events: int | None = None,
    columns: Sequence[str] | None = None,
    epochs: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Trains each model once at each point, and tests it in floating point. docs/latent.md has the default scans.

    Files hold latents, or constituents for an autoencoder with those `columns` and `epochs`. Without files, the
    latents are synthetic.
    """
    study = LatentStudy.checked(
        models=models,
        latent_sizes=latent_sizes,
        training_sizes=training_sizes,
        layers=layers,
        entanglements=entanglements,
        ranks=ranks,
        shots=shots,
        events=events,
        wide_events=wide_events,
        seed=seed,
    )
    training, background, signals = as_files(training), as_files(background), signals or {}
    chosen = load_recipe("latent", models=study.models).models
    if (training or background or signals) and not (background and 1 <= len(signals) <= MAX_SIGNALS):
        raise InputError(f"files need --background FILE and 1 to {MAX_SIGNALS} of --signal NAME=FILE; or give none.")
    encoded, sizes = any(map(holds_constituents, expanded(background))), study.latent_sizes or LATENT_SIZES
    if (columns or epochs) and not encoded:
        raise InputError("--columns and --epochs are for a background of jet constituents; leave them out.")
    if background and not encoded:
        samples = by_latent_size(stored_latents(training, background, signals))
        sizes = study.latent_sizes or tuple(samples)
        for size in set(sizes) - set(samples):
            raise InputError(f"no background file has latent size {size}; they have {', '.join(map(str, samples))}.")
    if "kernel" in chosen and max(sizes) > MAX_QUBITS:
        raise InputError(
            f"the quantum kernel takes latent sizes up to {MAX_QUBITS}, not {max(sizes)}. "
            "Pick smaller ones with --latent-size, or other models with --model."
        )
    jets = {size: JetSettings.checked(latent_size=size, columns=columns, epochs=epochs) for size in sizes}

    with staged_folder(Path(out), report_files(LatentReport) + ([_LATENTS] if encoded else [])) as folder:
        if encoded:
            samples = {
                size: encoded_latents(folder / _LATENTS / str(size), training, background, signals, each, study.seed)
                for size, each in jets.items()
            }
        elif not background:
            count = max(study.events, MAX_TRAINING_EVENTS)
            samples = {size: generated_latents(size, count, study.seed) for size in sizes}
        return write_report(folder, _measure(study, chosen, {size: samples[size] for size in sizes}))


def _measure(study: LatentStudy, models: Mapping[str, Any], samples: dict[int, LatentSamples]) -> LatentReport:
    first, kernel = next(iter(samples)), "kernel" in models
    costly = kernel and first > NARROW_QUBITS
    most = 1 if costly else None
    scans: dict[str, Sequence[Any]] = {
        "latent_size": tuple(samples),
        "training_size": study.training_sizes or _training_sizes(list(samples.values()))[:most],
        "layers": study.layers or LAYERS[:most],
        "entanglement": study.entanglements or ENTANGLEMENTS[:most],
        "rank": (None, *(study.ranks or [rank for rank in RANKS if rank < 1 << first and not costly])),
    }
    reference = ScanPoint(**{key: values[0] for key, values in scans.items()})
    experiments, notes = {}, []
    for size, each in samples.items():
        wide = kernel and size > NARROW_QUBITS and study.wide_events < study.events
        tested = study.wide_events if wide else study.events
        experiments[size] = _Experiment.load(study, models, each, max(scans["training_size"]), tested)
        if wide and experiments[size].truncated:
            notes.append(
                f"At latent size {size}, the test is cut to {tested:,} events of each sample, since "
                f"{size} qubits are costly; --wide-events raises that."
            )
    if costly:
        notes.append(f"At {first} qubits, only the scans that options name are run.")

    def scanned(key: str) -> list[MeasuredPoint]:
        order = ENTANGLEMENTS.index if key == "entanglement" else lambda value: value or np.inf
        points = [reference.model_copy(update={key: value}) for value in sorted(set(scans[key]), key=order)]
        return [experiments[point.latent_size].measure(point) for point in points]

    return LatentReport(
        synthetic=any(each.synthetic for each in samples.values()),
        folds=FOLDS,
        shots=study.shots,
        signals=list(samples[first].signals),
        roc_signal_efficiencies=ROC_EFFICIENCIES.tolist(),
        notes=notes,
        reference=experiments[first].measure(reference),
        scans={key: scanned(key) for key in (scans if kernel else SHARED_SCANS) if len(set(scans[key])) > 1},
    )


def _training_sizes(samples: list[LatentSamples]) -> tuple[int, ...]:
    """The default sizes that the files allow. Training takes no more than half of a background that also tests."""
    most = max(min(each.training.count if each.training else each.background.count // 2 for each in samples), 2)
    return min(TRAINING_SIZES[0], most), *(size for size in TRAINING_SIZES[1:] if size <= most)


@dataclass(frozen=True)
class _Experiment:
    """At one latent size. The `tests` are the background, then the signals; `truncated` if they had more events."""

    study: LatentStudy
    models: Mapping[str, Any]
    training: np.ndarray
    tests: list[np.ndarray]
    signals: list[str]
    truncated: bool
    cached: dict[tuple[str, object], _BySignal] = field(default_factory=dict)

    @staticmethod
    def load(
        study: LatentStudy, models: Mapping[str, Any], samples: LatentSamples, trained: int, tested: int
    ) -> "_Experiment":
        pool = samples.training or samples.background
        if pool.count < trained:
            raise InputError(f"{pool.name}: has {pool.count:,} events, and --training-size asks for {trained:,}.")
        # Every training size is tested on the same events, which none of them has seen.
        starts = [
            (samples.background, 0 if samples.training else trained),
            *((each, 0) for each in samples.signals.values()),
        ]
        for sample, start in starts:
            if sample.count - start < LEAST_EVENTS:
                raise InputError(
                    f"{sample.name}: leaves {sample.count - start:,} events to test on, and {FOLDS} folds need "
                    f"{LEAST_EVENTS}. Add events{', or train on fewer' if start else ''}."
                )
        tests = [read_events(sample, start, start + tested) for sample, start in starts]
        truncated = any(sample.count - start > tested for sample, start in starts)
        return _Experiment(study, models, read_events(pool, 0, trained), tests, list(samples.signals), truncated)

    def measure(self, point: ScanPoint) -> MeasuredPoint:
        tested = {name: self._tested(name, point) for name in (*self.models, DISTANCE)}
        rivals = [name for name in tested if name == DISTANCE or not self.models[name].is_quantum]

        def compared(name: str, signal: str) -> Separation:
            found, draws = tested[name][signal]
            if name in rivals:
                return found
            ratios = {}
            for key, own in draws.items():
                others = {rival: tested[rival][signal][1][key] for rival in rivals}
                ratios[key] = own.against(*min(others.items(), key=lambda other: other[1].passed))
            return found.model_copy(update={"delta_qc": ratios})

        return MeasuredPoint(
            **vars(point),
            background_events=len(self.tests[0]),
            signal_events=dict(zip(self.signals, map(len, self.tests[1:]), strict=True)),
            models={name: {signal: compared(name, signal) for signal in self.signals} for name in tested},
        )

    def _tested(self, name: str, point: ScanPoint) -> _BySignal:
        key = name, point if name == "kernel" else point.training_size
        if key not in self.cached:
            if name == next(iter(self.models)):
                shown = (f"{what.replace('_', ' ')} {value}" for what, value in vars(point).items() if value)
                log.info("%s", ", ".join(shown))
            # A quantum model and its rival start from the same centres, or luck would pass for a difference.
            score = self._trained(name, point, np.random.default_rng(self.study.seed))
            random = np.random.default_rng([self.study.seed, *name.encode()])
            background, *signals = (
                np.concatenate([score(batch) for batch in np.split(each, range(_BATCH, len(each), _BATCH))])
                for each in self.tests
            )
            self.cached[key] = {
                signal: separation(background, scores, random)
                for signal, scores in zip(self.signals, signals, strict=True)
            }
        return self.cached[key]

    def _trained(self, name: str, point: ScanPoint, random: np.random.Generator) -> Callable[[np.ndarray], np.ndarray]:
        training, model, shots = self.training[: point.training_size], self.models.get(name), self.study.shots
        if model is None:
            return lambda batch: np.sum((batch - training.mean(axis=0)) ** 2, axis=1)
        scanned = {"layers": point.layers, "entanglement": point.entanglement, "shots": shots}
        model = model.model_copy(update={key: value for key, value in scanned.items() if hasattr(model, key)})
        head = model.fit_features(training, random)[0]
        return lambda batch: head.limited_scores(batch, point.rank, shots, random)
