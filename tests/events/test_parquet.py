import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import awkward
import cloudpickle
import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from level1_folders import write_folders
from qtrigger.core.errors import InputError
from qtrigger.events.columns import Lists
from qtrigger.events.formats import parquet_batches, parquet_folders
from qtrigger.events.formats.parquet import read_columns
from qtrigger.events.formats.parquet_folders import member_files


def events(count):
    random = np.random.default_rng(count)
    counts = random.poisson(2, count)
    fields = {
        "et": awkward.unflatten(random.integers(0, 500, counts.sum(), np.int16), counts),
        "isolated": awkward.unflatten(random.random(counts.sum()) < 0.5, counts),
    }
    plain = {"event": np.arange(count, dtype=np.uint64), "fired": random.random(count) < 0.3}
    return awkward.Array(plain | {"jets": awkward.zip(fields), "muons": awkward.Array(fields)})


def assert_same(column, expected):
    assert isinstance(column, Lists) == (expected.ndim == 2)
    if isinstance(column, Lists):
        np.testing.assert_array_equal(column.counts, awkward.num(expected).to_numpy(), strict=True)
        column, expected = column.values, awkward.flatten(expected)
    np.testing.assert_array_equal(column, expected.to_numpy(), strict=True)


def written(path, array, **options):
    awkward.to_parquet(array, path, **options)
    return read_columns(path, None)


@pytest.fixture
def decoded(monkeypatch):
    """The batches' lengths and schemas, as pyarrow decodes them. Batches are of 100 events, on four cores."""
    seen, original = [], parquet.ParquetFile.iter_batches

    def iter_batches(*arguments, **options):
        for batch in original(*arguments, **options):
            seen.append((len(batch), batch.schema))
            yield batch

    monkeypatch.setattr(parquet.ParquetFile, "iter_batches", iter_batches)
    monkeypatch.setattr(parquet_batches, "BATCH_EVENTS", 100)
    monkeypatch.setattr(parquet_batches, "core_count", lambda: 4)
    parquet_batches._streams.clear()
    return seen


@pytest.mark.parametrize("first", ["", "import awkward; awkward.to_arrow(awkward.Array([1])); "])
def test_extension_types_read_whatever_was_imported_first(tmp_path, first):
    columns = {"MET_pt": np.full(5, 40, "f"), "MET_phi": np.ones(5, "f")}
    for kind in ("Electron", "Muon", "Jet"):
        columns |= {f"{kind}_{field}": [[high, 0.5]] * 5 for field, high in (("pt", 60.0), ("eta", 1.0), ("phi", 2.0))}
    path = str(tmp_path / "a.parquet")
    parquet.write_table(awkward.to_arrow_table(awkward.Array(columns), extensionarray=True), path)
    check = f"import qtrigger; assert qtrigger.inspect({path!r})['files'][0]['objects']['jet']['highest_pt'] == 60"
    subprocess.run([sys.executable, "-c", first + check], check=True)


@pytest.mark.parametrize("extension", [False, True])
def test_one_field_of_a_record_is_decoded_without_the_others(tmp_path, decoded, extension):
    array = events(50)
    parquet.write_table(awkward.to_arrow_table(array, extensionarray=extension), tmp_path / "a.parquet")
    jets, muons = read_columns(tmp_path / "a.parquet", None).select(["jets.et", "muons.et"]).read(0, 50)
    assert_same(jets, array.jets.et)
    assert_same(muons, array.muons.et)
    assert jets.counts is muons.counts
    assert decoded and not any("isolated" in str(field.type) for _, schema in decoded for field in schema)


@pytest.mark.parametrize("row_group_size", [7, 100, 730, 1 << 20])
def test_reads_in_any_order_from_threads_give_what_was_written(tmp_path, decoded, row_group_size):
    array = events(2000)
    table = written(tmp_path / "a.parquet", array, row_group_size=row_group_size)
    names = [*table.names[::-1], "event"]
    reader = table.select(names)
    reader.read(0, 1)
    reader = cloudpickle.loads(cloudpickle.dumps(reader))
    spans = [(0, 2000), (5, 5), (2000, 2000), *np.sort(np.random.default_rng(1).integers(0, 2001, (30, 2))).tolist()]
    with ThreadPoolExecutor(3) as pool:
        for (start, stop), columns in zip(spans, pool.map(lambda span: reader.read(*span), spans), strict=True):
            for name, column in zip(names, columns, strict=True):
                assert_same(column, array[tuple(name.split("."))][start:stop])


@pytest.mark.parametrize(("row_group_size", "chunk"), [(1 << 20, 100), (1 << 20, 250), (3333, 100)])
def test_chunks_slightly_out_of_order_decode_each_event_once(tmp_path, decoded, row_group_size, chunk):
    reader = written(tmp_path / "a.parquet", events(10_000), row_group_size=row_group_size).select(["event"])
    for start in np.arange(0, 10_000, chunk).reshape(-1, 4)[:, [3, 1, 0, 2]].ravel():
        assert reader.read(start, start + chunk)[0].tolist() == list(range(start, start + chunk))
    assert sum(length for length, _ in decoded) == 10_000
    assert not parquet_batches._streams


def test_memory_does_not_grow_with_the_row_group(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(parquet_batches, "BATCH_EVENTS", 10_000)
    values = np.random.default_rng(0).random(4_000_000)
    parquet.write_table(pyarrow.table({"x": values}), tmp_path / "a.parquet", row_group_size=len(values))
    reader, before = read_columns(tmp_path / "a.parquet", None).select(["x"]), pyarrow.total_allocated_bytes()
    assert reader.chunk_events == 32_768
    for start in range(0, reader.count, 10_000):
        reader.read(start, start + 10_000)
        assert pyarrow.total_allocated_bytes() - before < values.nbytes / 5


def test_files_left_half_read_do_not_pile_up(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(parquet_batches, "_MOST_STREAMS", 3)
    for number in range(6):
        written(tmp_path / f"{number}.parquet", events(300)).select(["event"]).read(0, 10)
    assert len(parquet_batches._streams) == 3


def test_numbers_are_found_among_other_columns_and_missing_ones_are_nan(tmp_path):
    columns = {
        "map": pyarrow.array([[("a", 1)], [], []], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
        "nested": [[[{"a": 1, "b": 2}]], [], []],
        "record": [{"text": "a", "x": 1}, None, {"text": "c", "x": 3}],
        "lists": [[1, None], None, [3]],
        "pair": pyarrow.array([[1, 2], [3, 4], [5, 6]], pyarrow.list_(pyarrow.int8(), 2)),
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    table = read_columns(tmp_path / "a.parquet", None)
    assert table.names == ("record.x", "lists", "pair")
    record, lists, pair = table.select(table.names).read(0, 3)
    np.testing.assert_array_equal([record, lists.counts, lists.values], [[1, np.nan, 3], [2, 0, 1], [1, np.nan, 3]])
    assert pair.values.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_damaged_page_is_an_error_each_time_it_is_read(tmp_path):
    path = tmp_path / "a.parquet"
    awkward.to_parquet(events(1000), path)
    with path.open("r+b") as file:
        file.seek(4)
        file.write(b"\xff" * 40)
    reader = read_columns(path, None).select(["event"])
    for _ in range(2):
        with pytest.raises(InputError, match=r"a\.parquet: cannot be read as Parquet"):
            reader.read(0, 10)


def collections(count):
    array = events(count)
    return {
        "jets": array.jets,
        "egammas": array.muons,
        "MET": awkward.Array({"Et": array.event}),
        "seeds": awkward.Array({"L1_SingleMu22": array.fired}),
        "event_info": awkward.Array({"event": array.event}),
    }


def test_files_without_events_have_a_count_of_zero(tmp_path):
    write_folders(tmp_path, collections(0))
    parquet.ParquetWriter(tmp_path / "no_groups.parquet", pyarrow.schema({"x": pyarrow.int8()})).close()
    for table in (
        written(tmp_path / "a.parquet", events(0)),
        read_columns(tmp_path / "no_groups.parquet", None),
        parquet_folders.read_columns(tmp_path / "egammas" / "run.parquet", None),
    ):
        reader = table.select(table.names)
        assert reader.count == 0 and reader.chunk_events > 0
        assert len(reader.read(0, 0)) == len(table.names) > 0


def test_one_path_stands_for_the_files_of_each_name(tmp_path, monkeypatch):
    for name in ("b", "a"):
        write_folders(tmp_path, collections(3), name)
    (tmp_path / "jets" / "notes.txt").write_text("not events")
    (tmp_path / "other").mkdir()
    awkward.to_parquet(events(3), tmp_path / "other" / "a.parquet")
    first, second = tmp_path / "egammas" / "a.parquet", tmp_path / "egammas" / "b.parquet"
    assert member_files(tmp_path) == [first, second]
    assert member_files(tmp_path / "seeds" / "b.parquet") == [second]
    for other in ("jets", "jets/notes.txt", "jets/c.parquet", "other/a.parquet", "absent"):
        assert member_files(tmp_path / other) is None
    monkeypatch.chdir(tmp_path / "jets")
    assert member_files(first.relative_to(first.parent)) == [first]


def test_two_collections_are_not_a_data_set(tmp_path):
    write_folders(tmp_path, {"jets": events(3).jets, "taus": events(3).jets})
    assert member_files(tmp_path) is None and member_files(tmp_path / "jets" / "run.parquet") is None


def test_listing_a_data_set_does_not_import_pyarrow(tmp_path):
    write_folders(tmp_path, collections(3))
    check = (
        "import pathlib, sys; from qtrigger.events.formats.parquet_folders import member_files; "
        f"assert member_files(pathlib.Path({str(tmp_path)!r})) and 'pyarrow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("plain", [False, True])
def test_the_files_of_one_name_are_one_table(tmp_path, plain):
    array = events(500)
    write_folders(tmp_path, collections(500), row_group_size=130)
    for folder in ("MET", "seeds") if plain else ():
        awkward.to_parquet(collections(500)[folder], tmp_path / folder / "run.parquet")
    table = parquet_folders.read_columns(member_files(tmp_path)[0], None)
    assert table.kind == "Level-1 Parquet folders"
    assert table.names == (
        "egammas.et",
        "egammas.isolated",
        "jets.et",
        "jets.isolated",
        "MET.Et",
        "L1_SingleMu22",
        "event",
    )
    expected = {
        "event": array.event,
        "jets.et": array.jets.et,
        "L1_SingleMu22": array.fired,
        "MET.Et": array.event if plain else awkward.singletons(array.event),
        "jets.isolated": array.jets.isolated,
    }
    reader = cloudpickle.loads(cloudpickle.dumps(table)).select(list(expected))
    assert reader.count == 500
    for column, whole in zip(reader.read(101, 433), expected.values(), strict=True):
        assert_same(column, whole[101:433])


@pytest.mark.parametrize("folder", ["egammas", "seeds"])
def test_a_missing_file_is_named(tmp_path, folder):
    write_folders(tmp_path, collections(3))
    (tmp_path / folder / "run.parquet").unlink()
    with pytest.raises(InputError, match=rf"{folder}/run\.parquet: no such file"):
        parquet_folders.read_columns(member_files(tmp_path)[0], None)


def test_files_of_different_lengths_are_named(tmp_path):
    write_folders(tmp_path, collections(3) | {"jets": events(4).jets})
    with pytest.raises(InputError, match=r"egammas/run\.parquet: has 3 events, but \S+jets/run\.parquet has 4"):
        parquet_folders.read_columns(member_files(tmp_path)[0], None)


def test_a_seed_without_exactly_one_value_is_refused(tmp_path):
    write_folders(tmp_path, collections(3) | {"seeds": awkward.Array({"L1_A": [[True], [], [True, False]]})})
    reader = parquet_folders.read_columns(member_files(tmp_path)[0], None).select(["L1_A"])
    with pytest.raises(InputError, match="L1_A needs one value in each event, but event 1 has 0"):
        reader.read(1, 3)
