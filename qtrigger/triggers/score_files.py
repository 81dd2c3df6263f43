"""Files of scores: a .npy array, or a Parquet or CSV table with the fire bits and each event's identifiers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

TABLE_SUFFIXES = (".parquet", ".csv")
# NumPy ignores what follows an array, so this marks a file as one that may be written again.
_SIGNATURE = b"\nscores written by qtrigger\n"
_FIRST_COLUMNS = b'"file","entry",'


def write_array(path: Path, shape: tuple[int, ...], chunks: Iterable[np.ndarray]) -> None:
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        for scores in chunks:
            file.write(np.ascontiguousarray(scores, "<f8").data)
        file.write(_SIGNATURE)


def write_table(path: Path, files: list[str], chunks: Iterable[dict[str, np.ndarray]]) -> None:
    """A chunk's column `file` numbers the `files`."""
    import pyarrow
    from pyarrow import csv, parquet

    # A spreadsheet would run a name that starts like a formula.
    names = pyarrow.array([f"./{name}" if name.startswith(tuple("=+-@\t\r")) else name for name in files])
    writer = schema = None
    for chunk in chunks:
        table = pyarrow.table(chunk | {"file": names.take(chunk["file"])}, metadata={"creator": "qtrigger"})
        kind = csv.CSVWriter if path.suffix.lower() == ".csv" else parquet.ParquetWriter
        schema = schema or table.schema
        writer = writer or kind(path, schema)
        writer.write_table(table.cast(schema))
    if writer:
        writer.close()


def is_our_scores(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(len(_FIRST_COLUMNS))
        file.seek(max(path.stat().st_size - len(_SIGNATURE), 0))
        end = file.read()
    if start.startswith(b"PAR1") and end.endswith(b"PAR1"):
        from pyarrow import parquet

        return (parquet.read_schema(path).metadata or {}).get(b"creator") == b"qtrigger"
    return start == _FIRST_COLUMNS or end == _SIGNATURE
