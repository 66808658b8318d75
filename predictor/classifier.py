"""How well a linear classifier on our features finds each class, for the machine's side of the paper's Table 3."""

from collections.abc import Sequence

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold

from predictor.metrics import average_precision
from predictor.one_pass.ridge import floored

FOLDS = 4
RIDGE = 0.3
MIN_POSITIVES = 4


def cross_validated_ap(features: np.ndarray, labels: np.ndarray, keys: Sequence[str]) -> list[float | None]:
    """Each class's AP by one-against-all ridge. A photo is scored by a fit that left out all photos with its key.

    `labels` has a column a class: 1 present, 0 absent, and NaN for a photo that counts as neither, as PASCAL VOC
    treats one whose only such object is marked difficult. A class with too few examples gets None.
    """
    scaled = features.astype(np.float32)
    scaled = (scaled - scaled.mean(axis=0)) / (floored(scaled.std(axis=0)) * scaled.shape[1] ** 0.5)
    gram, targets = scaled @ scaled.T, np.nan_to_num(labels)
    decisions = np.empty_like(targets)
    for train, test in GroupKFold(FOLDS).split(gram, groups=keys):
        ridge = KernelRidge(alpha=RIDGE, kernel="precomputed")
        ridge.fit(gram[np.ix_(train, train)], targets[train] - targets[train].mean(axis=0))
        decisions[test] = ridge.predict(gram[np.ix_(test, train)]).reshape(len(test), -1)
    measurable = ((labels == 1).sum(axis=0) >= MIN_POSITIVES) & (labels == 0).any(axis=0)
    return [average_precision(labels[:, at], decisions[:, at]) if ok else None for at, ok in enumerate(measurable)]
