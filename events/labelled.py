"""A background and a signal sample from labelled tables of plain features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.events.columns import listed
from qtrigger.events.features import feature_key, plain_source, with_susy_names
from qtrigger.events.files import checked_sources, expanded, file_identity, split_location
from qtrigger.events.formats import file_columns
from qtrigger.events.labels import label_column
from qtrigger.events.reading import Reading
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source
from qtrigger.events.weights import Given, with_weights


@dataclass(frozen=True)
class Labelled:
    """`momenta` are the places among `columns` of those that are a pT."""

    background: Sample
    signal: Sample
    columns: tuple[str, ...]
    momenta: tuple[int, ...]

    def weighted_signal(self, given: Given) -> Sample:
        """The signal, with the weights that are `given` for the whole table."""
        return with_weights(self.signal, given)[0]


def labelled_samples(
    files: Sequence[str | Path],
    columns: Sequence[str] = (),
    label: str | None = None,
    momenta: Sequence[str] = (),
    weights: str | None = None,
) -> Labelled:
    """Without `columns`, the features are the table's usual ones. The column of `weights` is not among them."""
    how = Reading(False, None, columns=tuple(columns), label=label, requires_label=True, weights=weights)
    parts: dict[str, list[Source]] = {"background": [], "signal": []}
    for path, tree in map(split_location, expanded(files)):
        table = with_susy_names(file_columns(path, tree))
        if not label_column(table, how.of_background()):
            raise InputError(
                f"{path}: has no label column. Call it label, or name it in data.label; "
                "a table without a header needs the 19 columns of the UCI SUSY file. "
                f"It has {listed(table.names) or 'none'}."
            )
        for part, reading in zip(parts.values(), (how.of_background(), replace(how, rows="signal")), strict=True):
            part.append(replace(plain_source(table, reading), identity=file_identity(path, tree)))
    background, signal = (
        Sample(checked_sources(part, how.of_background()), counted_once=True) for part in parts.values()
    )
    names = background.feature_names
    return Labelled(
        background,
        replace(signal, sources=tuple(each.with_features(names) for each in signal.sources)),
        names,
        momenta_among(names, momenta),
    )


def momenta_among(columns: Sequence[str], momenta: Sequence[str] = ()) -> tuple[int, ...]:
    """The places of the `momenta`; without any, of the columns that have pt as a word of their name."""
    keys = [feature_key(name) for name in columns]
    for name in momenta:
        if feature_key(name) not in keys:
            raise InputError(f"data.momenta: {name} is not among the features, which are {listed(columns)}.")
    if momenta:
        return tuple(sorted({keys.index(feature_key(name)) for name in momenta}))
    return tuple(at for at, name in enumerate(columns) if re.search(r"(?<![a-z])p_?t(?![a-z])", name, re.IGNORECASE))
