"""The base of every typed result."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

# The default of a field that is left out of the JSON, and not written as null, while it has no value.
OMITTED: Any = Field(default=None, exclude_if=lambda value: value is None)


class Result(BaseModel):
    """Figures whose fields are the keys of their JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
