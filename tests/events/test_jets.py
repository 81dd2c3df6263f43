import h5py
import numpy as np
import pytest

from qtrigger.core.errors import InputError
from qtrigger.events.jets import COLUMNS, constituent_sample, constituent_source, holds_constituents
from qtrigger.events.synthetic import dijets


@pytest.fixture
def events():
    values = np.random.default_rng(0).normal(size=(6, 2, 100, 3)).astype(np.float32)
    values[..., 2] = np.sort(np.abs(values[..., 2]))[..., ::-1]
    values[:, :, 60:] = 0
    return values


def stored(path, events, names=None):
    with h5py.File(path, "w") as file:
        file["jetConstituentsList"], file["eventFeatures"] = events, np.ones((len(events), 11))
        if names:
            file["particleFeatureNames"] = names
    return path


def test_any_order_of_columns_and_particles_reads_the_same(events, tmp_path):
    shuffled = events[:, :, np.random.default_rng(1).permutation(100)][..., [2, 0, 1]].astype(np.float64)
    np.save(tmp_path / "jets.npy", shuffled)
    for path, columns in (
        (stored(tmp_path / "published.h5", events, [b"pEta", b"pPhi", b"pPt"]), None),
        (stored(tmp_path / "named.h5", shuffled, ["pT", "delta_eta", "phirel"]), None),
        (stored(tmp_path / "odd.h5", shuffled, ["a", "b", "c"]), ("pt", "d_eta", "d_phi")),
        (tmp_path / "jets.npy", ("pt", "d_eta", "d_phi")),
    ):
        assert holds_constituents(path)
        assert np.array_equal(constituent_source(path, columns).read(1, 5), events[1:5].reshape(4, 600))


def test_unknown_or_contradicted_orders_and_bad_values_are_refused(events, tmp_path):
    path = tmp_path / "jets.h5"
    for names, columns, message in (
        (None, None, "does not name its columns"),
        (["eta", "phi", "ptrel"], None, "are not understood"),
        (["pt", "eta", "phi"], COLUMNS, "its columns are pt, eta, phi"),
        (None, ("pt", "d_eta", "d_phi"), "event 0 has a negative pT"),
    ):
        with pytest.raises(InputError, match=message):
            constituent_source(stored(path, events, names), columns).read(0, 6)
    events[4, 1, 7, 0] = np.nan
    with pytest.raises(InputError, match="event 4 has NaN"):
        constituent_source(stored(path, events), COLUMNS).read(2, 6)
    with pytest.raises(InputError, match="given twice"):
        constituent_sample([path, path], COLUMNS)
    assert not holds_constituents(stored(path, events[:, :, :8, 0]))
    with pytest.raises(InputError, match="holds no jet constituents"):
        constituent_source(path, COLUMNS)
    assert not holds_constituents(tmp_path / "absent.h5")


@pytest.mark.parametrize(
    ("sample", "mass", "width", "decays"),
    [
        ("graviton-narrow", 3500, 0.0, {5100039: [24, 24]}),
        ("graviton-broad", 1500, 0.35, {5100039: [24, 24]}),
        ("a-to-hz", 3500, 0.0, {36: [23, 25], 25: [23, 23]}),
    ],
)
def test_the_generator_record_holds_the_decays_and_the_jets(sample, mass, width, decays):
    masses = []
    for _, (pythia, event) in zip(range(12), dijets.selected_events(sample, 1), strict=False):
        record = [pythia.process[index] for index in range(pythia.process.size())]
        assert record[5].id() == next(iter(decays))
        masses.append(record[5].m())
        for particle in record[5:]:
            daughters = sorted(record[index].idAbs() for index in particle.daughterList())
            if particle.idAbs() in (23, 24):
                assert len(daughters) == 2 and max(daughters) <= 5
            else:
                assert daughters == decays.get(particle.id(), [])

        final = {np.float32(each.pT()) for each in pythia.event if each.isFinal() and each.isVisible()}
        pt = event[..., 2]
        assert set(pt[pt > 0]) <= final
        assert np.all(np.diff(pt) <= 0) and np.all(pt.sum(1) > 190) and not event[pt == 0].any()
        # Jets are clustered in rapidity, from which the eta of a slow particle is far.
        assert np.abs(event[..., 1]).max() < 1 and np.abs(event[pt > 5, 0]).max() < 1
        assert np.abs((event[..., :2] * pt[..., None]).sum(1) / pt.sum(1)[:, None]).max() < 0.1
    assert np.median(masses) == pytest.approx(mass, rel=0.01 + width / 2)
    assert pythia.particleData.mWidth(record[5].id()) / mass == pytest.approx(width, abs=0.01)


def test_processes_change_no_event_and_pythia_prints_nothing(monkeypatch, tmp_path, capfd):
    monkeypatch.setattr(dijets, "BLOCK_DIJETS", 3)
    monkeypatch.setattr(dijets, "core_count", lambda: 2)
    dijets.write_dijets(tmp_path / "qcd.h5", "qcd", 5, 7, {})
    source = constituent_source(tmp_path / "qcd.h5")
    alone = np.concatenate(list(dijets.simulate_dijets("qcd", 5, 7, processes=1))).reshape(5, -1)
    assert source.synthetic
    assert np.array_equal(source.read(0, source.count), alone)
    assert len(np.unique(alone, axis=0)) == 5
    assert capfd.readouterr() == ("", "")
