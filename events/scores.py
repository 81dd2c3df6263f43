"""Opens an array or a file as a source of one score an event."""

import math
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from qtrigger.core.errors import InputError
from qtrigger.core.numerals import simplified
from qtrigger.events.columns import (
    IDENTIFIER_NAMES,
    PILEUP_NAMES,
    SCORE_NAMES,
    WEIGHT_NAMES,
    Column,
    Columns,
    listed,
)
from qtrigger.events.files import file_identity, split_location
from qtrigger.events.formats import file_arrays, file_columns
from qtrigger.events.labels import label_column, labelled_rows
from qtrigger.events.reading import Reading
from qtrigger.events.sources import Source, StoredArray, column_source, flat, require_unmasked


def score_array(scores: np.ndarray | StoredArray, name: str = "the scores") -> Source:
    require_unmasked(scores, name)
    count = scores.shape[0] if scores.shape else 0
    if scores.dtype.kind not in "fiu" or not count or math.prod(scores.shape) != count:
        raise InputError(
            f"{name}: holds {scores.dtype} of shape {scores.shape}, not one score an event. "
            "To calibrate on events, name the trigger's folder first."
        )
    return Source(name, count, 1, lambda start, stop: flat(scores[start:stop]))


def score_source(location: str | Path, column: str | None, how: Reading) -> Source:
    """One score an event: a .npy array, or the column that is named, is called score, or is the only one."""
    path, inner = split_location(location)
    arrays, identity = file_arrays(path), file_identity(path, inner)
    if arrays and "" in arrays:
        return replace(score_array(arrays[""], str(path)), identity=identity)
    # In a file of arrays, FILE:NAME names a column and not a tree, and its own group comes first.
    column = column or (None if arrays is None else inner)
    table = file_columns(path, inner if arrays is None else column)
    name = table.require(column) if column else _score_column(table, how)
    if selection := labelled_rows(table, replace(how, columns=(name,)), table.select([name]).count):
        table = selection.of_columns(table)

    def assemble(columns: list[Column]) -> np.ndarray:
        if not isinstance(columns[0], np.ndarray):
            raise InputError(f"{path}: {name} holds a list in each event, not one score.")
        return columns[0][:, None]

    source = column_source(table, [name], 1, assemble)
    return replace(source, feature_columns=(name,), selection=selection, identity=identity)


def _score_column(table: Columns, how: Reading) -> str:
    if len(table.names) == 1:
        return table.names[0]
    roles = set(map(simplified, (*WEIGHT_NAMES, *PILEUP_NAMES, how.weights or "", label_column(table, how) or "")))
    others = [name for name in table.names if simplified(name) not in roles]
    if len(others) == 1 and simplified(others[0]) not in map(simplified, chain(*IDENTIFIER_NAMES)):
        return others[0]
    if not others:
        raise InputError(
            f"{table.origin}: has no column of one score an event. Name it with --column; or, to calibrate on events, "
            "name the trigger's folder first."
        )
    if (name := table.find(*SCORE_NAMES)) and not table.names_may_be_prose:
        return name
    hint = "" if table.named else " If its commas are decimal marks, put the word score on a line above them."
    hint = " Those words may be a title, and not the columns' names." if name else hint
    raise InputError(
        f"{table.origin}: has the columns {listed(others)}; say which holds the scores with --column.{hint}"
    )
