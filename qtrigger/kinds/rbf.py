"""The quantum kernel's classical rival: a one-class support-vector machine on a Gaussian kernel."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qtrigger.core.arrays import Reals
from qtrigger.core.settings import Positive
from qtrigger.kinds.base import Fitted, Head, HeadInput, Probes
from qtrigger.kinds.quantum_kernel import OneClassMachine
from qtrigger.models.clusters import squared_distances
from qtrigger.toolchain.lowering.kernels import lower_radial
from qtrigger.toolchain.lowering.settings import Surrogate
from qtrigger.toolchain.lowering.word_lengths import StatedError
from qtrigger.toolchain.program import Draft


class Radial(OneClassMachine):
    kind: Literal["rbf"]
    gamma: Positive | None = None

    def fit_features(self, features: np.ndarray, random: np.random.Generator) -> Fitted:
        from sklearn.svm import OneClassSVM

        gamma = self.gamma or 1 / (features.shape[1] * max(float(features.var()), 1e-12))
        svm = OneClassSVM(nu=self.nu, gamma=gamma).fit(features)
        fitted = svm.support_vectors_, svm.dual_coef_[0], float(svm.offset_[0])
        return RadialHead(self.kind, gamma, *fitted, self.surrogate), []


@dataclass(frozen=True)
class RadialHead(Head):
    """The score is `offset` less the weighted exp(-gamma |x - s|^2) of the `support` vectors."""

    approximates = True

    kind: Literal["rbf"]
    gamma: float
    support: Reals
    weights: Reals
    offset: float
    surrogate: Surrogate

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.offset - np.exp(-self.gamma * squared_distances(features, self.support)) @ self.weights

    def lower(self, given: HeadInput) -> Probes:
        def lower(draft: Draft, bits: int) -> None:
            lower_radial(draft, given.features, self.support, self.weights, self.gamma, self.offset, bits)

        given.lower_within(self.surrogate.error, self, lower)
        return {}

    def stated_error(self) -> StatedError:
        return StatedError(self.surrogate.error)
