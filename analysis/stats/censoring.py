"""A value that is known only to be at least some bound, as a normal observation that says as much.

This is expectation propagation: given what the other answers predict, the stand-in has the slope and the curvature of
the log probability of passing the bound. A bound may also be passed by a lapse, which says nothing about the image. The
stand-in is weakened by the probability of that.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, stdtr

LEAST_LAPSE_RATE = 0.002
TAIL_FREEDOM = 6
"""A bound is judged a lapse by Student's t, not the normal, so that answers which agree can show an extreme image."""


@dataclass(frozen=True)
class StandIns:
    value: np.ndarray
    variance: np.ndarray
    square: np.ndarray
    """The expected squared residual, in variances."""
    genuine: np.ndarray
    """The probability that it was no lapse."""


def stand_ins(
    bound: np.ndarray, expected: np.ndarray, variance: np.ndarray, lapse_rate: float, lead: np.ndarray, clip: float
) -> StandIns:
    """`expected` and `variance` predict the value from everything else. A bound counts for at most `clip` SDs.

    `lead` is by how many the image's censored answers outnumber its others: it takes as many lapses to explain that.
    """
    sd = np.sqrt(variance)
    z = np.maximum((bound - expected) / sd, -5)
    passes = stdtr(TAIL_FREEDOM, -z)
    genuine = np.maximum(passes / (passes + max(lapse_rate, LEAST_LAPSE_RATE) ** np.maximum(lead, 1)), 1e-6)
    z = np.minimum(z, min(clip, 5))
    beyond = np.exp(-(z**2) / 2 - log_ndtr(-z)) / np.sqrt(2 * np.pi)  # the mean of a normal above z
    return StandIns(
        value=expected + sd / (beyond - z),
        variance=variance / (beyond * (beyond - z) * genuine),
        square=1 + beyond * z,
        genuine=genuine,
    )
