import gc
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import awkward
import cloudpickle
import numpy as np
import pytest
import uproot

from qtrigger.core.errors import InputError
from qtrigger.events.columns import Lists, memory_columns
from qtrigger.events.formats import root, root_baskets

SPANS = [(0, 1000), (0, 1), (299, 301), (300, 301), (17, 950), (999, 1000), (500, 500)]


def branches(count):
    random = np.random.default_rng(count)
    counts = random.poisson(2, count)
    return {
        "event": np.arange(count, dtype=np.uint64) + np.uint64(1 << 63),
        "fired": random.random(count) < 0.3,
        "pt": awkward.unflatten(random.random(counts.sum(), np.float32), counts),
        "quality": awkward.unflatten(random.integers(-99, 99, counts.sum(), np.int16), counts),
    }


def write_tree(path, baskets=(300, 1, 450, 249), **options):
    with uproot.recreate(path, **options) as file:
        types = {"event": "u8", "fired": "?", "pt": "var * float32", "quality": "var * int16"}
        tree = file.mktree("Events", types)
        for count in baskets:
            tree.extend(branches(count))
    return path


def assert_equals_uproot(path, spans, tree="Events"):
    table = root.read_columns(path, None)
    reader = cloudpickle.loads(cloudpickle.dumps(table)).select(table.names)
    with uproot.open(path) as file:
        assert reader.count == file[tree].num_entries
        whole = [file[tree][name].array() for name in table.names]
    for start, stop in spans:
        for name, column, expected in zip(table.names, reader.read(start, stop), whole, strict=True):
            expected = expected[start:stop]
            assert isinstance(column, Lists) == (expected.ndim == 2), name
            if isinstance(column, Lists):
                np.testing.assert_array_equal(column.counts, awkward.num(expected).to_numpy(), name, strict=True)
                column, expected = column.values, awkward.flatten(expected)
            np.testing.assert_array_equal(column, expected.to_numpy(), name, strict=True)
    return table


@pytest.fixture
def opened(monkeypatch):
    """The files that uproot is asked to open."""
    paths, original = [], uproot.open
    monkeypatch.setattr(uproot, "open", lambda path, **options: paths.append(path) or original(path, **options))
    return paths


@pytest.mark.parametrize(
    ("name", "tree", "columns"),
    [("nano_tt_v15", "Events", 2656), ("nano_dy", "Events", 1499), ("delphes_w", "Delphes", 111)],
)
def test_every_numeric_branch_of_a_real_file_equals_uproots(shared_data, name, tree, columns):
    table = assert_equals_uproot(shared_data / "root" / f"{name}.root", [(0, 10_000), (7, 33)], tree)
    assert len(table.names) == columns


@pytest.mark.parametrize("compression", [None, uproot.ZLIB(1), uproot.LZMA(1), uproot.LZ4(1), uproot.ZSTD(1)], ids=str)
def test_events_across_baskets_equal_uproots(tmp_path, compression):
    assert_equals_uproot(write_tree(tmp_path / "a.root", compression=compression), SPANS)


def test_a_tree_with_more_baskets_than_it_first_had_room_for_equals_uproots(tmp_path):
    assert_equals_uproot(write_tree(tmp_path / "a.root", [25] * 40), SPANS)


def test_a_tree_without_events_has_a_count_of_zero(tmp_path):
    assert "pt" in assert_equals_uproot(write_tree(tmp_path / "a.root", ()), [(0, 0)]).names


def test_an_rntuple_equals_uproots(tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Events", awkward.Array(branches(1000)))
    assert len(assert_equals_uproot(tmp_path / "a.root", SPANS).names) == 4


def test_baskets_without_list_lengths_are_read_through_the_tree(tmp_path, monkeypatch):
    original = root_baskets._basket

    def without_offsets(file, position):
        basket = original(file, position)
        basket._byte_offsets = None
        return basket

    monkeypatch.setattr(root_baskets, "_basket", without_offsets)
    assert_equals_uproot(write_tree(tmp_path / "a.root"), SPANS)


def test_each_file_is_parsed_once_whatever_the_threads(tmp_path, opened):
    first = write_tree(tmp_path / "first.root")
    paths = [shutil.copy(first, tmp_path / f"{number}.root") for number in range(20)]

    def read(path):
        return root.read_columns(path, None).select(["pt", "event"]).read(100, 900)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, sorted(paths * 3) + paths))
    assert sorted(opened) == sorted(paths)
    assert gc.isenabled()


def test_a_reader_sent_to_a_worker_parses_nothing(tmp_path, opened):
    sent = cloudpickle.dumps(root.read_columns(write_tree(tmp_path / "a.root"), None).select(["event"]))
    root._summary.cache_clear()
    assert len(cloudpickle.loads(sent).read(0, 1000)[0]) == 1000
    assert len(opened) == 1


def test_an_open_nanoaod_keeps_little_memory(shared_data, tmp_path):
    original = shared_data / "root" / "nano_dy.root"
    root.read_columns(original, None)
    tracemalloc.start()
    try:
        table = root.read_columns(shutil.copy(original, tmp_path / "copy.root"), None)
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert table.names and kept < 200_000


def test_a_file_that_is_written_again_is_read_anew(tmp_path):
    for baskets in ((10,), (20, 30)):
        assert_equals_uproot(write_tree(tmp_path / "a.root", baskets), [(0, sum(baskets))])


@pytest.mark.parametrize("skipped", [0, 85])
def test_a_damaged_basket_is_an_error_that_names_the_file(tmp_path, skipped):
    path = write_tree(tmp_path / "a.root")
    with uproot.open(path) as file:
        position = int(file["Events"]["pt"].member("fBasketSeek")[0])
    with path.open("r+b") as file:
        file.seek(position + skipped)
        file.write(bytes(40))
    with pytest.raises(InputError, match=r"a\.root: cannot be read as ROOT"):
        root.read_columns(path, None).select(["pt"]).read(0, 10)


def test_an_exact_name_wins_and_an_ambiguous_one_is_refused():
    table = memory_columns("table", "test", dict.fromkeys(["Jet_pt", "Jet.PT", "MET_pt"], np.zeros(1)))
    assert (table.find("Jet.PT"), table.find("absent", "met pt"), table.find("absent")) == ("Jet.PT", "MET_pt", None)
    with pytest.raises(InputError, match=r"jetpt could be any of the columns Jet_pt, Jet\.PT"):
        table.find("jetpt")


def test_branches_that_cannot_be_indexed_share_one_parsed_tree(tmp_path, monkeypatch, opened):
    original = root_baskets._basket_edges
    monkeypatch.setattr(root_baskets, "_basket_edges", lambda branch: None if branch.name == "pt" else original(branch))
    path = write_tree(tmp_path / "a.root")
    reader = root.read_columns(path, None).select(["event", "pt"])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda span: reader.read(*span), SPANS))
    assert opened == [path]
    root._open_trees.clear()
    assert_equals_uproot(path, SPANS)


@pytest.mark.parametrize(
    ("name", "interpretation"),
    [
        ("vector", uproot.AsJagged(uproot.AsDtype(">i2"), header_bytes=10)),
        ("packed", uproot.AsDouble32(-1.0, 1.0, 16)),
    ],
)
def test_vectors_and_double32_equal_uproots(tmp_path, name, interpretation):
    # uproot writes neither, so their bytes are stored as integers. A vector starts with a header of ten bytes.
    with uproot.recreate(tmp_path / "a.root") as file:
        tree = file.mktree("Events", {"vector": "var * int16", "packed": "u4"})
        for count in (30, 40):
            vectors = awkward.concatenate([np.ones((count, 5), np.int16), branches(count)["quality"]], axis=1)
            tree.extend({"vector": vectors, "packed": np.arange(count, dtype=np.uint32) * 999})
    with uproot.open(tmp_path / "a.root") as file, (tmp_path / "a.root").open("rb") as stored:
        branch = file["Events"][name]
        branch._interpretation = interpretation
        column = root_baskets.read_branch(stored, root_baskets.index_baskets([branch]).branch(0), 11, 55)
        expected = branch.array()[11:55]
    found = awkward.unflatten(column.values, column.counts) if isinstance(column, Lists) else column
    assert found.tolist() == expected.tolist()
