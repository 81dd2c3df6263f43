import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from qtrigger.core.errors import InputError
from qtrigger.events.layout import KINDS
from qtrigger.events.synthetic import SAMPLES, simulate

REFERENCE_NAMES = {
    "background": "background",
    "a4l": "Ato4l",
    "h0": "hToTauTau",
    "hch": "hChToTauNu",
    "lq": "leptoquark",
}
ELECTRONS, MUONS, JETS = KINDS["electron"], KINDS["muon"], KINDS["jet"]


@cache
def events_of(sample):
    return simulate(sample, 300_000 if sample == "background" else 40_000, seed=1)


def cumulative_gap(first, second):
    return np.abs(np.cumsum(first) / np.sum(first) - np.cumsum(second) / np.sum(second)).max()


def mass_of(objects):
    pt, eta, phi = np.moveaxis(objects.astype(float), -1, 0)
    energy, x, y, z = ((pt * factor).sum(axis=1) for factor in (np.cosh(eta), np.cos(phi), np.sin(phi), np.sinh(eta)))
    return np.sqrt(np.maximum(energy**2 - x**2 - y**2 - z**2, 0))


@pytest.mark.parametrize("sample", SAMPLES)
def test_events_follow_the_slot_layout(sample):
    events = events_of(sample)
    assert (events.dtype, events.shape[1:], events.flags.c_contiguous) == (np.float32, (19, 3), True)
    assert np.isfinite(events).all()
    assert np.abs(events[:, :, 2].astype(float)).max() <= np.pi
    assert not events[events[:, :, 0] <= 0].any()
    assert (events[:, 0, 0] > 0).all()
    assert not events[:, 0, 1].any()
    for slots in KINDS.values():
        assert (np.diff(events[:, slots, 0]) <= 0).all()


@pytest.mark.parametrize("sample", SAMPLES)
def test_events_pass_the_lepton_filter_and_objects_lie_in_the_acceptance(sample):
    events = events_of(sample)
    assert np.maximum(events[:, ELECTRONS.start, 0], events[:, MUONS.start, 0]).min() >= 23
    for slots, threshold_gev, eta_limit in ((ELECTRONS, 4, 3.0), (MUONS, 5, 2.1), (JETS, 15, 4.0)):
        objects = events[:, slots][events[:, slots, 0] > 0]
        assert threshold_gev <= objects[:, 0].min() < threshold_gev + 0.1
        assert eta_limit - 0.1 < np.abs(objects[:, 1]).max() <= eta_limit


@pytest.mark.parametrize("sample", SAMPLES)
def test_any_chunking_on_any_thread_gives_the_same_events(sample):
    edges = [0, 1, 1, 8, 777, 3000]
    with ThreadPoolExecutor(2) as pool:
        chunks = list(pool.map(lambda start, stop: simulate(sample, stop - start, 1, start), edges, edges[1:]))
    np.testing.assert_array_equal(np.concatenate(chunks), events_of(sample)[:3000])


def test_no_event_recurs_across_seeds_samples_or_far_parts_of_a_stream():
    streams = [simulate("background", 2000, seed) for seed in (0, 1, 2, 2**32, 2**32 + 1, 2**63 - 1)]
    streams += [simulate("background", 2000, 0, start) for start in (2**32, 2**63 - 2001)]
    streams += [simulate(sample, 2000, 0) for sample in SAMPLES[1:]]
    assert len(np.unique(np.concatenate(streams)[:, 0], axis=0)) == 2000 * len(streams)


def test_neighbouring_events_seeds_and_samples_are_uncorrelated():
    streams = [("background", 0, 0), ("background", 0, 1), ("background", 1, 0), ("a4l", 0, 0), ("lq", 0, 0)]
    met = [np.log(simulate(sample, 20_000, seed, start)[:, 0, 0]) for sample, seed, start in streams]
    assert np.abs(np.corrcoef(met) - np.eye(len(streams))).max() < 4 / np.sqrt(20_000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("higgs", 1, 0), "no synthetic sample 'higgs'. Choose one of background, a4l"),
        (("lq", -1, 0), "number of events must be a whole number .* not -1"),
        (("lq", 1.5, 0), "number of events must be a whole number .* not 1.5"),
        (("lq", 1, -1), "seed must be"),
        (("lq", 1, 2**63), "seed must be"),
        (("lq", 1, None), "seed must be"),
        (("lq", 1, 0, -1), "first event must be"),
        (("lq", 2, 0, 2**63 - 1), "run past"),
        (("lq", 2**62, 0), "do not fit in memory"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(*arguments)


def test_background_muon_pairs_peak_at_the_z_mass():
    events = events_of("background")
    pairs = events[events[:, MUONS[1], 0] > 20][:, MUONS[:2]]
    assert np.percentile(mass_of(pairs), [25, 50, 75]) == pytest.approx([88, 91, 94], abs=2)


def test_the_four_leptons_of_a4l_weigh_fifty_gev():
    leptons = events_of("a4l")[:, ELECTRONS.start : MUONS.stop]
    masses = mass_of(leptons[(leptons[:, :, 0] > 0).sum(axis=1) == 4])
    assert np.percentile(masses, [25, 75]) == pytest.approx([50, 50], abs=1.5)


def test_met_balances_the_visible_objects_of_hard_events():
    pt, _, phi = np.moveaxis(events_of("background"), -1, 0)
    vectors = (pt * np.exp(1j * phi))[pt[:, 0] > 150]
    assert np.median(np.abs(vectors.sum(axis=1)) / np.abs(vectors[:, 0])) < 0.25


def test_background_tails_fall_as_smooth_power_laws_past_one_in_a_hundred_thousand():
    leading = [slots.start for slots in KINDS.values()]
    pt = np.concatenate([simulate("background", 250_000, 2, 250_000 * chunk)[:, leading, 0] for chunk in range(12)])
    for column in pt.T:
        hardest = np.sort(column[column > 50])[::-1]
        # From 1e-3 to 4e-6 of the events: a cliff would steepen a step, and a pile-up of values would flatten one.
        ranks = np.array([3072, 768, 192, 48, 12])
        powers = np.log(4) / np.diff(np.log(hardest[ranks]))
        assert ((powers > 2.5) & (powers < 10)).all(), powers
        assert len(np.unique(hardest[:100])) == 100
        assert hardest[0] < 6500


@pytest.mark.parametrize("sample", SAMPLES)
def test_multiplicities_and_leading_pts_follow_adc2021(sample, shared_data):
    reference = json.loads((shared_data / "adc2021" / "reference_histograms.json").read_text())
    histograms = {kind.lower(): value for kind, value in reference["files"][REFERENCE_NAMES[sample]]["objects"].items()}
    pt = events_of(sample)[:, :, 0]
    limit = {"background": 0.025, "a4l": 0.065}.get(sample, 0.04)
    for kind, slots in KINDS.items():
        counts = np.bincount((pt[:, slots] > 0).sum(axis=1), minlength=len(slots) + 1)
        spectrum = np.histogram(pt[:, slots.start], reference["pt_edges"])[0]
        assert cumulative_gap(counts, histograms[kind]["count_histogram"]) < limit, kind
        assert cumulative_gap(spectrum, histograms[kind]["leading_pt_counts"]) < limit, kind


def test_background_moments_follow_adc2021_in_the_subleading_slots_too(shared_data):
    reference = json.loads((shared_data / "adc2021" / "background_57_moments.json").read_text())
    slots = [*ELECTRONS[:2], *MUONS[:2], *JETS[:6]]
    features = events_of("background")[:, slots].astype(float)
    features[:, :, 0] = np.log1p(features[:, :, 0])
    mean, deviation = (np.reshape(reference[key], (19, 3))[slots] for key in ("mean", "std"))
    np.testing.assert_allclose(features.mean(axis=0)[:, 0], mean[:, 0], rtol=0.15)
    np.testing.assert_allclose(features.std(axis=0), deviation, rtol=0.1)
