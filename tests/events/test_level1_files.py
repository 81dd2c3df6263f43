"""CMS's formats of Level-1 objects give the hardware's integers, whichever of them holds the events."""

import gzip
import logging
from dataclasses import replace

import h5py
import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

import qtrigger
from hardware_events import (
    codes_in,
    hardware_events,
    reduced,
    vector_lines,
    write_nanoaod,
    write_parquet_folders,
    write_vector_file,
)
from qtrigger.core.errors import InputError
from qtrigger.events.extras import with_columns
from qtrigger.events.input_formats import ObjectInputs, shipped_format
from qtrigger.events.layout import NANOAOD_FLOORS
from qtrigger.events.samples import as_sample
from qtrigger.models.floors import with_floors
from support import momentum_trigger

EVENTS = hardware_events(300)
RUN3, UGT = shipped_format("cms-run3"), shipped_format("cms-ugt")
WIDE = ObjectInputs(
    format="cms-run3",
    collections={"tau": {"slots": 12}, "muon": {"slots": 8, "fields": {"quality": {"width": 4}}}},
    scalars={"ht": {"width": 12, "step": 0.5, "energy": True}},
).as_format()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("level1")
    return {
        "vectors": write_vector_file(folder / "orbit.txt", EVENTS, [row % 2 << 511 | 1 for row in range(300)]),
        "folders": write_parquet_folders(folder / "open data", EVENTS),
        "nanoaod": write_nanoaod(folder / "full.root", EVENTS, full=True),
    }


@pytest.fixture(scope="module")
def trigger(tmp_path_factory):
    folder = momentum_trigger(tmp_path_factory.mktemp("trigger") / "momentum", RUN3).folder
    qtrigger.calibrate(
        folder, write_vector_file(folder / "other.txt", hardware_events(300, 1)), efficiency=0.2, save=True
    )
    return qtrigger.Trigger.open(folder)


@pytest.mark.parametrize("inputs", [RUN3, WIDE], ids=["cms-run3", "with taus"])
@pytest.mark.parametrize("kind", ["vectors", "folders", "nanoaod"])
def test_each_format_gives_the_hardwares_codes_in_its_order(kind, inputs, files):
    loaded = as_sample(files[kind]).load(inputs)
    assert np.array_equal(loaded.codes, codes_in(inputs.layout, EVENTS)) and not loaded.saturated


def test_a_released_trigger_keeps_its_sorted_muons_and_their_raw_angles(files):
    from qtrigger.triggers.migrations import record_from_version_1

    record = {"taps": {}, "recipe": {"models": {}, "data": {}}, "inputs": {"objects": True}}
    inputs = replace(shipped_format("default"), layout=record_from_version_1(record)["inputs"]["layout"])
    values = as_sample(files["nanoaod"]).load_values(inputs)
    pt, eta = (values[:, inputs.layout.columns(field, "muon")] for field in ("pt", "eta"))
    assert (np.diff(pt) <= 0).all() and set(eta[pt > 0]) == {1.0}


def test_the_default_format_takes_the_hardest_muons(files):
    inputs = shipped_format("default")
    found = as_sample(files["vectors"]).load(inputs).codes[:, inputs.layout.columns("pt", "muon")]
    assert found.tolist() == [
        sorted([muon["pt"] - 1 for muon in e["muon"]] + [0] * 4, reverse=True)[:4] for e in EVENTS
    ]


@pytest.mark.parametrize("year", ["collisions-2023", "collisions-2025", "simulated-2016"])
def test_real_vectors_keep_every_field_of_their_words(year, shared_data):
    path = shared_data / "cms" / f"{year}.txt.gz"
    words = [[int(word, 16) for word in line.split()] for line in gzip.decompress(path.read_bytes()).splitlines()]
    sample, sums = as_sample(path), 41 if "2016" in year else 45
    lacking = sample.sources[0].contents.lacking(UGT.layout)
    assert bool(lacking) == ("2016" in year)
    inputs = UGT.without({(name, field) for name, fields in lacking.items() for field in fields})
    codes = sample.load(inputs).codes
    places = {"muon2_pt": (2, 10, 9), "muon1_quality": (1, 19, 4), "tau3_phi": (23, 17, 8), "ht_pt": (sums + 1, 0, 12)}
    for name, (word, lowest, width) in (places | {"mht_phi": (sums + 3, 12, 8), "jet1_pt": (sums - 12, 0, 11)}).items():
        assert codes[:, inputs.names.index(name)].tolist() == [row[word] >> lowest & (1 << width) - 1 for row in words]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: f"Run 396102\n\n# orbit 7\n{text.upper()}\n\n".replace("\n", " \r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", "\t").encode("utf-16"),
        lambda text: text.replace(" ", ", ").encode(),
    ],
)
def test_vectors_as_people_save_them_give_the_same_codes_and_bits(saved, files, tmp_path):
    (tmp_path / "saved.dat").write_bytes(saved(files["vectors"].read_text()))
    (chunk,) = with_columns(as_sample(tmp_path / "saved.dat"), ["bit_0", "bit_8", "bit_511", "bx"]).map(
        RUN3, lambda c: c
    )
    assert np.array_equal(chunk.codes, codes_in(RUN3.layout, EVENTS))
    assert [each.tolist() for each in chunk.extras.values()] == [[1] * 300, [0] * 300, [0, 1] * 150, list(range(300))]


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        (lambda line: line[:300], "has 2. words; the first row has 60"),
        (lambda line: line.replace(" 00000000 ", " 0000000g ", 1), "is not a row of test vectors"),
        (lambda line: line.replace(" 00000000 ", " 0 ", 1), r"is not a row of test vectors \(word \d+ has 1 digits"),
    ],
)
def test_a_damaged_row_of_vectors_is_named(damaged, message, tmp_path):
    lines = vector_lines(EVENTS[:5])
    (tmp_path / "orbit.txt").write_text("\n".join([*lines[:3], damaged(lines[3]), lines[4]]))
    with pytest.raises(InputError, match=f"orbit.txt, line 4: {message}"):
        as_sample(tmp_path / "orbit.txt")


def test_a_glob_over_the_folders_reads_each_event_once(files):
    assert as_sample(str(files["folders"] / "*" / "*.parquet")).count == 300
    assert as_sample(files["folders"] / "jets" / "run.parquet").load(RUN3).codes.any(axis=0).sum() == 56


@pytest.mark.parametrize("kind", ["vectors", "folders", "nanoaod"])
def test_written_vectors_hold_the_events_and_the_fire_bits(kind, files, trigger, tmp_path):
    done = qtrigger.write_vectors(files[kind], tmp_path / "board.txt.gz", trigger=trigger, first_bit=421)
    rows = [line.split() for line in gzip.decompress((tmp_path / "board.txt.gz").read_bytes()).decode().splitlines()]
    fires = codes_in(RUN3.layout, EVENTS)[:, 0::3].sum(axis=1) >= trigger.thresholds[0]
    assert [int(row[58], 16) >> 421 & 1 for row in rows] == fires.tolist() and done.fired == {421: fires.sum()}
    assert np.array_equal(as_sample(tmp_path / "board.txt.gz").load(WIDE).codes, codes_in(WIDE.layout, EVENTS))
    if kind == "vectors":
        seeds = [row % 2 << 511 | int(fired) << 421 | 1 for row, fired in enumerate(fires)]
        assert list(map(" ".join, rows)) == vector_lines(EVENTS, seeds)
    else:
        assert [row[59] for row in rows] == [str(int(fired)) for fired in fires]


def test_synthetic_vectors_stay_labelled(trigger, tmp_path):
    qtrigger.simulate_to_file(tmp_path / "made.txt.gz", 200)
    assert qtrigger.write_vectors(
        tmp_path / "made.txt.gz", tmp_path / "board.txt", trigger=trigger, first_bit=0
    ).synthetic
    assert qtrigger.inspect(tmp_path / "board.txt")["files"][0]["synthetic"]


@pytest.mark.parametrize(("suffix", "read"), [("parquet", pyarrow.parquet.read_table), ("csv", pyarrow.csv.read_csv)])
def test_a_table_of_scores_has_the_identifiers_and_the_fire_bits(suffix, read, files, trigger, tmp_path):
    for _ in range(2):
        qtrigger.score_to_file(trigger, files["folders"], tmp_path / f"scores.{suffix}")
    table, scores = read(tmp_path / f"scores.{suffix}").to_pydict(), codes_in(RUN3.layout, EVENTS)[:, 0::3].sum(axis=1)
    assert list(table) == ["file", "entry", "run", "lumi", "event", "score", "fire0"]
    assert table["event"] == [(1 << 60) + entry for entry in table["entry"]] and table["score"] == scores.tolist()
    assert table["fire0"] == (scores >= trigger.thresholds[0]).tolist()


def test_convert_keeps_identifiers_and_bits_and_says_what_it_leaves(files, trigger, tmp_path, caplog):
    empty = write_nanoaod(tmp_path / "empty.root", [], full=True)
    with caplog.at_level(logging.WARNING, "qtrigger"):
        done = qtrigger.convert([files["folders"], empty, files["nanoaod"]], tmp_path / "both.h5")
    assert (done["events"], done["empty_files"], done["bits_left_out"]) == (600, 1, ["L1_Even"])
    assert "L1_Even" in caplog.text and "lumi is left out" in caplog.text and "Skipped 1 of 3 files" in caplog.text
    with h5py.File(tmp_path / "both.h5") as file:
        assert file["event"][[1, 301]].tolist() == [(1 << 60) + 1, 1]
    with pytest.raises(InputError, match="were sorted by pT"):
        qtrigger.score(trigger, tmp_path / "both.h5")
    qtrigger.convert(files["nanoaod"], tmp_path / "ranked.h5", hardware_order=True)
    assert np.array_equal(as_sample(tmp_path / "ranked.h5").load(RUN3).codes, codes_in(RUN3.layout, EVENTS))


def test_no_threshold_from_reduced_objects_is_stored_even_after_converting(files, tmp_path):
    trigger = momentum_trigger(tmp_path / "momentum")
    central = write_nanoaod(tmp_path / "central.root", reduced(EVENTS), full=False)
    qtrigger.convert(central, tmp_path / "central.h5")
    for file in (central, tmp_path / "central.h5"):
        assert "NOT VALID IN HARDWARE" in qtrigger.calibrate(trigger, file, efficiency=0.2).tables()[0].title
        with pytest.raises(InputError, match=r"reduced Level-1 objects.*is not stored"):
            qtrigger.calibrate(trigger, file, efficiency=0.2, save=True)
    assert qtrigger.calibrate(trigger, files["nanoaod"], efficiency=0.2, save=True).saved


def test_a_misspelt_mapping_is_an_error_and_not_another_met(shared_data):
    from qtrigger.events.reading import Branches, Reading

    branches = Branches(met={"pt": "PupiMET_pt", "phi": "PupiMET_phi"})
    with pytest.raises(InputError, match=r"no column of numbers called PupiMET_pt\. The nearest are PuppiMET_pt"):
        as_sample(shared_data / "root" / "nano_tt_v15.root", how=Reading(branches=branches, strict=True))


def test_a_sum_of_zero_keeps_its_phi_and_a_sum_that_nanoaod_lacks_is_an_error(tmp_path):
    events = [event | {"mht": [{"pt": 0, "phi": 111}]} for event in reduced(EVENTS)]
    central = write_nanoaod(tmp_path / "central.root", events, full=False)
    inputs = ObjectInputs(format="cms-ugt", collections={name: {"slots": 0} for name in ("muon", "jet")}).as_format()
    contents = as_sample(central).sources[0].contents
    lacking = contents.lacking(inputs.slots)
    assert {"sum_et", "mht_hf"} <= lacking.keys() and not {"ht", "mht"} & lacking.keys()
    inputs = inputs.without({(name, field) for name, fields in lacking.items() for field in fields})
    phi = momentum_trigger(tmp_path / "phi", inputs, [inputs.names.index("mht_phi")])
    assert set(qtrigger.score(phi, central)) == {111}


def test_vectors_from_central_nanoaod_stay_reduced(trigger, tmp_path):
    central = write_nanoaod(tmp_path / "central.root", reduced(EVENTS), full=False)
    for source, out in ((central, "first.txt"), (tmp_path / "first.txt", "again.txt"), (central, "again.txt")):
        qtrigger.write_vectors(source, tmp_path / out)
        with pytest.raises(InputError, match="central NanoAOD's reduced"):
            qtrigger.calibrate(trigger, tmp_path / out, efficiency=0.2, save=True)


def test_converted_muons_without_their_qualities_do_not_meet_a_floor_on_those(files, tmp_path):
    qtrigger.convert(files["vectors"], tmp_path / "converted.h5", hardware_order=True)
    with pytest.raises(InputError, match="lost their qualities"):
        as_sample(tmp_path / "converted.h5").for_inputs(with_floors(RUN3, NANOAOD_FLOORS))
