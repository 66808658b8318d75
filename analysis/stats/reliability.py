"""How alike the scores would be if the study were run again.

Each image's answers are dealt into two hands, and each hand is scored on its own. The correlation r of the two is the
reliability of half the answers, and the Spearman-Brown formula, k r / (1 + (k - 1) r), gives that of k times as many.
No predictor can correlate with the scores better than the true difficulties do: the square root of the reliability.
"""

from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.scoring import ScoringRun, score_part
from howhard.reliability import spearman_brown
from predictor.metrics import kendall_tau, pairs_in_order, rank_agreement

MOST_DEALS = 8
IMAGES_TO_DEAL = 10_000  # a small study is dealt several times, to steady its figure
MIN_IMAGES = 10
_HAND_SIZES = (1, 2, 3, 5, 10, 20)


def reliability_of(run: ScoringRun) -> dict[str, Any] | None:
    """From the responses that cleaning left. None where too few images have two."""
    responses, rng = run.kept, np.random.default_rng(0)
    answers = responses.groupby("image")["image"].transform("size").to_numpy()
    deals = int(np.clip(IMAGES_TO_DEAL // max(responses["image"].nunique(), 1), 1, MOST_DEALS))
    halves = [_two_hands(run, answers // 2, rng) for _ in range(deals)]
    if not (halves := [pair for pair in halves if pair is not None]):
        return None
    correlation = float(np.mean([pair.corr().iloc[0, 1] for pair in halves]))
    per_image = responses["image"].value_counts()
    # Medians, because the few gold images have very many answers.
    typical, typical_half = float(per_image.median()), float((per_image[per_image > 1] // 2).median())
    reliability = spearman_brown(max(correlation, 0), typical / typical_half)
    ceiling_tau = float(2 / np.pi * np.arcsin(np.sqrt(reliability)))  # for normally distributed scores

    measured = []
    for size in (size for size in _HAND_SIZES if 2 * size <= typical):
        pair = _two_hands(run, np.where(answers >= 2 * size, size, 0), rng)
        if pair is not None:
            first, second = pair.to_numpy().T
            tau, pairs = kendall_tau(first, second), pairs_in_order(first, second)
            measured.append({"answers": size, "reliability": float(pair.corr().iloc[0, 1]), "tau": tau, "pairs": pairs})
    counts = sorted({*range(1, 13), *np.linspace(1, 2 * typical, 12).round().astype(int).tolist()})
    return {
        "reliability": reliability,
        "answers": typical,
        "images": len(halves[0]),
        "halves": {"correlation": correlation, **rank_agreement(*halves[0].to_numpy().T)},
        "ceiling": {"correlation": float(np.sqrt(reliability)), "tau": ceiling_tau, "pairs": (1 + ceiling_tau) / 2},
        "measured": measured,
        "projected": [{"answers": k, "reliability": spearman_brown(reliability, k / typical)} for k in counts],
    }


def _two_hands(run: ScoringRun, size: np.ndarray, rng: np.random.Generator) -> pd.DataFrame | None:
    """Two columns of scores, each from `size` of an image's answers. `size` is given for every response."""
    place = pd.Series(rng.random(len(run.kept))).groupby(run.kept["image"].to_numpy()).rank().to_numpy()
    hands = (run.kept[place <= size], run.kept[(place > size) & (place <= 2 * size)])
    if hands[0]["image"].nunique() < MIN_IMAGES:
        return None
    pair = pd.concat([score_part(run, hand) for hand in hands], axis=1, keys=["first", "second"]).dropna()
    return pair if len(pair) >= MIN_IMAGES and (pair.nunique() > 1).all() else None
