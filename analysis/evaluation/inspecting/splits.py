"""Whether the validation or test photos are easier than the training photos."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

CONFIDENCE = 0.99
LEAST_GAP = 0.1
"""In SDs of the scores. With enough photos, any two sets differ surely, by too little to matter."""
FEWEST = 5
SET_NAMES = {"train": "training", "trainval": "training and validation", "val": "validation", "test": "test"}


class Gap(NamedTuple):
    image_set: str
    difference: float
    """Its mean score less that of the training photos."""
    interval: tuple[float, float]
    verdict: str
    """easier, harder, or empty where the difference is small or may be chance."""

    @property
    def name(self) -> str:
        return SET_NAMES[self.image_set]


def gaps_from_training(photos: pd.DataFrame) -> list[Gap]:
    """From the columns `score` and `split`."""
    by_set = {name: scores.to_numpy() for name, scores in photos["score"].dropna().groupby(photos["split"])}
    training = by_set.get("train", by_set.get("trainval", ()))
    others = [name for name in ("val", "test") if min(len(by_set.get(name, ())), len(training)) >= FEWEST]
    return [gap_between(name, by_set[name], np.asarray(training)) for name in others]


def gap_between(image_set: str, scores: np.ndarray, training: np.ndarray) -> Gap:
    """Student's interval. Scores have a long tail, so Welch's would too often call a small random set easier."""
    difference, freedom = float(scores.mean() - training.mean()), len(scores) + len(training) - 2
    spread = np.sqrt((scores.var() * len(scores) + training.var() * len(training)) / freedom)
    half = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * spread * np.sqrt(1 / len(scores) + 1 / len(training)))
    counts = abs(difference) > max(half, LEAST_GAP * spread) and not np.isclose(scores.mean(), training.mean(), 1e-9, 0)
    verdict = ("easier" if difference < 0 else "harder") if counts else ""
    return Gap(image_set, difference, (difference - half, difference + half), verdict)
