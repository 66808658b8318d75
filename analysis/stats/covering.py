"""Choosing a few photos that stand for a whole collection, by kernel herding (Chen, Welling and Smola, UAI 2010).

Each next photo is the one around which the chosen ones fall furthest short of their share. So the choice has the
collection's mix of scenes and of difficulty, does not chase outliers, and a larger one begins with a smaller one.
"""

import numpy as np
from scipy.stats import rankdata

from howhard.progress import Progress, silent

DIMENSIONS = 64
LEAST_POOL, POOL_A_PLACE = 5000, 5
_WITNESSES = 5000
_SHARPNESS = 4.0
_DIFFICULTY_WIDTH = 0.1  # as a share of the ranks


def covering_order(
    embeddings: np.ndarray, difficulty: np.ndarray, count: int, kept: int = 0, progress: Progress = silent
) -> list[int]:
    """The positions of `count` photos, in the order of choosing. The first `kept` photos are chosen already."""
    if kept >= len(embeddings):
        return list(range(kept))
    rng = np.random.default_rng(0)
    # The time grows with the photos that are weighed, and a random few of a huge collection stand for it well.
    others = kept + rng.permutation(len(embeddings) - kept)[: max(LEAST_POOL, POOL_A_PLACE * count)]
    pool = np.concatenate([np.arange(kept), np.sort(others)])
    witnesses = rng.permutation(len(embeddings))[:_WITNESSES]
    looks = _reduced(embeddings, witnesses)
    ranks = (rankdata(difficulty) / len(difficulty) / _DIFFICULTY_WIDTH).astype(np.float32)
    pool_looks, pool_ranks = looks[pool], ranks[pool]

    def likeness(photo: int) -> np.ndarray:
        return np.exp(_SHARPNESS * (pool_looks @ looks[photo] - 1)) + np.exp(-np.abs(pool_ranks - ranks[photo]))

    share = sum(map(likeness, witnesses), np.zeros(len(pool))) / len(witnesses)
    covered = np.zeros(len(pool))
    chosen = []
    for done in range(wanted := min(count, len(pool))):
        progress("Choosing photos", done, wanted)
        at = done if done < kept else int(np.argmax((done + 1) * share - covered))
        chosen.append(int(pool[at]))
        covered += likeness(pool[at])
        covered[at] = np.inf
    return chosen


def _reduced(embeddings: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Unit vectors of the main components."""
    some = embeddings[sample].astype(np.float32)
    mean = some.mean(axis=0)
    axes = np.linalg.eigh((some - mean).T @ (some - mean))[1][:, -DIMENSIONS:]
    reduced = embeddings @ axes - mean @ axes
    return reduced / np.maximum(np.linalg.norm(reduced, axis=1, keepdims=True), 1e-6)
