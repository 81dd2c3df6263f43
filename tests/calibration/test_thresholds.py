import numpy as np
import pytest
from scipy import stats

from qtrigger.calibration.counts import ScoreCounts, auc, roc_curve
from qtrigger.calibration.efficiencies import Weighed
from qtrigger.calibration.histograms import Spectrum
from qtrigger.calibration.rates import rate_hz
from qtrigger.calibration.sample_sizes import allowed_events, require_events
from qtrigger.calibration.search import ScoredChunk, Survey
from qtrigger.calibration.working_points import CalibrationRequest, working_points
from qtrigger.core.errors import InputError


def surveyed(chunks):
    """As a build does it."""
    survey = Survey(Spectrum(complete=True))
    for scores in chunks:
        survey.add(*ScoredChunk(scores).summary())
    return survey


def working_point(chunks, efficiency):
    return working_points(surveyed(chunks), CalibrationRequest({"cut": efficiency}, None, 1.0, "ae"))[0]


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_is_the_lowest_that_meets_the_target_whatever_the_ties(seed):
    random = np.random.default_rng(seed)
    scores = np.round(random.exponential(10.0 ** random.integers(0, 5), 20_000)).astype(np.int64) - 3
    point = working_point(np.array_split(scores, seed + 1), 1e-3)
    assert point.passed == np.sum(scores >= point.threshold) <= 20 < np.sum(scores >= point.threshold - 1)


def test_counts_merge_exactly_past_the_size_at_which_they_compact():
    scores = np.random.default_rng(0).integers(1 << 20, size=1_500_000)
    merged = surveyed([scores[:0], *np.array_split(scores, 30)]).spectrum.top()
    assert np.array_equal([merged.bins, merged.moments.counts], np.unique(scores, return_counts=True))


def test_decimal_efficiencies_allow_the_count_that_they_say():
    cases = (1e-5, 2 * 10**6), (3e-4, 10**5), (0.29, 100), (300 / 30e6, 10**6)
    assert [working_point([np.arange(events)], efficiency).passed for efficiency, events in cases] == [20, 30, 29, 10]


def test_a_saturated_score_is_an_error():
    with pytest.raises(InputError, match=r"the score of ae saturates: 21 of 20,000 .* no cut reaches 0.001"):
        working_point([np.minimum(np.arange(20_000), 19_979)], 1e-3)


def test_too_few_events_say_how_many_are_needed():
    require_events(1e-5, 1_000_000, None, "held_out.h5")
    with pytest.raises(
        InputError, match=r"at least 1,000,000 background events; held_out.h5 has 44,000.\n.*3e-04 or looser"
    ):
        require_events(1e-5, 44_000, None, "held_out.h5")


@pytest.mark.parametrize(("passed", "events"), [(0, 100), (16, 1_600_000), (100, 10**7), (7, 7)])
def test_intervals_are_clopper_pearson(passed, events):
    assert Weighed.counted(passed, events).passing().interval == pytest.approx(
        stats.binomtest(passed, events).proportion_ci(), rel=1e-5
    )


def test_with_a_confidence_the_upper_limit_just_meets_the_target():
    allowed = allowed_events(1e-5, 10**7, 0.95)
    assert stats.binom.cdf(allowed, 10**7, 1e-5) <= 0.05 < stats.binom.cdf(allowed + 1, 10**7, 1e-5)


def test_auc_is_the_mann_whitney_statistic_and_the_curve_counts_events():
    random = np.random.default_rng(0)
    background, signal = random.poisson(3, 5000), random.poisson(5, 700)
    counts = ScoreCounts.of(background), ScoreCounts.of(signal)
    assert auc(*counts) == pytest.approx(stats.mannwhitneyu(signal, background).statistic / 5000 / 700)
    points = {(np.mean(background >= cut), np.mean(signal >= cut)) for cut in range(30)}
    assert set(zip(*roc_curve(*counts), strict=True)) <= points


def test_rates_take_units_and_refuse_the_ambiguous():
    assert [rate_hz(text) for text in ("300Hz", "1.5 kHz", "30.9MHz", "3e2", 12.5)] == [300, 1500, 30.9e6, 300, 12.5]
    for text in ("40mHz", "1,500Hz", "-3Hz", "0", "fast", "nan"):
        with pytest.raises(InputError):
            rate_hz(text)
