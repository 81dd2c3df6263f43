"""A trained anomaly detector: its float model, and its lowering to a Program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qtrigger.events.arrays import Reals
from qtrigger.events.codes import InputFormat
from qtrigger.models.encoding import Encoding
from qtrigger.models.network import Network
from qtrigger.quantum.circuit import Entangler, autoencoder_circuit
from qtrigger.quantum.tensor_train import TensorTrain
from qtrigger.recipe import Surrogate
from qtrigger.toolchain.lowering.classical import lower_difference, lower_encoding, lower_network, lower_sum_of_squares
from qtrigger.toolchain.lowering.gates import lower_gates
from qtrigger.toolchain.lowering.tensor_train import lower_tensor_train
from qtrigger.toolchain.program import Draft, Program, Tensor

# For each part of a detector, the operations of its Program that hold the part's input and each of its outputs.
Taps = dict[str, list[int]]

_BATCH = 2000


@dataclass(frozen=True)
class Front:
    """What turns input codes into a head's features: the encoding, then the embedding if there is one."""

    encoding: Encoding
    embedding: Network | None = None

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        encoded = self.encoding(codes)
        return self.embedding(encoded) if self.embedding else encoded

    def lower(self, draft: Draft) -> list[Tensor]:
        """The encoded inputs, and the output of each layer of the embedding."""
        encoded = lower_encoding(draft, "encoding", draft.input, self.encoding)
        return [encoded, *(lower_network(draft, "embedding", encoded, self.embedding) if self.embedding else ())]


@dataclass(frozen=True)
class NetworkHead:
    """An autoencoder scores its mean squared error, and a variational one the sum of the squares of its mean."""

    kind: Literal["autoencoder", "variational"]
    network: Network

    def __call__(self, features: np.ndarray) -> np.ndarray:
        outputs = self.network(features)
        return np.mean((outputs - features) ** 2, axis=1) if self.kind == "autoencoder" else np.sum(outputs**2, axis=1)


@dataclass(frozen=True)
class QuantumHead:
    """A quantum autoencoder. `angles` gives its rotations in units of pi."""

    kind: Literal["quantum-autoencoder"]
    angles: Encoding
    entangler: Entangler
    parameters: Reals

    @cached_property
    def train(self) -> TensorTrain:
        return TensorTrain.of(autoencoder_circuit(len(self.angles.gains), self.entangler))

    def radians(self, features: np.ndarray) -> np.ndarray:
        return np.pi * self.angles(features)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self._scorer(self.radians(features), 1)

    @cached_property
    def _scorer(self) -> Callable[[np.ndarray, int], np.ndarray]:
        return self.train.scorer(self.parameters)

    def lower(self, draft: Draft, angles: Tensor, surrogate: Surrogate, samples: list[np.ndarray]) -> Tensor:
        """The score, from angles in units of pi. `samples` are groups of typical angles in radians."""
        if surrogate.form == "gates":
            return lower_gates(draft, angles, self.train.circuit, self.parameters, surrogate.precision_bits)
        tolerance, cordic = 2.0**-surrogate.precision_bits, surrogate.sines == "cordic"
        return lower_tensor_train(draft, angles, self.train, self.parameters, samples, tolerance, cordic)


@dataclass(frozen=True)
class Detector:
    front: Front
    head: Annotated[NetworkHead | QuantumHead, Field(discriminator="kind")]

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """In floating point: the firmware's weights and limits, with exact circuits and no rounding."""
        scores = np.empty(len(codes))
        for start in range(0, len(codes), _BATCH):
            scores[start : start + _BATCH] = self.head(self.front(codes[start : start + _BATCH]))
        return scores

    def lower(
        self, inputs: InputFormat, threshold_ports: int, surrogate: Surrogate, samples: Sequence[np.ndarray]
    ) -> tuple[Program, Taps]:
        """`samples` are groups of typical events, background first, by which a circuit's word lengths are set."""
        draft, head = Draft(inputs.low, inputs.high), self.head
        tensors = self.front.lower(draft)
        features = tensors[-1]
        taps = {"embedding": [tensor.index for tensor in tensors]} if self.front.embedding else {}
        if isinstance(head, NetworkHead):
            outputs = lower_network(draft, "head", features, head.network)
            taps["head"] = [tensor.index for tensor in (features, *outputs)]
            if head.kind == "autoencoder":
                lower_sum_of_squares(draft, lower_difference(draft, outputs[-1], features), mean=True)
            else:
                lower_sum_of_squares(draft, outputs[-1])
            return draft.finish(threshold_ports), taps

        angles = lower_encoding(draft, "angles", features, head.angles)
        taps["angles"] = [angles.index]
        head.lower(draft, angles, surrogate, [head.radians(self.front(codes)) for codes in samples])
        return draft.finish(threshold_ports), taps
