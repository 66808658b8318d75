"""The five measures as the input of one linear regressor."""

import numpy as np


def combined_gram(measures: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Inner products of the measures' logarithms, standardised on the training photos: all five have long tails."""
    logs = np.log1p(measures)
    spread = logs[train].std(axis=0)
    standard = (logs - logs[train].mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
    return standard @ standard.T
