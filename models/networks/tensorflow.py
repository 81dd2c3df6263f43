"""TensorFlow, Keras and QKeras. They take seconds to load and have process-wide settings, so they load on first use."""

import contextlib
import os
import sys
from collections import ChainMap
from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from qtrigger.core.errors import InputError
from qtrigger.core.progress import log


class _OnFirstUse:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        # Tools that inspect a module ask its members for such names.
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        _load()
        if self._module == "tensorflow" and (backend := sys.modules["keras"].backend.backend()) != "tensorflow":
            raise InputError(
                f"this program has loaded Keras with its {backend} back end, and qtrigger needs TensorFlow's. Set "
                "KERAS_BACKEND=tensorflow before Keras is imported, or run the qtrigger command."
            )
        return getattr(sys.modules[self._module], name)


keras: Any = _OnFirstUse("keras")
qkeras: Any = _OnFirstUse("qkeras")
tf: Any = _OnFirstUse("tensorflow")


@cache
def _load() -> None:
    if "keras" not in sys.modules and (asked := os.environ.get("KERAS_BACKEND") or "tensorflow") != "tensorflow":
        log.warning(f"warning: qtrigger loads Keras with TensorFlow, so this process cannot use it with {asked}.")
    with _loading():
        import keras
        import qkeras.utils
        import tensorflow

        tensorflow.config.list_physical_devices()

    # QKeras looks KERAS_BACKEND up in the environment as it runs, so it gets a view in which that is still set.
    view = SimpleNamespace(**vars(os) | {"environ": ChainMap(os.environ, {"KERAS_BACKEND": keras.backend.backend()})})
    for module in ("qlayers", "quantizers", "utils"):
        vars(sys.modules[f"{qkeras.__name__}.{module}"])["os"] = view

    # One CPU thread fixes the order of sums, and networks this small gain nothing from more. A program that has
    # already started TensorFlow keeps its own choice.
    with contextlib.suppress(RuntimeError):
        tensorflow.config.threading.set_intra_op_parallelism_threads(1)
        tensorflow.config.threading.set_inter_op_parallelism_threads(1)
        tensorflow.config.set_visible_devices([], "GPU")


@contextlib.contextmanager
def _loading() -> Iterator[None]:
    """Sets what the libraries read as they load, and hides the notes on GPUs that no log level stops."""
    environment, standard_error = dict(os.environ), os.dup(2)
    try:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
        if "keras" not in sys.modules:
            os.environ["KERAS_BACKEND"] = "tensorflow"
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        for name in set(os.environ) - set(environment):
            del os.environ[name]
        os.environ.update(environment)
