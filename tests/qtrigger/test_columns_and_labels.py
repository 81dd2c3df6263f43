"""No row or column of a user's file is taken on a hunch: names, labels, and what is said of them."""

import logging

import awkward
import h5py
import numpy as np
import pyarrow
import pytest
import uproot
from pyarrow import parquet

import qtrigger
from qtrigger.events.codes import Field, InputFormat
from qtrigger.events.layout import FEATURE_NAMES
from qtrigger.pipeline.datasets import input_format, open_datasets
from qtrigger.recipes.recipe import Recipe
from support import momentum_trigger

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(2, size=3000)
FEATURES = {name: RANDOM.normal(LABELS * shift) for shift, name in enumerate(("a", "b", "c"))}
EVENTS = qtrigger.simulate("background", 3000, seed=1)


def saved(path, columns, order=None):
    names = order or list(columns)
    if path.suffix == ".parquet":
        parquet.write_table(pyarrow.table({name: columns[name] for name in names}), path, row_group_size=700)
    else:
        rows = zip(*(np.asarray(columns[name]).tolist() for name in names), strict=True)
        path.write_text("\n".join(",".join(map(str, row)) for row in (names, *rows)))
    return path


def opened(kind="rbf", **data):
    settings = {"inputs": {"format": "features"}, "encoding": {"kind": "standard"}, "models": {"m": {"kind": kind}}}
    recipe = Recipe.model_validate(settings | {"data": data})
    datasets = open_datasets(recipe)
    return datasets, input_format(recipe, datasets)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_files_of_a_build_and_later_ones_are_matched_by_name_in_any_order(suffix, tmp_path):
    background, wanted = saved(tmp_path / f"background{suffix}", FEATURES), np.transpose(list(FEATURES.values()))
    for seed in range(4):
        order = np.random.default_rng(seed).permutation(list(FEATURES)).tolist()
        signal = saved(tmp_path / f"signal{seed}{suffix}", FEATURES, order)
        data, inputs = opened(background=[background], signals={"new": signal})
        assert inputs.columns == ("a", "b", "c")
        assert np.array_equal(data.signals["new"].load(inputs).codes, inputs.digitise(wanted)[0])
    trigger = momentum_trigger(tmp_path / "trigger", inputs, columns=[0])
    assert np.array_equal(qtrigger.score(trigger, signal), qtrigger.score(trigger, wanted))
    with pytest.raises(qtrigger.InputError, match="no column of numbers called c"):
        qtrigger.score(trigger, saved(tmp_path / f"other{suffix}", dict(zip("abd", wanted.T, strict=True))))


def test_background_files_with_other_features_are_refused(tmp_path):
    files = [saved(tmp_path / "one.csv", FEATURES), saved(tmp_path / "two.csv", FEATURES, ["a", "b"])]
    with pytest.raises(qtrigger.InputError, match="has the features a, b, c, where another file has a, b"):
        opened(background=files)


def test_numbered_columns_go_by_their_numbers(tmp_path):
    trigger, flat = momentum_trigger(tmp_path / "trigger"), EVENTS.reshape(-1, 57)
    columns = {f"x{at}": flat[:, at] for at in range(57)}
    alphabetical = saved(tmp_path / "events.parquet", columns, sorted(columns))
    assert np.array_equal(qtrigger.score(trigger, alphabetical), qtrigger.score(trigger, EVENTS))


def test_identifiers_are_no_features_and_what_is_read_is_said(tmp_path, caplog):
    caplog.set_level(logging.INFO, "qtrigger")
    columns = {"run": 1 + LABELS, "eventNumber": np.arange(3000), **FEATURES, "note": ["ok"] * 3000, "label": LABELS}
    assert opened("classifier", labelled=[saved(tmp_path / "table.csv", columns)])[1].columns == ("a", "b", "c")
    assert f"{np.sum(LABELS):,} events, from the columns a, b, c (and not run, eventNumber, label, note)" in caplog.text
    assert "each event counts once" in caplog.text


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("dataset", 400 + LABELS, "dataset holds whole numbers and alone tells signal from background"),
        ("counter", 3 * np.arange(3000), "counter holds whole numbers and rises from row to row"),
        ("mcWeight", RANDOM.random(3000), "mcWeight may be a feature or the events' weights"),
        ("d", ["None"] * 2500 + [1.5] * 500, "d of event 0 is nan"),
        ("d", ["(1.5)"] * 3000, r"d is '\(1.5\)', not a number"),
    ],
)
def test_a_doubtful_column_is_neither_trained_on_nor_dropped(name, values, cause, tmp_path):
    table = saved(tmp_path / "table.csv", FEATURES | {name: np.array(values, object), "label": LABELS})
    with pytest.raises(qtrigger.InputError, match=cause):
        opened("classifier", labelled=[table])
    assert opened("classifier", labelled=[table], columns=["c", "a"])[1].columns == ("c", "a")


def test_a_coordinate_called_y_and_a_table_of_19_columns_stay_features(tmp_path):
    named = saved(tmp_path / "xyz.csv", dict(zip("xyz", FEATURES.values(), strict=True)))
    np.savetxt(tmp_path / "wide.csv", RANDOM.normal(size=(500, 19)), delimiter=",")
    assert opened(background=[named])[1].columns == ("x", "y", "z")
    assert len(opened(background=[tmp_path / "wide.csv"])[1].fields) == 19


@pytest.mark.parametrize("columns", [["a", "b"], ["2", "1", "0"]])
def test_an_array_cannot_give_columns_by_name(columns, tmp_path):
    np.save(tmp_path / "events.npy", np.transpose(list(FEATURES.values())))
    with pytest.raises(qtrigger.InputError, match=r"events\.npy: is an array of 3 values an event"):
        opened(background=[tmp_path / "events.npy"], columns=columns)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_only_the_background_rows_of_scores_set_a_threshold(suffix, tmp_path):
    table = saved(tmp_path / f"scores{suffix}", {"label": LABELS, "bdt": FEATURES["c"]})
    wanted = qtrigger.calibrate_scores(FEATURES["c"][LABELS == 0], efficiency=0.1)
    assert qtrigger.calibrate_scores(table, efficiency=0.1).threshold == wanted.threshold
    assert qtrigger.calibrate_scores(table, column="bdt", label="none", efficiency=0.1).events == 3000


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.where(LABELS, "sig", "bkg"), "label holds text"),
        (2 * LABELS - 1, "is -1; a label is 0"),
        (LABELS**0, "no row"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_label_of_another_kind_is_refused(labels, cause, suffix, tmp_path):
    with pytest.raises(qtrigger.InputError, match=cause):
        qtrigger.calibrate_scores(
            saved(tmp_path / f"s{suffix}", {"score": FEATURES["a"], "label": labels}), efficiency=0.1
        )


@pytest.mark.parametrize("kind", ["array", "lists"])
def test_labelled_objects_give_their_background_to_thresholds_and_rates(kind, tmp_path):
    trigger, weights = momentum_trigger(tmp_path / "momentum"), 1.0 + np.arange(3000) % 3
    if kind == "array":
        with h5py.File(path := tmp_path / "events.h5", "w") as file:
            file.update({"Particles": EVENTS, "label": LABELS, "weight": weights})
    else:
        columns = {"label": LABELS, "weight": weights, "MET_pt": EVENTS[:, 0, 0], "MET_phi": EVENTS[:, 0, 2]}
        for name, slots in (("Electron", slice(1, 5)), ("Muon", slice(5, 9)), ("Jet", slice(9, 19))):
            for at, field in enumerate(("pt", "eta", "phi")):
                columns[f"{name}_{field}"] = [event[event[:, 0] > 0, at] for event in EVENTS[:, slots]]
        path = saved(tmp_path / "events.parquet", columns)
    background = LABELS == 0
    found, wanted = (
        qtrigger.calibrate(trigger, events, efficiency=0.1, weights=given)
        for events, given in ((path, None), (EVENTS[background], weights[background]))
    )
    assert (found.threshold, found.efficiency, found.events) == (wanted.threshold, wanted.efficiency, wanted.events)
    assert qtrigger.calibrate(trigger, path, efficiency=0.1, weights=weights).threshold == wanted.threshold
    (tmp_path / "menu.yaml").write_text("input_rate: 1MHz\nseeds: {A: met > 30}")
    rates, fires = qtrigger.menu_rates(tmp_path / "menu.yaml", path, signals={"own": path}), EVENTS[:, 0, 0] > 30
    for found, rows in ((rates["total"], background), (rates["signals"]["own"], ~background)):
        assert found["efficiency"] == np.average(fires[rows], weights=weights[rows])
    assert len(qtrigger.score(trigger, path)) == 3000


def test_prose_above_two_columns_does_not_name_the_scores(tmp_path):
    path, rows = tmp_path / "scores.txt", np.transpose([FEATURES["c"], np.abs(FEATURES["a"])])
    np.savetxt(path, rows, header="anomaly score")
    with pytest.raises(qtrigger.InputError, match=r"--column\. Those words may be a title"):
        qtrigger.calibrate_scores(path, efficiency=0.1)
    np.savetxt(path, rows, header="score weight")
    wanted = qtrigger.calibrate_scores(rows[:, 0], weights=rows[:, 1], efficiency=0.1)
    assert qtrigger.calibrate_scores(path, efficiency=0.1).threshold == wanted.threshold


def test_a_menu_does_not_pick_among_columns_that_are_spelled_alike(tmp_path):
    table = saved(tmp_path / "bits.parquet", {"my_bit": LABELS, "MyBit": 1 - LABELS})
    (tmp_path / "menu.yaml").write_text("input_rate: 1MHz\nseeds: {A: MY_BIT}")
    with pytest.raises(qtrigger.InputError, match="could be any of the columns my_bit, MyBit"):
        qtrigger.menu_rates(tmp_path / "menu.yaml", table)


@pytest.mark.parametrize("seed", range(3))
def test_permuting_columns_files_and_rows_changes_no_threshold(seed, tmp_path):
    random, inputs = np.random.default_rng(seed), InputFormat((Field(12, 0.01, True),) * 3, columns=("a", "b", "c"))
    trigger = momentum_trigger(tmp_path / "trigger", inputs, columns=[0, 2])
    columns = FEATURES | {"label": LABELS, "weight": random.normal(1, 0.5, 3000)}

    def calibrated(files):
        found = qtrigger.calibrate(trigger, files, efficiency=0.05)
        return found.threshold, found.efficiency, found.interval

    parts = np.split(random.permutation(3000), [500, 1700])
    files = [
        saved(
            tmp_path / f"{at}{random.choice(['.csv', '.parquet'])}",
            {name: each[rows] for name, each in columns.items()},
            random.permutation(list(columns)).tolist(),
        )
        for at, rows in enumerate(parts)
    ]
    assert calibrated(random.permutation(files).tolist()) == calibrated(saved(tmp_path / "whole.csv", columns))


def test_the_order_of_the_files_does_not_choose_that_of_the_features(tmp_path):
    fewer = {name: -values[:1000] for name, values in FEATURES.items()}
    files = [saved(tmp_path / "one.csv", FEATURES), saved(tmp_path / "two.parquet", fewer, ["c", "a", "b"])]
    (first, inputs), (second, turned) = opened(background=files), opened(background=files[::-1])
    assert inputs == turned and np.array_equal(first.training.load(inputs).codes, second.training.load(inputs).codes)


@pytest.mark.parametrize("role", ["label", "weight"])
@pytest.mark.parametrize("suffix", [".h5", ".root", ".parquet"])
def test_a_label_or_weight_that_cannot_be_read_is_not_ignored(role, suffix, tmp_path):
    path = tmp_path / f"scores{suffix}"
    for values in (np.where(LABELS, "sig", "bkg"), np.eye(2)[LABELS], LABELS[1:])[: 3 if suffix == ".h5" else 1]:
        if suffix == ".h5":
            with h5py.File(path, "w") as file:
                file.update({"score": FEATURES["a"], role: values.astype("S") if values.dtype.kind == "U" else values})
        elif suffix == ".root":
            with uproot.recreate(path) as file:
                file["Events"] = {"score": FEATURES["a"], role: awkward.Array(values.tolist())}
        else:
            saved(path, {"score": FEATURES["a"], role: values})
        with pytest.raises(qtrigger.InputError, match=f"{role} (holds text or arrays|has 2,999 values)"):
            qtrigger.calibrate_scores(path, efficiency=0.1)


def test_scores_take_the_weights_and_the_label_of_their_own_group_and_keep_them_when_written(tmp_path):
    trigger, weights = momentum_trigger(tmp_path / "momentum"), 1.0 + np.arange(3000) % 7
    scores = qtrigger.score(trigger, EVENTS)
    wanted = qtrigger.calibrate_scores(scores[LABELS == 0], weights=weights[LABELS == 0], efficiency=0.1).efficiency
    with h5py.File(tmp_path / "scores.h5", "w") as file:
        file.update({"zb/score": scores, "zb/weights": weights, "zb/label": LABELS})
        file.update({"mc/score": scores, "mc/weights": weights[::-1]})
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file.update({"Particles": EVENTS, "genWeight": weights, "meta/label": LABELS})
    qtrigger.score_to_file(trigger, tmp_path / "events.h5", tmp_path / "written.parquet")
    assert qtrigger.calibrate_scores(tmp_path / "scores.h5", column="zb/score", efficiency=0.1).efficiency == wanted
    assert qtrigger.calibrate_scores(tmp_path / "written.parquet", efficiency=0.1).efficiency == wanted
    with pytest.raises(qtrigger.InputError, match="has masked values"):
        qtrigger.calibrate_scores(np.ma.masked_where(LABELS, scores), efficiency=0.1)


def test_a_table_with_an_eleventh_jet_shows_it_to_a_menu(tmp_path):
    columns = dict(zip(FEATURE_NAMES, EVENTS.reshape(-1, 57).T, strict=True))
    table = saved(
        tmp_path / "wide.parquet", columns | {"jet11_pt": 3.0 * LABELS, "jet11_eta": LABELS, "jet11_phi": LABELS}
    )
    (tmp_path / "menu.yaml").write_text("input_rate: 1MHz\nseeds:\n  A: count(jet[pt < 4]) >= 1")
    assert qtrigger.menu_rates(tmp_path / "menu.yaml", table)["total"]["passed"] == LABELS.sum()


def test_events_or_scores_that_are_called_signal_are_no_label(tmp_path):
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file.update({"background": EVENTS, "signal": EVENTS[:100]})
    with h5py.File(tmp_path / "scores.h5", "w") as file:
        file.update({"background": FEATURES["a"], "signal": FEATURES["b"][:100]})
    trigger = momentum_trigger(tmp_path / "momentum")
    assert qtrigger.calibrate(trigger, f"{tmp_path / 'events.h5'}:background", efficiency=0.1).events == 3000
    assert qtrigger.calibrate_scores(f"{tmp_path / 'scores.h5'}:background", efficiency=0.1).events == 3000
