"""The event loop, and the public entry point."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numba import njit

from qtrigger.core.errors import InputError
from qtrigger.events.layout import FIELDS, SLOT_COUNT
from qtrigger.events.synthetic.detector import measure_missing_momentum, measure_particles, passes_filter
from qtrigger.events.synthetic.parameters import PROCESSES, SURROUNDINGS, Process, Surroundings
from qtrigger.events.synthetic.processes import collide
from qtrigger.events.synthetic.radiation import add_soft_leptons, radiate
from qtrigger.events.synthetic.randomness import open_stream, uniform
from qtrigger.events.synthetic.state import EVENT, Event, clear_particles

SAMPLES = ("background", "a4l", "h0", "hch", "lq")
SIGNALS = SAMPLES[1:]
LARGEST_INTEGER = 2**63 - 1


def simulate(sample: str, events: int, seed: int, start: int = 0) -> np.ndarray:
    """Events `start` to `start + events` of the endless stream that `sample` and `seed` fix.

    The result is float32 of shape (events, 19, 3): pT in GeV, eta and phi for each slot. Any chunking of a stream gives
    the same events. The call releases the interpreter lock, so threads can make chunks side by side.
    """
    if sample not in SAMPLES:
        raise InputError(f"there is no synthetic sample {sample!r}. Choose one of {', '.join(SAMPLES)}.")
    for name, value in (("the number of events", events), ("the seed", seed), ("the first event", start)):
        if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= value <= LARGEST_INTEGER:
            raise InputError(f"{name} must be a whole number from 0 to 2**63 - 1, not {value!r}.")
    if int(start) + int(events) > LARGEST_INTEGER:
        raise InputError(f"{events:,} events from event {start:,} run past 2**63 - 1. Start earlier.")
    try:
        result = np.empty((events, SLOT_COUNT, len(FIELDS)), np.float32)
    except (MemoryError, ValueError) as error:
        raise InputError(f"{events:,} events do not fit in memory. Make them in chunks, with `start`.") from error

    keys = np.random.SeedSequence([SAMPLES.index(sample), int(seed)]).generate_state(2, np.uint64)
    processes, surroundings = as_records(PROCESSES[sample]), as_records([SURROUNDINGS])[0]
    fill(result, tuple(keys), int(start), processes, surroundings, np.zeros(1, EVENT)[0])
    return result


def as_records(rows: Sequence[Process] | Sequence[Surroundings]) -> np.ndarray:
    # Parameters are passed as arguments: as constants they would be frozen into the compiled cache.
    return np.array(list(rows), [(field, "i8" if field == "channel" else "f8") for field in rows[0]._fields])


@njit(cache=True, nogil=True, error_model="numpy")
def fill(
    result: np.ndarray,
    keys: tuple[np.uint64, ...],
    start: int,
    processes: np.ndarray,
    surroundings: Surroundings,
    event: Event,
) -> None:
    for index in range(len(result)):
        open_stream(event, keys, start + index)
        # The shares are those after the filter, so the process is chosen once and tried until it passes.
        choice, remainder = 0, uniform(event)
        while choice < len(processes) - 1 and remainder > processes[choice].share:
            remainder -= processes[choice].share
            choice += 1
        process = processes[choice]
        while True:
            clear_particles(event)
            collide(event, process)
            if passes_filter(event, process, surroundings):
                break

        measure_particles(event, process, surroundings)
        radiate(event, process, surroundings)
        add_soft_leptons(event, surroundings)
        measure_missing_momentum(event, process)
        for slot in range(SLOT_COUNT):
            for field in range(3):
                result[index, slot, field] = event.slots[slot, field]
                event.slots[slot, field] = 0
