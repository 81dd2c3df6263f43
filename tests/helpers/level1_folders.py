"""Writes a data set in the layout of CMS's open Level-1 data."""

from pathlib import Path

import awkward


def write_folders(folder, collections, name="run", row_group_size=None):
    """Writes FOLDER/COLLECTION/NAME.parquet for each awkward array of records, and returns the folder.

    As in the published files, each field is a column of lists: a field with one number an event becomes lists of one.
    """
    groups = {} if row_group_size is None else {"row_group_size": row_group_size}
    for collection, records in collections.items():
        fields = {field: records[field] for field in records.fields}
        lists = {field: awkward.singletons(array) if array.ndim == 1 else array for field, array in fields.items()}
        path = Path(folder) / collection / f"{name}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        awkward.to_parquet(awkward.Array(lists), path, compression="snappy", **groups)
    return Path(folder)
