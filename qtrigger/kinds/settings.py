"""What a recipe may say about each kind of model. docs/recipes.md describes each key."""

from typing import Annotated, Literal

from pydantic import Field

from qtrigger.core.settings import Count, Positive, Settings, Weight
from qtrigger.models.networks.settings import AutoencoderSettings, ClassifierSettings, VariationalSettings
from qtrigger.quantum.architectures import Entanglement, Entangler
from qtrigger.quantum.kernel import MAX_TRAINING_EVENTS
from qtrigger.quantum.training import CircuitTraining
from qtrigger.toolchain.lowering.settings import AutoencoderSurrogate, CircuitSurrogate, Surrogate
from qtrigger.toolchain.target import Budget

Layers = Annotated[int, Field(ge=1, le=32)]


class _AnyModel(Settings):
    embedded: bool = True
    budget: Budget = Budget()


class Autoencoder(_AnyModel, AutoencoderSettings):
    pass


class Variational(_AnyModel, VariationalSettings):
    pass


class Classifier(_AnyModel, ClassifierSettings):
    pass


class QuantumAutoencoder(_AnyModel):
    kind: Literal["quantum-autoencoder"]
    entangler: Entangler = "local"
    angles: Literal["centred", "span"] = "centred"
    training: CircuitTraining = CircuitTraining()
    surrogate: AutoencoderSurrogate = AutoencoderSurrogate()


class ReuploadingTraining(CircuitTraining):
    steps: int = Field(default=1000, ge=0)
    batch: Count = 512
    learning_rate: Positive = 0.1
    start_spread: Positive = 0.2
    prior_weight: Weight = 1.0


class ReuploadingSurrogate(CircuitSurrogate):
    error: Positive = 0.1


class Reuploading(_AnyModel):
    kind: Literal["reuploading"]
    layers: Layers = 1
    training: ReuploadingTraining = ReuploadingTraining()
    surrogate: ReuploadingSurrogate = ReuploadingSurrogate()


class _OneClass(_AnyModel):
    events: int = Field(default=600, ge=2, le=MAX_TRAINING_EVENTS)
    nu: float = Field(default=0.01, gt=0, lt=1)
    surrogate: Surrogate = Surrogate()


class QuantumKernel(_OneClass):
    kind: Literal["quantum-kernel"]
    layers: Layers = 3
    entanglement: Entanglement = "chain"


class Radial(_OneClass):
    kind: Literal["rbf"]
    gamma: Positive | None = None


class Clusters(_AnyModel):
    kind: Literal["clusters"]
    centres: Literal["means", "medians"] = "means"
    quantum: bool = False
    shots: Count | None = None
    clusters: int = Field(default=2, ge=1, le=32)
    jets: Count = 2
    events: int = Field(default=600, ge=32, le=1_000_000)
    surrogate: Surrogate = Surrogate()


Model = Annotated[
    Autoencoder | Variational | QuantumAutoencoder | Classifier | Reuploading | QuantumKernel | Radial | Clusters,
    Field(discriminator="kind"),
]
SUPERVISED = (Classifier, Reuploading)
