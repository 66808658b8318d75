"""The parts that experiments' results share: curves with intervals, and claims with verdicts."""

from typing import Any

import numpy as np
from scipy import special


def over_repeats(values: np.ndarray) -> dict[str, Any]:
    """The mean over the first axis, with Student's 95% interval."""
    count, mean = len(values), values.mean(axis=0)
    half = special.stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)
    return {"mean": mean.tolist(), "low": (mean - half).tolist(), "high": (mean + half).tolist()}


def over_resamples(estimate: np.ndarray, resampled: np.ndarray) -> dict[str, Any]:
    """The estimate, with the 95% percentile interval over the first axis of `resampled`."""
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    return {"mean": estimate.tolist(), "low": low.tolist(), "high": high.tolist()}


def finding(claim: str, difference: dict[str, Any], least: float = 0) -> dict[str, Any]:
    """A claim with its verdict. The claim is that the difference is above `least`."""
    verdict = "holds" if difference["low"] > least else "reversed" if difference["high"] < least else "not shown"
    return {"claim": claim, **difference, "verdict": verdict}
