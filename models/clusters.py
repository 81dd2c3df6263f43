"""K-means and k-medians, with any way of finding a point's nearest centre, so that circuits can do that."""

from collections.abc import Callable

import numpy as np

Nearest = Callable[[np.ndarray, np.ndarray], np.ndarray]
_MOST_ROUNDS, _MEDIAN_STEPS, _STARTS = 60, 200, 4


def squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.sum((points[:, None] - centres) ** 2, axis=2)


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return squared_distances(points, centres).argmin(axis=1)


def geometric_median(points: np.ndarray) -> np.ndarray:
    """By Weiszfeld's iteration, with the step of Vardi and Zhang where it lands on a point."""
    median = points.mean(axis=0)
    for _ in range(_MEDIAN_STEPS):
        distances = np.linalg.norm(points - median, axis=1)
        apart = distances > 1e-12
        pull = (points[apart] - median).T @ (1 / distances[apart])
        strength, coinciding = np.linalg.norm(pull), np.sum(~apart)
        if strength <= coinciding + 1e-10 * len(points):
            break
        median = median + (1 - coinciding / strength) * pull / np.sum(1 / distances[apart])
    return median


def fit_centres(
    points: np.ndarray, count: int, medians: bool, random: np.random.Generator, nearest: Nearest = nearest_centres
) -> tuple[np.ndarray, list[float]]:
    """The best centres from a few starts, and their mean distance (squared, for means) after each round."""

    def attempt(centres: np.ndarray) -> tuple[np.ndarray, list[float]]:
        losses: list[float] = []
        for _ in range(_MOST_ROUNDS):
            owners, before = nearest(points, centres), centres.copy()
            for number in np.unique(owners):
                members = points[owners == number]
                centres[number] = geometric_median(members) if medians else members.mean(axis=0)
            losses.append(float(np.mean(np.linalg.norm(points - centres[owners], axis=1) ** (1 if medians else 2))))
            if np.array_equal(centres, before):
                break
        return centres, losses

    starts = [points[random.choice(len(points), count, replace=False)].astype(np.float64) for _ in range(_STARTS)]
    return min(map(attempt, starts), key=lambda found: found[1][-1])
