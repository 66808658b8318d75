"""From a scorer's raw value to people's scale: the expected score, an interval, and a percentile.

Scores have a long tail, so the work is done on their normal quantiles, where a line through held-out predictions fits
well. The interval is conformal (Lei et al., JASA 2018): it adds that line's held-out errors. The expected score is the
mean over those errors (Duan's smearing estimate, JASA 1983). All of it rises with the raw value, so the order is kept.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slow parts on first use, and `predict` uses none
from numpy.typing import ArrayLike

from predictor.splits import Split

COVERAGE = 0.9
_KNOTS = 201
_REACH = 5.0  # SDs of the raw value that the knots span
_ENOUGH_ERRORS = 39  # with fewer, the outer 5% would rest on one photo
_LEAST_CORRELATION = 0.05  # a model that learned nothing still orders photos, within a narrow range of scores


def mid_ranks(values: ArrayLike, among: ArrayLike) -> np.ndarray:
    """The share of `among` below each value, with ties counted half."""
    ordered = np.sort(among)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))


@dataclass(frozen=True)
class Scale:
    table: np.ndarray
    """The rows raw value, score, percentile, low and high, with a column a knot."""

    def __call__(self, raw: ArrayLike) -> np.ndarray:
        """The rows score, percentile, low and high."""
        return np.array([np.interp(np.asarray(raw), self.table[0], row) for row in self.table[1:]])

    @property
    def spread(self) -> float:
        """The SD of the raw values."""
        return float(np.ptp(self.table[0])) / (20 * _REACH)

    @classmethod
    def of_split(cls, train: np.ndarray | None, validation: np.ndarray, scores: np.ndarray, split: Split) -> "Scale":
        """From the held-out raw values of the validation photos, and of the training photos where there are any."""
        if train is None:
            return cls.fit(validation, scores[split.validation], scores[split.learning])
        return cls.fit(np.concatenate([train, validation]), scores[split.learning], scores[split.learning])

    @classmethod
    def fit(cls, raw: np.ndarray, scores: np.ndarray, all_scores: np.ndarray) -> "Scale":
        """`raw` are held-out predictions of `scores`, which are among `all_scores`."""
        raw, centre = raw.astype(float), float(raw.mean())
        spread = float(raw.std()) or 1.0
        normal = scipy.special.ndtri(mid_ranks(scores, all_scores))
        slope = max(float(np.mean((raw - centre) / spread * normal)), _LEAST_CORRELATION)
        errors = normal - normal.mean() - slope * (raw - centre) / spread
        steps = np.sinh(np.linspace(-3, 3, _KNOTS - 2)) / np.sinh(3) * _REACH
        steps = np.concatenate([[-10 * _REACH], steps, [10 * _REACH]])  # so that odd photos do not tie
        line = normal.mean() + slope * steps
        low, high = _error_bounds(errors)
        typical = np.quantile(errors, (np.arange(2000) + 0.5) / 2000)
        expected = _to_scores(line[:, None] + typical, all_scores).mean(axis=1)
        expected += 1e-3 * all_scores.std() * steps  # tied scores leave flat stretches, which would tie photos
        knots = centre + spread * steps
        percentile = 100 * np.interp(knots, np.sort(raw), np.linspace(0, 1, len(raw)))
        bounds = np.minimum(_to_scores(line + low, all_scores), expected), _to_scores(line + high, all_scores)
        return cls(np.array([knots, expected, percentile, bounds[0], np.maximum(bounds[1], expected)]))


def _error_bounds(errors: np.ndarray) -> tuple[float, float]:
    count, tail = len(errors), (1 - COVERAGE) / 2
    if count >= _ENOUGH_ERRORS:
        low, high = np.quantile(errors, [tail, 1 - tail], method="weibull")
        return float(low), float(high)
    freedom = max(count - 2, 1)
    half = scipy.special.stdtrit(freedom, 1 - tail) * np.sqrt(errors @ errors / freedom * (1 + 2 / count))
    return -float(half), float(half)


def _to_scores(normal: np.ndarray, all_scores: np.ndarray) -> np.ndarray:
    """Past the lowest and the highest score seen, it goes on as a normal distribution would."""
    values = np.unique(all_scores)
    known = scipy.special.ndtri(mid_ranks(values, all_scores))
    return np.interp(normal, known, values) + (normal - normal.clip(known[0], known[-1])) * all_scores.std()
