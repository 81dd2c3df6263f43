"""Trains a small PennyLane classifier on synthetic events, and compiles it to verified firmware.

python examples/compile_qnode.py out/circuit
"""

import sys

import numpy as np
import pennylane as qml

import qtrigger


@qml.qnode(qml.device("default.qubit", wires=3))
def classifier(features, weights):
    for layer in weights:
        qml.AngleEmbedding(features, wires=range(3), rotation="Y")
        qml.StronglyEntanglingLayers(layer, wires=range(3))
    return qml.expval(qml.Z(0))


random = np.random.default_rng(0)
events = random.normal(size=(400, 3))
is_signal = np.linalg.norm(events, axis=1) > 1.6

weights, optimiser = qml.numpy.array(random.normal(0, 0.3, (2, 1, 3, 3))), qml.AdamOptimizer(0.1)
for _ in range(30):
    weights = optimiser.step(
        lambda each: qml.numpy.mean((classifier(events, each) - (2 * is_signal - 1)) ** 2), weights
    )

out = sys.argv[1] if len(sys.argv) > 1 else "out/circuit"
report = qtrigger.compile(classifier, out, data=events, arguments={"weights": weights}, error=0.01)
(model,) = report["models"].values()
hardware = model["hardware"]["estimate"]
print(f"A {model['details']['form']}: {hardware['latency_ns']:.0f} ns, and an estimated {hardware['dsp']} DSPs.")
print(f"Its largest error against PennyLane is {model['error']['largest']:.4f}.")
print(f"It labels {np.mean((qtrigger.score(out, events) > 0) == is_signal):.0%} of the training events rightly.")
