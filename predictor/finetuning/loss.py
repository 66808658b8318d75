"""What fine-tuning minimises. Models are judged by Kendall's tau, so both terms look only at the scores' order."""

import numpy as np
import torch
from scipy import stats
from torch.nn import functional

# With residuals of SD 0.8, a gap d is in order with probability Phi(d / 1.13), close to sigmoid(1.5 d).
# At this slope the two terms ask for the same scale.
SLOPE = 1.5


def normal_scores(scores: np.ndarray) -> np.ndarray:
    """Ranks as normal quantiles, so that the long tail of human scores does not steer the fit."""
    return stats.norm.ppf((stats.rankdata(scores) - 0.5) / len(scores)).astype(np.float32)


def ranking_loss(predicted: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Squared error, plus a logistic loss on each pair of the batch that the targets order."""
    harder = targets[:, None] > targets[None, :]
    # Multiplied, not indexed: indexing by a mask would make the CPU wait for the GPU.
    of_pairs = functional.softplus(-SLOPE * (predicted[:, None] - predicted[None, :])) * harder
    return functional.mse_loss(predicted, targets) + of_pairs.sum() / harder.sum().clamp(min=1)
