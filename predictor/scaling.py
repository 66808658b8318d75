"""Standardising features."""

import numpy as np


def floored(spread: np.ndarray) -> np.ndarray:
    """The SDs to divide by. A feature that barely varies here would be blown up, and dominate on new photos."""
    return np.maximum(spread, max(0.05 * spread.mean(), 1e-9))
