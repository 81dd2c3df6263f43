"""The encoder of the jet autoencoder of arXiv:2301.10780, as it is stored and run, without TensorFlow."""

import math
from dataclasses import dataclass
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import BadZipFile

import numpy as np
from pydantic import AfterValidator, Field

from qtrigger.core.errors import InputError
from qtrigger.core.settings import Count, Positive, Settings
from qtrigger.events.jets import COLUMNS, CONSTITUENTS, JETS, MAX_LATENT_SIZE

FORMAT_VERSION = 1

FILTERS, SPAN, POOL = (16, 20, 24), 3, 2
POOLED_SHAPE = ((CONSTITUENTS - len(FILTERS) * (SPAN - 1)) // POOL, FILTERS[-1])


def _each_column_once(columns: tuple[str, ...]) -> tuple[str, ...]:
    if sorted(columns) != sorted(COLUMNS):
        raise ValueError(f"must name each of {', '.join(COLUMNS)} once")
    return columns


class JetSettings(Settings):
    """Training takes `share` of the background, but at most `events`. A tenth of those choose the best epoch."""

    latent_size: int = Field(default=8, ge=1, le=MAX_LATENT_SIZE)
    columns: Annotated[tuple[Literal["d_eta", "d_phi", "pt"], ...], AfterValidator(_each_column_once)] | None = None
    share: float = Field(default=0.5, gt=0, lt=1)
    events: int = Field(default=50_000, ge=10, le=1_000_000)
    epochs: int = Field(default=40, ge=1, le=10_000)
    patience: Count = 8
    batch: int = Field(default=256, ge=8, le=4096)
    learning_rate: Positive = 1e-3


@dataclass(frozen=True)
class JetEncoder:
    """Each layer is a kernel of shape (inputs, outputs) and a bias.

    `losses` holds the training and validation loss of each epoch, and `seen` the fingerprints of all their events.
    """

    mean: np.ndarray
    deviation: np.ndarray
    layers: tuple[tuple[np.ndarray, np.ndarray], ...]
    losses: np.ndarray
    seen: np.ndarray

    @property
    def latent_size(self) -> int:
        return len(self.layers[-1][1])


def dense_widths(latent_size: int) -> list[int]:
    return [math.prod(POOLED_SHAPE), 17 * latent_size, 4 * latent_size, latent_size]


def _kernel_shapes(latent_size: int) -> list[tuple[int, int]]:
    # The 3 x 3 kernel spans all three columns, so it too is a convolution along the list, over three channels.
    convolutions = [(SPAN * before, after) for before, after in pairwise((len(COLUMNS), *FILTERS))]
    return [*convolutions, *pairwise(dense_widths(latent_size))]


def encode_events(encoder: JetEncoder, events: np.ndarray) -> np.ndarray:
    """From dijets to latents of shape (events, 2, latent size)."""
    jets = (events.reshape(-1, CONSTITUENTS, len(COLUMNS)) - encoder.mean) / encoder.deviation
    latents = np.empty((len(jets), encoder.latent_size), np.float32)
    # A few jets at a time stay in the processor's cache.
    for start in range(0, len(jets), 64):
        latents[start : start + 64] = _encoded(encoder, jets[start : start + 64])
    return latents.reshape(len(events), JETS, encoder.latent_size)


def _encoded(encoder: JetEncoder, values: np.ndarray) -> np.ndarray:
    for kernel, bias in encoder.layers[: len(FILTERS)]:
        length = values.shape[1] - SPAN + 1
        values = _elu(np.concatenate([values[:, at : at + length] for at in range(SPAN)], axis=2) @ kernel + bias)
    # A product for each jet, not one for all, gives a jet the same bits in any company.
    values = (sum(values[:, at::POOL] for at in range(POOL)) / np.float32(POOL)).reshape(len(values), 1, -1)
    *hidden, (last_kernel, last_bias) = encoder.layers[len(FILTERS) :]
    for kernel, bias in hidden:
        values = _elu(values @ kernel + bias)
    return np.tanh(values @ last_kernel + last_bias)[:, 0]


def _elu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, np.exp(np.minimum(values, 0)) - 1)


def fingerprints(events: np.ndarray) -> np.ndarray:
    """A number for each event, by which it is known again in any file and at any place."""
    return np.frombuffer(b"".join(blake2b(event.tobytes(), digest_size=8).digest() for event in events), "<u8")


def save_encoder(encoder: JetEncoder, path: Path) -> None:
    arrays: dict[str, Any] = {name: getattr(encoder, name) for name in ("mean", "deviation", "losses", "seen")}
    for number, (kernel, bias) in enumerate(encoder.layers):
        arrays |= {f"kernel_{number}": kernel, f"bias_{number}": bias}
    np.savez(path, format_version=FORMAT_VERSION, latent_size=encoder.latent_size, **arrays)


def load_encoder(path: Path) -> JetEncoder:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
            if file["format_version"] != FORMAT_VERSION:
                raise ValueError(f"its format is version {file['format_version']}, not {FORMAT_VERSION}")

            def checked(name: str, *shape: int) -> np.ndarray:
                array = file[name].astype(np.float32)
                if array.shape != shape or not np.isfinite(array).all() or (name == "deviation" and array.min() <= 0):
                    raise ValueError(f"{name} has the wrong shape or values")
                return array

            layers = tuple(
                (checked(f"kernel_{number}", *shape), checked(f"bias_{number}", shape[1]))
                for number, shape in enumerate(_kernel_shapes(int(file["latent_size"])))
            )
            mean, deviation = checked("mean", len(COLUMNS)), checked("deviation", len(COLUMNS))
            return JetEncoder(mean, deviation, layers, checked("losses", len(file["losses"]), 2), file["seen"])
    except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path}: cannot be read as a jet encoder ({error}). Name the encoder.npz that `data encode` wrote."
        ) from error
