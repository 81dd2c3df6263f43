"""A trained detector: its float model, and its lowering to a Program."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from qtrigger.events.codes import InputFormat
from qtrigger.kinds.base import HeadInput, Tapped, Taps
from qtrigger.kinds.circuits import CircuitHead, QuantumHead
from qtrigger.kinds.graph import GraphHead
from qtrigger.kinds.kernels import ClusterHead, KernelHead, RadialHead
from qtrigger.kinds.networks import NetworkHead, qkeras_differences
from qtrigger.models.encodings import Encoding
from qtrigger.models.networks.dense import Network
from qtrigger.toolchain.lowering.classical import lower_encoding, lower_network
from qtrigger.toolchain.program import Draft, Program, Tensor
from qtrigger.toolchain.target import Target

AnyHead = NetworkHead | QuantumHead | CircuitHead | KernelHead | RadialHead | ClusterHead | GraphHead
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
class Detector:
    """If the head has several outputs, the score is number `compared`."""

    front: Front
    head: Annotated[AnyHead, Field(discriminator="kind")]
    compared: int = 0

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        """In floating point, indexed (event, output): the firmware's weights and limits, with no rounding."""
        batches = np.split(codes, range(_BATCH, len(codes), _BATCH)) if len(codes) else []
        parts = [self.head(self.front(batch)).reshape(len(batch), -1) for batch in batches]
        return np.concatenate(parts) if parts else np.zeros((0, self.compared + 1))

    def scores(self, codes: np.ndarray) -> np.ndarray:
        return self.outputs(codes)[:, self.compared]

    def lower(self, inputs: InputFormat, target: Target, samples: Sequence[np.ndarray]) -> tuple[Program, Taps]:
        """`samples` are groups of typical events, background first, by which word lengths are set."""
        draft = Draft(inputs.low, inputs.high)
        tensors = self.front.lower(draft)
        taps = {"features": [tensors[-1].index]}
        if self.front.embedding:
            taps["embedding"] = [tensor.index for tensor in tensors]
        taps |= self.head.lower(HeadInput(draft, tensors[-1], target, list(samples)))
        return draft.finish(target.threshold_ports, self.compared), taps

    def differences(self, tapped: Tapped) -> dict[str, np.ndarray]:
        """For each part that a library computes to the bit: the events on which the emulator differs from it."""
        embedding = qkeras_differences(self.front.embedding, "embedding", tapped) if self.front.embedding else {}
        return embedding | self.head.differences(tapped)
