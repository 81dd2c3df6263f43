"""The base of every section of a recipe."""

import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from qtrigger.core.errors import InputError
from qtrigger.core.keywords import UnknownKeyword


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Settings from a function's keyword arguments. One that is None takes its default."""
        for key in given:
            if key not in cls.model_fields and given[key] is not None:
                raise UnknownKeyword(key, cls.model_fields)
        try:
            return cls(**{key: value for key, value in given.items() if value is not None})
        except ValidationError as error:
            lines = (
                f"{each['loc'][0]}: {each['msg'].removeprefix('Value error, ')}; {each['input']!r} was given."
                for each in error.errors()
            )
            raise InputError("\n".join(dict.fromkeys(lines))) from None


def _power_of_two(value: float) -> float:
    if math.frexp(value)[0] != 0.5:
        raise ValueError("must be a power of two, such as 4, 8 or 16")
    return value


OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Portion = Annotated[float, Field(ge=0, lt=1)]
PowerOfTwoRange = Annotated[float, Field(ge=1, le=256), AfterValidator(_power_of_two)]
