"""Turns a user's trained model into a trigger."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.samples import Events, as_sample
from qtrigger.pipeline.finish import TRIGGER_ENTRIES, finish
from qtrigger.toolchain.target import Target
from qtrigger.toolchain.tools import require_compiler

MAX_DATA_EVENTS = 200_000


def compile(
    model: Any,
    out: str | Path,
    *,
    data: Events | None = None,
    error: float | None = None,
    output: int = 0,
    **settings: Any,
) -> dict[str, Any]:
    """Writes a verified trigger folder for a PennyLane QNode or a network, and gives the contents of its report.json.

    `data` gives the inputs' ranges and test events. The thresholds see output number `output`. `settings` are the keys
    of a recipe's `firmware` section, and those that docs/own-models.md lists for the kind of model.
    """
    if error is not None and not 0 < error < math.inf:
        raise InputError(f"the error must be a positive number, not {error}.")
    target = Target.checked(**{key: settings.pop(key) for key in Target.model_fields if key in settings})
    require_compiler()
    with staged_folder(Path(out), TRIGGER_ENTRIES) as folder:
        if _is_qnode(model):
            from qtrigger.kinds.qnode import compile_circuit

            if data is None:
                raise InputError("a QNode needs `data`: typical events, which give the range of each feature.")
            compiled = compile_circuit(model, typical_values(data), target, error, output, **settings)
        else:
            from qtrigger.kinds.imported_network import compile_network

            values = None if data is None else typical_values(data)
            compiled = compile_network(model, values, target, error, output, **settings)
        return finish(compiled, folder, Path(out), target)


def typical_values(data: Events) -> np.ndarray:
    """Up to MAX_DATA_EVENTS of the events, as (events, features)."""
    sample = as_sample(data).head(MAX_DATA_EVENTS)
    return sample.load_values(InputFormat((Field(1, 1.0),) * sample.sources[0].features, objects=False)).astype(
        np.float64
    )


def _is_qnode(model: Any) -> bool:
    """Whoever has a QNode has imported PennyLane, which takes seconds."""
    if "pennylane" not in sys.modules:
        return False
    from qtrigger.quantum.qnodes import is_qnode

    return is_qnode(model)
