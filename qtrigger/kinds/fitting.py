"""Trains each kind of head on its features."""

from functools import partial

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.kinds.circuits import CircuitHead, QuantumHead
from qtrigger.kinds.detector import AnyHead
from qtrigger.kinds.kernels import ClusterHead, KernelHead, RadialHead
from qtrigger.kinds.networks import NetworkHead
from qtrigger.kinds.settings import (
    Autoencoder,
    Classifier,
    Clusters,
    Model,
    QuantumAutoencoder,
    QuantumKernel,
    Radial,
    Reuploading,
)
from qtrigger.models.clusters import fit_centres, nearest_centres
from qtrigger.models.encodings import centred_angles, quantile_angles, spanning_angles
from qtrigger.models.examples import Examples
from qtrigger.quantum.architectures import autoencoder_circuit, feature_map, reuploading_circuit
from qtrigger.quantum.distances import DistanceCircuit
from qtrigger.quantum.kernel import KernelMachine
from qtrigger.quantum.minimum import find_minima
from qtrigger.quantum.simulators.tensor_train import TensorTrain
from qtrigger.quantum.state_vector import StateVector
from qtrigger.quantum.training import train_circuit, train_classifier

MAX_CLASSIFIER_QUBITS = 12

# A trained head, and its loss as it trained.
Fitted = tuple[AnyHead, list[float]]


def fit_heads(name: str, model: Model, examples: Examples, random: np.random.Generator) -> list[Fitted]:
    """One head, or several restarts that are about equally good."""
    if isinstance(model, QuantumKernel | Radial | Clusters):
        return [fit_latent_head(model, examples.background[: model.events].astype(np.float64), random)]
    if isinstance(model, QuantumAutoencoder):
        return [_quantum_autoencoder(model, examples, random)]
    if isinstance(model, Reuploading):
        return [_reuploading(name, model, examples, random)]

    from qtrigger.models.networks import objectives

    if isinstance(model, Autoencoder):
        attempts = objectives.train_autoencoder(name, examples, model, random)
    elif isinstance(model, Classifier):
        attempts = objectives.train_classifier(name, examples, model, random)[:1]
    else:
        attempts = objectives.train_variational(name, examples, model, random)
    return [(NetworkHead(model.kind, network), losses) for network, losses in attempts]


def fit_latent_head(
    model: QuantumKernel | Radial | Clusters, features: np.ndarray, random: np.random.Generator
) -> Fitted:
    """On all of the given background."""
    if isinstance(model, QuantumKernel):
        machine = KernelMachine.fit(
            feature_map(features.shape[1], model.layers, model.entanglement), features, model.nu
        )
        fitted = machine.support, machine.weights, machine.offset
        return KernelHead(model.kind, model.layers, model.entanglement, *fitted, model.surrogate), []
    if isinstance(model, Radial):
        from sklearn.svm import OneClassSVM

        gamma = model.gamma or 1 / (features.shape[1] * max(float(features.var()), 1e-12))
        svm = OneClassSVM(nu=model.nu, gamma=gamma).fit(features)
        return RadialHead(
            model.kind, gamma, svm.support_vectors_, svm.dual_coef_[0], float(svm.offset_[0]), model.surrogate
        ), []
    if features.shape[1] % model.jets:
        raise InputError(f"{features.shape[1]} features do not make {model.jets} jets; set the model's `jets`.")
    jets, medians = features.reshape(len(features) * model.jets, -1), model.centres == "medians"
    circuit = DistanceCircuit("interference" if medians else "swap-test", jets.shape[1])
    nearest = partial(_quantum_nearest, circuit, model.shots, random) if model.quantum else nearest_centres
    centres, losses = fit_centres(jets, model.clusters, medians, random, nearest)
    return ClusterHead(model.kind, centres, medians, model.quantum, model.surrogate), losses


def _quantum_nearest(
    circuit: DistanceCircuit, shots: int | None, random: np.random.Generator, jets: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    return find_minima(circuit.squared_distances(jets, centres, shots, random), random, exact=shots is None)


def _quantum_autoencoder(model: QuantumAutoencoder, examples: Examples, random: np.random.Generator) -> Fitted:
    background, size = examples.background, examples.values.shape[1]
    centred = model.angles == "centred"
    angles = centred_angles(examples.format, size) if centred else spanning_angles(background, examples.format)
    train = TensorTrain.of(autoencoder_circuit(size, model.entangler))
    parameters, losses = train_circuit(train, background, lambda rows: np.pi * angles(rows), model.training, random)
    return QuantumHead(model.kind, angles, model.entangler, parameters, model.surrogate), losses


def _reuploading(name: str, model: Reuploading, examples: Examples, random: np.random.Generator) -> Fitted:
    values, size = examples.values[: examples.events], examples.values.shape[1]
    if size > MAX_CLASSIFIER_QUBITS:
        raise InputError(
            f"{name} takes a qubit for each feature, and at most {MAX_CLASSIFIER_QUBITS}; the events have {size}. "
            "Pick some with data.columns."
        )
    angles, circuit = quantile_angles(values, examples.format), reuploading_circuit(size, model.layers)
    parameters, losses = train_classifier(StateVector(circuit), values, examples.labels, angles, model.training, random)
    return CircuitHead("circuit", circuit.bound(parameters), model.surrogate, angles), losses
