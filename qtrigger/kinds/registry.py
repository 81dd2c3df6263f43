"""Finds the kinds of model: each class in this folder whose `kind` is a Literal, such as Literal["autoencoder"]."""

import inspect
import operator
import pkgutil
from collections.abc import Iterator
from functools import reduce
from importlib import import_module
from typing import Annotated, Literal, TypeVar, get_origin

from pydantic import Discriminator, GetPydanticSchema

import qtrigger.kinds

Base = TypeVar("Base")


def kinds_of(base: type[Base]) -> list[type[Base]]:
    for module in pkgutil.iter_modules(qtrigger.kinds.__path__):
        import_module(f"qtrigger.kinds.{module.name}")
    return sorted(set(_with_a_kind(base)), key=lambda kind: kind.__name__)


def _with_a_kind(base: type[Base]) -> Iterator[type[Base]]:
    for child in base.__subclasses__():
        if get_origin(inspect.get_annotations(child).get("kind")) is Literal:
            yield child
        yield from _with_a_kind(child)


def any_kind(base: type) -> GetPydanticSchema:
    """An annotation by which pydantic reads and writes any kind of `base`, and tells them apart by their `kind`."""
    return GetPydanticSchema(
        lambda _, handler: handler.generate_schema(
            Annotated[reduce(operator.or_, kinds_of(base)), Discriminator("kind")]
        )
    )
