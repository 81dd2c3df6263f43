import shutil

import awkward
import h5py
import numpy as np
import pytest
import uproot

import qtrigger
from qtrigger.core.errors import InputError
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import FEATURE_NAMES, KINDS
from qtrigger.events.reading import Branches, Reading
from qtrigger.events.samples import as_sample, file_sample
from qtrigger.events.synthetic import simulate

INPUTS = shipped_format("default")
EVENTS = simulate("lq", 300, seed=1)
FLAT = EVENTS.reshape(-1, 57)


def values(files, **how):
    return file_sample(files, how=Reading(**how)).rechunked(77).load_values(INPUTS)


def collections(names, scale=1, others=lambda kind: []):
    """EVENTS as lists of records, softest first."""

    def objects(event, kind):
        found = [{"pt": scale * pt, "eta": eta, "phi": phi} for pt, eta, phi in event[KINDS[kind]].tolist() if pt]
        return [{"bx": 0, "etSumType": 2} | each for each in found[::-1] + others(kind)]

    return {name: awkward.Array([objects(event, kind) for event in EVENTS]) for kind, name in names.items()}


def write_tree(path, columns, tree="Events"):
    with uproot.recreate(path) as file:
        file.mktree(tree, {name: array.type.content for name, array in columns.items()}).extend(columns)
    return path


@pytest.mark.parametrize(
    "stored",
    [
        {"chunks": (64, 2, 1), "compression": "gzip"},
        {"chunks": (200, 7, 3), "compression": "gzip", "shuffle": True},
        {"chunks": (31, 19, 4), "compression": "gzip", "shuffle": True, "dtype": "f4"},
        {"compression": "gzip", "fletcher32": True},
        {"compression": "lzf"},
        {},
    ],
)
def test_every_way_to_store_an_array_reads_as_h5py_does(stored, tmp_path):
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file.create_dataset("Particles", data=np.dstack([EVENTS, np.ones((300, 19))]), **stored)
    assert np.array_equal(values([tmp_path / "events.h5"]), FLAT)


def test_chunks_never_written_are_zero_and_a_damaged_one_names_the_file(tmp_path):
    path = tmp_path / "events.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("Particles", (600, 19, 3), "f4", chunks=(100, 19, 3), compression="gzip")[:300] = EVENTS
    assert np.array_equal(values([path]), np.vstack([FLAT, 0 * FLAT]))
    with h5py.File(path, "w") as file:
        offset = file.create_dataset("Particles", data=EVENTS, compression="gzip").id.get_chunk_info(0).byte_offset
    with path.open("r+b") as file:
        file.seek(offset + 50)
        file.write(b"damage")
    with pytest.raises(InputError, match=r"events\.h5: cannot be read"):
        values([path])


def test_the_filtered_delphes_file_is_the_reference_array(shared_data, tmp_path):
    done = qtrigger.convert(shared_data / "root" / "delphes_w.root", tmp_path / "w.h5", lepton_filter=True)
    assert done == {"read": 1500, "events": 533, "weights": "Event.Weight", "offline_objects": True}
    with h5py.File(tmp_path / "w.h5") as file:
        assert np.array_equal(file["Particles"], np.load(shared_data / "root" / "delphes_w_filtered.npy"))
    assert file_sample([tmp_path / "w.h5"]).offline


@pytest.mark.parametrize(("name", "met"), [("nano_dy", "MET"), ("nano_tt_v15", "PFMET")])
def test_nanoaod_of_either_version_gives_its_offline_objects(name, met, shared_data, tmp_path):
    path = shared_data / "root" / f"{name}.root"
    tree, found = uproot.open(path)["Events"], values([path]).reshape(-1, 19, 3)
    assert np.array_equal(found[:, 0, 0], tree[f"{met}_pt"].array())
    for kind in ("electron", "muon", "jet"):
        fields = [tree[f"{kind.title()}_{field}"].array().tolist() for field in ("pt", "eta", "phi")]
        for slots, *event in zip(found[:, KINDS[kind]].tolist(), *fields, strict=True):
            objects = sorted(map(list, zip(*event, strict=True)), key=lambda each: -each[0])
            assert slots == (objects + [[0, 0, 0]] * 10)[: len(slots)]
    (described,) = qtrigger.inspect(path)["files"]
    assert (described["offline_objects"], described["weights"]) == (True, "genWeight")
    assert ("L1_AXO_Tight" in described["bits"]) == (name == "nano_tt_v15")
    (tmp_path / "cut.root").write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(InputError, match=r"cut\.root: cannot be read as ROOT"):
        values([tmp_path / "cut.root"])


def test_level1_objects_of_this_crossing_are_preferred_to_offline_ones(tmp_path):
    def others(kind):
        loud = {"pt": 900.0, "eta": 0.0, "phi": 0.0}
        return [loud | {"bx": -1}] + [loud | {"etSumType": 1}] * (kind == "met")

    level1 = collections({"met": "L1EtSum", "electron": "L1EG", "muon": "L1Mu", "jet": "L1Jet"}, others=others)
    offline = collections({"met": "MET", "electron": "Electron", "muon": "Muon", "jet": "Jet"}, scale=2)
    path = write_tree(tmp_path / "level1.root", level1 | offline)
    assert np.array_equal(values([path]), FLAT) and not file_sample([path]).offline


def test_a_mapping_reads_other_names_in_mev(tmp_path):
    names = {kind: f"my{kind}" for kind in KINDS}
    path = write_tree(tmp_path / "own.root", collections(names, scale=1000), "ntuple")
    with pytest.raises(InputError, match=r"Map its columns under `branches`.*mymet_pt"):
        values([path])
    mapping = {kind: {field: f"{name}_{field}" for field in ("pt", "eta", "phi")} for kind, name in names.items()}
    with pytest.raises(InputError, match="looks like MeV"):
        values([path], branches=Branches(**mapping))
    assert np.array_equal(values([path], branches=Branches(**mapping, unit="mev")), FLAT)


def test_parquet_rntuple_and_text_give_the_same_events_through_a_glob(tmp_path):
    nested = collections({"met": "MET", "electron": "Electron", "muon": "Muon", "jet": "Jet"})
    lists = {f"{name}_{field}": array[field] for name, array in nested.items() for field in ("pt", "eta", "phi")}
    awkward.to_parquet(awkward.Array(nested), tmp_path / "a.parquet", row_group_size=100)
    awkward.to_parquet(awkward.Array(lists), tmp_path / "b.parquet", extensionarray=False)
    awkward.to_parquet(awkward.Array(dict(zip(FEATURE_NAMES, FLAT.T.copy(), strict=True))), tmp_path / "c.parquet")
    with uproot.recreate(tmp_path / "d.root") as file:
        file.mkrntuple("Events", awkward.Array(lists))
    np.savetxt(tmp_path / "e.csv", FLAT[:, ::-1], delimiter=";", header=";".join(FEATURE_NAMES[::-1]).upper())
    np.savetxt(tmp_path / "f.txt", FLAT)
    shutil.copy(tmp_path / "a.parquet", tmp_path / "g")
    assert np.array_equal(values([tmp_path / "*"]), np.tile(FLAT, (7, 1)))
    with pytest.raises(InputError, match="no file matches"):
        values([tmp_path / "*.h5"])


def test_unsorted_values_are_sorted_and_unsorted_codes_are_only_reported(caplog):
    mixed = EVENTS.copy()
    mixed[:5, 9:] = mixed[:5, :8:-1]
    clean = INPUTS.digitise(FLAT)[0]
    assert np.array_equal(as_sample(mixed).load(INPUTS).codes, clean)
    assert f"{(EVENTS[:5, 9, 0] > 0).sum()} events have objects out of the order" in caplog.text
    codes = INPUTS.digitise(mixed.reshape(-1, 57))[0]
    assert np.array_equal(as_sample(codes, codes=True).load(INPUTS).codes, codes) and "as they stand" in caplog.text


def test_mev_is_refused_until_it_is_declared():
    in_mev = FLAT * np.tile([1000.0, 1, 1], 19)
    with pytest.raises(InputError, match="--unit MeV"):
        as_sample(in_mev).load(INPUTS)
    assert np.array_equal(as_sample(in_mev, how=Reading(unit="MeV")).load_values(INPUTS), FLAT)
    assert as_sample(in_mev, how=Reading(unit="GeV")).load(INPUTS).saturated > 300


@pytest.mark.parametrize("dtype", [">f4", "f2", np.longdouble])
def test_one_event_alone_in_any_float_type(dtype):
    event = EVENTS[3].astype(dtype)
    expected = INPUTS.digitise(event.astype(float).reshape(1, 57))[0]
    for form in (event, event.ravel(), np.asfortranarray(np.hstack([event, event[:, :1]]))):
        assert np.array_equal(as_sample(form).load(INPUTS).codes, expected)
