"""Events chosen to break arithmetic: empty, full, enormous, on the edges of rounding and of the codes."""

import numpy as np

from qtrigger.events.alterations import with_object
from qtrigger.events.codes import InputFormat


def extreme_events(
    inputs: InputFormat, ordinary: np.ndarray, count: int, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """Named groups of codes, most of them of `count` events, some made from the `ordinary` codes."""
    shape = count, len(inputs.fields)

    def some_values() -> np.ndarray:
        return inputs.values(ordinary[random.integers(len(ordinary), size=count)])

    # Shifting by a random amount spreads the codes over every order of magnitude.
    spread = random.integers(inputs.low, inputs.high + 1, shape) >> random.integers(
        inputs.high.max().item().bit_length(), size=shape
    )
    ties = some_values()
    ties += (ties != 0) * inputs.steps / 2
    groups = {
        "empty": np.zeros((1, shape[1])),
        "ends of the codes": np.vstack(
            [inputs.low, inputs.high, np.where(random.random(shape) < 0.5, inputs.low, inputs.high)]
        ),
        "random codes": spread,
        "input rounding ties": inputs.digitise(ties)[0],
    }
    if inputs.layout:
        kinds = inputs.layout.with_pt
        full = some_values()
        for slots in kinds:
            for _ in range(slots.count):
                full = with_object(full, inputs, slots.name, 4 + random.exponential(40, count), random)
        enormous = [
            with_object(part, inputs, slots.name, 5000.0, random)
            for slots, part in zip(kinds, np.array_split(some_values(), len(kinds)), strict=True)
        ]
        groups |= {"full": inputs.digitise(full)[0], "5 TeV objects": inputs.digitise(np.vstack(enormous))[0]}
    return {name: codes.astype(inputs.dtype) for name, codes in groups.items()}
