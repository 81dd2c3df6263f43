"""Finds the plain features of a table, and the label that tells background (0) from signal (1)."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.core.progress import log
from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.columns import WEIGHT_NAMES, Columns, listed, memory_columns
from qtrigger.events.reading import Reading
from qtrigger.events.sources import Source, array_source, feature_source

# The features of the UCI SUSY file, which follow its label, each with a pattern for its other spellings.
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
LABEL_NAMES = ("label", "labels", "class label", "signal", "is signal", "class", "target", "y")
_NOT_FEATURES = {simplified(name) for name in (*WEIGHT_NAMES, "index", "id", "event id", "event number")}


def plain_source(stored: Columns, how: Reading) -> Source:
    table = with_susy_names(stored) if how.features != len(stored.names) else stored
    label = (how.label and table.find(how.label)) or label_column(table, None, how.columns)
    names = _feature_columns(table, how.columns or usual_features(table, label, how.features))
    if not (label and how.background_only):
        return replace(feature_source(table, names), columns=stored)
    if not (background := by_label(table, names, label).get(0)):
        raise InputError(f"{table.origin}: no row has the label 0, so there is no background.")
    log.warning(f"{table.origin}: only the {background.count:,} rows of label 0 are background; the rest are left out.")
    return background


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
    # If another column could be the label, y is taken to be a coordinate.
    found = [name for name in found if simplified(name) != "y"] or found
    if len(found) > 1:
        raise InputError(f"{table.origin}: the label could be any of {listed(found)}; name it in data.label.")
    return found[0] if found else None


def _feature_columns(table: Columns, wanted: Sequence[str]) -> list[str]:
    """The table's own names for the features. A table with no header must have just these, in order."""
    if not table.named and len(table.names) == len(wanted):
        return list(table.names)
    spelled = {feature_key(name): name for name in table.names}
    return [table.find(name) or spelled.get(feature_key(name)) or table.require(name) for name in wanted]


def by_label(table: Columns, features: Sequence[str], label: str) -> dict[int, Source]:
    """For each label that occurs, its rows in memory, with their weights if the table has some."""
    names = _feature_columns(table, features)
    if label in names:
        raise InputError(f"{table.origin}: {label} is the label, so it cannot be a feature too.")
    weight = table.find(*WEIGHT_NAMES)
    loaded = [*names, label, *([weight] if weight else [])]
    whole = feature_source(table, loaded)
    if not whole.count:
        raise InputError(f"{table.origin}: holds no events.")
    values = np.empty((whole.count, len(loaded)))
    for start, stop in whole.spans():
        values[start:stop] = whole.read(start, stop)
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

    return {value: source(value) for value in (0, 1) if (labels == value).any()}


def usual_features(table: Columns, label: str | None, count: int | None = None) -> tuple[str, ...]:
    if set(SUSY_COLUMNS) <= set(map(feature_key, table.names)) and count in (None, len(SUSY_COLUMNS)):
        return SUSY_COLUMNS
    features = tuple(name for name in table.names if name != label and simplified(name) not in _NOT_FEATURES)
    if not 1 <= len(features) <= MAX_FEATURES:
        raise InputError(f"{table.origin}: has {len(features):,} features; a trigger takes 1 to {MAX_FEATURES:,}.")
    return features


def feature_key(name: str) -> str:
    """The same text for every spelling of a feature's name."""
    key = simplified(name)
    return next((usual for usual, spellings in _SUSY.items() if re.fullmatch(spellings, key)), key)
