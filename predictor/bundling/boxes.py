"""What the true boxes teach: a map of each photo's objects, facts about them, and a score from those facts alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from predictor.one_pass.learner import rank_targets

_SMALL, _LARGE = 0.05, 0.25  # shares of the photo's area


class Boxes(NamedTuple):
    """One photo's objects, at least one."""

    classes: np.ndarray
    corners: np.ndarray
    """xmin, ymin, xmax and ymax, as shares of the width and height."""
    flags: np.ndarray
    """Truncated, occluded and difficult."""

    @property
    def areas(self) -> np.ndarray:
        return np.prod(self.corners[:, 2:] - self.corners[:, :2], axis=1).clip(1e-4)

    @property
    def off_centre(self) -> np.ndarray:
        return np.hypot(*((self.corners[:, :2] + self.corners[:, 2:]) / 2 - 0.5).T)

    def mirrored(self) -> "Boxes":
        return self._replace(corners=self.corners[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0])


def object_map(boxes: Boxes, rows: int, columns: int, classes: int) -> np.ndarray:
    """By patch, how far it lies in a box: of each class, of any, small, large, truncated, occluded."""
    down = _overlap(boxes.corners[:, [1, 3]] * rows, rows)
    across = _overlap(boxes.corners[:, [0, 2]] * columns, columns)
    inside = (down[:, :, None] * across[:, None]).reshape(len(down), -1)
    inside /= inside.max(axis=1, keepdims=True).clip(1e-9)  # a box smaller than a patch still marks one
    kinds = [np.eye(classes)[boxes.classes], np.ones(len(down)), boxes.areas < _SMALL, boxes.areas > _LARGE]
    return (inside[:, :, None] * np.column_stack([*kinds, boxes.flags[:, :2]])[:, None]).max(axis=0)


def facts(boxes: Boxes) -> np.ndarray:
    """Counts, sizes, places and flags. A search for a class ends at its largest object, so those count apart."""
    areas, off_centre = boxes.areas, boxes.off_centre
    largest = [np.argmax(areas * (boxes.classes == one)) for one in np.unique(boxes.classes)]
    logs = np.log(areas)
    sizes = [logs.mean(), logs.max(), logs.min(), logs[largest].mean(), logs[largest].min()]
    places = [off_centre.mean(), off_centre[largest].mean(), off_centre[largest].max(), off_centre[areas.argmax()]]
    flags = [*boxes.flags.mean(axis=0), *boxes.flags[largest].mean(axis=0)]
    return np.array([np.log(len(areas)), np.log(len(largest)), *sizes, np.sqrt(areas[largest]).mean(), *places, *flags])


def teacher_scores(known: Sequence[Boxes], scores: np.ndarray, others: Sequence[Boxes], classes: int) -> np.ndarray:
    """Rank targets for `others`, by a model of boxes that learns from `known`. It has none of people's noise."""
    learning, asked = (np.array([[*facts(one), *_by_class(one, classes)] for one in part]) for part in (known, others))
    spread = np.ones(learning.shape[1])
    spread[: -3 * classes] = 2 * learning[:, : -3 * classes].std(axis=0).clip(1e-6)
    trees = HistGradientBoostingRegressor(
        learning_rate=0.04, max_iter=250, max_depth=4, max_features=0.3, early_stopping=False, random_state=0
    )
    kernel = make_pipeline(
        FunctionTransformer(lambda values: values / spread),
        Nystroem(gamma=0.03, n_components=min(1000, len(known)), random_state=0),
        Ridge(),
    )
    return VotingRegressor([("trees", trees), ("kernel", kernel)]).fit(learning, rank_targets(scores)).predict(asked)


def _by_class(boxes: Boxes, classes: int) -> np.ndarray:
    counts, largest = np.bincount(boxes.classes, minlength=classes), np.zeros(classes)
    np.maximum.at(largest, boxes.classes, boxes.areas)
    return np.concatenate([3 * (counts > 0) / (counts > 0).sum(), 2 * np.sqrt(largest), np.log(counts.clip(1)) / 2])


def _overlap(spans: np.ndarray, cells: int) -> np.ndarray:
    starts = np.arange(cells)
    return (np.minimum(spans[:, 1:], starts + 1) - np.maximum(spans[:, :1], starts)).clip(0)
