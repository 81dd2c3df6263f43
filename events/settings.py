"""The base of every section of a recipe."""

import math
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _power_of_two(value: float) -> float:
    if math.frexp(value)[0] != 0.5:
        raise ValueError("must be a power of two, such as 4, 8 or 16")
    return value


OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Portion = Annotated[float, Field(ge=0, lt=1)]
Reach = Annotated[float, Field(ge=1, le=256), AfterValidator(_power_of_two)]
