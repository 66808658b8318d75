"""Why a photo is hard: estimates of five facts about its objects, each a line over the pooled layers."""

from dataclasses import dataclass

import numpy as np

PHRASES = ("many objects", "several kinds of object", "small objects", "objects off-centre", "objects hidden in part")
"""Model files depend on their order."""


@dataclass(frozen=True, eq=False)
class Reasons:
    weights: np.ndarray
    """By feature and phrase."""
    offsets: np.ndarray
    """With these, an estimate is above 0 where it stands out among the photos that the lines learned from."""

    def estimates(self, features: np.ndarray) -> np.ndarray:
        return features.astype(np.float32) @ self.weights + self.offsets

    def __call__(self, features: np.ndarray) -> tuple[str, ...]:
        """Those that stand out in one photo, the strongest first."""
        estimates = self.estimates(features)
        return tuple(PHRASES[at] for at in np.argsort(-estimates) if estimates[at] > 0)
