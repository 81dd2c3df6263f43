"""What a recipe says about a network. docs/recipes.md describes each key."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.core.settings import Count, Portion, Positive, PowerOfTwoRange, Settings, Weight

Units = Annotated[int, Field(ge=1, le=256)]
Bits = Annotated[int, Field(ge=2, le=16)]


class Precision(Settings):
    """Weights take a power-of-two scale for each unit. Activations saturate at their `reach`."""

    weight_bits: Bits | list[Bits] = 4
    activation_bits: Bits = 10
    activation_reach: PowerOfTwoRange = 16
    output_bits: Bits = 8
    output_reach: PowerOfTwoRange = 8
    sparsity: Portion | list[Portion] = 0.0

    def of_layers(self, layers: int) -> list[tuple[int, float, FixedFormat]]:
        """The weight bits, sparsity and output format of each layer."""
        bits = self.weight_bits if isinstance(self.weight_bits, list) else [self.weight_bits] * layers
        sparsity = self.sparsity if isinstance(self.sparsity, list) else [self.sparsity] * layers
        if len(bits) != layers or len(sparsity) != layers:
            raise ValueError(
                f"weight_bits and sparsity take one number, or a list with one for each of the {layers} layers"
            )
        hidden = FixedFormat.with_range(self.activation_reach, self.activation_bits, signed=False)
        formats = [hidden] * (layers - 1) + [FixedFormat.with_range(self.output_reach, self.output_bits)]
        return list(zip(bits, sparsity, formats, strict=True))


class NetworkTraining(Settings):
    """AdamW. Training lasts `epochs` if that is given, and otherwise `steps`."""

    steps: Count = 4000
    epochs: Count | None = None
    batch: int = Field(default=512, ge=2, le=1 << 16)
    learning_rate: Positive = 0.01
    weight_decay: Weight = 0.0
    schedule: Literal["cosine", "plateau"] = "cosine"
    quantised_share: float = Field(default=0.5, gt=0, le=1)
    altered_share: Portion = 0.25
    restarts: int = Field(default=1, ge=1, le=100)


class NetworkSettings(Settings):
    hidden: list[Units] = Field(max_length=8)
    precision: Precision = Precision()
    training: NetworkTraining = NetworkTraining()

    @property
    def layers(self) -> int:
        return len(self.hidden) + 1

    @model_validator(mode="after")
    def _one_precision_for_each_layer(self) -> "NetworkSettings":
        self.precision.of_layers(self.layers)
        return self


class EmbeddingSettings(NetworkSettings):
    objective: Literal["geometry", "contrastive"] = "geometry"
    hidden: list[Units] = Field(default=[32], max_length=8)
    outputs: Units = 8
    temperature: Positive = 0.5
    masking: Portion = 0.5
