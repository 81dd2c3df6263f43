import numpy as np
import pytest

import qtrigger
from qtrigger.core.errors import InputError
from qtrigger.events.alterations import scaled, smeared, with_dead_region, with_object, with_random_objects
from qtrigger.events.collections import ObjectLists
from qtrigger.events.input_formats import declared_inputs, shipped_format
from qtrigger.events.layout import ADC2021
from qtrigger.events.samples import Sample, as_sample
from qtrigger.events.synthetic.source import synthetic_source

UGT = shipped_format("cms-ugt")
TRACKS = """
collections:
  track:
    slots: 2
    fields: {eta: {width: 6, step: 0.1, signed: true}, pt: {width: 8}, hits: {width: 4}}
scalars:
  vertices: {width: 7}
"""


def declared(tmp_path, text):
    (tmp_path / "layout.yaml").write_text(text)
    return declared_inputs(tmp_path / "layout.yaml").as_format()


def recipe_inputs(tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(
        f"{text}\nencoding: {{kind: surprise}}\nmodels: {{ae: {{kind: autoencoder}}}}"
    )
    return qtrigger.load_recipe(tmp_path / "recipe.yaml").inputs.as_format()


def test_the_two_formats_of_19_slots_are_adc2021s():
    assert shipped_format("default").names == shipped_format("cms-run3").names == ADC2021.names


def test_a_muon_of_22_gev_has_code_45_and_an_absent_one_0():
    inputs, values = shipped_format("cms-run3"), np.zeros((1, 57))
    columns = inputs.layout.columns("pt", "muon")
    values[0, columns] = 22, 0.001, 0, 300
    codes, saturated = inputs.digitise(values)
    assert (codes[0, columns].tolist(), saturated.tolist()) == ([45, 1, 0, 511], [1])
    assert np.array_equal(inputs.digitise(inputs.values(codes))[0], codes)


def test_three_lines_of_a_recipe_add_taus(tmp_path):
    inputs = recipe_inputs(tmp_path, "inputs:\n  format: cms-run3\n  collections: {tau: {slots: 2}}")
    assert inputs.names[57:] == ("tau1_pt", "tau1_eta", "tau1_phi", "tau2_pt", "tau2_eta", "tau2_phi")
    assert [field.width for field in inputs.fields[57:60]] == [9, 8, 8]


def test_a_recipe_changes_a_layout_file_and_keeps_the_result(tmp_path):
    declared(tmp_path, TRACKS)
    inputs = recipe_inputs(tmp_path, "inputs: {format: layout.yaml, fields: {track: {hits: null}}}")
    assert inputs.names == ("track1_eta", "track1_pt", "track2_eta", "track2_pt", "vertices_value")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("collections: {jet: {slots: 2, fields: {eta: {width: 4}}}}", "jet needs a pt field"),
        ("collections: {jet: {fields: {pt: {width: 4}}}}", "jet needs its number of slots"),
        ("format: default\ncollections: {jets: {slots: 4}}", "jets needs a pt field"),
        ("format: default\ncollections: {in: {sum: true}}", "taken in the firmware"),
        ("format: default\nscalars: {'a; b': {width: 4}}", "should match pattern"),
        ("format: default\nscalars: {jet1: {width: 4, energy: true}}", "two of its parts are called jet1_pt"),
        ("format: default\nfloors: {met: {pt: 5}}", "met is not one of its collections of objects"),
        ("format: cms-ugt\ncollections: {muon: {slots: 200}}", "at most 1,024 values"),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=f"layout.yaml.*{message}"):
        declared(tmp_path, text)


def test_any_collection_is_found_by_its_columns_names(tmp_path):
    import pyarrow
    from pyarrow import parquet

    from qtrigger.events.reading import Reading

    inputs = declared(tmp_path, TRACKS)
    columns = {"Track_PT": [[3.0, 9.0, 5.0], []], "Track_eta": [[0.1, -0.2, 0.3], []], "Track_hits": [[7, 8, 9], []]}
    parquet.write_table(pyarrow.table(columns | {"vertices": [40, 50]}), tmp_path / "lists.parquet")
    expected = [[-2, 9, 8, 3, 5, 9, 40], [0, 0, 0, 0, 0, 0, 50]]
    header = ",".join(reversed(inputs.names)).replace("vertices_value", "vertices")
    np.savetxt(
        tmp_path / "slots.csv", inputs.values(np.array(expected))[:, ::-1], "%g", ",", header=header, comments=""
    )
    np.save(tmp_path / "flat.npy", inputs.values(np.array(expected)))
    for file in ("lists.parquet", "slots.csv", "flat.npy"):
        sample = as_sample(tmp_path / file, how=Reading(features=7, layout=inputs.layout))
        assert sample.load(inputs).codes.tolist() == expected, file


def test_arrays_are_matched_to_a_layout_by_name_and_what_they_lack_is_named(tmp_path):
    events = qtrigger.simulate("background", 200, seed=3)
    few = declared(tmp_path, "format: default\ncollections: {electron: {slots: 0}, jet: {slots: 3}}")
    whole = shipped_format("default")
    picked = [whole.names.index(name) for name in few.names]
    assert np.array_equal(as_sample(events).load(few).codes, as_sample(events).load(whole).codes[:, picked])
    with pytest.raises(InputError, match="has no tau, which the trigger reads"):
        as_sample(events).load(declared(tmp_path, "format: default\ncollections: {tau: {slots: 1}}"))
    with pytest.raises(InputError, match="keeps 10 slots for jet; the trigger has 12"):
        as_sample(events).load(declared(tmp_path, "format: default\ncollections: {jet: {slots: 12}}"))


def test_the_hardest_objects_are_those_of_a_stable_sort():
    random = np.random.default_rng(0)
    counts = random.integers(0, 9, 300)
    lists = ObjectLists(counts, {"pt": random.integers(0, 6, counts.sum()).astype(float)})
    for row, start, count in zip(lists.hardest(4), np.cumsum(counts) - counts, counts, strict=True):
        order = start + np.argsort(-lists.fields["pt"][start : start + count], kind="stable")
        assert row.tolist() == [*order, -1, -1, -1, -1][:4]


def test_floats_that_are_really_codes_are_refused():
    inputs = shipped_format("cms-run3")
    codes = inputs.digitise(qtrigger.simulate("background", 50, seed=0).reshape(50, 57))[0].astype(np.float32)
    with pytest.raises(InputError, match="looks like input codes"):
        as_sample(codes).load(inputs)
    assert np.array_equal(as_sample(codes, codes=True).load(inputs).codes, codes)


@pytest.mark.parametrize("suffix", [".npy", ".h5"])
def test_classes_that_contradict_their_slots_are_refused(suffix, tmp_path):
    import h5py

    def saved(events):
        if suffix == ".npy":
            np.save(tmp_path / "events.npy", events)
        else:
            with h5py.File(tmp_path / "events.h5", "w") as file:
                file.create_dataset("Particles", data=events, chunks=(64, 5, 1), compression="gzip")
        return as_sample(tmp_path / f"events{suffix}")

    values, inputs = qtrigger.simulate("a4l", 300, seed=0), shipped_format("default")
    classes = (values[:, :, :1] > 0) * np.repeat([1, 2, 3, 4], [1, 4, 4, 10])[:, None]
    events, expected = np.dstack([values, classes]), inputs.digitise(values.reshape(300, 57))[0]
    assert np.array_equal(saved(events).load(inputs).codes, expected)
    assert np.array_equal(saved(np.dstack([values, values[:, :, :1] / 7])).load(inputs).codes, expected)
    events[299] = events[299, [0, 5, 6, 7, 8, 1, 2, 3, 4, *range(9, 19)]]
    with pytest.raises(InputError, match=r"slot [15] of event 299 is for class"):
        saved(events).load(inputs)


def test_altered_events_of_the_global_trigger_are_possible_ones():
    random, layout = np.random.default_rng(0), UGT.layout
    values = UGT.values(Sample((synthetic_source("background", 500, 0),)).load(UGT).codes)
    muons = layout.columns("pt", "muon")
    values[:, layout.places["muon"][:2]] = values[:, layout.places["muon"][1::-1]] * (
        values[:, muons[1], None, None] > 0
    )
    assert (np.diff(values[:, muons]) > 0).any()
    assert np.array_equal(scaled(values, UGT, 1.0), values.astype(np.float32))
    barely = smeared(values, UGT, np.arange(500), 1e-6, True, np.uint64(0))
    assert np.array_equal(UGT.digitise(barely)[0][:, muons], UGT.digitise(values)[0][:, muons])
    qualities = layout.columns("quality", "muon")[0]
    added = with_object(values, UGT, "muon", 200.0, random)
    assert (added[:, muons[0]] == 200).all() and set(added[:, qualities]) == set(values[:, qualities]) - {0}
    assert (with_object(values, UGT, "ht", 900.0, random)[:, layout.columns("pt", "ht")] == 900).all()
    changes = with_random_objects(values, UGT, random), with_dead_region(values, layout, (-2, 2), (0, 3))
    for events in (*changes, smeared(values, UGT, np.arange(500), 30.0, False, np.uint64(0))):
        for slots in layout.objects:
            present = events[:, layout.columns("pt", slots.name)] > 0
            assert (np.diff(present.astype(int)) <= 0).all()
            assert not events[:, layout.places[slots.name]][~present].any()
