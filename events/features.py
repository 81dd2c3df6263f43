"""Finds the plain features of a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.codes import MAX_FEATURES
from qtrigger.events.columns import IDENTIFIER_NAMES, WEIGHT_NAMES, Columns, in_numbered_order, is_like_weights, listed
from qtrigger.events.labels import label_column, labelled_rows
from qtrigger.events.reading import Reading
from qtrigger.events.sources import Source, feature_source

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
_BOOKKEEPING = ("index", "id", "row", "entry", "evt", "event id", "evt id", "evt number", "event no", "run id")
_NOT_FEATURES = set(map(simplified, (*WEIGHT_NAMES, *_BOOKKEEPING, *chain(*IDENTIFIER_NAMES))))


def plain_source(stored: Columns, how: Reading) -> Source:
    is_susy = how.columns and set(map(feature_key, how.columns)) <= _SUSY.keys()
    table = with_susy_names(stored) if is_susy or how.features == len(SUSY_COLUMNS) else stored
    label = label_column(table, how)
    wanted = how.columns or usual_features(table, label, how)
    names = _feature_columns(table, wanted)
    if label in names:
        raise InputError(f"{table.origin}: {label} is the label, so it cannot be a feature too.")
    if label and how.rows != "all":
        # Asked for together, they are parsed in one pass over a text, and held to one length in HDF5.
        table.select([*names, label])
    if selection := labelled_rows(table, how):
        table, stored = selection.of_columns(table), selection.of_columns(stored)
    whole = feature_source(table, names)

    def read(start: int, stop: int) -> np.ndarray:
        values = whole.read(start, stop)
        if not np.isfinite(values).all():
            event, column = np.argwhere(~np.isfinite(values))[0]
            where = f"{names[column]} of event {start + event:,}"
            raise InputError(f"{table.origin}: {where} is {values[event, column]}; every value must be finite.")
        return values

    source = replace(whole, read=read, columns=stored, selection=selection, external=True)
    return replace(source, feature_names=tuple(wanted) if table.named else (), feature_columns=tuple(names))


def with_susy_names(table: Columns) -> Columns:
    """Names the columns of a table with no header, if it has the 19 of the UCI file."""
    if table.named or len(table.names) != 1 + len(_SUSY):
        return table
    stored = dict(zip(("label", *_SUSY), table.names, strict=True))
    return replace(
        table, names=tuple(stored), select=lambda names: table.select([stored[name] for name in names]), named=True
    )


def _feature_columns(table: Columns, wanted: Sequence[str]) -> list[str]:
    """The table's own names for the features. A table with no header gives them by number, or has just these."""
    if not table.named and len(table.names) == len(wanted) and not set(wanted) <= set(table.names):
        return list(table.names)

    def spelled_otherwise(name: str) -> str:
        found = [each for each in table.names if feature_key(each) == feature_key(name)]
        if len(found) > 1:
            raise InputError(f"{table.origin}: {name} could be any of the columns {listed(found)}.")
        return found[0] if found else table.require(name)

    return [table.find(name) or spelled_otherwise(name) for name in wanted]


def usual_features(table: Columns, label: str | None, how: Reading) -> tuple[str, ...]:
    """SUSY's seven, or all columns of numbers but the label, the weights and what identifies an event."""
    if set(SUSY_COLUMNS) <= set(map(feature_key, table.names)) and how.features in (None, len(SUSY_COLUMNS)):
        return SUSY_COLUMNS
    others = _NOT_FEATURES | {simplified(name) for name in (label, how.weights) if name}
    features = [name for name in table.names if simplified(name) not in others]
    if not 1 <= len(features) <= MAX_FEATURES:
        raise InputError(f"{table.origin}: has {len(features):,} features; a trigger takes 1 to {MAX_FEATURES:,}.")
    for name in filter(is_like_weights, features if how.features is None else ()):
        raise InputError(
            f"{table.origin}: {name} may be a feature or the events' weights. Name the features in data.columns, or "
            "the weights in data.weights."
        )
    return tuple(in_numbered_order(features) or features)


def feature_key(name: str) -> str:
    """The same text for every spelling of a feature's name."""
    key = simplified(name)
    return next((usual for usual, spellings in _SUSY.items() if re.fullmatch(spellings, key)), key)
