"""Expressibility, entanglement capability and kernel variance of a circuit, from uniform angles and from events."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.events.files import Files, as_files
from qtrigger.events.layout import FEATURE_COUNT
from qtrigger.events.samples import Sample
from qtrigger.events.synthetic.susy import SUSY_SAMPLES, susy_source
from qtrigger.events.weights import warn_of_unused_weights
from qtrigger.quantum.architectures import Entanglement, autoencoder_circuit, feature_map, reuploading_circuit
from qtrigger.quantum.circuit import Circuit
from qtrigger.quantum.distances import DistanceCircuit
from qtrigger.quantum.metrics import LEAST_EVENTS, circuit_metrics
from qtrigger.quantum.state_vector import MAX_QUBITS
from qtrigger.report.writer import report_folder, write_report
from qtrigger.studies.circuit_report import UNIFORM, CircuitReport, MeasuredCircuit
from qtrigger.studies.latent_events import (
    LATENT_SIZES,
    LatentSamples,
    by_latent_size,
    generated_latents,
    latent_size,
    read_events,
    stored_latents,
)
from qtrigger.studies.latent_settings import ENTANGLEMENTS, LAYERS, MAX_SIGNALS, CircuitStudy
from qtrigger.studies.robustness import trigger_samples
from qtrigger.triggers.trigger import Trigger

NAMES = "kernel, qkmeans, qkmedians, qae-local, qae-nonlocal and reupload-1 to reupload-32"
_UNTRAINED = re.compile(r"qkmeans|qkmedians|qae-(wide|local|nonlocal)|reupload-([1-9]|[12]\d|3[012])")
_BACKGROUND = "background"
# A wide circuit takes fewer events, so that no sample has more amplitudes than this.
_AMPLITUDES = 1 << 24
_AUTOENCODER_LATENT_SIZE = 4


@dataclass(frozen=True)
class _CircuitCase:
    """A circuit and its samples. `radians(sample, count)` gives the circuit's angles for the first `count` events."""

    name: str
    circuit: Circuit
    samples: dict[str, Sample]
    radians: Callable[[Sample, int], np.ndarray] = lambda sample, count: read_events(sample, 0, count)
    layers: int | None = None
    entanglement: Entanglement | None = None

    def __post_init__(self) -> None:
        if self.circuit.qubits > MAX_QUBITS:
            raise InputError(
                f"{self.name}: has {self.circuit.qubits} qubits. These metrics need state vectors, of at most "
                f"{MAX_QUBITS}; study a narrower circuit."
            )
        for sample in self.samples.values():
            if sample.count < LEAST_EVENTS:
                raise InputError(
                    f"{sample.name}: has {sample.count} events; the metrics need {LEAST_EVENTS}. Add more."
                )


def study_circuit(
    circuits: Sequence[str | Path | Trigger] | str | Path | Trigger,
    out: str | Path,
    *,
    background: Files = (),
    signals: Mapping[str, str | Path] | None = None,
    latent_sizes: Sequence[int] = (),
    layers: Sequence[int] = (),
    entanglements: Sequence[Entanglement] = (),
    events: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Each circuit is a trigger or a model's name. With none, it scans the kernel's feature map.

    A name gives an untrained circuit, which takes the events' values as radians.
    """
    study = CircuitStudy.checked(
        latent_sizes=latent_sizes, layers=layers, entanglements=entanglements, events=events, seed=seed
    )
    background, signals = as_files(background), signals or {}
    if (signals and not background) or len(signals) > MAX_SIGNALS or {UNIFORM, _BACKGROUND} & set(signals):
        raise InputError(
            f"signals need a --background, and names other than {UNIFORM} and {_BACKGROUND}; {MAX_SIGNALS} is the most."
        )
    asked = [circuits] if isinstance(circuits, str | Path | Trigger) else list(circuits) or ["kernel"]
    if (study.latent_sizes or study.layers or study.entanglements) and "kernel" not in asked:
        raise InputError(
            "--latent-size, --layers and --entanglement scan the feature map; add `kernel` to the circuits."
        )
    cases: list[_CircuitCase] = []
    for each in asked:
        if each == "kernel":
            cases += _feature_maps(study, background, signals)
        elif isinstance(each, str) and _UNTRAINED.fullmatch(each):
            cases.append(_untrained(each, study, background, signals))
        elif isinstance(each, Trigger) or Path(each).exists():
            cases.append(_trained(Trigger.open(each), background, signals))
        else:
            raise InputError(f"{each}: is no trigger folder, and no circuit's name. The names are {NAMES}.")

    with report_folder(Path(out), CircuitReport) as folder:
        return write_report(folder, CircuitReport(circuits=[_measure(case, study) for case in cases]))


def _measure(case: _CircuitCase, study: CircuitStudy) -> MeasuredCircuit:
    circuit, random = case.circuit, np.random.default_rng(study.seed)
    log.info("%s", case.name)
    count = min(study.events, _AMPLITUDES >> circuit.qubits)
    features = {UNIFORM: random.uniform(0, 2 * np.pi, (count, circuit.features))}
    features |= {name: case.radians(sample, count)[:count] for name, sample in case.samples.items()}
    return MeasuredCircuit(
        name=case.name,
        qubits=circuit.qubits,
        synthetic=any(sample.synthetic for sample in case.samples.values()),
        layers=case.layers,
        entanglement=case.entanglement,
        samples={name: circuit_metrics(circuit, each, random) for name, each in features.items()},
    )


def _by_name(samples: LatentSamples | None) -> dict[str, Sample]:
    return {_BACKGROUND: samples.background, **samples.signals} if samples else {}


def _feature_maps(study: CircuitStudy, background: Files, signals: Mapping[str, str | Path]) -> Iterator[_CircuitCase]:
    """A width that the files lack has uniform angles alone."""
    stored = by_latent_size(stored_latents((), background, signals)) if background else {}
    sizes = study.latent_sizes or (*stored, *LATENT_SIZES)
    depths, kinds = study.layers or LAYERS, study.entanglements or ENTANGLEMENTS
    points = [(sizes[0], layers, kinds[0]) for layers in sorted(depths)]
    points += [(sizes[0], depths[0], kind) for kind in kinds] + [(size, depths[0], kinds[0]) for size in sorted(sizes)]
    for size, layers, kind in dict.fromkeys(points):
        samples = _by_name(stored.get(size) if background else generated_latents(size, study.events, study.seed))
        name, circuit = f"kernel, {size} qubits, L = {layers}, {kind}", feature_map(2 * size, layers, kind)
        yield _CircuitCase(name, circuit, samples, layers=layers, entanglement=kind)


def _untrained(name: str, study: CircuitStudy, background: Files, signals: Mapping[str, str | Path]) -> _CircuitCase:
    """The circuit is as wide as the events need. Without files, they are toys with as many values as its recipe's."""
    family, _, variant = name.partition("-")
    if name == "qae-wide":
        return _CircuitCase(name, autoencoder_circuit(FEATURE_COUNT, "local"), {})
    if background:
        stored = stored_latents((), background, signals)
        if len(stored) > 1:
            raise InputError(
                f"{name} takes events of one shape; the files have {' and '.join(map(str, stored))} values."
            )
        samples = _by_name(*stored.values())
    elif family == "reupload":
        samples = {each: Sample((susy_source(each, study.events, study.seed),)) for each in SUSY_SAMPLES}
    else:
        size = _AUTOENCODER_LATENT_SIZE if family == "qae" else LATENT_SIZES[0]
        samples = _by_name(generated_latents(size, study.events, study.seed))

    features = samples[_BACKGROUND].sources[0].features
    if family == "qae":
        return _CircuitCase(name, autoencoder_circuit(features, "local" if variant == "local" else "nonlocal"), samples)
    if family == "reupload":
        return _CircuitCase(name, reuploading_circuit(features, int(variant)), samples)
    size = latent_size(samples[_BACKGROUND])
    distances = DistanceCircuit("swap-test" if name == "qkmeans" else "interference", size)
    # Untrained, the one centre is the mean jet.
    centre = read_events(samples[_BACKGROUND], 0, study.events).reshape(-1, size).mean(axis=0, keepdims=True)

    def radians(sample: Sample, count: int) -> np.ndarray:
        return distances.features(read_events(sample, 0, count).reshape(-1, size), centre)[0]

    return _CircuitCase(name, distances.circuit, samples, radians)


def _trained(trigger: Trigger, background: Files, signals: Mapping[str, str | Path]) -> _CircuitCase:
    """Without files, the events are those that its build was tested on. A compiled model has none."""
    if not (head := trigger.detector.head.as_quantum()):
        raise InputError(f"{trigger.folder}: is a classical model, with no circuit. Name a quantum one.")

    def radians(sample: Sample, count: int) -> np.ndarray:
        return head.radians(trigger.detector.front(sample.head(count).load(trigger.inputs, "reading").codes))

    samples = {}
    if background or trigger.record.recipe:
        test, by_name, _ = trigger_samples(trigger, background, signals)
        samples = {_BACKGROUND: test, **by_name}
        warn_of_unused_weights(samples.values())
    return _CircuitCase(str(trigger.folder), head.encoding_circuit(), samples, radians)
