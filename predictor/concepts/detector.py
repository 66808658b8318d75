"""The paper's online detector: each relevant click is a positive, with a negative from the other clicks."""

from collections import deque

import numpy as np

from predictor.concepts.lasvm import Lasvm

_MOST_NEGATIVES = 8
_SCARCE = 5


class Detector:
    """Images are rows of `vectors`."""

    def __init__(self, svm: Lasvm, vectors: np.ndarray, criterion: str, pool: deque[int], seed: int = 0) -> None:
        self.svm, self.vectors, self.criterion, self.seed = svm, vectors, criterion, seed
        self.pool = pool
        """The latest clicks that were not relevant, and have not been used. The caller appends to it."""

    def learn(self, image: int, weight: float = 1.0, clicks: int = 1, of_a_crowd: bool = True) -> None:
        """Takes relevant clicks on one image. Their negatives weigh as much together as they do.

        One person's other clicks do not stand for all else: they may have searched for "cat" just before "pet".
        """
        self.svm.learn(self.vectors[image], True, weight * clicks)
        rng = np.random.default_rng([self.seed, self.svm.clock])  # so that there is no generator to store
        wanted = min(clicks, _MOST_NEGATIVES)
        if not of_a_crowd or len(self.pool) < _SCARCE:
            negatives = [row for row in rng.integers(len(self.vectors), size=_MOST_NEGATIVES) if self._may_be(row)]
        else:
            negatives = self._take(wanted, rng)
        for row in negatives:
            self.svm.learn(self.vectors[row], False, weight * clicks / len(negatives))

    def _may_be(self, negative: int) -> bool:
        """A photo of a cat on a sofa is clicked for both, and is no negative for either."""
        return not self.svm.knows(self.vectors[negative], True)

    def _take(self, count: int, rng: np.random.Generator) -> list[int]:
        candidates = list(self.pool)
        if self.criterion == "random":
            order = rng.permutation(len(candidates))
        else:
            decisions = self.svm.expansion().exactly(self.vectors[candidates])
            # A negative's gradient is -1 - f(x), so the steepest is the one that looks most like the concept.
            order = np.argsort(-decisions if self.criterion == "gradient" else np.abs(decisions), kind="stable")
        taken: list[int] = []
        for at in order:
            self.pool.remove(candidates[at])
            if self._may_be(candidates[at]):
                taken.append(candidates[at])
            if len(taken) == count:
                break
        return taken
