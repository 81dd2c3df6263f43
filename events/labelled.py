"""Tables of plain features, in which a label tells background (0) from signal (1)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError, require_file
from qtrigger.core.numerals import simplified
from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.columns import WEIGHT_NAMES, Columns, listed, load, memory_columns, table_columns
from qtrigger.events.files import expanded
from qtrigger.events.samples import Sample
from qtrigger.events.sources import Source, array_source

# The features of the UCI file, after its label, with the other spellings in use.
_SUSY = {
    **{f"lepton{rank}_{field}": rf"l(ep(ton)?)?{rank}{field}" for rank in (1, 2) for field in ("pt", "eta", "phi")},
    "met": "(met|missingenergy|missinget)(magnitude|mag|pt)?",
    "met_phi": "(met|missingenergy|missinget)phi",
    "met_rel": "metrel",
    "axial_met": "axialmet",
    "m_r": "mr",
    "m_tr_2": "mtr2?",
    "r": "r",
    "mt2": "mt2",
    "s_r": "sr",
    "m_delta_r": "mdeltar",
    "dphi_r_b": "d(elta)?phirb",
    "cos_theta_r1": "costhetar1",
}
SUSY_COLUMNS = tuple(list(_SUSY)[column - 1] for column in (1, 2, 4, 5, 7, 12, 16))
SUSY_MOMENTA = (0, 2)
LABEL_NAMES = ("label", "labels", "class label", "signal", "is signal", "class", "target", "y")
_NOT_FEATURES = {simplified(name) for name in (*WEIGHT_NAMES, "index", "id", "event id", "event number")}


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
    """Without `columns`, the features are SUSY's seven, or else all but the label. They are held in memory."""
    parts: tuple[list[Source], list[Source]] = [], []
    for path in map(Path, expanded(files)):
        require_file(path)
        table = with_susy_names(table_columns(path))
        if not (labels := label_column(table, label)):
            raise InputError(
                f"{path}: has no label column. Call it label, or name it in data.label; "
                f"a table without a header needs the 19 columns of the UCI SUSY file. It has {listed(table.names)}."
            )
        columns = columns or usual_features(table, labels)
        for part, source in zip(parts, by_label(table, columns, labels), strict=True):
            part.extend([source] if source else [])
    for value, (part, meaning) in enumerate(zip(parts, ("background", "signal"), strict=True)):
        if not part:
            raise InputError(f"{listed(map(str, files))}: no row has the label {value}, so there is no {meaning}.")
    return Labelled(Sample(tuple(parts[0])), Sample(tuple(parts[1])), tuple(columns), momenta_among(columns, momenta))


def momenta_among(columns: Sequence[str], momenta: Sequence[str] = ()) -> tuple[int, ...]:
    """The places of the `momenta`; without any, of the columns that have pt as a word of their name."""
    keys = [_key(name) for name in columns]
    for name in momenta:
        if _key(name) not in keys:
            raise InputError(f"data.momenta: {name} is not among the features, which are {listed(columns)}.")
    if momenta:
        return tuple(sorted({keys.index(_key(name)) for name in momenta}))
    return tuple(at for at, name in enumerate(columns) if re.search(r"(?<![a-z])p_?t(?![a-z])", name, re.IGNORECASE))


def with_susy_names(table: Columns) -> Columns:
    """Names the columns of a table with no header, if it has the 19 of the UCI file."""
    if table.named or len(table.names) != 1 + len(_SUSY):
        return table
    stored = dict(zip(("label", *_SUSY), table.names, strict=True))
    return replace(
        table, names=tuple(stored), select=lambda names: table.select([stored[name] for name in names]), named=True
    )


def label_column(table: Columns, label: str | None, features: Sequence[str] = ()) -> str | None:
    if label:
        return table.require(label)
    usual = set(map(simplified, LABEL_NAMES)) - set(map(simplified, features))
    found = [name for name in table.names if simplified(name) in usual]
    # Beside a plainer name, y is a coordinate.
    found = [name for name in found if simplified(name) != "y"] or found
    if len(found) > 1:
        raise InputError(f"{table.origin}: the label could be any of {listed(found)}; name it in data.label.")
    return found[0] if found else None


def feature_columns(table: Columns, wanted: Sequence[str]) -> list[str]:
    """The table's own names for the features. A table with no header must have just these, in order."""
    if not table.named and len(table.names) == len(wanted):
        return list(table.names)
    spelled = {_key(name): name for name in table.names}
    return [table.find(name) or spelled.get(_key(name)) or table.require(name) for name in wanted]


def by_label(table: Columns, features: Sequence[str], label: str) -> list[Source | None]:
    """The rows of label 0 and those of label 1, each with its weights if the table has some."""
    names = feature_columns(table, features)
    if label in names:
        raise InputError(f"{table.origin}: {label} is the label, so it cannot be a feature too.")
    weight = table.find(*WEIGHT_NAMES)
    loaded = [*names, label, *([weight] if weight else [])]
    values = load(table, loaded)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"{table.origin}: {loaded[column]} of event {row:,} is {values[row, column]}; every value must be finite."
        )
    labels = values[:, len(names)]
    if len(others := np.flatnonzero((labels != 0) & (labels != 1))):
        raise InputError(
            f"{table.origin}: {label} of event {others[0]:,} is {labels[others[0]]:g}; "
            "a label is 0 for background or 1 for signal."
        )

    def source(value: int) -> Source:
        rows, name = labels == value, f"{table.origin} (label {value})"
        weights = memory_columns(name, table.kind, {weight: values[rows, -1]} if weight else {})
        return replace(array_source(values[rows, : len(names)], name), columns=weights, synthetic=table.synthetic)

    return [source(value) if (labels == value).any() else None for value in (0, 1)]


def usual_features(table: Columns, label: str | None, count: int | None = None) -> tuple[str, ...]:
    if set(SUSY_COLUMNS) <= set(map(_key, table.names)) and count in (None, len(SUSY_COLUMNS)):
        return SUSY_COLUMNS
    features = tuple(name for name in table.names if name != label and simplified(name) not in _NOT_FEATURES)
    if not 1 <= len(features) <= MAX_FEATURES:
        raise InputError(f"{table.origin}: has {len(features):,} features; a trigger takes 1 to {MAX_FEATURES:,}.")
    return features


def _key(name: str) -> str:
    key = simplified(name)
    return next((usual for usual, spellings in _SUSY.items() if re.fullmatch(spellings, key)), key)
