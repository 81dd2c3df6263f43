"""Extrapolates a score's tail past the last events, with a generalised Pareto law.

An event exceeds u + y with the probability p (1 + theta y)^(-1 / (theta sigma)). The interval is that of the posterior,
flat in log sigma and in the shape theta sigma. It holds only if the tail goes on as it began.
"""

from dataclasses import dataclass

import numpy as np

from qtrigger.core.errors import InputError

LEAST_EVENTS = 2000
MOST_EXTRAPOLATION = 1000
_LEAST_FITTED, _MOST_FITTED, _LEAST_SCORES = 50, 1000, 20
_DRAWS = 4000


@dataclass(frozen=True)
class Tail:
    """Draws from the posterior of a fit to the `events` above `start`."""

    start: float
    events: int
    shares: np.ndarray
    thetas: np.ndarray
    shapes: np.ndarray

    def efficiencies(self, threshold: float) -> np.ndarray:
        base = 1 + self.thetas * max(threshold - self.start, 0.0)
        return self.shares * np.where(base > 0, np.maximum(base, 1e-300) ** (-1 / self.shapes), 0.0)

    def thresholds(self, efficiency: float) -> np.ndarray:
        return self.start + np.expm1(self.shapes * np.log(self.shares / efficiency)) / self.thetas


def fit_tail(
    scores: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    whole: tuple[int, float],
    origin: str,
) -> Tail:
    """From the highest distinct scores, in rising order. `whole` is the number of all events and their weight."""
    wanted = min(whole[0] // 20, _MOST_FITTED)
    first = max(len(scores) - int(np.searchsorted(np.cumsum(counts[::-1]), wanted, "right")), 1)
    if (weights[first:] < 0).any():
        raise InputError(f"{origin}: a tail cannot be fitted to events of negative weight.")
    total = weights[first:].sum()
    effective = total**2 / squares[first:].sum() if total > 0 else 0.0
    if len(scores) - first < _LEAST_SCORES or effective < _LEAST_FITTED:
        raise InputError(
            f"{origin}: a tail fit needs {_LEAST_FITTED} effective events with {_LEAST_SCORES} different scores; "
            f"its highest {wanted:,} events give {effective:.0f} with {len(scores) - first}. Add files."
        )
    start = (scores[first - 1] + scores[first]) / 2
    excess, scaled = scores[first:] - start, weights[first:] * effective / total

    def likelihood(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With sigma integrated out. Steps are log(1 + theta y) at the highest score."""
        thetas = np.expm1(np.where(steps == 0, 1e-9, steps)) / excess[-1]
        logs = np.log1p(np.outer(thetas, excess)) @ scaled
        log_density = steps - logs - (effective - 1) * np.log(logs / thetas)
        return thetas, logs / thetas, np.exp(log_density - log_density.max())

    wide = np.linspace(-12, 30, 211)
    likely = wide[likelihood(wide)[2] > 1e-8]
    thetas, spreads, density = likelihood(np.linspace(likely[0] - 0.2, likely[-1] + 0.2, 400))
    random = np.random.default_rng(0)
    drawn = random.choice(len(thetas), _DRAWS, p=density / density.sum())
    sigmas = spreads[drawn] / random.gamma(effective - 1, size=_DRAWS)
    shares = total / whole[1] * random.gamma(effective, size=_DRAWS) / effective
    return Tail(float(start), int(counts[first:].sum()), shares, thetas[drawn], thetas[drawn] * sigmas)
