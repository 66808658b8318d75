"""Which images should get the next answers.

One more answer, of precision q, takes an image's variance from v to 1 / (1/v + q). Answers go, one at a time, to the
image where that drop, times the density of scores around it, is largest: doubt about a score matters as much as
there are images that it could change places with.
"""

import heapq
from typing import Any

import numpy as np
import pandas as pd


def least_sure(scores: pd.DataFrame, pending: pd.Series, count: int) -> list[Any]:
    """`count` images that should each get one more answer, most needed first; an image may repeat.

    `scores` is the model's result for the candidates. `pending` counts, by image, answers ordered but not yet in.
    A candidate whose score is NaN, because cleaning left it no answers, is as unsure as the scores are spread.
    """
    if scores["score"].isna().all() or count <= 0:
        return []
    scores = scores.sort_values("image", key=lambda images: images.astype(str))
    score, variance = scores["score"].to_numpy(float), scores["standard_error"].to_numpy(float) ** 2
    spread = np.nanvar(score) + np.nanmean(variance)
    answers = scores["answers"].to_numpy(float)
    # What an answer has been worth so far; the floor covers candidates whose scores are all alike.
    worth = max(np.nanmedian((1 / variance - 1 / spread) / answers), 0.4 * np.nanmedian(1 / variance / answers))
    score, variance = np.nan_to_num(score, nan=np.nanmean(score)), np.nan_to_num(variance, nan=spread)
    density = np.exp(-0.5 * (score - score.mean()) ** 2 / spread)
    precision = 1 / variance + worth * pending.reindex(scores["image"]).fillna(0).to_numpy(float)

    def entry(at: int) -> tuple[float, int]:
        return -density[at] * (1 / precision[at] - 1 / (precision[at] + worth)), at

    queue = [entry(at) for at in range(len(scores))]
    heapq.heapify(queue)
    chosen = []
    for _ in range(count):
        at = queue[0][1]
        chosen.append(at)
        precision[at] += worth
        heapq.heapreplace(queue, entry(at))
    return scores["image"].iloc[chosen].tolist()
