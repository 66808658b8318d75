"""Putting predicted scores on a measured set's scale, by a line through the photos that have both.

The line gives the score that people would be expected to give, so predicted scores spread less than measured ones.
Stretching them to the same spread would make each of them more wrong.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from howhard.errors import HowhardError

MIN_PHOTOS = 20
COVERAGE = 0.9
_CHANCE = 0.025


@dataclass(frozen=True)
class Link:
    photos: int
    correlation: float
    slope: float
    intercept: float
    below: float
    above: float
    """From a linked score to the ends of its 90% interval."""

    def __call__(self, predicted: float) -> tuple[float, float, float]:
        """The score, and the interval of the score that people would give."""
        score = self.intercept + self.slope * predicted
        return score, score + self.below, score + self.above


def fit_link(predicted: np.ndarray, measured: np.ndarray) -> Link:
    """The interval is the jackknife's: it adds the errors that the line makes on photos that are left out of it."""
    if (count := len(measured)) < MIN_PHOTOS:
        raise HowhardError(f"one scale needs {MIN_PHOTOS} photos with both kinds of score, and there are {count}")
    r = float(np.corrcoef(predicted, measured)[0, 1]) if np.ptp(predicted) and np.ptp(measured) else 0.0
    if special.stdtr(count - 2, -r * np.sqrt((count - 2) / max(1 - r * r, 1e-12))) > _CHANCE:
        raise HowhardError(
            f"the predicted scores do not clearly follow the measured ones (correlation {r:.2f} on {count:,} photos), "
            "so they cannot be put on their scale"
        )
    slope, intercept = np.polyfit(predicted, measured, 1)
    centred = predicted - predicted.mean()
    leverage = 1 / count + centred**2 / (centred @ centred)
    errors = (measured - intercept - slope * predicted) / np.maximum(1 - leverage, 1 / count)
    below, above = np.quantile(errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="weibull")
    return Link(count, r, float(slope), float(intercept), float(below), float(above))
