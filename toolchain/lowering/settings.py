"""What a recipe says about surrogates. docs/recipes.md describes each key."""

from typing import Literal

from qtrigger.core.settings import Positive, Settings

SurrogateForm = Literal["auto", "tensor-train", "state-vector"]
Sines = Literal["table", "cordic"]


class Surrogate(Settings):
    """`error` is the largest that an output may have anywhere in the range of the inputs."""

    error: Positive = 0.02
    sines: Sines = "table"


class CircuitSurrogate(Surrogate):
    form: SurrogateForm = "auto"
