import h5py
import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.linear_model import LogisticRegression

from qtrigger.core.errors import InputError
from qtrigger.events.jets import write_latents
from qtrigger.events.synthetic.latents import latent_source
from qtrigger.events.synthetic.susy import SUSY_COLUMNS, razor_masses, susy_source, write_susy_csv


def events(make, sample, count=8000, seed=0, first=0, **options):
    return make(sample, count, seed, first, **options).read(0, count)


def auc(background, signal):
    return mannwhitneyu(signal, background).statistic / len(signal) / len(background)


@pytest.mark.parametrize("make", [susy_source, latent_source])
def test_chunking_changes_no_event_and_streams_differ(make):
    first = (3 << 40) + 5
    source = make("background", 20_000, 1, first)
    whole = source.read(0, 20_000)
    assert source.synthetic
    assert whole.shape == (20_000, source.features)
    assert len(np.unique(whole, axis=0)) == len(whole)
    assert np.array_equal(whole, np.concatenate([source.read(0, 8187), source.read(8187, 20_000)]))
    assert np.array_equal(whole[9000:9010], events(make, "background", 10, 1, first + 9000))
    assert not np.any(whole[:10] == events(make, "background", 10, 2, first))
    assert not np.any(whole[:10] == events(make, "background", 10, 1, 5))
    with pytest.raises(InputError, match="Choose one of background"):
        make("top", 1, 0)


def test_razor_masses_agree_with_explicit_boosts():
    def boost(momentum, velocity):
        gamma, along = (1 - velocity @ velocity) ** -0.5, velocity @ momentum[1:]
        shift = gamma * (gamma / (gamma + 1) * along - momentum[0])
        return np.array([gamma * (momentum[0] - along), *(momentum[1:] + shift * velocity)])

    for values in np.random.default_rng(0).normal(0, 50, (20, 8)):
        one, two = (np.array([np.linalg.norm(part), *part]) for part in (values[:3], values[3:6]))
        missing = values[6:]
        transverse, delta = razor_masses(one, two, missing)
        terms = [np.hypot(*missing) * np.hypot(*each[1:3]) - missing @ each[1:3] for each in (one, two)]
        assert transverse == pytest.approx(np.sqrt(sum(terms) / 2))

        one, two = (boost(each, np.array([0, 0, (one + two)[3] / (one + two)[0]])) for each in (one, two))
        razor, visible = one[0] + two[0], (one + two)[1:3]
        jets = -missing - visible
        s = 2 * (razor**2 + jets @ visible + razor * np.sqrt(razor**2 + jets @ jets + 2 * jets @ visible))
        one, two = (boost(each, np.array([*-jets, 0]) / np.sqrt(jets @ jets + s)) for each in (one, two))
        velocity = (one - two)[1:] / (one[0] + two[0])
        assert delta == pytest.approx(np.sqrt(s * (1 - velocity @ velocity)) / 2)


def test_labelled_events_have_the_scale_and_overlap_of_the_real_ones(tmp_path):
    write_susy_csv(tmp_path / "susy.csv", 16_000, seed=3)
    assert (tmp_path / "susy.csv").read_text().splitlines()[1].split(",") == ["label", *SUSY_COLUMNS]
    table = np.loadtxt(tmp_path / "susy.csv", delimiter=",", skiprows=2)
    labels, values = table[:, 0] == 1, table[:, 1:]
    assert np.array_equal(values[labels].astype(np.float32), events(susy_source, "susy", 16_000, 3)[labels])
    assert values.mean(0) == pytest.approx([1, 0, 1, 0, 1, 1, 1], abs=0.08)
    scores = LogisticRegression().fit(values, labels).decision_function(values)
    assert auc(scores[~labels], scores[labels]) == pytest.approx(0.84, abs=0.02)


@pytest.mark.parametrize("size", [4, 8, 16])
def test_latent_signals_range_from_hard_to_easy(size, tmp_path):
    background = events(latent_source, "background", latent_size=size)
    assert np.abs(background).max() < 1
    for signal, expected in {"broad": 0.81, "cascade": 0.95, "narrow": 0.99}.items():
        pair = background, events(latent_source, signal, latent_size=size)
        distances = [((each - background.mean(0)) ** 2).sum(1) for each in pair]
        assert auc(*distances) == pytest.approx(expected, abs=0.03)

    write_latents(tmp_path / "latents.h5", np.split(background, [0, 7]), {"synthetic": 1})
    with h5py.File(tmp_path / "latents.h5") as file:
        assert np.array_equal(file["latent_space"], background.reshape(-1, 2, size))
