"""The latent-space detectors on the paper's dijets, and the quantum kernel's speed and memory."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import DATA, OUT, Row, best_seconds, one_core, seconds
from threadpoolctl import threadpool_limits

from qtrigger.core.parallel import core_count, ordered_map
from qtrigger.events.synthetic.latents import latent_source
from qtrigger.quantum.architectures import feature_map
from qtrigger.quantum.kernel import KernelMachine

QUBITS, LAYERS, TRAINING_EVENTS, SCORED_EVENTS = 8, 3, 600, 100_000
BATCHES = (16, 64, 256, 1024)
# The AUC, and the rejection at a signal efficiency of 0.8, of plain state vectors and scikit-learn.
EXPECTED = {
    "kernel": (0.9961, 1667),
    "kernel at rank 16": (0.9960, 1429),
    "kernel at L = 1": (0.9940, 526),
    "rbf": (0.9946, 588),
    "distance to mean": (0.9948, None),
    "kmeans": (0.9733, None),
}


def toy_latents(events: int, qubits: int) -> np.ndarray:
    return latent_source("background", events, 0, latent_size=qubits).read(0, events).astype(np.float64)


def _table() -> Iterator[Row]:
    from qtrigger.studies.latent import study_latent

    folder = DATA / "latent"
    results = study_latent(
        OUT / "latent",
        training=folder / "latentrep_QCD_sig.h5",
        background=folder / "latentrep_QCD_sig_testclustering.h5",
        signals={"graviton": folder / "latentrep_RSGraviton_WW_NA_35.h5"},
        training_sizes=[TRAINING_EVENTS],
        layers=[LAYERS, 1],
        entanglements=["chain"],
    )
    cut, shallow = (results["scans"][key][0]["models"]["kernel"] for key in ("rank", "layers"))
    for name, model in (
        {"kernel at rank 16": cut, "kernel at L = 1": shallow} | results["reference"]["models"]
    ).items():
        area, rejection = model["graviton"]["auc"]["value"], model["graviton"]["rejection"]["0.8"]
        low, high = rejection["interval"]
        measured = f"{area:.4f}; {rejection['value']:,.0f} [{low:,.0f}, {high:,.0f}]"
        expected = [each for each in EXPECTED.get(name, ()) if each]
        met = [round(area, 4), round(rejection["value"])][: len(expected)] == expected if expected else None
        yield f"AUC and rejection at 0.8, {name}", measured, "; ".join(map(str, expected)), met


def _pennylane_states() -> Callable[[np.ndarray], Any]:
    """One `Rot` stands for three rotations, which leaves PennyLane the fewest gates."""
    import jax
    import pennylane as qml

    jax.config.update("jax_enable_x64", True)

    @qml.qnode(qml.device("default.qubit", wires=QUBITS))
    def states(x: Any) -> Any:
        for _ in range(LAYERS):
            for qubit in range(QUBITS):
                qml.Rot(x[:, 2 * qubit + 1], np.pi / 2, x[:, 2 * qubit], qubit)
            for qubit in range(QUBITS - 1):
                qml.CNOT([qubit, qubit + 1])
            for qubit in range(QUBITS):
                qml.Rot(0.0, x[:, 2 * qubit], x[:, 2 * qubit + 1], qubit)
        return qml.state()

    return jax.jit(states)


def _peer(states: Callable[[np.ndarray], Any], batch: int, mapped: Any, training: np.ndarray, test: np.ndarray) -> Any:
    from sklearn.svm import OneClassSVM

    def in_batches(work: Callable[[np.ndarray], np.ndarray], events: np.ndarray) -> np.ndarray:
        # Whole batches keep jax from compiling again.
        batches = np.pad(events, ((0, -len(events) % batch), (0, 0))).reshape(-1, batch, events.shape[1])
        return np.concatenate(list(mapped(lambda rows: work(np.asarray(states(rows))), batches)))[: len(events)]

    kets = in_batches(np.asarray, training)
    machine = OneClassSVM(kernel="precomputed", nu=0.01).fit(np.abs(kets.conj() @ kets.T) ** 2)
    support, weights = kets[machine.support_].conj().T, machine.dual_coef_[0]
    return machine.offset_[0] - in_batches(lambda rows: np.abs(rows @ support) ** 2 @ weights, test)


def _speed() -> Iterator[Row]:
    training, test = np.split(toy_latents(TRAINING_EVENTS + SCORED_EVENTS, QUBITS), [TRAINING_EVENTS])
    peer, trial = partial(_peer, _pennylane_states()), test[:4096]

    def ours(threads: int | None) -> np.ndarray:
        return KernelMachine.fit(feature_map(2 * QUBITS, LAYERS), training).scores(test, threads=threads)

    def race(cores: str, threads: int | None, maps: list[Any]) -> Row:
        """The peer gets the batch size that suits it best, and on all cores the better of its threads and ours."""
        routes = [partial(peer, batch, mapped, training) for batch in BATCHES for mapped in maps]
        route = routes[np.argmin(best_seconds(*(partial(each, trial) for each in routes), repeats=2))]
        # The solver stops within 1e-3 of its optimum.
        np.testing.assert_allclose(route(trial), ours(threads)[: len(trial)], atol=3e-3, rtol=0)
        took, peer_took = np.min(
            [[seconds(partial(ours, threads)), seconds(partial(route, test))] for _ in range(2)], 0
        )
        return (
            f"Training on 600 and scoring 1e5, {cores}: times PennyLane with jax.jit, in batches of {route.args[1]}",
            f"{peer_took / took:.1f} ({took:.2f} s against {peer_took:.1f} s)",
            "5",
            bool(peer_took >= 5 * took),
        )

    with threadpool_limits(1, "blas"):
        yield race(f"{core_count()} cores", None, [map, ordered_map])
        with one_core():
            yield race("one core", 1, [map])


def _memory() -> Iterator[Row]:
    for qubits, trained, scored in ((QUBITS, 6000, SCORED_EVENTS), (16, TRAINING_EVENTS, 1000)):
        words = [sys.executable, __file__, *map(str, (qubits, trained, scored))]
        peak, took, support = map(float, subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout.split())
        yield (
            f"Peak memory, {qubits} qubits, training on {trained:,} and scoring {scored:,}",
            f"{peak / 1e9:.2f} GB ({took:.0f} s, {support:.0f} support vectors)",
            "4 GB",
            peak < 4e9,
        )


def latent() -> Iterator[Row]:
    yield from _memory()
    if DATA.is_dir():
        yield from _table()
    yield from _speed()


if __name__ == "__main__":
    qubits, trained, scored = map(int, sys.argv[1:])
    training, test = np.split(toy_latents(trained + scored, qubits), [trained])
    start = time.perf_counter()
    machine = KernelMachine.fit(feature_map(2 * qubits, LAYERS), training)
    machine.scores(test)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    # This peak is the process's own, where getrusage's starts at its parent's.
    print(1024 * int(status["VmHWM"].split()[0]), time.perf_counter() - start, len(machine.support))
