import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from qtrigger.kinds.clusters import Clusters
from qtrigger.models.clusters import fit_centres, geometric_median

MEDIAN_CASES = {
    "skewed": np.random.default_rng(0).exponential(size=(40, 3)),
    # Weiszfeld's iteration starts at the mean, and would divide by zero at a point.
    "the mean is a point, and not the median": [[0, 0], [9, 0], [-3, 1], [-3, -1], [-3, 0.5], [0, -0.5]],
    "the mean is a point, and the median": [[0, 0], [0, 0], [4, 0], [-2, 1], [-2, -1]],
    "the median is a point, and not the mean": [[1, 1], [1, 1], [1, 1], [5, 2], [2, 7]],
    "one point": [[2, -1]],
}


def blobs():
    random = np.random.default_rng(2)
    return random.permutation(np.vstack([random.normal(0.5, 0.15, (70, 3)), random.normal(-0.3, 0.2, (50, 3))]))


def least_summed_distance(points):
    def summed(place):
        return np.linalg.norm(points - place, axis=1).sum()

    return minimize(summed, points.mean(axis=0) + 0.3, method="Nelder-Mead", tol=1e-11, options={"maxiter": 5000}).x


def in_order(centres):
    return centres[np.argsort(centres[:, 0])]


@pytest.mark.parametrize("case", MEDIAN_CASES)
def test_the_geometric_median_is_where_a_minimiser_ends(case):
    points = np.array(MEDIAN_CASES[case], float)
    np.testing.assert_allclose(geometric_median(points), least_summed_distance(points), atol=1e-5)


def test_means_are_scikit_learns():
    centres, losses = fit_centres(blobs(), 2, False, np.random.default_rng(0))
    peer = KMeans(2, n_init=4, random_state=0).fit(blobs())
    np.testing.assert_allclose(in_order(centres), in_order(peer.cluster_centers_), atol=1e-12)
    assert losses[-1] == pytest.approx(peer.inertia_ / 120)


def test_medians_are_those_of_their_members():
    centres, _ = fit_centres(blobs(), 2, True, np.random.default_rng(0))
    owners = cdist(blobs(), centres).argmin(axis=1)
    np.testing.assert_allclose(centres, [least_summed_distance(blobs()[owners == each]) for each in (0, 1)], atol=1e-5)
    np.testing.assert_allclose(in_order(centres), [[-0.3] * 3, [0.5] * 3], atol=0.1)


@pytest.mark.parametrize("centres", ["means", "medians"])
def test_circuits_find_the_classical_centres_and_few_shots_blur_them(centres):
    def fitted(**settings):
        model = Clusters(kind="clusters", centres=centres, **settings)
        return in_order(model.fit_features(blobs().reshape(60, 6), np.random.default_rng(0))[0].centres)

    np.testing.assert_allclose(fitted(quantum=True), fitted(), atol=1e-12)
    np.testing.assert_allclose(fitted(quantum=True, shots=1000), fitted(), atol=1e-12)
    assert 1e-3 < np.abs(fitted(quantum=True, shots=1) - fitted()).max() < 0.4
