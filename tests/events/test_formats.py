import sys
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import qtrigger
from qtrigger.events import formats
from qtrigger.events.columns import memory_columns
from qtrigger.events.files import as_files, file_source
from qtrigger.events.labelled import labelled_samples
from qtrigger.events.layout import FEATURE_NAMES
from qtrigger.events.reading import Reading
from qtrigger.events.scores import score_source
from qtrigger.events.synthetic import simulate


def test_a_new_format_is_one_module_and_one_line(monkeypatch, tmp_path):
    def read_columns(path, tree):
        return memory_columns(str(path), "NumPy archive", dict(np.load(path)))

    monkeypatch.setitem(sys.modules, f"{formats.__name__}.npz", SimpleNamespace(read_columns=read_columns))
    monkeypatch.setitem(formats.FORMATS, "npz", (b"PK", (".npz",)))
    events, path = simulate("lq", 20, seed=1).reshape(20, 57), tmp_path / "events.npz"
    np.savez(path, score=np.arange(20), **dict(zip(FEATURE_NAMES, events.T, strict=True)))
    assert np.array_equal(file_source(path).read(3, 9), events[3:9])
    assert score_source(path, None, Reading()).read(3, 5).tolist() == [[3], [4]]
    assert qtrigger.inspect(path)["files"][0]["format"] == "NumPy archive"


def test_whole_tables_keep_large_integers_and_order_numbered_columns(tmp_path):
    rows = [[2**60 + 1, 0], [5, 1]]
    np.save(tmp_path / "rows.npy", rows)
    (tmp_path / "rows.csv").write_text("fire1,fire0\n" + "".join(f"{second},{first}\n" for first, second in rows))
    assert [formats.file_numbers(tmp_path / name).tolist() for name in ("rows.npy", "rows.csv")] == [rows, rows]


def test_hdf5_columns_serve_as_a_labelled_table_if_they_have_one_length(tmp_path):
    with h5py.File(tmp_path / "table.h5", "w") as file:
        file.update({"mass": [1.0, 2.0, 3.0], "label": [0, 1, 0], "short": [1.0]})
    assert labelled_samples([tmp_path / "table.h5"], ["mass"]).background.count == 2
    with pytest.raises(qtrigger.InputError, match="not all of the same length"):
        labelled_samples([tmp_path / "table.h5"])


def test_a_path_alone_is_a_list_of_one(tmp_path):
    assert [as_files(given) for given in ("a", tmp_path, ["a", "b"])] == [["a"], [tmp_path], ["a", "b"]]
