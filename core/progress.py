"""Progress bars and messages, which go to standard error."""

import logging

from tqdm import tqdm

log = logging.getLogger("qtrigger")


def progress(label: str | None, total: int, unit: str) -> tqdm:
    """A bar on standard error. It shows only on a terminal, if there is a label, and after one second."""
    return tqdm(
        desc=label, total=total, unit=unit, unit_scale=True, leave=False, delay=1, disable=None if label else True
    )
