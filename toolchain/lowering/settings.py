"""What a recipe says about surrogates. docs/recipes.md describes each key."""

from typing import Literal

from pydantic import Field

from qtrigger.core.settings import Positive, Settings

SurrogateForm = Literal["auto", "tensor-train", "state-vector"]
Sines = Literal["table", "cordic"]


class AutoencoderSurrogate(Settings):
    form: Literal["tensor-train", "gates"] = "tensor-train"
    sines: Sines = "table"
    precision_bits: int = Field(default=8, ge=3, le=18)


class Surrogate(Settings):
    """`error` is the largest that an output may have on the training events."""

    error: Positive = 0.02
    sines: Sines = "table"


class CircuitSurrogate(Surrogate):
    form: SurrogateForm = "auto"
