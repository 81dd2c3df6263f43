"""Sends the chunks of samples to a Dask cluster in place of this machine's cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from qtrigger.core.errors import InputError, ToolError
from qtrigger.core.extras import require
from qtrigger.core.parallel import Item, Result, ordered_map
from qtrigger.core.progress import log

CONNECT_SECONDS = 15

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """In this block, `spread_map` runs on the workers of the scheduler at that address, if one is given."""
    if scheduler is None:
        yield
        return
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers there ({error}).") from None
    token = _client.set(client)
    try:
        if not client.nthreads():
            log.warning(f"{scheduler} has no workers yet; waiting for one.")
        yield
    except distributed.KilledWorker as error:
        raise ToolError(f"{scheduler}: workers keep dying on one chunk; give each 1 GB a thread. ({error})") from None
    except distributed.client.FutureCancelledError as error:
        raise ToolError(f"{scheduler}: the scheduler was lost, so nothing was written. ({error})") from None
    finally:
        _client.reset(token)
        client.close()


def spread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `ordered_map`, on the cluster if there is one. Each result is taken once, however often it was computed."""
    client = _client.get()
    if client is None:
        yield from ordered_map(work, items)
        return
    # `work` is sent as a task's result. Dask can recompute that if a worker dies, which it cannot for scattered data.
    packed = client.submit(bytes, require("cloudpickle", "dask").dumps(work), pure=False)
    pending: deque[Any] = deque()
    window = 0
    for number, item in enumerate(items):
        if number % 64 == 0:
            window = 8 + 3 * sum(client.nthreads().values())
        pending.append(client.submit(_run, packed, item, pure=False))
        while len(pending) > window:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _run(packed: bytes, item: Any) -> Any:
    return _unpacked(packed)(item)


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> Callable[[Any], Any]:
    """Cached, so that each worker compiles an emulator only once."""
    return require("cloudpickle", "dask").loads(packed)
