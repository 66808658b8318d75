"""What fine-tuning minimises. Models are judged by Kendall's tau, so the loss minds the order of each pair."""

import torch
from torch.nn import functional

# With residuals of SD 0.8, a gap d is in order with probability Phi(d / 1.13), close to sigmoid(1.5 d).
# At this slope the two terms ask for the same scale.
SLOPE = 1.5


def ranking_loss(predicted: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Squared error, plus a logistic loss on each pair of the batch that the targets order."""
    harder = targets[:, None] > targets[None, :]
    # Multiplied, not indexed: indexing by a mask would make the CPU wait for the GPU.
    of_pairs = functional.softplus(-SLOPE * (predicted[:, None] - predicted[None, :])) * harder
    return functional.mse_loss(predicted, targets) + of_pairs.sum() / harder.sum().clamp(min=1)


def lesson_loss(predicted: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The first column is the score. Any others are the teacher's hints."""
    return ranking_loss(predicted[:, 0], targets[:, 0]) + (predicted - targets)[:, 1:].square().sum(dim=1).mean()
