"""Judging a ranking with no labels: by how high it puts the photos that people went on to click."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

DEPTH = 100
LATER_SHARE = 1 / 3
LEAST_LATER = 10
LEAST_CLICKS = 30
LEARNED, MOST_CLICKED, NO_CLICK = "learned", "most_clicked", "no_click"

Estimate = dict[str, float]
"""`mean`, its standard `error`, and `low` and `high` of a 95% interval."""
Comparison = dict[str, Any]
"""The later `clicks`; by order, its `ndcg`; and by each other order, the learned one's `lead` over it."""


def compare_orders(
    learned: np.ndarray, start: np.ndarray, earlier: np.ndarray, later: np.ndarray
) -> dict[str, Comparison | None]:
    """Each array has a number a photo: two orders' scores, and two counts of clicks. None where clicks are too few.

    `new` ranks only the photos with no earlier click, which is where counting clicks has nothing to go by.
    """
    most_clicked, new = earlier * (np.ptp(start) + 1) + start, earlier == 0
    return {
        "all": _compare({LEARNED: learned, MOST_CLICKED: most_clicked, NO_CLICK: start}, later),
        "new": _compare({LEARNED: learned[new], NO_CLICK: start[new]}, later[new]),
    }


def over_queries(comparisons: Sequence[Comparison]) -> Comparison | None:
    """Their mean, in which each query counts the same. The intervals are for other clicks on these same queries."""
    if not comparisons:
        return None
    freedom = min(each["clicks"] for each in comparisons) - 1

    def mean_of(part: str, order: str) -> Estimate:
        means, errors = (np.array([each[part][order][name] for each in comparisons]) for name in ("mean", "error"))
        return _estimate(means.mean(), float(np.linalg.norm(errors)) / len(errors), freedom, part == "lead")

    parts = {part: {order: mean_of(part, order) for order in comparisons[0][part]} for part in ("ndcg", "lead")}
    return {"clicks": sum(each["clicks"] for each in comparisons), "queries": len(comparisons), **parts}


def _compare(orders: Mapping[str, np.ndarray], later: np.ndarray) -> Comparison | None:
    """nDCG with a photo's later clicks as its gain. That is a mean over those clicks, which gives the intervals."""
    if (clicks := int(later.sum())) < LEAST_LATER:
        return None
    shares = later / clicks
    ideal = shares @ _discounts(later)
    gains = {order: _discounts(scores) / ideal for order, scores in orders.items()}

    def mean_of(values: np.ndarray, is_lead: bool = False) -> Estimate:
        mean = shares @ values
        return _estimate(mean, np.sqrt(shares @ (values - mean) ** 2 / (clicks - 1)), clicks - 1, is_lead)

    return {
        "clicks": clicks,
        "ndcg": {order: mean_of(values) for order, values in gains.items()},
        "lead": {order: mean_of(gains[LEARNED] - gains[order], True) for order in gains if order != LEARNED},
    }


def _discounts(scores: np.ndarray) -> np.ndarray:
    """For each photo, that of its rank. Tied photos share theirs, as if they stood in a random order."""
    _, groups, sizes = np.unique(-scores.astype(float), return_inverse=True, return_counts=True)
    sums = np.append(0, np.cumsum(1 / np.log2(np.arange(DEPTH) + 2)))
    ends = np.append(0, sizes.cumsum()).clip(max=DEPTH)
    return (np.diff(sums[ends]) / sizes)[groups]


def _estimate(mean: float, error: float, freedom: int, is_lead: bool) -> Estimate:
    half = special.stdtrit(freedom, 0.975) * error
    low, high = np.clip([mean - half, mean + half], -1 if is_lead else 0, 1).round(9).tolist()
    return {"mean": float(mean), "error": float(error), "low": low, "high": high}
