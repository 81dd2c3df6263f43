"""Triggers on a few plain features, without firmware, whose circuits have no symmetry to hide a wrong order."""

from dataclasses import replace

import numpy as np

from qtrigger.events.codes import fitted_format
from qtrigger.kinds.circuit import CircuitHead
from qtrigger.kinds.clusters import Clusters
from qtrigger.kinds.detector import Detector, FeatureExtractor
from qtrigger.kinds.quantum_autoencoder import AutoencoderSurrogate, QuantumAutoencoderHead
from qtrigger.kinds.quantum_kernel import QuantumKernel
from qtrigger.models.encodings import raw_encoding, spanning_angles
from qtrigger.quantum.architectures import autoencoder_circuit, reuploading_circuit
from qtrigger.quantum.circuit import Circuit, Term
from qtrigger.toolchain.lowering.settings import CircuitSurrogate
from qtrigger.toolchain.target import Target
from qtrigger.triggers.trigger import Trigger

FEATURES = 6


def features(events, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (events, FEATURES))


def small_trigger(kind, folder):
    random, values = np.random.default_rng(1), features(40, seed=99)
    inputs = fitted_format(values.min(axis=0), values.max(axis=0), 10)
    front, compared = FeatureExtractor(raw_encoding(inputs)), 0
    if kind == "qae":
        angles, parameters = spanning_angles(values, front.encoding.format), random.normal(size=12)
        head = QuantumAutoencoderHead("quantum-autoencoder", angles, "nonlocal", parameters, AutoencoderSurrogate())
    elif kind == "reupload":
        circuit = reuploading_circuit(FEATURES, 1)
        head = CircuitHead(
            "circuit", circuit.bound(random.normal(size=circuit.parameters)), CircuitSurrogate(error=0.5)
        )
    elif kind == "own":
        gates = autoencoder_circuit(FEATURES, "local").bound(random.normal(size=12)).gates
        outputs = (Term(0.5, ((0, "X"), (2, "1"))),), (Term(0.2), Term(1.0, ((0, "Z"),)), Term(-2.0, ((1, "Y"),)))
        head, compared = CircuitHead("circuit", Circuit(3, FEATURES, 0, gates, outputs), CircuitSurrogate()), 1
    elif kind == "kernel":
        head = QuantumKernel(kind="quantum-kernel", layers=1, nu=0.1).fit_features(values, random)[0]
    else:
        head = Clusters(kind="clusters", centres=kind.removeprefix("qk").removeprefix("k")).fit_features(
            values, random
        )[0]
        head = replace(head, quantum=kind.startswith("q"))
    detector, target = Detector(front, head, compared), Target(initiation_interval=30)
    lowered = detector.lower(inputs, target, [inputs.digitise(values)[0]])
    return Trigger.create(folder / kind, kind, lowered, {"models": {kind: {"nu": 0.1}}})
