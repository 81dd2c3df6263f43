"""Libraries that are installed only on request."""

from importlib import import_module
from types import ModuleType

from qtrigger.core.errors import InputError


def require(module: str, extra: str) -> ModuleType:
    """The module, or an error that names the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs {module}, which cannot be imported ({error}). It comes with the extra qtrigger[{extra}]: "
            f"in qtrigger's checkout, run pip install '.[{extra}]'"
        ) from error
