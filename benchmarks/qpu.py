"""Scoring on a device: the coverage of the intervals, and two exercises on fake devices. No real device is run."""

import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from common import DATA, OUT, Row, default_build

import qtrigger
from qtrigger.events.codes import fitted_format
from qtrigger.events.files import file_source
from qtrigger.events.synthetic.latents import latent_source
from qtrigger.events.synthetic.susy import SUSY_SAMPLES, susy_source
from qtrigger.kinds.base import ModelSettings
from qtrigger.kinds.clusters import Clusters
from qtrigger.kinds.detector import Detector, FeatureExtractor
from qtrigger.kinds.quantum_autoencoder import QuantumAutoencoder
from qtrigger.kinds.quantum_kernel import QuantumKernel
from qtrigger.kinds.reuploading import Reuploading
from qtrigger.models.encodings import raw_encoding
from qtrigger.models.examples import Examples
from qtrigger.qpu.collecting import Collected, qpu_collect
from qtrigger.qpu.runs import DeviceRun
from qtrigger.qpu.submitting import qpu_submit
from qtrigger.toolchain.target import Target
from qtrigger.triggers.trigger import Trigger

FOLDER = OUT / "qpu"
SHOTS, EVENTS = 4096, 2000
PLAIN_ERROR = 0.078
DEVICES = ("fake_kingston", "fake_fez", "fake_toronto", "fake_cambridge")


def trained(name: str, model: ModelSettings, values: np.ndarray, signal: int = 0) -> Trigger:
    """A trigger on plain features, without firmware. The last `signal` events are signal."""
    inputs = fitted_format(values.min(axis=0), values.max(axis=0), 12)
    codes, front, target = (
        inputs.digitise(values)[0],
        FeatureExtractor(raw_encoding(inputs)),
        Target(initiation_interval=100),
    )
    examples = Examples(front(codes), front.encoding.format, 0, signal)
    detector = Detector(front, model.fit(name, examples, np.random.default_rng(0))[0][0])
    FOLDER.mkdir(parents=True, exist_ok=True)
    return Trigger.create(FOLDER / name, name, detector.lower(inputs, target, [codes]))


def scored(name: str, trigger: Trigger | Path, events: np.ndarray, **settings: Any) -> Collected:
    shutil.rmtree(run := FOLDER / "runs" / name, ignore_errors=True)
    qpu_submit(trigger, events, run, **{"shots": SHOTS} | settings)
    return qpu_collect(run)


def spread_autoencoder() -> tuple[Trigger, np.ndarray]:
    """Four qubits, all pairs entangled, with angles spread evenly over [0, pi]."""
    values = np.random.default_rng(0).random((2 * EVENTS, 8))
    model = QuantumAutoencoder(kind="quantum-autoencoder", entangler="nonlocal", angles="span")
    return trained("qae-spread", model, values[EVENTS:]), values[:EVENTS]


def coverage() -> Iterator[Row]:
    background, signal = (qtrigger.simulate(sample, EVENTS, seed=11) for sample in ("background", "a4l"))
    latents = latent_source("background", 600 + EVENTS, 0).read(0, 600 + EVENTS)
    leptons = np.vstack([susy_source(sample, EVENTS, 0).read(0, EVENTS) for sample in SUSY_SAMPLES[:2]])
    cases: list[tuple[str, Any, np.ndarray, dict[str, Any]]] = [
        (f"{name}, {kind}", default_build() / name, events, {})
        for name in ("qae-local", "qae-nonlocal", "qae-wide")
        for kind, events in (("background", background), ("signal", signal))
    ]
    cases.append(("qae-local, swap test", default_build() / "qae-local", signal, {"readout": "swap-test"}))
    cases.append(("a QAE with spread angles", *spread_autoencoder(), {}))
    for layers in (1, 4):
        model = Reuploading.model_validate({"kind": "reuploading", "layers": layers, "training": {"steps": 100}})
        cases.append((name := f"reupload-{layers}", trained(name, model, leptons[::2], EVENTS // 2), leptons[1::2], {}))
    kernel = trained("kernel", QuantumKernel(kind="quantum-kernel"), latents[:600])
    cases += [("kernel", kernel, latents[600:], {}), ("kernel, Gram matrix", kernel, latents[:64], {"gram": True})]
    for centres in ("means", "medians"):
        model = Clusters(kind="clusters", centres=centres, quantum=True)
        cases.append((f"qk{centres}", trained(f"qk{centres}", model, latents[:600]), latents[600:], {}))
    for seed, (name, trigger, events, settings) in enumerate(cases):
        shares = [
            scored("coverage", trigger, events, shots=shots, seed=seed, **settings).report["coverage"]
            for shots in (100, SHOTS)
        ]
        measured = " and ".join(f"{share:.1%}" for share in shares)
        yield f"Coverage at 100 and {SHOTS:,} shots: {name}", measured, "about 95%", min(shares) > 0.935


def plain_readout(run: DeviceRun) -> tuple[np.ndarray, int]:
    """The circuit as written, through Qiskit's defaults: the scores, and the two-qubit gates."""
    from qiskit import transpile
    from qiskit.primitives import BackendSamplerV2
    from qiskit_ibm_runtime.fake_provider import FakeTorontoV2

    from qtrigger.quantum.devices.transpiling import to_qiskit

    circuit = transpile(to_qiskit(run.plan.circuit), backend := FakeTorontoV2(), seed_transpiler=0)
    values = run.events.features[:, [each.index for each in circuit.parameters]]
    sampler = BackendSamplerV2(backend=backend, options={"seed_simulator": 1})
    bits = sampler.run([(circuit, values)], shots=SHOTS).result()[0].data.c.to_bool_array()
    return bits.any(axis=2).mean(axis=1), circuit.num_nonlocal_gates()


def autoencoders() -> Iterator[Row]:
    """Each mitigation's rms error. `readout` with twice the shots has the price of `gates`."""
    mixed = np.vstack([qtrigger.simulate(sample, 100, seed=11) for sample in ("background", "a4l")])
    spread, default = spread_autoencoder(), default_build() / "qae-nonlocal"
    background = qtrigger.simulate("background", 200_000, seed=3)
    highest = background[np.argsort(qtrigger.score(default, background))[-200:]]
    cases = {"mixed": (default, mixed), "highest scores": (default, highest), "spread": (spread[0], spread[1][:200])}
    arms = {"readout": ("readout", SHOTS), "twice the shots": ("readout", 2 * SHOTS), "gates": ("gates", SHOTS)}
    for backend, (name, (trigger, events)) in product(DEVICES, cases.items()):
        what, errors = f"{backend} rms error, {name}", {}
        for arm, (mitigation, shots) in arms.items():
            report = scored("autoencoder", trigger, events, backend=backend, mitigation=mitigation, shots=shots).report
            errors[arm] = report["errors"]["device"]["rms"]
        errors["none"] = report["errors"]["unmitigated"]["rms"]
        scored("autoencoder", trigger, events, backend=backend)
        chosen = (run := DeviceRun.open(FOLDER / "runs" / "autoencoder")).record.request.mitigation
        measured = ", ".join(f"{arm} {error:.4f}" for arm, error in errors.items())
        yield what, f"{measured}; the default is {chosen}", "", None
        if backend == "fake_toronto":
            plain, gates = plain_readout(run)
            error = np.sqrt(np.mean((plain - run.plan.ideal()) ** 2))
            most, measured = min(error, PLAIN_ERROR) / 2, f"{error:.4f}, {gates} CNOTs; {errors[chosen]:.4f}"
            yield f"{what}: plain; the default", measured, f"at most {most:.4f}", errors[chosen] <= most


def kernel_exercise(depths: tuple[int, ...] = (1, 3)) -> Iterator[Row]:
    files = ("QCD_sig", "QCD_sig_testclustering", "RSGraviton_WW_NA_35")
    training, test, signal = (file_source(DATA / "latent" / f"latentrep_{name}.h5").read(0, 50) for name in files)
    for layers in depths:
        trigger = trained(name := f"kernel-{layers}", QuantumKernel(kind="quantum-kernel", layers=layers), training)
        gram = scored(f"{name}-gram", trigger, training, backend="fake_toronto", gram=True).report
        settings = {"machine": FOLDER / "runs" / f"{name}-gram", "signals": {"graviton": signal}}
        report = scored(name, trigger, test, backend="fake_toronto", **settings).report
        exact = scored(f"{name}-exact", trigger, test, signals={"graviton": signal}).report["auc"]["graviton"]
        aucs, used = report["auc"]["graviton"], report["circuits"][0]
        what, size = f"FakeToronto kernel, L = {layers}", f"{used['depth']}, {used['two_qubit_gates']}"
        yield f"{what}: AUC, trained and scored on the device", f"{aucs['device']:.4f}", "", None
        yield f"{what}: AUC, scored without mitigation", f"{aucs['unmitigated']:.4f}", "", None
        yield f"{what}: AUC, trained and scored exactly", f"{exact['ideal']:.4f}", "", None
        yield f"{what}: rms error of the Gram matrix", f"{gram['errors']['device']['rms']:.3f}", "", None
        yield f"{what}: depth, CNOTs, support vectors", f"{size}, {report['circuits_per_score']}", "", None


def qpu() -> Iterator[Row]:
    yield from coverage()
    yield from autoencoders()
    yield from kernel_exercise()
