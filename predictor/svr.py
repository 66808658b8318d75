"""Linear nu-SVR (Schölkopf, Smola, Williamson and Bartlett, 2000), with C tuned on a validation split.

Features are standardised and scaled to a mean squared norm of 1, and scores are standardised, so that one grid of C
serves every backbone and every scale. There are more features than photos, so libsvm gets the Gram matrix, and its
answer is folded back into one weight vector on the raw features.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import NuSVR

from howhard.progress import Progress, silent
from predictor.metrics import kendall_tau

NU = 0.5
C_GRID = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


@dataclass(frozen=True)
class LinearHead:
    weights: np.ndarray
    intercept: float

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.einsum("...f,f", features, self.weights) + self.intercept  # casts as it goes, with no large copy


def standardise(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features with a mean squared norm of 1, and the centre and scale that gave it."""
    features = features.astype(np.float32)
    centre, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
    # A feature that barely varies here would be blown up by standardising, and dominate on new photos.
    scale = np.maximum(spread, max(0.05 * spread.mean(), 1e-9)) * np.sqrt(features.shape[1])
    features -= centre
    features /= scale
    return features, centre, scale


class LinearNuSVR:
    """One training set, prepared once, to be fitted with any C."""

    def __init__(self, features: np.ndarray, scores: np.ndarray) -> None:
        self.features, self.centre, self.scale = standardise(features)
        self.gram = (self.features @ self.features.T).astype(np.float64)
        self.score_mean, self.score_sd = float(scores.mean()), float(scores.std()) or 1.0
        self.targets = (scores - self.score_mean) / self.score_sd

    def fit(self, c: float) -> LinearHead:
        svr = NuSVR(kernel="precomputed", nu=NU, C=c).fit(self.gram, self.targets)
        direction = svr.dual_coef_[0].astype(np.float32) @ self.features[svr.support_]
        weights = direction / self.scale * self.score_sd
        return LinearHead(weights, float(svr.intercept_[0] * self.score_sd + self.score_mean - self.centre @ weights))


def tune(
    training: LinearNuSVR, features: np.ndarray, scores: np.ndarray, progress: Progress = silent
) -> dict[float, float]:
    """The validation tau of each C. A fit that predicts one value for everything orders nothing, and gets 0."""
    taus = {}
    for done, c in enumerate(C_GRID):
        progress("Tuning nu-SVR", done, len(C_GRID))
        taus[c] = kendall_tau(scores, training.fit(c)(features)) or 0.0
    return taus
