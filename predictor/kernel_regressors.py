"""The paper's two regressors, nu-SVR and kernel ridge, on a matrix of inner products, tuned on validation photos.

The kernel is centred and scaled to a mean of 1 on its diagonal, and the scores are standardised, so that one grid
serves every backbone and every scale. Both regressors have an intercept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.svm import NuSVR

from predictor.metrics import kendall_tau

NU = 0.5


class Regressor(NamedTuple):
    label: str
    setting: str
    grid: tuple[float, ...]
    """From the most regularised, which wins a tie."""
    coefficients: Callable[[np.ndarray, np.ndarray, float], tuple[np.ndarray, float]]


@dataclass(frozen=True)
class DualFit:
    coefficients: np.ndarray
    """One a training photo."""
    intercept: float
    setting: float

    def __call__(self, products: np.ndarray) -> np.ndarray:
        """A row of `products` holds a photo's inner product with each training photo."""
        return products @ self.coefficients + self.intercept


def _nu_svr(kernel: np.ndarray, targets: np.ndarray, c: float) -> tuple[np.ndarray, float]:
    svr = NuSVR(kernel="precomputed", nu=NU, C=c).fit(kernel, targets)
    coefficients = np.zeros(len(targets))
    coefficients[svr.support_] = svr.dual_coef_[0]
    return coefficients, float(svr.intercept_[0])


def _ridge(kernel: np.ndarray, targets: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    return linalg.solve(kernel + penalty * np.eye(len(kernel)), targets, assume_a="sym"), 0.0


REGRESSORS = {
    "nu-svr": Regressor("nu-SVR", "C", (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0), _nu_svr),
    "krr": Regressor("KRR", "lambda", (100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03), _ridge),
}


def fit_each(regressor: Regressor, gram: np.ndarray, scores: np.ndarray) -> list[DualFit]:
    """A fit for each setting of the grid."""
    means = gram.mean(axis=0, dtype=np.float64)
    kernel = gram - means - means[:, None] + means.mean()
    spread = max(float(kernel.diagonal().mean()), 1e-5)  # below that, photos differ by rounding alone
    kernel /= spread
    centre, sd = float(scores.mean()), float(scores.std()) or 1.0
    fits = []
    for setting in regressor.grid:
        found, intercept = regressor.coefficients(kernel, (scores - centre) / sd, setting)
        coefficients = (found - found.mean()) * sd / spread
        fits.append(DualFit(coefficients, centre + sd * intercept - float(means @ coefficients), setting))
    return fits


def fit_tuned(
    regressor: Regressor, gram: np.ndarray, scores: np.ndarray, train: np.ndarray, validation: np.ndarray
) -> DualFit:
    """Of the fits to the photos at `train`, the one that orders those at `validation` best."""
    products = gram[np.ix_(validation, train)]
    fits = fit_each(regressor, gram[np.ix_(train, train)], scores[train])
    return max(fits, key=lambda fit: kendall_tau(fit(products), scores[validation]) or 0.0)
