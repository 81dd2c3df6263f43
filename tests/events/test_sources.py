import h5py
import numpy as np
import pytest

from qtrigger.core.errors import InputError
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.samples import Sample, file_sample
from qtrigger.events.sources import array_source
from qtrigger.events.synthetic import simulate

INPUTS = shipped_format("default")
EVENTS = simulate("lq", 300, seed=1)


def save(path, **arrays):
    if path.suffix == ".npy":
        np.save(path, *arrays.values())
    else:
        with h5py.File(path, "w") as file:
            for name, array in arrays.items():
                file.create_dataset(name, data=array, compression="gzip" if array.size else None)
    return path


@pytest.mark.parametrize("suffix", [".h5", ".npy"])
@pytest.mark.parametrize(
    "array",
    [EVENTS, EVENTS.reshape(-1, 57).astype(">f8"), np.asfortranarray(np.dstack([EVENTS, np.ones((300, 19))]))],
    ids=["19x3", "57 big-endian", "19x4 by column"],
)
def test_every_layout_gives_the_same_codes(array, suffix, tmp_path):
    codes = file_sample([save(tmp_path / f"events{suffix}", anything=array)]).load(INPUTS).codes
    assert np.array_equal(codes, INPUTS.digitise(EVENTS.reshape(-1, 57))[0])


def test_a_written_file_reads_back_across_chunks_and_stays_marked_synthetic(events_file):
    sample = file_sample([events_file])
    assert sample.synthetic
    assert np.array_equal(sample.load_values(INPUTS), simulate("background", 70_000, seed=5).reshape(-1, 57))
    with h5py.File(events_file) as file:
        particles = file["Particles"][:1000]
    assert np.array_equal(particles[:, :, 3], (particles[:, :, 0] > 0) * np.repeat([1, 2, 3, 4], [1, 4, 4, 10]))


def test_one_of_several_arrays_must_be_named(tmp_path):
    path = save(tmp_path / "two.h5", first=EVENTS, second=EVENTS[:7])
    with pytest.raises(
        InputError, match=r"two.h5: holds the arrays first, second. Name the events, as in .*two.h5:first"
    ):
        file_sample([path])
    assert file_sample([f"{path}:second"]).count == 7


@pytest.mark.parametrize("suffix", [".h5", ".npy"])
def test_missing_empty_and_truncated_files_are_named(suffix, tmp_path):
    path = tmp_path / f"events{suffix}"
    with pytest.raises(InputError, match=f"events{suffix}: no such file"):
        file_sample([path])
    whole = save(path, Particles=EVENTS).read_bytes()
    for content, cause in (
        (b"", "the file is empty"),
        (whole[: len(whole) // 2], "truncated"),
        (b"pt,eta\n1,2\n", "of another kind"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"events{suffix}: .*{cause}"):
            file_sample([path]).load(INPUTS)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((0, 19, 4)), "holds no events"),
        (np.zeros((5, 18, 3)), "its events have 54 values"),
        (np.zeros((5, 3, 19)), r"has shape \(5, 3, 19\)"),
        (np.zeros(5), "needs a row for each event"),
        (np.zeros((5, 57), int), "Pass --codes"),
        (np.zeros((5, 57), complex), "not numbers"),
        (np.zeros((1, 2000)), "the limit is 1,024"),
    ],
)
def test_wrong_arrays_are_refused(array, cause, tmp_path):
    with pytest.raises(InputError, match=f"bad.npy: .*{cause}"):
        file_sample([save(tmp_path / "bad.npy", array=array)]).load(INPUTS)


def test_a_pickled_array_is_never_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{"pt": 1}]]), allow_pickle=True)
    with pytest.raises(InputError, match="cannot be read"):
        file_sample([tmp_path / "objects.npy"])


def test_a_file_given_twice_is_refused(events_file):
    with pytest.raises(InputError, match="given twice"):
        file_sample([events_file, events_file.parent / "." / events_file.name])


@pytest.mark.parametrize("total", [10, 1000, 65_536, 140_001])
def test_shares_are_disjoint_exact_and_even_over_a_sorted_file(total):
    numbers = np.arange(total, dtype=np.float64)[:, None]
    sample = Sample((array_source(numbers[: total // 3]), array_source(numbers[total // 3 :])))
    sizes = [total * 6 // 10, total // 5, total // 5]

    def members(share):
        return np.concatenate(list(share.map_values(lambda source, first, values, rows: values[rows, 0])))

    shares = [members(share) for share in sample.split(sizes, seed=3)]
    assert [len(share) for share in shares] == sizes
    assert len(np.unique(np.concatenate(shares))) == sum(sizes)
    if total >= 1000:
        assert all(abs(np.mean(share < total / 10) - 0.1) < 0.03 for share in shares)
        assert not np.array_equal(members(sample.split(sizes, seed=4)[1]), shares[1])
