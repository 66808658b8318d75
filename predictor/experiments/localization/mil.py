"""Multiple-instance learning: pick a window in each positive image, train on those, and pick again.

True boxes never reach this module.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from predictor.experiments.localization.windows import pooled, tightest
from predictor.experiments.settings import Localization

_MINED_FROM = 400  # images an iteration
_MOST_NEGATIVES = 1500  # a class


@dataclass(frozen=True)
class Bag:
    """One image. Its first window is the whole photo."""

    grid: np.ndarray
    windows: np.ndarray


class MilTrainer:
    """One linear SVM a class. They are trained side by side, so that each image is read once an iteration."""

    def __init__(self, bags: Sequence[Bag], labels: np.ndarray, settings: Localization) -> None:
        self.bags, self.labels, self.settings = bags, labels, settings
        self.wholes = np.concatenate([self._pool(bag.grid, bag.windows[:1]) for bag in bags])

    def run(self, order: np.ndarray | None) -> Iterator[np.ndarray]:
        """Train, and yield each iteration's window by image and class: -1 where the image is not a positive.

        With no `order`, every positive is in use from the start. Otherwise they join in batches, lowest first.
        """
        rng, settings = np.random.default_rng(self.settings.seed), self.settings
        chosen = np.where(self.labels == 1, 0, -1)
        negatives = [self.wholes[rng.permutation(np.flatnonzero(its == 0))[:_MOST_NEGATIVES]] for its in self.labels.T]
        for iteration in range(settings.batches * settings.iterations):
            share = 1 if order is None else (iteration // settings.iterations + 1) / settings.batches
            fits = [
                self._train(self._positives(chosen[:, at], order, share), negatives[at]) for at in range(len(negatives))
            ]
            weights, biases = (np.array(part, np.float32) for part in zip(*fits, strict=True))
            chosen = self._choose(weights)
            yield chosen
            for at, mined in enumerate(self._hard_negatives(weights, biases, rng)):
                known = np.unique(np.concatenate([negatives[at], *mined]), axis=0)
                negatives[at] = known[np.argsort(-known @ weights[at])[:_MOST_NEGATIVES]]

    def _positives(self, chosen: np.ndarray, order: np.ndarray | None, share: float) -> np.ndarray:
        rows = np.flatnonzero(chosen >= 0)
        if order is not None:
            rows = rows[np.argsort(order[rows], kind="stable")][: int(np.ceil(share * len(rows) - 1e-9))]
        bags = {row: self.bags[row] for row in rows.tolist()}
        return np.concatenate([self._pool(bag.grid, bag.windows[[chosen[row]]]) for row, bag in bags.items()])

    def _train(self, positives: np.ndarray, negatives: np.ndarray) -> tuple[np.ndarray, float]:
        svm = LinearSVC(C=self.settings.c, class_weight="balanced", dual=True, tol=0.03, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the next iteration trains afresh
            svm.fit(np.concatenate([positives, negatives]), np.repeat([1, 0], [len(positives), len(negatives)]))
        return svm.coef_[0], svm.intercept_[0]

    def _choose(self, weights: np.ndarray) -> np.ndarray:
        chosen = np.full(self.labels.shape, -1)
        for row, bag in enumerate(self.bags):
            if (present := self.labels[row] == 1).any():
                maps = bag.grid @ weights[present].T
                if self.settings.selection == "overlap":
                    chosen[row, present] = tightest(maps, bag.windows, self.settings.threshold)
                else:
                    chosen[row, present] = self._pool(maps, bag.windows).argmax(axis=0)
        return chosen

    def _hard_negatives(self, weights: np.ndarray, biases: np.ndarray, rng: np.random.Generator) -> list[list]:
        """From each image, for each class that it lacks, the best window if that is inside the margin."""
        mined: list[list] = [[] for _ in weights]
        for row in rng.permutation(len(self.bags))[:_MINED_FROM]:
            bag = self.bags[row]
            scores = self._pool(bag.grid @ weights.T, bag.windows) + biases
            hard = np.flatnonzero((self.labels[row] == 0) & (scores.max(axis=0) > -1))
            for at, features in zip(hard, self._pool(bag.grid, bag.windows[scores.argmax(axis=0)[hard]]), strict=True):
                mined[at].append(features[None])
        return mined

    def _pool(self, grid: np.ndarray, windows: np.ndarray) -> np.ndarray:
        return pooled(grid, windows, self.settings.size_preference)
