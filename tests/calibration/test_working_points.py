import json
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import stats

import qtrigger
from qtrigger.calibration.efficiencies import Weighed
from qtrigger.calibration.histograms import Spectrum, floats_of, keys_of
from qtrigger.calibration.search import ScoredChunk, Survey, find_cuts
from qtrigger.calibration.sums import Sums
from qtrigger.events.sources import Source
from support import run


def chunked(monkeypatch, events):
    def spans(source):
        return [(start, min(start + events, source.count)) for start in range(0, source.count, events)]

    monkeypatch.setattr(Source, "spans", spans)


def map_over(batch, work):
    return map(work, [batch])


def test_sums_are_exact_over_any_range_of_weights():
    random = np.random.default_rng(0)
    values = np.append(random.normal(size=3000) * 10.0 ** random.integers(-20, 20, 3000), [5e-324, 1e300, -1e300])
    parts = [Sums.of(part).total() for part in np.array_split(values, 7)]
    exact = sum(map(Fraction, values))
    total = sum(parts[1:], parts[0])
    assert (total.fraction(), total.floats()) == (exact, float(exact))


@pytest.mark.parametrize("seed", range(8))
def test_thresholds_equal_a_sort_in_little_memory_and_for_any_chunking(seed, monkeypatch):
    random = np.random.default_rng(seed)
    scores = random.standard_cauchy(4000).round(2 + 8 * (seed % 2))
    scores = (scores * 100).astype(np.int32) if seed in (2, 4) else scores
    weights = [None, random.lognormal(0, 1, 4000) * 10.0 ** random.choice([-15, 0], 4000)][seed >= 4]
    points = {"tight": 0.03, "half": 0.5, "loose": 0.9}
    found = qtrigger.calibrate_scores(scores, points=points, weights=weights)
    exact = np.array([Fraction(each) for each in (np.ones(4000) if weights is None else weights)])
    for point in found.working_points:
        limit, passes = Fraction(str(points[point.name])) * exact.sum(), scores >= point.threshold
        assert exact[passes].sum() <= limit < exact[scores >= scores[~passes].max()].sum()
        assert point.passed == passes.sum()
        assert point.efficiency == float(exact[passes].sum()) / float(exact.sum())

    chunked(monkeypatch, 333)
    assert qtrigger.calibrate_scores(scores, points=points, weights=weights) == found
    monkeypatch.setattr(Spectrum, "COARSE_BINS", 16)
    monkeypatch.setattr(Spectrum, "TOP_SCORES", 40)
    assert qtrigger.calibrate_scores(scores, points=points, weights=weights).working_points == found.working_points


def test_with_negative_weights_no_tighter_cut_exceeds_the_target():
    random = np.random.default_rng(1)
    scores, weights = random.random(20_000), random.choice([-3.0, 3.0], 20_000, p=[0.3, 0.7])
    found = qtrigger.calibrate_scores(scores, efficiency=0.01, weights=weights)
    running = np.cumsum(weights[np.argsort(-scores)]) / weights.sum()
    assert running[: found.passed].max() <= 0.01 < running[found.passed]


def test_equal_weights_give_clopper_and_pearsons_interval():
    for passed in (0, 1, 16, 999, 1000):
        expected = tuple(stats.binomtest(passed, 1000).proportion_ci())
        assert Weighed.counted(passed, 1000).passing().interval == pytest.approx(expected)
        weighed = Weighed(1000, passed, (3 * passed, 9 * passed), (3000, 9000))
        assert weighed.passing().interval == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["none", "lognormal", "negative", "small in the tail"])
def test_intervals_and_upper_limits_cover_the_true_efficiency(kind):
    random, covered, met = np.random.default_rng(2), [], []
    for _ in range(250):
        scores, weights = random.random(4000), None
        if kind == "lognormal":
            weights = random.lognormal(0, 0.7, 4000)
        elif kind == "negative":
            weights = random.choice([-1.0, 1.0], 4000, p=[0.1, 0.9])
        elif kind == "small in the tail":
            scores, weights = 1 - scores**2, 2 * scores
        stream = partial(map_over, ScoredChunk(keys_of(scores), weights))
        found = Survey.of(stream)
        (cut,) = find_cuts(found, [0.02], confidence=0.9)
        true = 1 - floats_of(np.array(cut.lowest_passing))
        low, high = Weighed.of(cut.passing, found.whole).passing().interval
        covered.append(low <= true <= high)
        met.append(true <= 0.02)
    # Two and a half standard deviations of 250 trials.
    assert np.mean(covered) > 0.915 and 0.85 < np.mean(met) < 0.99


@pytest.mark.parametrize("law", [stats.expon(), stats.pareto(4)], ids=["exponential", "power"])
def test_a_fitted_tail_is_opt_in_labelled_and_covers(law):
    random, covered = np.random.default_rng(3), []
    with pytest.raises(qtrigger.InputError, match="needs at least 1,000,000"):
        qtrigger.calibrate_scores(law.rvs(10_000, random_state=random), efficiency=1e-5)
    for _ in range(100):
        scores = law.rvs(10_000, random_state=random)
        far, near = qtrigger.calibrate_scores(
            scores, points={"far": 1e-5, "near": 1e-2}, extrapolate=True
        ).working_points
        assert far.extrapolated and not near.extrapolated and far.efficiency == pytest.approx(1e-5, rel=0.1)
        covered.append(far.interval[0] <= law.sf(far.threshold) <= far.interval[1])
    assert 0.89 < np.mean(covered) < 1


def test_a_saved_table_of_scores_gives_rates_and_the_law_of_pileup(tmp_path):
    random = np.random.default_rng(4)
    pileup = random.integers(10, 70, 60_000)
    scores = random.random(60_000) + (random.random(60_000) < 5e-4 * pileup + 2e-5 * pileup**2)
    lines = (f"{score:.9f};{each};2".replace(".", ",") for score, each in zip(scores, pileup, strict=True))
    (tmp_path / "scores.csv").write_text("\ufeffRun 7\nNN output;nPV;Weight\n" + "\n".join(lines))
    rate = f"{np.sum(scores > 1) / 60_000 * 2748 * 11_245.6 + 1}Hz"
    targets = ["--point", f"<b>={rate}", "--point", "Tight=30,9kHz", "--bunches", 2748]
    done = run("calibrate", tmp_path / "scores.csv", *targets, "--out", tmp_path / "out", "--json")
    found = json.loads(done.stdout)
    assert (found["weights"], found["passed"]) == ("Weight", np.sum(scores > 1))
    assert found["working_points"][1]["rate_hz"] == pytest.approx(59 / 60_000 * 2748 * 11_245.6)
    fit = found["pileup"]["<b>"]["fit"]
    pulls = (np.array([fit["a"], fit["b"]]) - [5e-4, 2e-5]) / np.sqrt(np.diag(fit["covariance"]))
    assert np.abs(pulls).max() < 3 and fit["covariance"][1][1] < 4e-6**2
    assert all(point["passed"] == np.sum(scores.round(9) >= point["threshold_value"]) for point in found["curve"])
    assert "<b>" not in (tmp_path / "out" / "calibration.html").read_text()


@pytest.mark.parametrize(
    ("scores", "settings", "message"),
    [
        (np.append(np.arange(999.0), np.nan), {}, "the score of event 999 is nan"),
        (np.ones(1000), {}, "saturates: 1,000 of 1,000"),
        (np.ones((1000, 57)), {}, "name the trigger's folder first"),
        (np.arange(1000.0), {"weights": -np.ones(1000)}, "weights add up to -1000"),
        (np.arange(1000.0), {"weights": np.ones(999)}, "a weight for each of 1,000 events"),
        (np.arange(1000.0), {"weights": np.append(np.ones(999), 1e4)}, "needs at least 10 events above it"),
        (np.arange(1000.0), {"weights": np.append(np.ones(999), np.inf)}, "the weight of event 999 is inf"),
    ],
)
def test_scores_that_give_no_threshold_are_refused(scores, settings, message):
    with pytest.raises(qtrigger.InputError, match=message):
        qtrigger.calibrate_scores(scores, efficiency=0.1, **settings)
