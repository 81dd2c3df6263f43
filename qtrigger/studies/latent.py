"""The latent-space detectors against their rivals, over signal, latent size, training size, depth and entanglement."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.core.progress import log
from qtrigger.events.files import expanded
from qtrigger.events.jets import holds_constituents
from qtrigger.models.jets.encoder import JetSettings
from qtrigger.quantum.architectures import Entanglement
from qtrigger.quantum.kernel import MAX_QUBITS, MAX_TRAINING_EVENTS
from qtrigger.quantum.metrics import LEAST_EVENTS
from qtrigger.recipes.files import load_recipe
from qtrigger.report.study_files import Report, study_files, write_study
from qtrigger.studies import latent_events as events
from qtrigger.studies.latent_events import LATENT_SIZES, Files, LatentSamples, as_files, read_events
from qtrigger.studies.latent_figures import FOLDS, ROC_EFFICIENCIES, Rejection, separation
from qtrigger.studies.latent_report import DISTANCE, PLOTS, latent_plots, latent_tables
from qtrigger.studies.latent_settings import ENTANGLEMENTS, LAYERS, MAX_SIGNALS, LatentStudy

TRAINING_SIZES, RANKS = (600, 10, 6000), (16,)
# Past this many qubits, an event costs the quantum kernel a hundred times what it does at 8.
NARROW_QUBITS = 12
_BATCH, _LATENTS = 4096, "latents"

# For each signal: a model's figures, and its rejection at each working point.
Judged = dict[str, tuple[Report, dict[str, Rejection]]]


@dataclass(frozen=True)
class _Point:
    latent_size: int
    training_size: int
    layers: int
    entanglement: Entanglement
    rank: int | None = None


def study_latent(
    out: str | Path,
    *,
    training: Files | str | Path = (),
    background: Files | str | Path = (),
    signals: Mapping[str, str | Path] | None = None,
    columns: Sequence[str] | None = None,
    epochs: int | None = None,
    **settings: Any,
) -> Report:
    """Trains each model once at each point, and tests it in floating point. `settings` go to LatentStudy.

    Files hold latents, or constituents for an autoencoder with those `columns` and `epochs`. Without files, the
    latents are synthetic.
    """
    study, signals = LatentStudy.checked(**settings), signals or {}
    training, background = as_files(training), as_files(background)
    models = load_recipe("latent", models=study.models).models
    if (training or background or signals) and not (background and 1 <= len(signals) <= MAX_SIGNALS):
        raise InputError(f"files need --background FILE and 1 to {MAX_SIGNALS} of --signal NAME=FILE; or give none.")
    encoded, sizes = any(map(holds_constituents, expanded(background))), study.latent_sizes or LATENT_SIZES
    if (columns or epochs) and not encoded:
        raise InputError("--columns and --epochs are for a background of jet constituents; leave them out.")
    if background and not encoded:
        samples = events.by_latent_size(events.stored_latents(training, background, signals))
        sizes = study.latent_sizes or tuple(samples)
        for size in set(sizes) - set(samples):
            raise InputError(f"no background file has latent size {size}; they have {', '.join(map(str, samples))}.")
    if "kernel" in models and max(sizes) > MAX_QUBITS:
        raise InputError(
            f"the quantum kernel takes latent sizes up to {MAX_QUBITS}, not {max(sizes)}. "
            "Pick smaller ones with --latent-size, or other models with --model."
        )
    jets = {size: JetSettings.checked(latent_size=size, columns=columns, epochs=epochs) for size in sizes}

    with staged_folder(Path(out), study_files("latent", PLOTS) + [_LATENTS] * encoded) as folder:
        if encoded:
            samples = {
                size: events.encoded_latents(
                    folder / _LATENTS / str(size), training, background, signals, each, study.seed
                )
                for size, each in jets.items()
            }
        elif not background:
            count = max(study.events, MAX_TRAINING_EVENTS)
            samples = {size: events.generated_latents(size, count, study.seed) for size in sizes}
        results = _measure(study, models, {size: samples[size] for size in sizes})
        lead = f"Each model is trained once, and tested in floating point in {FOLDS} folds."
        write_study(folder, "latent", lead, results, latent_tables(results, True), latent_plots(results))
    return results


def _measure(study: LatentStudy, models: Mapping[str, Any], samples: dict[int, LatentSamples]) -> Report:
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
    reference = _Point(*(values[0] for values in scans.values()))
    benches = {}
    for size, each in samples.items():
        tested = min(study.events, study.wide_events) if kernel and size > NARROW_QUBITS else study.events
        benches[size] = _Bench.load(study, models, each, max(scans["training_size"]), tested)

    def scanned(key: str) -> list[Report]:
        values = sorted(
            set(scans[key]), key=lambda value: ENTANGLEMENTS.index(value) if key == "entanglement" else value or np.inf
        )
        points = [replace(reference, **{key: value}) for value in values]
        return [benches[point.latent_size].measure(point) for point in points]

    notes = [
        f"At latent size {size}, the test is cut to {study.wide_events:,} events of each sample, since "
        f"{size} qubits are costly; --wide-events raises that."
        for size, bench in benches.items()
        if bench.cut and kernel and size > NARROW_QUBITS and study.wide_events < study.events
    ]
    notes += [f"At {first} qubits, only the scans that options name are run."] * costly
    keys = [key for key in list(scans)[: None if kernel else 2] if len(set(scans[key])) > 1]
    return {
        "synthetic": any(each.synthetic for each in samples.values()),
        "folds": FOLDS,
        "shots": study.shots,
        "signals": list(samples[first].signals),
        "roc_signal_efficiencies": ROC_EFFICIENCIES.tolist(),
        "notes": notes,
        "reference": benches[first].measure(reference),
        "scans": {key: scanned(key) for key in keys},
    }


def _training_sizes(samples: list[LatentSamples]) -> tuple[int, ...]:
    """The default sizes that the files allow. Training takes no more than half of a background that also tests."""
    most = max(min(each.training.count if each.training else each.background.count // 2 for each in samples), 2)
    return min(TRAINING_SIZES[0], most), *(size for size in TRAINING_SIZES[1:] if size <= most)


@dataclass(frozen=True)
class _Bench:
    """One latent size. The `tests` are the background, then the signals; `cut` says that they had more events."""

    study: LatentStudy
    models: Mapping[str, Any]
    training: np.ndarray
    tests: list[np.ndarray]
    signals: list[str]
    cut: bool
    done: dict[tuple[str, object], Judged] = field(default_factory=dict)

    @staticmethod
    def load(
        study: LatentStudy, models: Mapping[str, Any], samples: LatentSamples, trained: int, tested: int
    ) -> "_Bench":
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
                    f"{LEAST_EVENTS}. Add events{', or train on fewer' * bool(start)}."
                )
        tests = [read_events(sample, start, start + tested) for sample, start in starts]
        cut = any(sample.count - start > tested for sample, start in starts)
        return _Bench(study, models, read_events(pool, 0, trained), tests, list(samples.signals), cut)

    def measure(self, point: _Point) -> Report:
        judged = {name: self._judged(name, point) for name in (*self.models, DISTANCE)}
        quantum = [name for name, each in self.models.items() if each.is_quantum]
        rivals = [name for name in judged if name not in quantum]

        def delta(name: str, signal: str, key: str) -> Report:
            rejections = {each: judged[each][signal][1][key] for each in judged}
            rival = min(rivals, key=lambda each: rejections[each].passed)
            return {"rival": rival, **rejections[name].over(rejections[rival])}

        figures = {
            name: {
                signal: found
                | ({"delta_qc": {key: delta(name, signal, key) for key in keys}} if name in quantum else {})
                for signal, (found, keys) in by_signal.items()
            }
            for name, by_signal in judged.items()
        }
        background, *signals = map(len, self.tests)
        counts = {"background_events": background, "signal_events": dict(zip(self.signals, signals, strict=True))}
        return vars(point) | counts | {"models": figures}

    def _judged(self, name: str, point: _Point) -> Judged:
        key = name, point if name == "kernel" else point.training_size
        if key not in self.done:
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
            self.done[key] = {
                signal: separation(background, scores, random)
                for signal, scores in zip(self.signals, signals, strict=True)
            }
        return self.done[key]

    def _trained(self, name: str, point: _Point, random: np.random.Generator) -> Callable[[np.ndarray], np.ndarray]:
        training, model, shots = self.training[: point.training_size], self.models.get(name), self.study.shots
        if model is None:
            return lambda batch: np.sum((batch - training.mean(axis=0)) ** 2, axis=1)
        scanned = {"layers": point.layers, "entanglement": point.entanglement, "shots": shots}
        model = model.model_copy(update={key: value for key, value in scanned.items() if hasattr(model, key)})
        head = model.fit_features(training, random)[0]
        return lambda batch: head.limited_scores(batch, point.rank, shots, random)
