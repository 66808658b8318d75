"""Tells the people who show none of an effect from those who show some of it.

Each person has a strength: how much of the effect they show, where 1 is about typical. It is 0 for an unknown share of
the people, and gamma-distributed for the rest. That share, and the gamma's mean and spread, are averaged over by how
well they explain everyone. So a weak result is put down to luck where the others are sound, or differ widely.
"""

from itertools import product

import numpy as np
from scipy.special import softmax

STRENGTHS = np.linspace(0, 3, 41)
MIN_ANSWERS = 15
"""No verdict on a person is sure on fewer."""
SURE_OF_ONE, SURE_OF_SOME = 0.75, 0.98
"""Nobody is doubted until one person's 0, or a share above 0, is this probable. So an honest study is left as it is."""
_MEANS, _SPREADS = (0.8, 1.0, 1.25, 1.6), (0.15, 0.25, 0.4)
_SHARES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 0.95])
_USUAL_PRIOR = np.array([0.6, 0.15, 0.1, 0.07, 0.04, 0.03, 0.01, 0, 0])
_SUSPECTS_PRIOR = np.array([0.6, 0.08, 0.05, 0.04, 0.04, 0.04, 0.05, 0.05, 0.05])
_GAMMAS = np.column_stack(
    [
        softmax((spread**-2 - 1) * np.log(STRENGTHS[1:]) - STRENGTHS[1:] / (mean * spread**2))
        for mean, spread in product(_MEANS, _SPREADS)
    ]
)


def chance_of_none(log_likelihood: np.ndarray, suspects: np.ndarray | None = None) -> np.ndarray:
    """The probability that each person's strength is 0, from a row a person and a column for each of STRENGTHS.

    The share of zeros is at most half. `suspects` marks people who have a share of their own, which may be nearly all.
    """
    suspects = np.zeros(len(log_likelihood), bool) if suspects is None else suspects
    likelihood = softmax(log_likelihood, axis=1) + 1e-100
    none = likelihood[:, 0, None, None] * _SHARES
    either = none + (likelihood[:, 1:] @ _GAMMAS)[:, :, None] * (1 - _SHARES)  # by person, gamma and share
    fit, given = np.log(either), none / either
    with np.errstate(divide="ignore"):
        usual = fit[~suspects].sum(axis=0) + np.log(_USUAL_PRIOR)
    belief = softmax(usual[:, :, None] + (fit[suspects].sum(axis=0) + np.log(_SUSPECTS_PRIOR))[:, None, :])

    def chances(group: np.ndarray, belief: np.ndarray) -> np.ndarray:
        found = np.tensordot(given, belief) * group
        return found * (found.max() > SURE_OF_ONE or belief[:, 1:].sum() > SURE_OF_SOME)

    return chances(suspects, belief.sum(axis=1)) + chances(~suspects, belief.sum(axis=2))
