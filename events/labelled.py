"""A background and a signal sample from labelled tables of plain features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.events.columns import listed
from qtrigger.events.features import by_label, feature_key, label_column, usual_features, with_susy_names
from qtrigger.events.files import expanded
from qtrigger.events.formats import file_columns
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source


@dataclass(frozen=True)
class Labelled:
    """`momenta` are the places among `columns` of those that are a pT."""

    background: Sample
    signal: Sample
    columns: tuple[str, ...]
    momenta: tuple[int, ...]


def labelled_samples(
    files: Sequence[str | Path], columns: Sequence[str] = (), label: str | None = None, momenta: Sequence[str] = ()
) -> Labelled:
    """Without `columns`, the features are SUSY's seven, or else all but the label. They are read into memory."""
    parts: tuple[list[Source], list[Source]] = [], []
    for path in map(Path, expanded(files)):
        table = with_susy_names(file_columns(path))
        if not (labels := label_column(table, label)):
            raise InputError(
                f"{path}: has no label column. Call it label, or name it in data.label; "
                "a table without a header needs the 19 columns of the UCI SUSY file. "
                f"It has {listed(table.names) or 'none'}."
            )
        columns = columns or usual_features(table, labels)
        for value, source in by_label(table, columns, labels).items():
            parts[value].append(source)
    for value, (part, meaning) in enumerate(zip(parts, ("background", "signal"), strict=True)):
        if not part:
            raise InputError(f"{listed(map(str, files))}: no row has the label {value}, so there is no {meaning}.")
    return Labelled(Sample(tuple(parts[0])), Sample(tuple(parts[1])), tuple(columns), momenta_among(columns, momenta))


def momenta_among(columns: Sequence[str], momenta: Sequence[str] = ()) -> tuple[int, ...]:
    """The places of the `momenta`; without any, of the columns that have pt as a word of their name."""
    keys = [feature_key(name) for name in columns]
    for name in momenta:
        if feature_key(name) not in keys:
            raise InputError(f"data.momenta: {name} is not among the features, which are {listed(columns)}.")
    if momenta:
        return tuple(sorted({keys.index(feature_key(name)) for name in momenta}))
    return tuple(at for at, name in enumerate(columns) if re.search(r"(?<![a-z])p_?t(?![a-z])", name, re.IGNORECASE))
