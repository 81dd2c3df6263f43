"""Files of dijets: the constituents of both jets, and their latent values."""

from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np

JETS = 2
MAX_LATENT_SIZE = 64


def write_latents(path: Path, chunks: Iterable[np.ndarray], count: int, attributes: dict[str, str | int]) -> None:
    """Writes `count` events as `latent_space`, of shape (events, 2, latent size)."""
    _write(
        path, "latent_space", (chunk.reshape(len(chunk), JETS, -1) for chunk in chunks if len(chunk)), count, attributes
    )


def _write(path: Path, name: str, chunks: Iterable[np.ndarray], count: int, attributes: dict[str, str | int]) -> None:
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        start = 0
        for chunk in chunks:
            file.require_dataset(name, (count, *chunk.shape[1:]), np.float32)[start : start + len(chunk)] = chunk
            start += len(chunk)
