"""Ridge regression whose penalty is chosen by leave-one-out error, in closed form.

With few photos it works on their Gram matrix, and with many on the features' covariance, summed a chunk at a time. So
no matrix is larger than the number of features squared, however many photos there are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

PENALTIES = (0.01, 0.03, 0.1, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 30.0, 100.0)
"""For features scaled to a mean squared norm of 1."""
_CHUNK = 2048


def floored(spread: np.ndarray) -> np.ndarray:
    """The SDs to divide by. A feature that barely varies here would be blown up, and dominate on new photos."""
    return np.maximum(spread, max(0.05 * spread.mean(), 1e-9))


def _sharing_a_key(keys: np.ndarray) -> Iterator[np.ndarray]:
    _, key_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return (np.flatnonzero(key_of == key) for key in np.flatnonzero(counts > 1))


@dataclass(frozen=True)
class RidgeFit:
    weights: np.ndarray
    """On the features as they were given."""
    intercept: float
    penalty: float
    left_out: np.ndarray
    """Each photo's prediction from all those outside its cluster, around the mean of all."""


class Ridge:
    """One set of features, prepared once, to be fitted to any targets. They may be 16-bit and on disk."""

    def __init__(self, features: np.ndarray, emphasis: np.ndarray | None = None) -> None:
        """`emphasis` is each feature's share of the prior variance, against the others'."""
        self.features, (count, width) = features, features.shape
        self.centre = sum(features[rows].sum(axis=0, dtype=np.float64) for rows in self._rows()) / count
        spread = np.sqrt(sum(np.square(features[rows] - self.centre).sum(axis=0) for rows in self._rows()) / count)
        emphasis = np.ones(width) if emphasis is None else emphasis
        self.gain = np.sqrt(emphasis / emphasis.sum()) / floored(spread)
        self.is_dual = count <= width
        if self.is_dual:
            scaled = self._scaled(slice(None))
            product = scaled @ scaled.T
        else:
            product = np.zeros((width, width), np.float32)
            for rows in self._rows():
                product += (scaled := self._scaled(rows)).T @ scaled
        values, self.vectors = linalg.eigh(product, overwrite_a=True, driver="evd")
        self.values = values.clip(0).astype(np.float64)

    def fit(
        self, targets: np.ndarray, penalties: Sequence[float] = PENALTIES, clusters: np.ndarray | None = None
    ) -> RidgeFit:
        """Photos with one key in `clusters` are left out together, or each would give the others away."""
        mean = float(targets.mean())
        shrunk = 1 / (self.values[:, None] + np.array(penalties))
        solve = self._solve_dual if self.is_dual else self._solve_primal
        directions, residuals, freedom = solve(targets - mean, shrunk)
        errors = residuals / np.maximum(freedom - 1 / len(targets), 1e-9)  # the intercept's leverage is 1/n
        # The others' mean is the lower the higher a photo's own target is, which would order a weak fit backwards.
        shift = (targets - mean) / (len(targets) - 1)
        for rows in _sharing_a_key(clusters) if clusters is not None else ():
            blocks = self._freedom_among(rows, shrunk) - 1 / len(targets)
            errors[rows] = np.linalg.solve(blocks, residuals[rows].T[..., None])[..., 0].T
            shift[rows] = (targets[rows] - mean).sum() / (len(targets) - len(rows))
        best = int(np.argmin(np.square(errors).mean(axis=0)))
        weights = directions[:, best] * self.gain
        left_out = targets - errors[:, best] + shift
        return RidgeFit(weights, mean - float(self.centre @ weights), penalties[best], left_out)

    def _solve_dual(self, targets: np.ndarray, shrunk: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each penalty: the weights, the residuals, and one less each photo's leverage."""
        vectors, kept = self.vectors.astype(np.float64), 1 - self.values[:, None] * shrunk
        along = (targets @ vectors)[:, None]
        directions = self._scaled(slice(None)).T @ (vectors @ (along * shrunk)).astype(np.float32)
        return directions, vectors @ (along * kept), np.square(vectors) @ kept

    def _solve_primal(self, targets: np.ndarray, shrunk: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        moments = sum(targets[rows].astype(np.float32) @ self._scaled(rows) for rows in self._rows())
        along = ((moments @ self.vectors)[:, None] * shrunk).astype(np.float32)
        residuals, freedom = np.empty((2, len(targets), shrunk.shape[1]))
        for rows in self._rows():
            rotated = self._scaled(rows) @ self.vectors
            residuals[rows] = targets[rows, None] - rotated @ along
            freedom[rows] = 1 - np.square(rotated) @ shrunk.astype(np.float32)
        return self.vectors @ along, residuals, freedom

    def _freedom_among(self, rows: np.ndarray, shrunk: np.ndarray) -> np.ndarray:
        """For each penalty: these photos' block of the identity less the hat matrix."""
        rotated = self.vectors[rows] * np.sqrt(self.values) if self.is_dual else self._scaled(rows) @ self.vectors
        return np.eye(len(rows)) - (rotated * shrunk.T[:, None]) @ rotated.T

    def _rows(self) -> Iterator[slice]:
        return (slice(start, start + _CHUNK) for start in range(0, len(self.features), _CHUNK))

    def _scaled(self, rows: slice | np.ndarray) -> np.ndarray:
        return (self.features[rows] - self.centre.astype(np.float32)) * self.gain.astype(np.float32)
