"""CorLoc: the share of a class's images in which the found window overlaps a true box by an IoU above 0.5."""

from collections.abc import Sequence

import numpy as np

from predictor.experiments.localization.windows import iou
from predictor.experiments.material import TrueBox

THRESHOLD = 0.5


def true_corners(boxes: Sequence[TrueBox], category: int) -> np.ndarray:
    return np.reshape([box.corners for box in boxes if box.category == category], (-1, 4))


def best_overlaps(windows: np.ndarray, boxes: Sequence[TrueBox], category: int) -> np.ndarray:
    """Of each window with the class's true boxes. NaN where the image has none."""
    true = true_corners(boxes, category)
    return iou(windows, true).max(axis=1) if len(true) else np.full(len(windows), np.nan)


def corloc(hits: np.ndarray, categories: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By class, on the last axis. `hits` has the pairs of image and class on its last axis, each with its weight."""
    members = (categories[:, None] == np.unique(categories)) * weights[:, None]
    return hits @ members / members.sum(axis=0)
